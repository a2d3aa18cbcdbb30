package filter

import (
	"cmp"
	"fmt"
	"slices"

	"sluice/db/record"
)

func (b *builder) removeColumns(s Spec) step {
	keeping := len(s.Keep) > 0
	if keeping == (len(s.Remove) > 0) {
		b.refuse("remove", "give either remove or keep")
	}
	listed := slices.Concat(s.Remove, s.Keep)
	if !s.AcceptUnmatchedColumns {
		b.wanted = slices.Clone(listed)
	}
	return func(batch *record.Batch) error {
		remove(batch, func(name string) bool { return slices.Contains(listed, name) != keeping })
		return nil
	}
}

func (b *builder) column(s Spec) step {
	var kept []Column
	if s.Columns != nil {
		kept = s.Columns.List
		if kept == nil {
			b.refuse("columns", "must be a list such as [{name: id}]")
		}
	}
	switch {
	case s.Columns == nil && len(s.AddColumns)+len(s.DropColumns) == 0:
		b.refuse("columns", "give columns, add_columns or drop_columns")
	case len(kept) > 0 && len(s.DropColumns) > 0:
		b.refuse("drop_columns", "cannot be used with columns, which already drops the rest")
	}
	b.zone("default_timezone", s.DefaultTimezone)
	b.checkColumns("columns", kept)
	b.checkColumns("add_columns", s.AddColumns)
	b.checkColumns("drop_columns", s.DropColumns)
	for i, column := range s.AddColumns {
		if column.Src == "" && column.Default == nil {
			b.refuse(fmt.Sprintf("add_columns[%d]", i), "needs src or default")
		}
	}
	made := slices.Concat(kept, s.AddColumns)
	return func(batch *record.Batch) error {
		inputs := len(batch.Vectors)
		var order []int
		for i, vector := range batch.Vectors {
			if kept == nil && !slices.ContainsFunc(s.DropColumns, func(c Column) bool { return c.Name == vector.Name }) {
				order = append(order, i)
			}
		}
		for _, column := range made {
			order = append(order, column.add(batch, inputs, s.DefaultTimezone))
		}
		keepOnly(batch, order)
		return nil
	}
}

func (b *builder) checkColumns(key string, columns []Column) {
	for i, column := range columns {
		key := fmt.Sprintf("%s[%d]", key, i)
		b.checkField(key, record.Field{Name: column.Name, Type: column.Type, Format: column.Format, Timezone: column.Timezone})
		if column.Default != nil && column.Type == record.Untyped {
			b.refuse(key+".type", "this is required with default")
		}
		if column.Src != "" || column.Default == nil {
			b.wanted = append(b.wanted, cmp.Or(column.Src, column.Name))
		}
	}
}

// add appends the column, made from one of the batch's first vectors, and returns its index.
func (c Column) add(b *record.Batch, inputs int, zone string) int {
	i := b.AddVector(record.Field{})
	made := &b.Vectors[i]
	if src := find(b, cmp.Or(c.Src, c.Name)); src >= 0 && src < inputs {
		made.Field = b.Vectors[src].Field
		copy(made.Cells, b.Vectors[src].Cells)
	}
	made.Field = record.Field{
		Name: c.Name, Type: cmp.Or(c.Type, made.Type), Format: cmp.Or(c.Format, made.Format), Timezone: cmp.Or(c.Timezone, made.Timezone, zone),
	}
	if c.Default != nil {
		filler := b.Store(record.Bare, []byte(*c.Default))
		for row, cell := range made.Cells {
			if cell.Kind == record.Null {
				made.Cells[row] = filler
			}
		}
	}
	return i
}
