package warehouse

import (
	"context"

	"sluice/db/record"
)

func (f fileStore) scan(ctx context.Context, table string, view View, emit func(*record.Batch) error) error {
	_, err := inspect(ctx, f.Database, table, func(tx *transaction, t description) (_ struct{}) {
		s := tx.selection(t, view)
		tx.scan(s.rows("true", view.Descending), s.args, t.Columns, emit)
		return
	})
	return err
}

// scan reads a query's first columns in batches, of which the last may be empty.
func (t *transaction) scan(query string, args []any, columns []record.Column, emit func(*record.Batch) error) {
	if t.err != nil {
		return
	}
	stmt, err := t.conn.Prepare(query)
	if t.fail(err); err != nil {
		return
	}
	defer stmt.Close()
	t.fail(stmt.Bind(args...))
	var batch record.Batch
	for more, line := true, int64(1); more && t.err == nil; {
		batch.Reset()
		for _, column := range columns {
			batch.AddVector(record.Field{Name: column.Name, Type: column.Type})
		}
		for ; more && t.err == nil && !batch.Full(); line++ {
			if more, t.err = stmt.Step(); more {
				t.err = stmt.AppendRow(&batch, line)
			}
		}
		if t.err == nil {
			restoreKinds(&batch, columns)
			t.fail(emit(&batch))
		}
	}
}

func (f fileStore) count(ctx context.Context, table string, view View) (int64, error) {
	return inspect(ctx, f.Database, table, func(tx *transaction, t description) int64 {
		s := tx.selection(t, view)
		return tx.number("SELECT count(*)"+s.from(), s.args...)
	})
}
