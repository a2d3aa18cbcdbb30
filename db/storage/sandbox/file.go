package sandbox

import (
	"context"
	"fmt"

	"github.com/dustin/go-humanize"

	"sluice/db/fault"
	"sluice/db/record"
	"sluice/db/sql/emit"
	"sluice/db/sql/plan"
	"sluice/db/sql/types"
	"sluice/db/sqlite"
)

// fileQuery is a query on a confined connection of its own.
type fileQuery struct {
	*execution
	granted sqlite.Limits
	conn    *sqlite.Conn
	// helpers read parts of a table for the program.
	helpers []*sqlite.Conn
	program *emit.Program
	stmt    *sqlite.Stmt
}

func (q *fileQuery) execute(ctx context.Context, emit func(*record.Batch) error) ([]record.Column, error) {
	if err := q.prepare(ctx); err != nil {
		q.close()
		return nil, q.explain(err)
	}
	q.announce()

	// One call of an SQL function can take seconds and is not interrupted, so the
	// statement runs on a goroutine that can be left behind.
	batches, done := make(chan *record.Batch), make(chan error, 1)
	go func() {
		err := q.run(ctx, batches)
		q.close()
		done <- err
	}()
	for {
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case err := <-done:
			if err != nil {
				return nil, q.explain(err)
			}
			return q.result.columns(), nil
		case batch := <-batches:
			if err := emit(batch); err != nil {
				return nil, err
			}
		}
	}
}

func (q *fileQuery) close() {
	q.stmt.Close()
	q.disconnect()
	q.running.Release(1)
}

func (q *fileQuery) prepare(ctx context.Context) error {
	if err := q.openSnapshot(ctx); err != nil {
		return err
	}
	defer q.conn.Watch(ctx)()
	program := q.program
	q.result = newResult(q.plan.Columns, program.AsStored)
	if q.explains {
		program.SQL = "EXPLAIN QUERY PLAN " + program.SQL
		number := types.Of(types.Bigint)
		columns := []plan.Column{{Name: "id", Type: number}, {Name: "parent", Type: number}, {Name: "notused", Type: number}, {Name: "detail", Type: types.Of(types.Varchar)}}
		q.result = newResult(columns, nil)
	}
	var err error
	q.stmt, err = program.Prepare(q.conn, q.helpers...)
	if err == nil && !q.stmt.ReadOnly() {
		return &sqlite.Error{Code: sqlite.Denied, Message: "not authorized"}
	}
	return err
}

// run fills two batches in turn: the channel hands one over only when emit has
// returned the other.
func (q *fileQuery) run(ctx context.Context, batches chan<- *record.Batch) error {
	defer q.conn.Watch(ctx)()
	batch, spare := new(record.Batch), new(record.Batch)
	for more := true; more; batch, spare = spare, batch {
		var err error
		more, err = q.result.fill(batch, q.stmt)
		if err != nil || batch.Len() == 0 {
			return q.program.Explain(err)
		}
		select {
		case batches <- batch:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

func (q *fileQuery) explain(err error) error {
	if fault.KindOf(err) != fault.Internal {
		return err
	}
	var advice string
	switch sqlite.CodeOf(err) {
	case 0:
		return err
	case sqlite.BadSQL, sqlite.Mismatch:
	case sqlite.Denied, sqlite.NotWritable:
		advice = ": a query can only read, and only your tables"
	case sqlite.NoMemory:
		advice = fmt.Sprintf(": a query may use %s", humanize.IBytes(uint64(q.granted.Memory)))
	case sqlite.Full:
		advice = fmt.Sprintf(": this query may use %s of temporary files", humanize.IBytes(uint64(q.granted.TempFiles)))
	case sqlite.TooBig:
		advice = fmt.Sprintf(": a value may have %s", humanize.IBytes(uint64(q.granted.Value)))
	default:
		return q.home.Explain(err)
	}
	return fault.New(fault.Invalid, "%w%s", err, advice)
}
