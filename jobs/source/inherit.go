package source

import (
	"context"
	"slices"

	"sluice/connectors/option"
	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/db/storage"
	"sluice/jobs/source/runner"
)

// inheritedKey lets a new source go on where a one-off load of the same records
// stopped, or will stop, so that trying a config before saving it doubles nothing.
// It returns the key of that load's cursor, or "".
func (s *Service) inheritedKey(ctx context.Context, change Edit, checked runner.Checked) (string, error) {
	if change.ID != 0 || !checked.Incremental() || !appendsRecords(change, checked) {
		return "", nil
	}
	// A load that ends in between is among the finished ones.
	loads, err := s.Catalog.Jobs(ctx, catalog.JobFilter{Kind: catalog.LoadJob, Statuses: catalog.Unfinished})
	if err != nil {
		return "", err
	}
	loads = slices.DeleteFunc(loads, func(job catalog.Job) bool { return job.Database != change.Database || job.Table != change.Table })
	finished, err := s.standingLoads(ctx, change, func(db *storage.Database, entry storage.Entry) (bool, error) {
		if entry.Source == "" || entry.Source != entry.LoadID {
			return false, nil
		}
		position, err := db.Position(ctx, change.Table, entry.Source)
		return position.Version == entry.ID, err
	})
	if err != nil && fault.KindOf(err) != fault.NotFound {
		return "", err
	}
	others, err := s.Catalog.Sources(ctx, catalog.SourceFilter{})
	for _, job := range append(loads, finished...) {
		spec, unreadable := runner.SpecOf(job.Work)
		taken := slices.ContainsFunc(others, func(other catalog.Source) bool { return other.Key == job.LoadID })
		if unreadable == nil && spec.Source == "" && !taken && readsAlike(checked, spec.Config, func(f option.Field) bool { return !f.Tuning }) {
			return job.LoadID, err
		}
	}
	return "", err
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
