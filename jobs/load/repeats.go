package load

import (
	"context"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"sluice/db/fault"
	"sluice/db/record"
	"sluice/db/storage"
)

// Fetch says what a connector read, so that a load can tell whether its table has those records already.
type Fetch struct {
	storage.Provenance
	// Position is the cursor that the reading went on from. It is zero if it started afresh.
	Position storage.Position
	// Snapshot says that the records are all that there are now, and belong to no range of time.
	Snapshot bool
	// Key identifies a record, if anything does.
	Key []string
}

// repeats is what an append has in common with its table. A nil one has nothing.
type repeats struct {
	// earlier are the loads that read the same records, other than those that the cursor has passed.
	earlier []storage.Entry
	// rows is nil if the rows were not compared.
	rows *heldRows
}

// mayRepeat reports whether a load could add rows that nobody wants twice. A snapshot
// that someone chose to append is a history, in which rows are meant to come again.
func (r Request) mayRepeat() bool {
	if r.Fetch == nil || r.Output.mode() != record.Append {
		return false
	}
	history := r.Fetch.Snapshot && r.Output.Mode == record.Append
	return !history && (!r.Output.Force || r.InStep || r.Overlap.RereadsAll())
}

// forcesAStart reports an incremental source that appends from the start, under keys that the table may have for other rows.
func (p *pass) forcesAStart() bool {
	r := p.request
	readsAll := r.Cursor != nil && r.Fetch.Position.Cursor == nil && r.Fetch.Window == nil
	return readsAll && r.Output.mode() == record.Append && (!r.mayRepeat() || r.Output.SkipHeldRows && p.held.edited > 0)
}

// findRepeats compares a load with its table, unless the ledger shows that there is no need.
func findRepeats(ctx context.Context, request Request, database *storage.Database, table *storage.Table) (*repeats, error) {
	if request.skipsHeldRowsOfFiles() {
		return findHeldRowsOfFiles(ctx, request, database, table)
	}
	if !request.mayRepeat() || table == nil || table.Rows == 0 {
		return nil, nil
	}
	fetch := request.Fetch
	earlier, err := earlierLoads(ctx, request, database)
	// Behind a cursor, records are known by their keys. Those that have none, and those of a catch-up, can be compared on request.
	asked := request.Output.SkipHeldRows && (len(fetch.Key) == 0 || request.Overlap != nil && request.Overlap.CatchesUp)
	if err != nil || len(earlier) == 0 && fetch.resumed() && !asked {
		return nil, err
	}
	found := &repeats{earlier: earlier}
	if fetch.Snapshot && len(earlier) > 0 && !request.Output.SkipHeldRows {
		return found, nil
	}
	arriving, err := hashArrivals(ctx, request, table, 0)
	if err != nil {
		return nil, err
	}
	// The index on time narrows the search, if both sides took their time from the same field.
	var times record.Range
	if arriving.ownTime && !slices.ContainsFunc(earlier, func(e storage.Entry) bool { return !e.Facts.Read.OwnTime }) {
		times = seconds(arriving.oldest, arriving.newest)
	}
	if err := arriving.compare(ctx, database, times); err != nil {
		return nil, err
	}
	found.rows = arriving.heldRows
	// Equal rows from other records may be a coincidence, so only a person can have them skipped.
	found.rows.skips = len(earlier) > 0 || request.Output.SkipHeldRows || request.Output.Force
	return found, nil
}

// resumed reports whether a run left the cursor, and so remembers the rows behind it.
func (f *Fetch) resumed() bool { return f.Position.Cursor != nil && f.Position.Mode != "" }

// longestRun is how long before its commit a run may have read its source.
const longestRun = 24 * time.Hour

func earlierLoads(ctx context.Context, request Request, database *storage.Database) ([]storage.Entry, error) {
	fetch := request.Fetch
	ask := storage.Earlier{Records: fetch.Records, Source: request.Source, Resumed: fetch.resumed()}
	if fetch.Window != nil {
		ask.Since = fetch.Window.Start
	} else if fetch.resumed() && !request.Overlap.RereadsAll() {
		ask.Since = fetch.Position.At.Add(-longestRun)
	}
	loads, err := database.EarlierLoads(ctx, request.Table, ask)
	return slices.DeleteFunc(loads, func(load storage.Entry) bool {
		window := load.Facts.Read.Window
		apart := window != nil && fetch.Window != nil && load.Facts.Read.Follows == fetch.Follows &&
			(!window.End.After(fetch.Window.Start) || !fetch.Window.End.After(window.Start))
		// An unremembered entry stands for the loads before it too.
		return load.Counts.Loaded == 0 && !load.Facts.Read.Unremembered || apart
	}), err
}

