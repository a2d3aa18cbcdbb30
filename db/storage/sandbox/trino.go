package sandbox

import (
	"context"

	"github.com/tidwall/gjson"

	"sluice/db/fault"
	"sluice/db/record"
	"sluice/db/sql/emit"
	"sluice/db/storage/naming"
	"sluice/db/trino"
)

// trinoQuery is one query that Trino runs.
type trinoQuery struct {
	*execution
	catalog string
}

func (t *trinoQuery) execute(ctx context.Context, each func(*record.Batch) error) ([]record.Column, error) {
	defer t.running.Release(1)
	if t.explains {
		return nil, trino.Unsupported("EXPLAIN", t.home.Name)
	}
	schema, err := t.home.Schema(ctx)
	if err != nil {
		return nil, err
	}
	t.catalog = schema.Catalog
	sql, asStored, err := emit.ForTrino(t.plan, schema.Catalog)
	if err != nil {
		return nil, err
	}
	t.result = newResult(t.plan.Columns, asStored)
	t.announce()
	var batch record.Batch
	flush := func() (err error) {
		if batch.Len() > 0 {
			err = each(&batch)
		}
		t.result.start(&batch)
		return err
	}
	t.result.start(&batch)
	err = schema.Query(ctx, sql, func(used []trino.Reference) error { return t.admitAll(ctx, used) }, func(row []gjson.Result) error {
		if err := t.result.appendFromTrino(&batch, row); err != nil || !batch.Full() {
			return err
		}
		return flush()
	})
	if err == nil {
		err = flush()
	}
	if err != nil {
		return nil, err
	}
	return t.result.columns(), nil
}

// admitAll is the second guard: Trino also lists what another program's views read.
func (t *trinoQuery) admitAll(ctx context.Context, used []trino.Reference) error {
	for _, r := range used {
		if r.Catalog != t.catalog || naming.Internal(r.Table) {
			return fault.New(fault.Forbidden, "%s.%s.%s is refused: a query can only read, and only your tables", r.Catalog, r.Schema, r.Table)
		}
		if _, err := t.admitBeside(ctx, r.Schema); err != nil {
			return err
		}
	}
	return nil
}
