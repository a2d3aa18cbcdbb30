package catalog

import "context"

// Restriction keeps a database's name to admins and some members.
type Restriction struct {
	Database string
	Members  []int64
}

func (r *Restriction) columns() columns {
	return columns{{"database", &r.Database}, {"members", document{&r.Members}}}
}

func (c *Catalog) Restrictions(ctx context.Context) ([]Restriction, error) {
	return list[Restriction](ctx, c.reads, "restrictions ORDER BY database")
}

func (c *Catalog) SaveRestriction(ctx context.Context, r Restriction) error {
	return c.exec(ctx, `INSERT OR REPLACE INTO restrictions (database, members) VALUES (?, ?)`, r.columns().fields()...)
}

func (c *Catalog) DeleteRestriction(ctx context.Context, database string) error {
	return c.exec(ctx, `DELETE FROM restrictions WHERE database = ?`, database)
}
