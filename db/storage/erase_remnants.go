package storage

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"sluice/db/person"
	"sluice/db/record"
	"sluice/db/sqlite"
	"sluice/db/storage/naming"
	"sluice/db/storage/value"
)

// Remnants names what else in the file mentions someone on a list. An erasure leaves these alone.
func (d *Database) Remnants(ctx context.Context, list *person.List) ([]string, error) {
	matcher := list.Where(func(rule *person.Rule) bool { return rule.Telling && !slices.Contains(rule.Except, d.name) })
	if matcher == nil {
		return nil, nil
	}
	return read(ctx, d, func(conn *sqlite.Conn) (remnants []string, _ error) {
		tx := &transaction{conn: conn}
		look := func(what, query string) {
			for _, name := range tx.mentioning(matcher, query) {
				remnants = append(remnants, fmt.Sprintf(what, d.name+"."+cmp.Or(name, "(deleted)")))
			}
		}
		const ofTables = " JOIN _sluice_tables t ON t.id = table_id"
		look("the query that defines %s", "SELECT name, description ->> '$.definition.sql' FROM _sluice_tables")
		look("an earlier query that defined %s", "SELECT t.name, undo ->> '$.before.definition.sql' FROM _sluice_ledger"+ofTables)
		look("the name of a column that %s has or had", `SELECT name, description -> 'columns' FROM _sluice_tables
			UNION ALL SELECT t.name, added || coalesce(undo -> '$.before.columns', '') FROM _sluice_ledger`+ofTables)
		look("a source's cursor in %s", "SELECT t.name, cursor FROM _sluice_ledger"+ofTables+" WHERE cursor IS NOT NULL")
		look("the name of a file that was loaded into %s", "SELECT t.name, f.name FROM _sluice_files f"+ofTables)
		for _, table := range tx.texts(`SELECT name FROM pragma_table_list WHERE schema = 'main' AND type = 'table' AND name NOT GLOB 'sqlite_*'
			AND (wr OR name NOT GLOB ? AND name NOT IN (SELECT name FROM _sluice_tables WHERE name IS NOT NULL))`, naming.OwnPrefix+"*") {
			for _, column := range tx.realColumns(table) {
				if len(tx.mentioning(matcher, fmt.Sprintf("SELECT '', %s FROM main.%s", sqlite.Quote(column.Name), sqlite.Quote(table)))) > 0 {
					remnants = append(remnants, fmt.Sprintf("the table %s.%s, which another program made", d.name, table))
					break
				}
			}
		}
		return remnants, tx.err
	})
}

// mentioning runs a query of names and texts, and returns once each name whose text mentions someone.
func (t *transaction) mentioning(matcher *person.Matcher, query string) (names []string) {
	if t.err != nil {
		return nil
	}
	t.fail(value.Scan(t.conn, query, nil, make([]record.Column, 2), func(batch *record.Batch) error {
		for row, cell := range batch.Vectors[1].Cells {
			if !cell.HasText() || !matcher.Mentions(batch.Bytes(cell)) {
				continue
			}
			name := string(batch.AppendText(nil, batch.Vectors[0].Cells[row]))
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
		return nil
	}))
	return names
}
