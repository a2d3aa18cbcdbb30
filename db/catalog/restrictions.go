package catalog

import (
	"context"
	"slices"
)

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
	return c.replace(ctx, "restrictions", r.columns())
}

// ExtendRestriction keeps a name from whoever is kept from another. Nobody who
// is kept from it already gains it, since its old results are still there.
func (c *Catalog) ExtendRestriction(ctx context.Context, from, to string) (revert func(context.Context) error, err error) {
	all, err := c.Restrictions(ctx)
	source := slices.IndexFunc(all, func(r Restriction) bool { return r.Database == from })
	if err != nil || source < 0 {
		return func(context.Context) error { return nil }, err
	}
	members := all[source].Members
	revert = func(ctx context.Context) error { return c.DeleteRestriction(ctx, to) }
	if target := slices.IndexFunc(all, func(r Restriction) bool { return r.Database == to }); target >= 0 {
		members = slices.DeleteFunc(members, func(id int64) bool { return !slices.Contains(all[target].Members, id) })
		revert = func(ctx context.Context) error { return c.SaveRestriction(ctx, all[target]) }
	}
	return revert, c.SaveRestriction(ctx, Restriction{Database: to, Members: members})
}

func (c *Catalog) DeleteRestriction(ctx context.Context, database string) error {
	return c.exec(ctx, `DELETE FROM restrictions WHERE database = ?`, database)
}
