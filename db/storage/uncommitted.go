package storage

import (
	"cmp"
	"context"
	"fmt"

	"sluice/db/record"
	"sluice/db/sql/plan"
	"sluice/db/sql/types"
	"sluice/db/sqlite"
	"sluice/db/storage/naming"
	"sluice/db/storage/sandbox"
)

// Uncommitted is a database as a load or a deletion is about to leave it. It is valid while that is being approved.
type Uncommitted struct{ change *change }

// Uncommitted returns nil if the rows are in Trino, where none can be read before the commit.
func (l *Load) Uncommitted() *Uncommitted {
	if l.database.cluster != "" {
		return nil
	}
	return &Uncommitted{l.change}
}

// Table describes the table that is changing.
func (u *Uncommitted) Table() Table { return u.change.table.public() }

// Focus narrows a query to what a load has done, so that it costs in proportion to that.
type Focus struct {
	// As is the name under which the query sees the rows that the load has added or changed.
	As string
	// Twins adds the table's other rows that equal one of those in these columns.
	Twins []string
	// LookupTable and LookupColumn are where the query looks values up.
	LookupTable, LookupColumn string
}

// arrivedView lasts for one query.
const arrivedView = naming.OwnPrefix + "_arrived"

// Query is Storage.Query for this one database. It makes the indexes that the focus needs, and they stay.
func (u *Uncommitted) Query(ctx context.Context, sql string, focus Focus, each func(*record.Batch) error) ([]record.Column, error) {
	c, d := u.change, u.change.database
	narrowed := focus.As != "" && !u.allRowsAreNew()
	if narrowed {
		err := c.run(ctx, func() {
			u.indexLookup(focus)
			c.exec("CREATE TEMP VIEW " + arrivedView + " AS " + u.arrivedWithTwins(focus.Twins))
		})
		if err != nil {
			return nil, err
		}
		defer c.exec("DROP VIEW temp." + arrivedView)
	}
	tables := func(database, name string) (*plan.Table, error) {
		switch {
		case database != d.name:
			return nil, nil //nolint:nilnil // the sandbox refuses it
		case name == focus.As && narrowed:
			return u.describe("temp", arrivedView), nil
		case name == focus.As || name == c.table.name:
			return u.describe("main", c.table.name), nil
		}
		table, err := d.tableForQuery(ctx, name)
		if table != nil {
			table.Database = "main"
		}
		return table, err
	}
	columns, err := d.storage.queries.RunOn(ctx, c.conn, sandbox.Query{Database: d.name, SQL: sql, Tables: tables}, each)
	if !c.conn.InTransaction() {
		// SQLite rolls back by itself when a query runs out of memory or disk.
		c.fail(cmp.Or(err, errEnded))
	}
	return columns, err
}

func (u *Uncommitted) allRowsAreNew() bool {
	c := u.change
	return c.before.Rows == 0 || c.table.Built == c.entry.ID
}

func (u *Uncommitted) describe(database, name string) *plan.Table {
	table, loaded := &plan.Table{Database: database, Name: name}, u.change.table
	for _, column := range loaded.Columns {
		table.Columns = append(table.Columns, plan.TableColumn{Name: column.Name, Type: types.OfColumn(column, loaded.Timezone), AsText: true})
	}
	return table
}

// arrived selects some columns of the rows that the load has added, and of those that it has kept for undo as changed.
func (u *Uncommitted) arrived(columns string) string {
	c := u.change
	rows := fmt.Sprintf("SELECT %s FROM %s NOT INDEXED WHERE _rowid_", columns, c.targetSQL())
	added := fmt.Sprintf("%s BETWEEN %d AND %d", rows, max(c.undo.FirstRow, 1), c.undo.LastRow)
	if c.kept != keptRows {
		return added
	}
	return fmt.Sprintf("%s UNION ALL %s IN (SELECT _rowid_ FROM %s)", added, rows, c.keptSQL())
}

func (u *Uncommitted) arrivedWithTwins(twins []string) string {
	c := u.change
	index := u.index(c.table, twins)
	if index == "" {
		return u.arrived("*")
	}
	columns := sqlite.Quote(twins...)
	return fmt.Sprintf("SELECT t.* FROM (SELECT DISTINCT %s FROM (%s)) n CROSS JOIN %s t INDEXED BY %s ON (%s) = (%s)",
		columns, u.arrived(columns), c.targetSQL(), index, qualified("t", twins), qualified("n", twins))
}

func (u *Uncommitted) indexLookup(focus Focus) {
	c := u.change
	if focus.LookupTable == "" || c.err != nil {
		return
	}
	table, err := findTable(c.conn, focus.LookupTable)
	c.fail(err)
	u.index(table, []string{focus.LookupColumn})
}

// index returns the one that a merge on the columns would use. Without such columns it returns "", and leaves it to the query to say so.
func (u *Uncommitted) index(table description, columns []string) string {
	known := positions(table.Columns)
	for _, column := range columns {
		if _, found := known[column]; !found {
			return ""
		}
	}
	if len(columns) == 0 {
		return ""
	}
	name := keyIndex(table, columns)
	u.change.exec(fmt.Sprintf("CREATE INDEX IF NOT EXISTS main.%s ON %s (%s)", name, sqlite.Quote(table.name), sqlite.Quote(columns...)))
	return name
}

// Arrivals returns a table's newest loads that added or changed a row and still stand, newest first.
func (d *Database) Arrivals(ctx context.Context, table string, limit int) ([]Entry, error) {
	return inspect(ctx, d, table, func(tx *transaction, t description) []Entry {
		return tx.entries(`table_id = ? AND change IN (?, ?) AND NOT undone AND counts ->> 'loaded' > coalesce(counts ->> 'unchanged', 0)
			ORDER BY id DESC LIMIT ?`, t.id, string(Loaded), string(Rebuilt), limit)
	})
}

// InTrino reports whether the database's rows are in a Trino warehouse.
func (d *Database) InTrino() bool { return d.cluster != "" }
