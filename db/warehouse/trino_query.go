package warehouse

import (
	"context"
	"errors"
	"strings"

	"github.com/dustin/go-humanize"

	"sluice/db/dialect"
	"sluice/db/fault"
	"sluice/db/record"
	"sluice/db/trino"
)

// trinoQuery is one query that Trino runs.
type trinoQuery struct {
	Query
	store   *trinoStore
	catalog string
	// textTypes has, by name, the columns of the tables read whose text has a type of its own.
	textTypes map[string]record.Type
	result    result
}

func (s *trinoStore) query(ctx context.Context, q Query, emit func(*record.Batch) error) ([]record.Column, error) {
	if limit := s.warehouse.queryLimits.SQL; len(q.SQL) > int(limit) {
		return nil, fault.New(fault.TooLarge, "A query's SQL may have %s", humanize.IBytes(uint64(limit)))
	}
	sql, err := dialect.ForTrino(q.SQL, q.Now)
	if err != nil {
		return nil, err
	}
	schema, err := s.schema(ctx)
	if err != nil {
		return nil, err
	}
	if s.warehouse.queries.Acquire(ctx, 1) != nil {
		return nil, context.Cause(ctx)
	}
	defer s.warehouse.queries.Release(1)
	t := &trinoQuery{Query: q, store: s, catalog: schema.Catalog}
	err = schema.Query(ctx, sql.SQL, func(used []trino.Reference) error { return t.admitAll(ctx, used) }, func(batch *record.Batch) error {
		if t.take(batch); batch.Len() == 0 {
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
func (t *trinoQuery) admit(ctx context.Context, name string) (*Database, error) {
	d, err := t.store.warehouse.admit(ctx, t.Query, name)
	if err == nil && d.store.cluster() != t.store.clusterName {
		err = t.store.refuse("Reading database '" + name + "', which is in another warehouse,")
	}
	return d, err
}

func (t *trinoQuery) admitAll(ctx context.Context, used []trino.Reference) error {
	t.textTypes = map[string]record.Type{}
	for _, r := range used {
		if r.Catalog != t.catalog || internalTable(r.Table) {
			return fault.New(fault.Forbidden, "%s.%s.%s is refused: a query can only read, and only your tables", r.Catalog, r.Schema, r.Table)
		}
		d, err := t.admit(ctx, r.Schema)
		if err != nil {
			return err
		}
		table, err := d.Table(ctx, r.Table)
		if err != nil && fault.KindOf(err) != fault.NotFound {
			return err
		}
		for _, column := range table.Columns {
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
		if t.MayRead != nil {
			if closed := t.MayRead(name); closed != nil {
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
			number, fits := parseValue(batch, batch.Value(cell).Text, record.Double, nil)
			if cell.Kind = record.Text; fits {
				cell = number
			}
			batch.Vectors[i].Cells[row] = cell
		}
	}
	t.result.observe(batch)
}
