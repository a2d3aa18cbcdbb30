package storage

import (
	"context"

	"sluice/db/record"
	"sluice/db/storage/browse"
	"sluice/db/storage/sandbox"
)

// ReadView returns a view with the columns that its query has now, and a reader
// of its rows. mayRead is asked about each database that the query names.
func (d *Database) ReadView(ctx context.Context, view Table, mayRead func(database string) error) (browse.Query, error) {
	query := func(sql string) sandbox.Query { return sandbox.Query{Database: d.name, SQL: sql, MayRead: mayRead} }
	checked, err := d.storage.CheckQuery(ctx, query(view.Definition.SQL))
	if err != nil {
		return browse.Query{}, err
	}
	return browse.Query{
		Table:     browse.Table{Name: view.Name, Columns: sandbox.ColumnsOf(checked)},
		Unordered: d.cluster != "",
		Run: func(ctx context.Context, sql string, emit func(*record.Batch) error) error {
			_, err := d.storage.Query(ctx, query(sql), emit)
			return err
		},
	}, nil
}
