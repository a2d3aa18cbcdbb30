package runner

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"sluice/connectors"
	"sluice/db/fault"
	"sluice/db/record"
	"sluice/db/storage"
	"sluice/jobs/load"
)

// mayMerge reports whether records are merged if they have a key. With no mode
// set, one that reads by cursor or by time merges, unless it has been appending up to its cursor.
func (c Checked) mayMerge(position storage.Position) bool {
	out := c.Config.Out
	if out.Mode != "" {
		return out.Mode == record.Merge
	}
	readsFiles := c.Connector.For(c.Options).ReadsFiles
	readsPart := c.Incremental() || c.Shape().Windowed
	return out.FollowsDeletes() || readsPart && !readsFiles && position.Mode != record.Append
}

// MergesUnasked reports whether a first run with no mode may merge, so that appending has to be asked for.
func (c Checked) MergesUnasked() bool {
	c.Config.Out.Mode = ""
	return c.mayMerge(storage.Position{}) && (len(c.Shape().Key) > 0 || c.Shape().FindsKey)
}

// MergesOnOthers reports a merge on other columns than the records' own key, in which several records may share a row.
func (c Checked) MergesOnOthers() bool {
	keys := c.Config.Out.MergeKeys
	return len(keys) > 0 && !slices.EqualFunc(keys, c.Shape().Key, strings.EqualFold)
}

// Mode is what the next run from a position does to its table, as far as that
// is known before it fetches.
func (c Checked) Mode(position storage.Position) record.Mode {
	switch {
	case c.Config.Out.Mode != "":
		return c.Config.Out.Mode
	case c.mayMerge(position) && (position.Mode == record.Merge || c.Config.Out.FollowsDeletes() || len(c.Shape().Key) > 0):
		return record.Merge
	}
	return record.Append
}

// settleMethod gives a request its mode, its keys and its deletions, once the fetch has told what it knows.
func (a *attempt) settleMethod(request *load.Request, fetched connectors.Result) error {
	out := &request.Output
	if err := a.settleMode(out, fetched); err != nil {
		return err
	}
	a.noteMergeKeys(request)
	if !out.FollowsDeletes() {
		return nil
	}
	// A row that was deleted and has come back must not be passed over as already loaded.
	request.Overlap = nil
	whole := a.readsWhole() || fetched.Whole
	switch {
	// Having started over, a source that can list all its keys has also read all its records.
	case whole && (fetched.Reshaped || a.startsOver()), a.restored && fetched.Listed != nil:
		a.Logf("The table is built again, so that its columns are those that arrive")
		out.Mode, out.MergeKeys, out.FollowDeletes = record.Replace, nil, nil
		a.rebuilt = true
	case whole:
		request.Deletes = &load.Deletes{}
	case fetched.Listed != nil:
		request.Deletes = &load.Deletes{Fields: fetched.Listed, Listing: a.parts.Keys().Files()}
	case a.Backfill == nil:
		a.Logf("This run has no complete list of the source's keys, so it deletes no row")
	}
	return nil
}

// noteMergeKeys has a merge on new keys forget what it has loaded, since the earlier keys may have made one row of several records.
func (a *attempt) noteMergeKeys(request *load.Request) {
	if request.Fetch == nil || request.Output.Mode != record.Merge {
		return
	}
	keys := strings.ToLower(strings.Join(slices.Sorted(slices.Values(request.Output.MergeKeys)), ","))
	request.Fetch.MergedOn = keys
	if a.position.MergedOn != "" && a.position.MergedOn != keys {
		request.Overlap = nil
	}
}

