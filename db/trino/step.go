package trino

import (
	"context"
	"fmt"
	"slices"
	"time"

	"sluice/db/fault"
	"sluice/db/record"
)

// stopPoll is how often Settle asks whether a statement has stopped.
const stopPoll = 200 * time.Millisecond

// Step is a change that one statement publishes. Its exported fields are all
// that Settle needs, so they are to be stored before the statement starts.
type Step struct {
	Table string `json:"table"`
	// Snapshot is the table's before the step, or 0 if it is new or renamed.
	Snapshot int64 `json:"snapshot,omitempty"`
	// Query is Trino's id of the statement, which a snapshot that it makes will carry.
	Query string `json:"query,omitempty"`
	// Rows is what the table holds after the step.
	Rows int64 `json:"rows,omitempty"`
	// Added columns are made ahead of the statement, and go again if it fails.
	// Removed ones go once it has succeeded.
	Added   []string `json:"added,omitempty"`
	Removed []string `json:"removed,omitempty"`
	// RollsBackTo or RenamesTo is set for the statements that make no snapshot.
	RollsBackTo int64  `json:"rolls_back_to,omitempty"`
	RenamesTo   string `json:"renames_to,omitempty"`

	preparation []string
	statement   string
	succeeded   bool
}

// PlanRename gives a table a name that no other has.
func (s Schema) PlanRename(from, to string) Step {
	return Step{Table: from, RenamesTo: to, statement: "ALTER TABLE " + s.Table(from) + " RENAME TO " + s.Table(to)}
}

// PlanReturn takes a table from its current snapshot to the rows and columns that
// it had at an earlier one. added names the columns that it has gained since.
func (s Schema) PlanReturn(ctx context.Context, table string, current, to int64, columns []record.Column, added []string) (Step, error) {
	parent, err := s.Number(ctx, fmt.Sprintf("SELECT parent_id FROM %s WHERE snapshot_id = %d", s.Table(table+"$snapshots"), current))
	if err != nil {
		return Step{}, err
	}
	step := Step{Table: table, Snapshot: current}
	if kept, err := s.inHistory(ctx, table, fmt.Sprint("snapshot_id = ", to)); err != nil {
		return step, err
	} else if !kept {
		return step, fault.New(fault.Conflict, "This change can no longer be undone: Iceberg has expired the snapshot from before it")
	}
	// A rollback leaves the columns as they are, so it cannot cross a replace, whose snapshot has no parent.
	if to == current || to == parent {
		step.RollsBackTo, step.Removed = to, added
		step.statement = fmt.Sprintf("CALL %s.system.rollback_to_snapshot(%s, %s, %d)", Quote(s.Catalog), Literal(s.Name), Literal(table), to)
		return step, nil
	}
	// The snapshot lacks the columns that were added without rows.
	then, version := Write{After: columns, Kept: Totals{Rows: 1}}, fmt.Sprintf("%s FOR VERSION AS OF %d", s.Table(table), to)
	if then.Before, err = s.columns(ctx, version); err != nil {
		return step, err
	}
	var f Forecast
	rows := then.keptRows(version)
	err = s.measure(ctx, &f, rows)
	step.Rows, step.statement = f.Rows, s.create(table, true, f, rows)
	return step, err
}

// Publish takes a step. It calls store once the step has its Query, before
// anything changes. After an error, only Settle can say what became of it.
func (s Schema) Publish(ctx context.Context, step *Step, store func() error) (err error) {
	pending := &statement{}
	if step.statement != "" {
		if pending, err = s.submit(ctx, nil, step.statement); err != nil {
			return err
		}
	}
	step.Query = pending.ID
	if err := store(); err != nil {
		return err
	}
	if err := s.exec(ctx, step.preparation...); err != nil {
		return err
	}
	err = pending.follow(ctx, nil)
	step.succeeded = err == nil
	return err
}

