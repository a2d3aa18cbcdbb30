package table

import (
	"context"

	"sluice/db/storage"
	"sluice/jobs/team/access"
)

// mostChunks bounds what one step stands for, and so what a page of steps reads.
const mostChunks = 500

// Step is an entry of a table's ledger, or streaming imports that came one after
// another. Those have the time of the newest, the ID of the oldest and the sum of their counts.
type Step struct {
	storage.Entry
	// Chunks is the number of streaming imports, or 0 for any other change.
	Chunks int64
	// Newest is set on the change that can be undone now, which is never joined with others.
	Newest bool
}

// Ledger returns a table's steps, newest first, from before an entry if one is
// given, and the size of its undo data.
func (s *Service) Ledger(ctx context.Context, actor access.Actor, database, name string, before int64, limit int) (steps []Step, keptBytes int64, err error) {
	db, err := s.Open(ctx, actor, access.Read, database)
	if err != nil {
		return nil, 0, err
	}
	for {
		history, err := db.Ledger(ctx, name, before, mostChunks)
		if err != nil || len(history.Entries) == 0 {
			return steps, history.KeptBytes, err
		}
		for _, e := range history.Entries {
			step := Step{Entry: e, Newest: e.ID == history.Newest}
			before = e.ID
			if e.Change == storage.Loaded && e.JobID == 0 {
				step.Chunks = 1
			}
			if len(steps) > 0 && steps[len(steps)-1].absorb(step) {
				continue
			}
			if len(steps) == limit {
				return steps, history.KeptBytes, nil
			}
			steps = append(steps, step)
		}
	}
}

// absorb takes in the step before it, if both are streaming imports in the same state.
func (s *Step) absorb(earlier Step) bool {
	if s.Chunks == 0 || s.Chunks == mostChunks || earlier.Chunks == 0 || s.Newest || earlier.Newest || s.State != earlier.State {
		return false
	}
	s.Chunks++
	s.ID, s.RowsBefore, s.KeptBytes = earlier.ID, earlier.RowsBefore, s.KeptBytes+earlier.KeptBytes
	s.Counts.Read += earlier.Counts.Read
	s.Counts.Loaded += earlier.Counts.Loaded
	s.Counts.Rejected += earlier.Counts.Rejected
	s.Added, s.Widened = append(earlier.Added, s.Added...), append(earlier.Widened, s.Widened...)
	return true
}
