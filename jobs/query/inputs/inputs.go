// Package inputs knows what a query reads: which tables, in which state, whether
// they lead back to what it writes, and whether its readers may see them.
package inputs

import (
	"context"
	"slices"

	"sluice/db/fault"
	"sluice/db/sql/plan"
	"sluice/db/storage"
	"sluice/db/storage/sandbox"
)

// Of checks a query, and returns what it reads with the stamps that they have now.
// Taken before the query runs, a stamp is never newer than the rows that it reads.
// If the check fails, the inputs are those that it had come to, a missing one among them.
func Of(ctx context.Context, databases *storage.Storage, q sandbox.Query) ([]storage.Input, *plan.Plan, error) {
	var found []storage.Input
	given := q.Tables
	q.Tables = func(database, name string) (*plan.Table, error) {
		if given != nil {
			if table, err := given(database, name); table != nil || err != nil {
				return table, err
			}
		}
		if q.MayRead(database) != nil {
			return nil, nil //nolint:nilerr,nilnil // storage refuses it in its own words
		}
		input := At(q.Database, database, name)
		input.Stamp = StampOf(databases.Table(ctx, input.Place(q.Database)))
		found = append(found, input)
		return nil, nil //nolint:nilnil // storage finds the table
	}
	checked, err := databases.CheckQuery(ctx, q)
	if err != nil {
		return found, nil, err
	}
	for _, read := range checked.Reads {
		place := storage.Place{Database: read.Database, Table: read.Name}
		i := slices.IndexFunc(found, func(input storage.Input) bool { return input.Place(q.Database) == place })
		if i >= 0 {
			found[i].Indirect, found[i].Columns = !read.Direct, read.Used
		}
	}
	return found, checked, nil
}

// At names a table for a query in the database home.
func At(home, database, table string) storage.Input {
	if database == home {
		return storage.Input{Table: table}
	}
	return storage.Input{Database: database, Table: table}
}

// StampOf returns the stamp for the result of looking a table up, which is "" if there is none.
func StampOf(table storage.Table, err error) string {
	switch {
	case fault.KindOf(err) == fault.NotFound:
		return ""
	case err != nil:
		return "unreadable"
	}
	return table.Stamp()
}

// Places returns where the inputs of a query in a database are.
func Places(home string, all []storage.Input) []storage.Place {
	places := make([]storage.Place, len(all))
	for i, input := range all {
		places[i] = input.Place(home)
	}
	return places
}
