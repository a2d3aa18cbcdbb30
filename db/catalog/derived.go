package catalog

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
)

// DerivedSubject is a derived table, whose rebuilds are its runs.
const DerivedSubject Subject = "derived"

// DerivedTable is how a derived table's rebuilds have gone. The table's own file has its query.
type DerivedTable struct {
	ID              int64
	Database, Table string
	Standing
}

func (d *DerivedTable) columns() columns {
	return append(columns{{"id", &d.ID}, {"database", &d.Database}, {"table_name", &d.Table}}, d.Standing.columns()...)
}

var scheduledDerived = withSchedules("derived_tables", DerivedSubject)

func (c *Catalog) DerivedTable(ctx context.Context, id int64) (DerivedTable, error) {
	return find[DerivedTable](ctx, c.reads, fmt.Sprint("Derived table ", id), scheduledDerived+" WHERE id = ?", id)
}

func (c *Catalog) DerivedTables(ctx context.Context) ([]DerivedTable, error) {
	return list[DerivedTable](ctx, c.reads, scheduledDerived+" ORDER BY database, table_name")
}

// SetDerivedTables makes a database's rows those for the given tables. A table that had one keeps it.
func (c *Catalog) SetDerivedTables(ctx context.Context, database string, tables []string) error {
	return c.transact(ctx, func(tx *sql.Tx) error {
		_, err := change(ctx, tx, `DELETE FROM derived_tables WHERE database = ?1 AND id NOT IN (
			SELECT min(id) FROM derived_tables WHERE database = ?1 AND table_name IN (SELECT value FROM json_each(?2)) GROUP BY table_name)`,
			database, document{tables})
		if err != nil {
			return err
		}
		known, err := texts(ctx, tx, "SELECT table_name AS value FROM derived_tables WHERE database = ?", database)
		if err != nil {
			return err
		}
		for _, table := range tables {
			if slices.Contains(known, table) {
				continue
			}
			id, err := insert(ctx, tx, "derived_tables", columns{{"database", database}, {"table_name", table}})
			if err != nil {
				return err
			}
			if _, err := setTiming(ctx, tx, DerivedSubject, id, Timing{}); err != nil {
				return err
			}
		}
		return nil
	})
}
