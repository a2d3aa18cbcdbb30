package storage

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"sluice/db/fault"
	"sluice/db/record"
	"sluice/db/storage/naming"
)

func isTime(column record.Column) bool { return column.Name == record.TimeColumn }

// checkColumns fails the load on columns that the table cannot grow to fit. It
// returns only the error that a load survives.
func (l *Load) checkColumns(columns []record.Column) error {
	names := positions(columns)
	if _, hidesRowID := names[naming.RowID]; hidesRowID || len(names) < len(columns) || !slices.ContainsFunc(columns, isTime) {
		l.fail(errors.New("a load's columns must be distinct, with time and without " + naming.RowID))
	}
	added, changed := compareColumns(l.table.Columns, columns)
	if total := len(l.table.Columns) - 1 + len(added); total > record.MaxColumns {
		l.fail(fault.New(fault.TooLarge, "Table '%s' would have %d columns besides time, and the limit is %d. Remove some with a filter",
			l.table.name, total, record.MaxColumns))
	}
	if unknown, _ := compareColumns(l.before.Columns, columns); l.table.Settings.FixedSchema && len(unknown) > 0 {
		table := fault.Target{Database: l.database.name, Table: l.table.name}
		l.fail(fault.New(fault.Invalid, "Table '%s.%s' has a fixed schema, without %s. Nothing was loaded",
			table.Database, table.Table, strings.Join(record.ColumnNames(unknown), ", ")).WithRemedy(
			fault.Do("Add the columns", fault.AddColumns, table),
			fault.Do("Allow new columns", fault.AllowNewColumns, table)))
	}
	known := positions(l.table.Columns)
	for _, column := range changed {
		switch from := l.table.Columns[known[column.Name]].Type; {
		case from == record.Untyped || column.Type == record.Untyped:
		case from != record.Long || column.Type != record.Double || isTime(column):
			l.fail(fmt.Errorf("a load cannot change column %s from %s to %s", column.Name, from, column.Type))
		case !l.intake.exactAsDouble(column.Name):
			return &InexactError{column.Name}
		}
	}
	return nil
}

// grow adds the columns that the table lacks, and widens those that it has.
func (l *Load) grow(columns []record.Column) {
	known := positions(l.table.Columns)
	var added []record.Column
	for _, column := range columns {
		i, ok := known[column.Name]
		if !ok {
			added = append(added, column)
			continue
		}
		stored := &l.table.Columns[i]
		stored.Field, stored.Format = cmp.Or(stored.Field, column.Field), cmp.Or(stored.Format, column.Format)
		stored.Unit = column.Unit
		if column.Type != record.Untyped && column.Type != stored.Type {
			l.redeclare(i, column.Type)
		}
	}
	if len(added) == 0 {
		return
	}
	// While a new table is empty it can be made again, with time still last.
	last := len(l.table.Columns) - 1
	if l.target == unpublished && l.written == 0 && (last == 0 || l.plan.Mode != record.Truncate) {
		l.table.Columns = slices.Insert(l.table.Columns, last, added...)
		l.build()
		l.order.deferred = false
		return
	}
	l.addColumns(added)
}
