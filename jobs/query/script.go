package query

import (
	"context"
	"slices"

	"sluice/db/fault"
	"sluice/db/record"
	"sluice/db/sql/syntax"
	"sluice/db/storage"
	"sluice/jobs/export/encode"
	"sluice/jobs/query/inputs"
	"sluice/jobs/team/access"
)

// runScript runs the statements in order, and stops at the first that fails.
// Each that writes is a commit of its own. The result is that of the last.
func (s *Service) runScript(ctx context.Context, e *execution) error {
	steps, err := e.order.steps()
	if err != nil {
		return err
	}
	if len(steps) == 0 {
		return fault.New(fault.Invalid, "there is no SQL statement to run")
	}
	if err := e.checkScript(steps); err != nil {
		return err
	}
	done, err := s.stepsDone(ctx, e, steps)
	if err != nil {
		return err
	}
	if done > 0 {
		e.Logf("An earlier attempt had carried out the statements up to number %d, so they are not repeated", done)
	}
	if done == len(steps) {
		return s.storeCount(e.ID, &e.report, 0)
	}
	for _, step := range steps[done:] {
		if err := s.runStep(ctx, e, step); err != nil {
			return e.withEarlierEffects(err)
		}
	}
	return nil
}

// checkScript refuses what would otherwise stop a script half way.
func (e *execution) checkScript(steps []step) error {
	for _, step := range steps {
		if step.Action == "" {
			continue
		}
		if err := e.actor.May(access.Write, access.Database(step.place(e.Database).Database)); err != nil {
			return err
		}
		if step.Last && (e.order.Into != nil || e.order.Export != nil) {
			return syntax.Errorf(step.Source, step.Span, "this statement has no rows to send anywhere; end with a query")
		}
	}
	return nil
}

// stepsDone counts the statements up to the last that an earlier attempt committed.
func (s *Service) stepsDone(ctx context.Context, e *execution, steps []step) (int, error) {
	for i, step := range slices.Backward(steps) {
		if step.Action == "" || e.order.DryRun {
			continue
		}
		_, committed, err := s.Storage.Committed(ctx, step.place(e.Database).Database, step.loadID(e.LoadID))
		if committed || err != nil {
			return i + 1, err
		}
	}
	return 0, nil
}

// withEarlierEffects says that a failure did not take back the statements before it.
func (e *execution) withEarlierEffects(err error) error {
	if !e.order.DryRun && len(e.report.Effects) > 0 {
		e.Flagf("The statements before the one that failed have taken effect")
	}
	return err
}

func (s *Service) runStep(ctx context.Context, e *execution, step step) error {
	if e.order.DryRun && len(e.report.Effects) > 0 && s.dependsOnEffects(ctx, e, step) {
		if step.Action != "" {
			e.report.Effects = append(e.report.Effects, Effect{Action: step.Action, Place: step.place(e.Database), Uncounted: true})
		}
		return s.storeNothing(e)
	}
	if err := s.catchUp(ctx, e, step); err != nil {
		return err
	}
	if step.Action == "" {
		return s.store(ctx, e, e.query(step))
	}
	effect, err := s.write(ctx, e, step)
	if err != nil {
		return err
	}
	e.report.Effects = append(e.report.Effects, effect)
	if e.order.DryRun {
		return nil
	}
	e.Logf("%s", effect.Sentence(true))
	return s.storeCount(e.ID, &e.report, effect.Rows)
}

// catchUp has a statement find derived tables up to date with the changes that came before it.
func (s *Service) catchUp(ctx context.Context, e *execution, step step) error {
	if step.query == nil || s.CatchUp == nil {
		return nil
	}
	return s.CatchUp(ctx, e.Run, func() []storage.Place {
		read, _, _ := inputs.Of(ctx, s.Storage, e.query(step)) // running it reports the mistake
		return inputs.Places(e.Database, read)
	})
}

// dependsOnEffects reports whether a statement of a dry run would find other tables than there are now.
func (s *Service) dependsOnEffects(ctx context.Context, e *execution, step step) bool {
	touched := []storage.Place{step.place(e.Database)}
	if step.query != nil {
		read, _, _ := inputs.Of(ctx, s.Storage, e.query(step)) // running it reports the mistake
		touched = append(touched, inputs.Places(e.Database, read)...)
	}
	return slices.ContainsFunc(e.report.Effects, func(earlier Effect) bool {
		return !earlier.Skipped && slices.Contains(touched, earlier.Place)
	})
}

// storeCount gives a statement that writes the result that Trino does: one row, with the number of rows.
func (s *Service) storeCount(jobID int64, report *Report, rows int64) error {
	var batch record.Batch
	batch.AddVector(record.Field{})
	batch.Vectors[0].Cells, batch.Lines = []record.Cell{record.IntCell(rows)}, []int64{1}
	report.Columns, report.Rows = []record.Column{{Name: "rows", Type: record.Long}}, 1
	return s.storeRows(jobID, report, uncompressed, func(write encode.Writer) error { return write(&batch) })
}

// storeEmpty gives the job a result with columns and no rows.
func (s *Service) storeEmpty(e *execution, columns []record.Column) error {
	e.report.Columns, e.report.Rows = columns, 0
	return s.storeRows(e.ID, &e.report, uncompressed, func(encode.Writer) error { return nil })
}

func (s *Service) storeNothing(e *execution) error { return s.storeEmpty(e, nil) }
