package sandbox

import (
	"context"
	"errors"
	"strings"

	"github.com/dustin/go-humanize"

	"sluice/db/dialect"
	"sluice/db/fault"
	"sluice/db/record"
	"sluice/db/storage/naming"
	"sluice/db/storage/value"
	"sluice/db/trino"
)

// trinoQuery is one query that Trino runs.
type trinoQuery struct {
	execution
	catalog string
	// textTypes has, by name, the columns of the tables read whose text has a type of its own.
	textTypes map[string]record.Type
}

func (t *trinoQuery) execute(ctx context.Context, emit func(*record.Batch) error) ([]record.Column, error) {
	defer t.running.Release(1)
	if limit := t.limits.SQL; len(t.query.SQL) > int(limit) {
		return nil, fault.New(fault.TooLarge, "A query's SQL may have %s", humanize.IBytes(uint64(limit)))
	}
	sql, err := dialect.ForTrino(t.query.SQL, t.query.Now)
	if err != nil {
		return nil, err
	}
	schema, err := t.home.Schema(ctx)
	if err != nil {
		return nil, err
	}
	t.catalog = schema.Catalog
	err = schema.Query(ctx, sql.SQL, func(used []trino.Reference) error { return t.admitAll(ctx, used) }, func(batch *record.Batch) error {
		t.take(batch)
		if batch.Len() == 0 {
			return nil
		}
		return emit(batch)
	})
	if refusal, refused := errors.AsType[*trino.Error](err); refused && t.textTypes == nil {
		return nil, t.explain(ctx, sql.Qualifiers, refusal, err)
	} else if err != nil {
		return nil, err
	}
	return t.result.columns(), nil
}

// admit returns a database that the query may read, and that is in the same warehouse.
func (t *trinoQuery) admit(ctx context.Context, name string) (Database, error) {
	d, err := t.execution.admit(ctx, name)
	if err == nil && d.Cluster != t.home.Cluster {
		err = trino.Unsupported("Reading database '"+name+"', which is in another warehouse,", t.home.Name)
	}
	return d, err
}

func (t *trinoQuery) admitAll(ctx context.Context, used []trino.Reference) error {
	t.textTypes = map[string]record.Type{}
	for _, r := range used {
		if r.Catalog != t.catalog || naming.Internal(r.Table) {
			return fault.New(fault.Forbidden, "%s.%s.%s is refused: a query can only read, and only your tables", r.Catalog, r.Schema, r.Table)
		}
		d, err := t.admit(ctx, r.Schema)
		if err != nil {
			return err
		}
		columns, _, err := d.Describe(ctx, r.Table)
		if err != nil {
			return err
		}
		for _, column := range columns {
			if column.Type == record.Timestamp || column.Type == record.Date || column.Type == record.JSON {
				t.textTypes[column.Name] = column.Type
			}
		}
	}
	return nil
}

// explain keeps Trino's complaint about a query that did not compile from
// telling what a closed database holds, or that it exists.
func (t *trinoQuery) explain(ctx context.Context, qualifiers []string, refusal *trino.Error, err error) error {
	for _, name := range qualifiers {
		if t.query.MayRead != nil {
			if closed := t.query.MayRead(name); closed != nil {
				return closed
			}
		}
		if refusal.Name == "SCHEMA_NOT_FOUND" && strings.Contains(refusal.Message, "'"+name+"'") {
			if _, problem := t.admit(ctx, name); problem != nil {
				return problem
			}
		}
	}
	return err
}

// take makes decimals numbers where that is exact, and notes what the columns hold.
func (t *trinoQuery) take(batch *record.Batch) {
	if t.result.seen == nil {
		t.result.seen = make([]valueKinds, len(batch.Vectors))
		for _, vector := range batch.Vectors {
			if stored, ok := t.textTypes[vector.Name]; ok && vector.Type == record.String {
				vector.Type = stored
			}
			t.result.fields = append(t.result.fields, vector.Field)
		}
	}
	for i, field := range t.result.fields {
		batch.Vectors[i].Field = field
		for row, cell := range batch.Vectors[i].Cells {
			if cell.Kind != record.Digits {
				continue
			}
			number, fits := value.Parse(batch, batch.Value(cell).Text, record.Double, nil)
			cell.Kind = record.Text
			if fits {
				cell = number
			}
			batch.Vectors[i].Cells[row] = cell
		}
	}
	t.result.observe(batch)
}