// settleMode merges on a known key, if no mode is set and the source is one that may.
func (a *attempt) settleMode(out *load.Output, fetched connectors.Result) error {
	if out.Mode != "" || !a.checked.mayMerge(a.position) {
		return nil
	}
	key := fetched.Key
	if len(key) == 0 {
		key = a.checked.Shape().Key
	}
	if len(key) > 0 {
		a.Logf("No mode is set, so the rows are merged on %s", strings.Join(key, ", "))
		out.Mode, out.MergeKeys = record.Merge, key
		return nil
	}
	if out.FollowsDeletes() || a.position.Mode == record.Merge {
		return fault.New(fault.Invalid, "the rows are to be merged, but the source tells no key, so nothing was loaded").
			WithRemedy(fault.Set("Name the key", "out.mode", string(record.Merge)).And("out.merge_keys", ""))
	}
	return nil
}

// readsWhole reports whether every run reads all the records that there are.
func (a *attempt) readsWhole() bool {
	if a.checked.Incremental() || a.Backfill != nil {
		return false
	}
	return a.checked.Shape().Whole || a.checked.Connector.ReadsFiles || a.Member != nil && a.Member.Whole
}

// errRowsMissing rolls back a load after which the table's rows do not add up to its source's.
var errRowsMissing = errors.New("the table lacks rows that the source has")

// addsUp reports whether a table has all of its source's rows but the keptOut rows of erased people.
// Lacking fewer means that some of those have left the source, and their number would then hide rows that are missing.
func addsUp(entry storage.Entry, total, keptOut int64) bool {
	return max(total-entry.RowsAfter-entry.Counts.Rejected, 0) == keptOut
}

// keptOut is zero for a table that cannot be read, since the commit reports what is wrong with it.
func (s *Service) keptOut(ctx context.Context, a *attempt) int64 {
	db, err := s.Storage.Database(ctx, a.Database)
	if err != nil {
		return 0
	}
	rows, _ := db.KeptOut(ctx, a.Table)
	return rows
}

// errIdle rolls back a load of one table of many that changed nothing, not even
// its cursor. Most do not, and their entries would fill the ledger.
var errIdle = errors.New("the load changed nothing")

// commit loads a request. It fails with errRowsMissing if the source has rows that
// the cursor passed over, as when old rows are restored or imported there.
func (s *Service) commit(ctx context.Context, a *attempt, request load.Request, fetched connectors.Result) (storage.Entry, error) {
	var before storage.Table
	countsAll := fetched.Total > 0 && request.Deletes != nil && slices.EqualFunc(request.Output.MergeKeys, fetched.Listed, strings.EqualFold)
	if countsAll || a.rebuilt || a.Member != nil {
		before, _ = s.Table(ctx, a.Database, a.Table) // The commit reports what is wrong with it.
	}
	var keptOut int64
	if countsAll {
		keptOut = s.keptOut(ctx, a)
	}
	// inPlace says that the load would leave a member's cursor as it is, and that nothing else has touched the table since.
	inPlace := false
	if a.Member != nil {
		sum, records, err := sumContent(request)
		if err != nil {
			return storage.Entry{}, err
		}
		if sum != "" {
			request.Cursor[contentKey] = sum
		}
		inPlace = !a.recounting && before.ID != 0 && before.Version <= a.position.Version && maps.Equal(request.Cursor, a.position.Cursor)
		if inPlace && sum != "" && !a.Member.FromStart {
			counts := record.Counts{Read: records, Loaded: records, Unchanged: records}
			return storage.Entry{State: storage.Idle, Mode: request.Output.Mode, Counts: counts, RowsBefore: before.Rows, RowsAfter: before.Rows}, nil
		}
	}
	var judged storage.Entry
	request.Judge = func(entry storage.Entry) error {
		judged = entry
		switch {
		case countsAll && before.Settings.ExpireDays == 0 && !addsUp(entry, fetched.Total, keptOut):
			return errRowsMissing
		case inPlace && entry.State == storage.Idle:
			return errIdle
		}
		return nil
	}
	entry, err := s.Loader.Commit(ctx, load.Place{Database: a.Database}, request, a.Run)
	if errors.Is(err, errIdle) {
		judged.ID = 0
		return judged, nil
	}
	if err == nil && a.rebuilt && !a.restored {
		s.tellDroppedColumns(ctx, a, before)
	}
	return entry, err
}
