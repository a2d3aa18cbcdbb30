package storage

import (
	"slices"
	"time"

	"sluice/db/record"
	"sluice/db/trino"
)

// trinoIntake stages a load's rows, which its commit then publishes.
type trinoIntake struct {
	store *trinoStore
	load  *Load
	stage *trino.Stage
}

func (s *trinoStore) receive(l *Load) intake {
	p := l.publication
	p.write.Stage = p.schema.NewStage()
	return trinoIntake{s, l, p.write.Stage}
}

func (in trinoIntake) exactAsDouble(column string) bool {
	return in.stage.ExactAsDouble(column) && keptExactAsDouble(in.load.change, column)
}

func (in trinoIntake) use(columns []record.Column) {
	l := in.load
	l.columns = slices.Clone(columns)
	for _, column := range columns {
		if !slices.Contains(l.staged, column.Name) {
			l.staged = append(l.staged, column.Name)
		}
	}
}

func (in trinoIntake) take(batch *record.Batch) {
	l := in.load
	l.fail(in.stage.Write(l.ctx, l.columns, batch))
	l.written += int64(batch.Len())
}

func (in trinoIntake) mergeRows(keepTime bool) int64 {
	w := &in.load.publication.write
	w.MergeKeys, w.KeepTime = in.load.plan.MergeKeys, keepTime
	return 0
}

func (in trinoIntake) close() {
	// While a step may still be running, its files stay.
	if in.load.closed || in.store.unsettled.Load() {
		return
	}
	ctx, cancel := trino.Afterwards(in.load.ctx)
	defer cancel()
	if in.stage.Discard(ctx) != nil {
		in.store.nextSweep = time.Time{}
	}
}
