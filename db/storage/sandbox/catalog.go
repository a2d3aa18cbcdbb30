package sandbox

import (
	"context"

	"sluice/db/fault"
	"sluice/db/sql/plan"
	"sluice/db/storage/naming"
)

// catalog shows the checker the tables that a query may read.
type catalog struct {
	*execution
	ctx context.Context
}

func (c catalog) Table(database, name string) (*plan.Table, error) {
	if database == "main" {
		database = c.home.Name
	}
	if c.query.Tables != nil {
		if table, err := c.query.Tables(database, name); table != nil || err != nil {
			return table, err
		}
	}
	if naming.Check("database", database) != nil {
		return nil, nil //nolint:nilerr // there is no such table
	}
	d, err := c.admitBeside(c.ctx, database)
	if fault.KindOf(err) == fault.NotFound {
		// A database that is hidden looks the same.
		return nil, nil //nolint:nilnil // there is no such table
	}
	if err != nil {
		return nil, err
	}
	return d.Table(c.ctx, name)
}

func (c catalog) TableNames(database string) []string {
	d, admitted := c.databases[database]
	if !admitted {
		return nil
	}
	names, _ := d.TableNames(c.ctx) // they only improve a message
	return names
}
