package storage

import (
	"fmt"
	"regexp"
	"slices"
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

// definitions is what follows the earlier columns in a table's declaration, if these are the last.
func definitions(columns []record.Column) string {
	var text strings.Builder
	for _, column := range columns {
		text.WriteString(", " + definition(column))
	}
	return text.String() + ")"
}

// declaration returns the target's CREATE TABLE statement.
func (c *change) declaration() string {
	return strings.Join(c.texts("SELECT sql FROM main.sqlite_schema WHERE type = 'table' AND name = ?", c.target), "")
}

// declare replaces that statement, as SQLite's manual allows for changes that leave the rows on disk as they are.
func (c *change) declare(sql string) {
	c.exec(fmt.Sprintf(`
		PRAGMA writable_schema = ON;
		UPDATE sqlite_schema SET sql = ?2 WHERE type = 'table' AND name = ?1;
		PRAGMA schema_version = %d;
		PRAGMA writable_schema = RESET`, c.number("PRAGMA schema_version")+1), c.target, sql)
}

// alterColumn runs an ALTER TABLE. If that is checked, SQLite refuses it for anything
// in the schema that is broken afterwards, even a view on a table that is long gone.
func (c *change) alterColumn(alteration string, checked bool) {
	if c.err != nil {
		return
	}
	c.exec(fmt.Sprintf("PRAGMA writable_schema = %t; ALTER TABLE %s %s; PRAGMA writable_schema = RESET", !checked, c.targetSQL(), alteration))
	if sqlite.CodeOf(c.err) == sqlite.BadSQL {
		c.err = fault.New(fault.Conflict, "An index, column, view or trigger that another program added to database '%s' "+
			"needs a column that would go, or a table that is gone (%w). Nothing was changed", c.database.name, c.err)
	}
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
	sql := c.declaration()
	places := regexp.MustCompile(`[(,] ?(`+regexp.QuoteMeta(earlier)+`)[,)]`).FindAllStringSubmatchIndex(sql, 2)
	if len(places) != 1 {
		c.fail(fault.New(fault.Conflict, "Column %s cannot become %s, since another program declared it. Change its type there", column.Name, to))
		return
	}
	c.declare(sql[:places[0][2]] + definition(*column) + sql[places[0][3]:])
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

// generatedColumns returns those that another program has added to a table. Sluice neither lists nor fills them.
func (t *transaction) generatedColumns(table string) []string {
	return t.texts("SELECT lower(name) FROM pragma_table_xinfo(?, 'main') WHERE hidden", table)
}

// requireNoGeneratedColumns refuses a change that would build the table again without them.
func (c *change) requireNoGeneratedColumns() {
	if generated := c.generatedColumns(c.before.name); len(generated) > 0 {
		c.fail(fault.New(fault.Conflict, "This would lose the generated column %s, which another program added to '%s.%s'. "+
			"Nothing was changed. Drop it there first, and add it again afterwards", strings.Join(generated, ", "), c.database.name, c.before.name))
	}
}

// addColumns adds all at once where it can, since SQLite reads the whole schema again after each ALTER TABLE.
func (c *change) addColumns(columns []record.Column) {
	if len(columns) == 0 {
		return
	}
	generated := c.generatedColumns(c.target)
	for _, column := range columns {
		if slices.Contains(generated, column.Name) {
			c.fail(fault.New(fault.Conflict, "Column %s of '%s.%s' is generated, as another program declared it, so it takes no values. "+
				"Drop or rename the field", column.Name, c.database.name, c.table.name))
		}
	}
	sql, last := c.declaration(), c.table.Columns[len(c.table.Columns)-1]
	c.table.Columns = append(c.table.Columns, columns...)
	if len(generated) == 0 && strings.HasSuffix(sql, definition(last)+")") {
		c.declare(strings.TrimSuffix(sql, ")") + definitions(columns))
		return
	}
	for _, column := range columns {
		c.exec(fmt.Sprintf("ALTER TABLE %s ADD COLUMN %s", c.targetSQL(), definition(column)))
	}
}

// dropAdded drops columns that an entry added. DROP COLUMN rewrites every row for each, though
// the rows from before the entry do not store them; so the last columns are only undeclared.
func (c *change) dropAdded(columns []record.Column) {
	stored := positions(c.table.Columns)
	columns = slices.DeleteFunc(slices.Clone(columns), func(column record.Column) bool {
		_, ok := stored[column.Name]
		return !ok
	})
	if len(columns) == 0 {
		return
	}
	names := record.ColumnNames(columns)
	for _, name := range names {
		c.dropIndexes(name, "*")
	}
	rest, areLast := strings.CutSuffix(c.declaration(), definitions(columns))
	if checked := c.mayBeUsed(names); checked || !areLast {
		for _, name := range names {
			c.alterColumn("DROP COLUMN "+sqlite.Quote(name), checked)
		}
		return
	}
	// A value that stayed on disk would turn up in the next column to be added.
	c.exec(fmt.Sprintf("UPDATE OR FAIL %s SET (%s) = (%s) WHERE (%[2]s) IS NOT (%[3]s)", c.targetSQL(), sqlite.Quote(names...), nulls(len(names))))
	c.declare(rest + ")")
}

// mayBeUsed reports whether a generated column, or an index with an expression, may need one of the target's columns.
func (c *change) mayBeUsed(columns []string) bool {
	for _, o := range c.objects(c.target) {
		sql := strings.ToLower(o.SQL)
		if o.Type == "index" && slices.ContainsFunc(columns, func(name string) bool { return strings.Contains(sql, name) }) {
			return true
		}
	}
	return len(c.generatedColumns(c.target)) > 0
}

func nulls(count int) string { return "NULL" + strings.Repeat(", NULL", count-1) }
