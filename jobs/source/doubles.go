package source

import (
	"context"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"

	"sluice/connectors"
	"sluice/connectors/option"
	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/db/storage"
	"sluice/jobs/source/runner"
)

// appendsRecords leaves out files, since a load knows them by their content.
func appendsRecords(change Edit, checked runner.Checked) bool {
	out := change.Config.Out
	return doubling(out.Mode) != "" && !out.Force && !checked.Connector.For(checked.Options).ReadsFiles
}

// doubles says how a change would have rows appended twice, or returns "".
func (s *Service) doubles(ctx context.Context, change Edit, checked runner.Checked, previous stored) (string, error) {
	if change.ModeConfirmed || !appendsRecords(change, checked) {
		return "", nil
	}
	wasIncremental := resolved(checked, previous.Config).Bool(connectors.Incremental)
	sameWay := change.ID != 0 && doubling(previous.Config.Out.Mode) != "" && wasIncremental == checked.Incremental()
	switch {
	case sameWay && previous.placedAs(change), checked.Incremental() && previous.overwritten(change) && len(*change.NewCursor) > 0:
		return "", nil
	case !sameWay && checked.Shape().Whole:
		return "each run reads all rows and appends them, so a second run doubles them. Choose the mode replace or merge, " +
			"or load incrementally. If each run's rows are meant to be added, confirm this", nil
	case change.ID == 0 && (!checked.Incremental() || previous.inherited != ""):
		return "", nil
	}
	held, err := s.heldRows(ctx, change, checked, previous.saved.Key, wasIncremental && checked.Incremental())
	if fault.KindOf(err) == fault.NotFound {
		return "", nil
	} else if held == 0 {
		return "", err
	}
	return fmt.Sprintf("%s.%s has rows (%s), and the next run reads from the start and appends, so any that came from this source are added a second time. "+
		"Choose the mode merge, or an empty table. If they are other rows, confirm this", change.Database, change.Table, humanize.Comma(held)), nil
}

// heldRows counts the rows of a change's table, if its next run may read them again.
func (s *Service) heldRows(ctx context.Context, change Edit, checked runner.Checked, key string, keepsCursor bool) (int64, error) {
	db, err := s.Storage.Database(ctx, change.Database)
	if err != nil {
		return 0, err
	}
	table, err := db.Table(ctx, change.Table)
	if err != nil {
		return 0, err
	}
	if change.ID == 0 {
		// Several sources may well fill one table, so a new one is suspect only for reading the same.
		if same, err := s.loadedBefore(ctx, change, checked); !same {
			return 0, err
		}
	} else if position, err := db.Position(ctx, change.Table, key); err != nil || position.Cursor != nil && keepsCursor {
		return 0, err
	}
	return table.Rows, nil
}

// standingLoads returns the jobs of the chosen recent loads whose rows a change's table holds.
func (s *Service) standingLoads(ctx context.Context, change Edit, chosen func(*storage.Database, storage.Entry) (bool, error)) ([]catalog.Job, error) {
	const recent = 200
	db, err := s.Storage.Database(ctx, change.Database)
	if err != nil {
		return nil, err
	}
	history, err := db.Ledger(ctx, change.Table, 0, recent)
	if err != nil {
		return nil, err
	}
	ids := []int64{}
	for _, entry := range history.Entries {
		if entry.State == storage.Undone {
			continue
		}
		if wanted, err := chosen(db, entry); err != nil {
			return nil, err
		} else if wanted {
			ids = append(ids, entry.JobID)
		}
		if entry.Replaced() {
			break
		}
	}
	return s.Catalog.Jobs(ctx, catalog.JobFilter{IDs: ids, Kind: catalog.LoadJob})
}

// loadedBefore reports whether one of a table's recent loads read what a config does.
func (s *Service) loadedBefore(ctx context.Context, change Edit, checked runner.Checked) (bool, error) {
	loads, err := s.standingLoads(ctx, change, func(*storage.Database, storage.Entry) (bool, error) { return true, nil })
	// How a source keeps its place does not change which records it starts with.
	selects := func(f option.Field) bool {
		return !f.Tuning && f.Name != connectors.Incremental &&
			!slices.ContainsFunc(f.ShownWhen, func(c option.Condition) bool { return c.Field == connectors.Incremental })
	}
	return slices.ContainsFunc(loads, func(job catalog.Job) bool {
		spec, err := runner.SpecOf(job.Work)
		return err == nil && readsAlike(checked, spec.Config, selects)
	}), err
}
