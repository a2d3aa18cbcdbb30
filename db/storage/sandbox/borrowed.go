package sandbox

import (
	"context"

	"sluice/db/record"
	"sluice/db/sql/emit"
	"sluice/db/sqlite"
)

// RunOn is Run on a connection that is in a transaction, whose rows the query so
// sees. q.Tables must give every table, under the connection's name for its database.
func (r *Runner) RunOn(ctx context.Context, conn *sqlite.Conn, q Query, each func(*record.Batch) error) ([]record.Column, error) {
	ctx, cancel := q.limitTime(ctx)
	defer cancel()
	borrowed := &fileQuery{execution: &execution{Runner: r, query: q}, granted: r.limits, conn: conn}
	if err := borrowed.check(ctx); err != nil {
		return nil, err
	}
	release := conn.ConfineUntil(r.limits, func(sqlite.Column) bool { return true })
	defer release()
	defer conn.Watch(ctx)()
	if err := borrowed.runInPlace(ctx, each); err != nil {
		return nil, borrowed.explain(err)
	}
	return borrowed.result.columns(), nil
}

// runInPlace stays on the caller's goroutine, since the connection cannot be left behind.
func (q *fileQuery) runInPlace(ctx context.Context, each func(*record.Batch) error) error {
	program, err := emit.ForSQLite(q.plan, q.plan.Env(ctx, int(q.granted.Memory)), 0)
	if err != nil {
		return err
	}
	stmt, err := program.Prepare(q.conn)
	if err != nil {
		return err
	}
	defer stmt.Close()
	q.result = newResult(q.plan.Columns, program.AsStored)
	var batch record.Batch
	for more := true; more; {
		more, err = q.result.fill(&batch, stmt)
		if err != nil || batch.Len() == 0 {
			return program.Explain(err)
		}
		if err := each(&batch); err != nil {
			return err
		}
	}
	return nil
}
