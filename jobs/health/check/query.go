package check

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/db/record"
	"sluice/db/sql/plan"
	"sluice/db/storage"
	"sluice/db/storage/sandbox"
	"sluice/db/storage/value"
	"sluice/db/trino"
)

const (
	// shownRows are kept of the rows that fail a check, and countedRows are counted.
	shownRows   = 20
	countedRows = 1000
)

// offenders is the query of the rows that fail a check, which reads the table under the name from.
// As in SQL's own constraints, a null fails only a check for nulls.
func offenders(d Definition, table storage.Table, from string) string {
	rows := fmt.Sprintf("SELECT %s FROM %s t", selectList(d, table), trino.Quote(from))
	column := "t." + trino.Quote(d.Columns...)
	switch d.Kind {
	case catalog.UniqueCheck:
		keys := trino.Quote(d.Columns...)
		var same []string
		for _, key := range d.Columns {
			same = append(same, fmt.Sprintf("t.%s = r.%[1]s", trino.Quote(key)))
		}
		repeated := fmt.Sprintf("SELECT %s FROM %s GROUP BY %[1]s HAVING count(*) > 1", keys, trino.Quote(from))
		// The order puts the rows that repeat side by side. JSON has none.
		order := " ORDER BY 1"
		if typeOf(table, d.Columns[0]) == record.JSON {
			order = ""
		}
		return fmt.Sprintf("%s JOIN (%s) r ON %s%s", rows, repeated, strings.Join(same, " AND "), order)
	case catalog.NotNullCheck:
		return rows + " WHERE " + column + " IS NULL"
	case catalog.ValuesCheck:
		return rows + " WHERE " + notAmong(column, typeOf(table, d.Columns[0]), d.Values)
	case catalog.ReferencesCheck:
		parent, key := Referenced(d)
		return fmt.Sprintf("%s WHERE %s IS NOT NULL AND NOT coalesce(%[2]s IN (SELECT p.%s FROM %s p), false)",
			rows, column, trino.Quote(key), trino.Quote(parent))
	default:
		return d.SQL
	}
}

// selectList puts the checked columns first.
func selectList(d Definition, table storage.Table) string {
	names := slices.Clone(d.Columns)
	for _, column := range table.Columns {
		if !slices.Contains(d.Columns, column.Name) {
			names = append(names, column.Name)
		}
	}
	for i, name := range names {
		names[i] = "t." + trino.Quote(name)
	}
	return strings.Join(names, ", ")
}

func typeOf(table storage.Table, name string) record.Type {
	for _, column := range table.Columns {
		if column.Name == name {
			return column.Type
		}
	}
	return record.Untyped
}

// notAmong compares numbers and booleans as such, and all else as text.
func notAmong(column string, columnType record.Type, values []string) string {
	sqlType, typed := map[record.Type]string{record.Long: "bigint", record.Double: "double", record.Boolean: "boolean"}[columnType]
	if !typed {
		sqlType = "varchar"
	}
	literals := make([]string, len(values))
	for i, text := range values {
		literals[i] = fmt.Sprintf("CAST('%s' AS %s)", strings.ReplaceAll(text, "'", "''"), sqlType)
	}
	return fmt.Sprintf("CAST(%s AS %s) NOT IN (%s)", column, sqlType, strings.Join(literals, ", "))
}

// queryIn can read no other database. So a check shows nobody a row that they could not read themselves.
func queryIn(database, sql string) sandbox.Query {
	return sandbox.Query{Database: database, SQL: sql}
}

// judgesEachRow reports whether a query only filters one table, so that a row's fate depends on no other row.
func judgesEachRow(p *plan.Plan, table string) bool {
	scan, isScan := p.From.(*plan.Scan)
	if !isScan || scan.Table.Name != table || p.Sets != nil || p.Limit != nil || p.Offset != 0 {
		return false
	}
	for _, e := range append([]*plan.Expr{p.Filter}, p.Outputs...) {
		if e.Find(func(e *plan.Expr) bool { return e.Query != nil }) != nil {
			return false
		}
	}
	return true
}

// Finding is what one run of a check found.
type Finding struct {
	// Problem is empty if the check holds. It has no full stop, and quotes no row.
	Problem string
	// Rows are the first that fail it.
	Rows record.Grid
}

var errEnough = errors.New("enough rows are counted")

// runner runs a query, as Storage.Query does.
type runner func(each func(*record.Batch) error) ([]record.Column, error)

// find counts the rows of a check's query. A query that no longer fits its tables fails the check.
func find(d Definition, run runner) (Finding, error) {
	var found Finding
	count := 0
	_, err := run(func(batch *record.Batch) error {
		if count == 0 {
			for _, vector := range batch.Vectors {
				found.Rows.Columns = append(found.Rows.Columns, record.Column{Name: vector.Name, Type: vector.Type})
			}
			value.RestoreKinds(batch, found.Rows.Columns)
			for row := range min(batch.Len(), shownRows) {
				found.Rows.Rows = append(found.Rows.Rows, batch.Row(row))
			}
		}
		count += batch.Len()
		if count > countedRows {
			return errEnough
		}
		return nil
	})
	switch {
	case errors.Is(err, errEnough):
		found.Problem = fmt.Sprintf("Over %s rows fail it", humanize.Comma(countedRows))
	case isMistake(err):
		return Finding{Problem: "It cannot run: " + causeOf(d, err)}, nil
	case err != nil:
		return Finding{}, err
	case count == 1:
		found.Problem = "1 row fails it"
	case count > 1:
		found.Problem = humanize.Comma(int64(count)) + " rows fail it"
	}
	return found, nil
}

// isMistake reports whether an error lies in a query, and so would come again.
func isMistake(err error) bool {
	return err != nil && slices.Contains([]fault.Kind{fault.Invalid, fault.NotFound, fault.Forbidden}, fault.KindOf(err))
}

// causeOf leaves out a position in SQL that nobody wrote.
func causeOf(d Definition, err error) string {
	if problem, worded := errors.AsType[*fault.Error](err); worded && d.Kind != catalog.SQLCheck {
		return problem.Message()
	}
	return err.Error()
}
