package storage

import (
	"fmt"
	"regexp"
	"strings"

	"sluice/db/fault"
	"sluice/db/record"
	"sluice/db/sqlite"
)

func definition(column record.Column) string {
	name := sqlite.Quote(column.Name)
	switch column.Type {
	case record.Untyped:
		return name
	case record.Long, record.Boolean:
		return name + " INTEGER"
	case record.Double:
		return name + " REAL"
	}
	return name + " TEXT"
}

// redeclare changes the type of the i-th column without rewriting a row. That
// is right on disk for a column of nulls, and from long to double, since a REAL
// column stores whole values as integers too.
func (c *change) redeclare(i int, to record.Type) {
	column := &c.table.Columns[i]
	earlier := definition(*column)
	column.Type = to
	if definition(*column) == earlier {
		return
	}
	const declaration = "type = 'table' AND name = ?1"
	found := c.texts("SELECT sql FROM sqlite_schema WHERE "+declaration, c.target)
	sql := strings.Join(found, "")
	places := regexp.MustCompile(`[(,] ?(`+regexp.QuoteMeta(earlier)+`)[,)]`).FindAllStringSubmatchIndex(sql, 2)
	if len(places) != 1 {
		c.fail(fault.New(fault.Conflict, "Column %s cannot become %s, since another program declared it. Change its type there", column.Name, to))
		return
	}
	c.exec(fmt.Sprintf(`
		PRAGMA writable_schema = ON;
		UPDATE sqlite_schema SET sql = ?2 WHERE %s;
		PRAGMA schema_version = %d;
		PRAGMA writable_schema = RESET`, declaration, c.number("PRAGMA schema_version")+1),
		c.target, sql[:places[0][2]]+definition(*column)+sql[places[0][3]:])
	// An index on an expression may hold other values under the new type.
	for _, o := range c.objects(c.target) {
		if o.Type == "index" {
			c.exec("REINDEX main." + sqlite.Quote(o.Name))
		}
	}
}

// exactAsDouble reports whether widening would keep every value of a column.
// table is SQL.
func (t *transaction) exactAsDouble(table, column string) bool {
	return t.number(fmt.Sprintf("SELECT 1 FROM %s WHERE %s != CAST(%[2]s AS REAL) LIMIT 1", table, sqlite.Quote(column))) == 0
}

// compareColumns returns the columns that are new, and those whose type changed.
func compareColumns(before, after []record.Column) (added, widened []record.Column) {
	known := positions(before)
	for _, column := range after {
		if i, ok := known[column.Name]; !ok {
			added = append(added, column)
		} else if before[i].Type != column.Type {
			widened = append(widened, column)
		}
	}
	return added, widened
}

func (c *change) addColumns(columns []record.Column) {
	c.table.Columns = append(c.table.Columns, columns...)
	for _, column := range columns {
		c.exec(fmt.Sprintf("ALTER TABLE main.%s ADD COLUMN %s", sqlite.Quote(c.target), definition(column)))
	}
}