// Settle makes sure that a step has ended, and leaves its table wholly before
// or wholly after it. It returns the table's snapshot, or 0 after a rename.
func (s Schema) Settle(ctx context.Context, step Step) (tookEffect bool, snapshot int64, err error) {
	tookEffect = step.succeeded
	if !tookEffect && step.Query != "" {
		if err = s.stop(ctx, step.Query); err == nil {
			tookEffect, err = s.tookEffect(ctx, step)
		}
	}
	leftover := step.Added
	if tookEffect {
		leftover = step.Removed
	}
	for _, column := range leftover {
		if err == nil {
			err = s.exec(ctx, "ALTER TABLE IF EXISTS "+s.Table(step.Table)+" DROP COLUMN IF EXISTS "+Quote(column))
		}
	}
	if err == nil && tookEffect && step.RenamesTo == "" {
		snapshot, err = s.Snapshot(ctx, step.Table)
	}
	return tookEffect, snapshot, err
}

// stop kills a statement and waits until no part of it runs, since one whose
// client has gone would otherwise commit after it was found not to have.
func (s Schema) stop(ctx context.Context, query string) error {
	for {
		running, err := s.Numbers(ctx, fmt.Sprintf(`
			SELECT 1 FROM system.runtime.queries WHERE query_id = %s AND state NOT IN ('FINISHED', 'FAILED') UNION ALL
			SELECT 1 FROM system.runtime.tasks WHERE query_id = %[1]s AND state NOT IN ('FINISHED', 'FAILED', 'CANCELED', 'ABORTED')`, Literal(query)))
		if err != nil || len(running) == 0 {
			return err
		}
		_ = s.exec(ctx, "CALL system.runtime.kill_query("+Literal(query)+", 'Stopped by Sluice')") // refused if it has just ended
		select {
		case <-ctx.Done():
			return fault.New(fault.Temporary, "Trino is still running query %s", query)
		case <-time.After(stopPoll):
		}
	}
}

func (s Schema) tookEffect(ctx context.Context, step Step) (bool, error) {
	tables, err := s.tables(ctx)
	if there := slices.Contains(tables, step.Table); err != nil || !there || step.RenamesTo != "" {
		return !there && slices.Contains(tables, step.RenamesTo), err
	}
	current, err := s.Snapshot(ctx, step.Table)
	if err != nil || step.RollsBackTo != 0 || current == step.Snapshot {
		return current == step.RollsBackTo, err
	}
	made, err := s.inHistory(ctx, step.Table, "element_at(summary, 'trino_query_id') = "+Literal(step.Query))
	if err != nil || made || step.Snapshot == 0 {
		return made, err
	}
	if whole, err := s.inHistory(ctx, step.Table, fmt.Sprint("snapshot_id = ", step.Snapshot)); err != nil || whole {
		return false, err
	}
	// The history of that time has expired, and only the rows can tell.
	rows, err := s.Count(ctx, step.Table)
	return rows == step.Rows, err
}

func (s Schema) inHistory(ctx context.Context, table, condition string) (bool, error) {
	found, err := s.Numbers(ctx, "SELECT snapshot_id FROM "+s.Table(table+"$snapshots")+" WHERE "+condition)
	return len(found) > 0, err
}

// Snapshot returns the id of a table's current snapshot.
func (s Schema) Snapshot(ctx context.Context, table string) (int64, error) {
	return s.Number(ctx, "SELECT snapshot_id FROM "+s.Table(table+"$refs")+" WHERE name = 'main'")
}

// columns returns only the names. from is SQL.
func (s Schema) columns(ctx context.Context, from string) (columns []record.Column, err error) {
	err = s.Read(ctx, "SELECT * FROM "+from+" LIMIT 0", func(empty *record.Batch) error {
		for _, vector := range empty.Vectors {
			columns = append(columns, record.Column{Name: vector.Name})
		}
		return nil
	})
	return columns, err
}

// Count returns the number of rows in a table.
func (s Schema) Count(ctx context.Context, table string) (int64, error) {
	return s.Number(ctx, "SELECT count(*) FROM "+s.Table(table))
}