// dueAgain counts the rows of earlier loads that this one has read again for certain, unless they changed.
func (r *repeats) dueAgain(p *pass) (rows int64) {
	// A catch-up has read them all, which matters only if one of its old records looks new.
	if p.request.Overlap.RereadsAll() && p.overlap != nil && p.overlap.late > 0 {
		return r.rows.scanned
	}
	fetch := p.request.Fetch
	for _, load := range r.earlier {
		window := load.Facts.Read.Window
		inside := window != nil && fetch.Window != nil && !window.Start.Before(fetch.Window.Start) && !window.End.After(fetch.Window.End)
		if inside || fetch.Window == nil && fetch.Position.Cursor == nil {
			rows += load.Counts.Added()
		}
	}
	return min(rows, r.rows.scanned)
}

var skipHeldRows = fault.Set("Skip the rows that the table has", "out.skip_held_rows", "true")

// recordsRepeat asks before an append gives a record a second row. Rows that an earlier
// reading of the same records brought, and that have not changed, are skipped by now.
func recordsRepeat(_ context.Context, c *Case) (*Risk, error) {
	found, fetch, table := c.pass.repeats, c.Request.Fetch, c.Request.Table
	if found == nil || c.Read.Loaded == 0 || c.Request.Output.SkipHeldRows || c.Request.Output.Force {
		return nil, nil
	}
	var merge []fault.Remedy
	if len(fetch.Key) > 0 {
		keys := list(fetch.Key)
		merge = append(merge, fault.Set("Merge on "+keys, "out.mode", string(record.Merge)).And("out.merge_keys", keys))
	}
	held := c.pass.held
	switch {
	case fetch.Snapshot && (len(found.earlier) > 0 || held.equal > 0):
		risk := newRisk(HeldRows, Ask, "Table %s already holds an earlier reading of these records, and no mode says what this one is to do with it", table)
		return risk.withRemedy(fault.Set("Replace it on each run", "out.mode", string(record.Replace))).withRemedy(merge...).
			withRemedy(fault.Set("Keep every reading, as a history", "out.mode", string(record.Append))), nil
	case len(found.earlier) == 0 && held.equal > 0:
		risk := newRisk(HeldRows, Ask, "Table %s already holds %s of the %s that this load would append, from a load with other settings",
			table, humanize.Comma(held.equal), count(c.Read.Loaded, "row"))
		return risk.withRemedy(skipHeldRows).withRemedy(merge...).withRemedy(LoadAnyway), nil
	case len(found.earlier) == 0:
		return nil, nil
	case held.edited > 0:
		risk := newRisk(HeldRows, Ask, "Table %s already holds %s of these records with other values, and appending would give each a second row",
			table, humanize.Comma(held.edited))
		differing := fault.Set("Add those too, and skip the rows that are the same", "out.skip_held_rows", "true").ForOneRun()
		return risk.withRemedy(merge...).withRemedy(differing), nil
	case !found.rows.keyed && found.rows.matched < found.dueAgain(c.pass):
		risk := newRisk(HeldRows, Ask, "Table %s holds %s from an earlier reading of these records that did not come again as they were, "+
			"so what looks new (%s) may be those, changed", table, count(found.dueAgain(c.pass)-found.rows.matched, "row"), count(c.Read.Loaded, "row"))
		return risk.withRemedy(c.Request.waysPastChanges()...).withRemedy(fault.Set("Replace the table's rows", "out.mode", string(record.Replace)).ForOneRun()), nil
	}
	return nil, nil
}

// exportSample is about how many bytes of values are compared, to know a table's own export.
const exportSample = 256 << 10

// exportComesBack asks before a table's export is appended to it. Its content is new, and its rows are not.
func exportComesBack(ctx context.Context, c *Case) (*Risk, error) {
	request, schema := c.Request, c.pass.schema
	if !request.hasPeoplesFiles() || !appendsOnce(request.Output) || c.Entry.RowsBefore == 0 || !schema.isExport(schema.layout(0)) {
		return nil, nil
	}
	rows, err := hashArrivals(ctx, request, c.Table, exportSample)
	if err != nil {
		return nil, err
	}
	// Most files with these columns are no export, which one look at the time of their first row shows.
	if err := rows.compare(ctx, c.Database, seconds(rows.first, rows.first)); err != nil || rows.matched == 0 {
		return nil, err
	}
	for _, times := range []record.Range{seconds(rows.oldest, rows.first-1), seconds(rows.first+1, rows.newest)} {
		if err := rows.compare(ctx, c.Database, times); err != nil {
			return nil, err
		}
	}
	if rows.held*2 <= rows.arrived {
		return nil, nil
	}
	risk := newRisk(HeldRows, Ask, "%s looks like an export of %s: the table already holds most of its first %s",
		c.pass.files[0].Name, request.Table, count(rows.arrived, "row"))
	return risk.withRemedy(mergeOnAKey, fault.Set("Replace the table's rows", "out.mode", string(record.Truncate)).ForOneRun(), LoadAnyway), nil
}
