package catalog

import (
	"context"
	"encoding/json"
	"time"
)

// Draft is a source wizard's state between requests.
type Draft struct {
	ID        string
	OwnerID   int64
	State     json.RawMessage
	UpdatedAt time.Time
}

func (d *Draft) columns() columns {
	return columns{{"id", &d.ID}, {"owner_id", &d.OwnerID}, {"state", document{&d.State}}, {"updated_at", instant{&d.UpdatedAt}}}
}

func (c *Catalog) SaveDraft(ctx context.Context, draft Draft) error {
	return c.replace(ctx, "drafts", draft.columns())
}

func (c *Catalog) Draft(ctx context.Context, id string) (Draft, error) {
	return find[Draft](ctx, c.reads, "This draft", "drafts WHERE id = ?", id)
}

func (c *Catalog) DeleteDraft(ctx context.Context, id string) error {
	return c.exec(ctx, `DELETE FROM drafts WHERE id = ?`, id)
}
