package storage

import (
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

func (trinoIntake) use([]record.Column) {}

func (in trinoIntake) take(batch *record.Batch) {
	l := in.load
	l.fail(in.stage.Write(l.ctx, l.columns, batch))
}

func (in trinoIntake) finishMerge() {
	l := in.load
	w := &l.publication.write
	w.MergeKeys, w.KeepTime, w.DefaultTime, w.Cleared = l.plan.MergeKeys, l.plan.KeepTime, l.plan.DefaultTime, l.ownColumns()
}

// builtTheSame does not compare, which would take Trino as long as replacing.
func (trinoIntake) builtTheSame() bool { return false }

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
