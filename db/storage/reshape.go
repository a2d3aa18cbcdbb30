package storage

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"sluice/db/fault"
	"sluice/db/record"
	"sluice/db/sqlite"
	"sluice/db/storage/naming"
	"sluice/db/storage/value"
)

// Retype gives a column another type, which every value must fit exactly.
func (w *Writer) Retype(ctx context.Context, table, column string, to record.Type) error {
	return w.alter(ctx, Altered, table, func(c *change) {
		i, err := c.table.findColumn(column)
		c.fail(err)
		if c.table.Columns[i].Type == to {
			c.fail(fault.New(fault.Invalid, "Column %s is already a %s", column, to))
		}
		wanted := slices.Clone(c.table.Columns)
		wanted[i].Type = to
		c.reshape(wanted)
	})
}

// SetColumns says what a table's columns are; time may be left out. It refuses
// to remove or change a value. Only an empty table takes their order.
func (w *Writer) SetColumns(ctx context.Context, table string, columns []record.Column) error {
	if !slices.ContainsFunc(columns, isTime) {
		columns = append(slices.Clip(columns), timeColumn)
	}
	return w.alter(ctx, Altered, table, func(c *change) { c.reshape(slices.Clone(columns)) })
}

func (c *change) reshape(wanted []record.Column) {
	added, changed := compareColumns(c.before.Columns, wanted)
	removed, _ := compareColumns(wanted, c.before.Columns)
	c.checkShape(wanted, added, changed, removed)
	known, copies := positions(c.before.Columns), len(removed) > 0
	for i, column := range wanted {
		if j, ok := known[column.Name]; ok {
			earlier := c.before.Columns[j]
			wanted[i].Field = cmp.Or(earlier.Field, column.Field)
			wanted[i].Format, wanted[i].Unit = earlier.Format, earlier.Unit
			wanted[i].Renamed, wanted[i].RetypedFrom = earlier.Renamed, earlier.RetypedFrom
			if earlier.Type != column.Type {
				wanted[i].RetypedFrom = cmp.Or(earlier.Type, column.Type)
				if !wanted[i].HoldsTimesAsText() {
					wanted[i].Format = ""
				}
				if column.Type != record.Long && column.Type != record.Double {
					wanted[i].Unit = ""
				}
				copies = copies || !c.fitsInPlace(earlier, column.Type)
			}
		}
	}
	c.entry.Added, c.entry.Widened = added, changed
	c.entry.Facts.Columns = record.ColumnNames(removed)
	if copies || c.table.Rows == 0 && c.number("SELECT 1 FROM "+sqlite.Quote(c.target)+" LIMIT 1") == 0 {
		c.rewrite(wanted)
		return
	}
	for _, column := range wanted {
		if i, ok := known[column.Name]; ok {
			c.redeclare(i, column.Type)
			c.table.Columns[i] = column
		}
	}
	c.addColumns(added)
}

func (c *change) checkShape(wanted, added, changed, removed []record.Column) {
	if len(wanted)-1 > record.MaxColumns {
		c.fail(fault.New(fault.TooLarge, "A table has at most %d columns besides time", record.MaxColumns))
	}
	last := positions(wanted)
	for i, column := range wanted {
		if last[column.Name] != i {
			c.fail(fault.New(fault.Invalid, "Column %s is named twice", column.Name))
		}
	}
	for _, column := range added {
		c.fail(naming.CheckColumn(column.Name))
	}
	for _, column := range slices.Concat(added, changed) {
		if isTime(column) {
			c.fail(fault.New(fault.Invalid, "The time column is always a long"))
		} else if !slices.Contains(record.Types, column.Type) {
			c.fail(fault.New(fault.Invalid, "%q is not one of the types %v", column.Type, record.Types))
		}
	}
	for _, column := range removed {
		if c.number(fmt.Sprintf("SELECT 1 FROM %s WHERE %s IS NOT NULL LIMIT 1", sqlite.Quote(c.target), sqlite.Quote(column.Name))) != 0 {
			c.fail(fault.New(fault.Conflict, "Column %s holds values, which would be lost. Keep it in the schema, or replace the table", column.Name))
		}
	}
}

