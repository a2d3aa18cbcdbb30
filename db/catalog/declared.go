package catalog

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
)

// ViewSubject is a declared view, whose runs are the jobs that try to make it.
const ViewSubject Subject = "view"

// DeclaredView is a view or a derived table that its database's file does not have yet.
type DeclaredView struct {
	ID              int64
	Database, Table string
	// SQL is empty for a view that is to be dropped.
	SQL          string
	Materialized bool
	// Replaces is the query that had the name when this was declared, if one had.
	Replaces string
	// Tried has the stamps of the tables that the last job to fail read.
	Tried      string
	DeclaredBy Principal
	Standing
}

func (v *DeclaredView) definition() columns {
	return columns{
		{"database", &v.Database}, {"table_name", &v.Table}, {"sql", &v.SQL}, {"materialized", &v.Materialized}, {"replaces", &v.Replaces},
		{"tried", &v.Tried}, {"declared_by", &v.DeclaredBy.UserID}, {"declared_locally", &v.DeclaredBy.Local},
	}
}

func (v *DeclaredView) columns() columns {
	return slices.Concat(columns{{"id", &v.ID}}, v.definition(), v.Standing.columns())
}

var scheduledViews = withSchedules("declared_views", ViewSubject)

func (c *Catalog) DeclaredView(ctx context.Context, id int64) (DeclaredView, error) {
	return find[DeclaredView](ctx, c.reads, fmt.Sprint("Declared view ", id), scheduledViews+" WHERE id = ?", id)
}

func (c *Catalog) DeclaredViews(ctx context.Context) ([]DeclaredView, error) {
	return list[DeclaredView](ctx, c.reads, scheduledViews+" ORDER BY database, table_name")
}

// DeclareView stores a view under a new id, in the place of any that was declared for its name.
func (c *Catalog) DeclareView(ctx context.Context, v DeclaredView) error {
	return c.transact(ctx, func(tx *sql.Tx) error {
		if _, err := change(ctx, tx, "DELETE FROM declared_views WHERE database = ? AND table_name = ?", v.Database, v.Table); err != nil {
			return err
		}
		id, err := insert(ctx, tx, "declared_views", v.definition())
		if err != nil {
			return err
		}
		_, err = setTiming(ctx, tx, ViewSubject, id, Timing{})
		return err
	})
}

func (c *Catalog) SetViewTried(ctx context.Context, id int64, tried string) error {
	return c.exec(ctx, "UPDATE declared_views SET tried = ? WHERE id = ?", tried, id)
}

func (c *Catalog) DeleteDeclaredView(ctx context.Context, id int64) error {
	return c.exec(ctx, "DELETE FROM declared_views WHERE id = ?", id)
}
