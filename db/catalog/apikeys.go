package catalog

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"sluice/db/fault"
)

// APIKey is a key as it is stored: only its hash.
type APIKey struct {
	ID         int64
	UserID     int64
	Name       string
	Hash       []byte
	ImportOnly bool
	CreatedAt  time.Time
	LastUsedAt time.Time
}

func (k *APIKey) columns() columns {
	return columns{
		{"id", &k.ID}, {"user_id", &k.UserID}, {"name", &k.Name}, {"hash", &k.Hash}, {"import_only", &k.ImportOnly},
		{"created_at", instant{&k.CreatedAt}}, {"last_used_at", instant{&k.LastUsedAt}},
	}
}

// CreateAPIKey refuses a name that another key of the user has. No index does that, since keys stored earlier may share one.
func (c *Catalog) CreateAPIKey(ctx context.Context, key *APIKey) error {
	return c.transact(ctx, func(tx *sql.Tx) error {
		namesakes, err := list[APIKey](ctx, tx, "api_keys WHERE user_id = ? AND name = ? COLLATE NOCASE", key.UserID, key.Name)
		if err != nil {
			return err
		}
		if len(namesakes) > 0 {
			return fault.Field("name", "this is taken by another key; choose another, or revoke that one")
		}
		key.ID, err = insert(ctx, tx, "api_keys", key.columns()[1:])
		return err
	})
}

func (c *Catalog) APIKeys(ctx context.Context) ([]APIKey, error) {
	return list[APIKey](ctx, c.reads, "api_keys ORDER BY id DESC")
}

func (c *Catalog) APIKey(ctx context.Context, id int64) (APIKey, error) {
	return find[APIKey](ctx, c.reads, fmt.Sprint("API key ", id), "api_keys WHERE id = ?", id)
}

func (c *Catalog) APIKeyByHash(ctx context.Context, hash []byte) (APIKey, error) {
	return find[APIKey](ctx, c.reads, "The API key", "api_keys WHERE hash = ?", hash)
}

func (c *Catalog) TouchAPIKey(ctx context.Context, id int64, now time.Time) error {
	return c.exec(ctx, `UPDATE api_keys SET last_used_at = ? WHERE id = ?`, at(now), id)
}

func (c *Catalog) DeleteAPIKey(ctx context.Context, id int64) error {
	return c.exec(ctx, `DELETE FROM api_keys WHERE id = ?`, id)
}
