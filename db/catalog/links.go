package catalog

import (
	"context"
	"fmt"
	"time"
)

// Link is an address at which a saved query's result is published. Only its token's hash is stored.
type Link struct {
	ID, QueryID int64
	// UserID is who published it, and whose rights it has.
	UserID     int64
	Hash       []byte
	CreatedAt  time.Time
	LastUsedAt time.Time
}

func (l *Link) columns() columns {
	return columns{
		{"id", &l.ID}, {"query_id", &l.QueryID}, {"user_id", &l.UserID}, {"hash", &l.Hash},
		{"created_at", instant{&l.CreatedAt}}, {"last_used_at", instant{&l.LastUsedAt}},
	}
}

func (c *Catalog) CreateLink(ctx context.Context, link *Link) (err error) {
	link.ID, err = insert(ctx, c.writes, "links", link.columns()[1:])
	return err
}

// Links returns every link, newest first.
func (c *Catalog) Links(ctx context.Context) ([]Link, error) {
	return list[Link](ctx, c.reads, "links ORDER BY id DESC")
}

func (c *Catalog) Link(ctx context.Context, id int64) (Link, error) {
	return find[Link](ctx, c.reads, fmt.Sprint("Link ", id), "links WHERE id = ?", id)
}

func (c *Catalog) LinkByHash(ctx context.Context, hash []byte) (Link, error) {
	return find[Link](ctx, c.reads, "This link", "links WHERE hash = ?", hash)
}

func (c *Catalog) TouchLink(ctx context.Context, id int64, now time.Time) error {
	return c.exec(ctx, `UPDATE links SET last_used_at = ? WHERE id = ?`, at(now), id)
}

func (c *Catalog) DeleteLink(ctx context.Context, id int64) error {
	return c.exec(ctx, `DELETE FROM links WHERE id = ?`, id)
}