// fitsInPlace reports whether a column's stored values serve another type as they are.
func (c *change) fitsInPlace(column record.Column, to record.Type) bool {
	switch column.Type {
	case record.Untyped:
		return true
	case record.Long:
		if to == record.Double && !c.exactAsDouble(sqlite.Quote(c.target), column.Name) {
			c.fail(fault.New(fault.Invalid, "The %w. Change it to string instead", &InexactError{column.Name}))
		}
		return to == record.Double
	case record.Timestamp, record.Date, record.JSON:
		return to == record.String
	}
	return false
}

// rewrite copies the rows, under the same ids, to a table with other columns.
func (c *change) rewrite(columns []record.Column) {
	c.requireNoGeneratedColumns()
	wanted := positions(columns)
	copied := slices.DeleteFunc(slices.Clone(c.before.Columns), func(column record.Column) bool {
		_, stays := wanted[column.Name]
		return !stays
	})
	copied = append(copied, record.Column{Name: naming.RowID})
	c.table.Columns = columns
	c.build()
	inserter := c.conn.NewInserter(unpublished, record.ColumnNames(copied))
	query := fmt.Sprintf("SELECT %s FROM %s ORDER BY _rowid_", sqlite.Quote(record.ColumnNames(copied)...), sqlite.Quote(c.table.name))
	copyRows := func(batch *record.Batch) error {
		for i, column := range copied[:len(copied)-1] {
			if to := columns[wanted[column.Name]].Type; to != column.Type {
				c.convert(batch, batch.Vectors[i], to)
			}
		}
		if c.err != nil {
			return c.err
		}
		_, err := inserter.Write(batch)
		return err
	}
	if c.err == nil {
		c.fail(value.Scan(c.conn, query, nil, copied, copyRows))
	}
	inserter.Close()
	c.publish()
}

func (c *change) convert(batch *record.Batch, vector record.Vector, to record.Type) {
	zone, err := record.Zone(c.table.Timezone)
	c.fail(err)
	if err != nil {
		return
	}
	for row, cell := range vector.Cells {
		if cell.Kind == record.Null {
			continue
		}
		if cell.Kind == record.Bool && to == record.Long {
			cell = record.IntCell(cell.Int())
		}
		text, fits := batch.Value(cell).Text, false
		vector.Cells[row], fits = value.Parse(batch, text, to, zone)
		if !fits {
			c.fail(fault.New(fault.Invalid, "Column %s cannot become a %s: %.80q in row %d does not fit exactly. Nothing was changed",
				vector.Name, to, text, batch.Lines[row]))
			return
		}
	}
}

// RenameColumn gives a column another name. The field that fills it still does.
func (w *Writer) RenameColumn(ctx context.Context, table, from, to string) error {
	return w.alter(ctx, Altered, table, func(c *change) {
		i, err := c.table.findColumn(from)
		c.fail(cmp.Or(err, naming.CheckColumn(to)))
		if from == record.TimeColumn {
			c.fail(fault.New(fault.Invalid, "The time column keeps its name"))
		}
		if _, taken := positions(c.table.Columns)[to]; taken {
			c.fail(fault.New(fault.Conflict, "Table '%s' already has a column %s", table, to))
		}
		c.entry.Facts = Facts{From: from, To: to}
		c.undo.RenamedFrom, c.undo.RenamedTo = from, to
		c.table.Columns[i].Field = cmp.Or(c.table.Columns[i].Field, from)
		c.table.Columns[i].Renamed = true
		c.renameColumn(i, to)
	})
}

func (c *change) renameColumn(i int, to string) {
	column := &c.table.Columns[i]
	// The index of a merge is named after its keys; the next merge makes it again.
	c.dropIndexes(column.Name, naming.OwnPrefix+"_keys_*")
	c.alterColumn("RENAME COLUMN "+sqlite.Quote(column.Name)+" TO "+sqlite.Quote(to), false)
	c.table.Filled = c.table.Filled.renamed(column.Name, to)
	column.Name = to
}
