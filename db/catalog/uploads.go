package catalog

import (
	"context"
	"time"
)

// Upload owns a file in the work folder, which has its id for a name.
type Upload struct {
	ID        string
	OwnerID   int64
	Name      string
	Size      int64
	CreatedAt time.Time
}

func (u *Upload) columns() columns {
	return columns{{"id", &u.ID}, {"owner_id", &u.OwnerID}, {"name", &u.Name}, {"size", &u.Size}, {"created_at", instant{&u.CreatedAt}}}
}

func (c *Catalog) CreateUpload(ctx context.Context, upload Upload) error {
	_, err := insert(ctx, c.writes, "uploads", upload.columns())
	return err
}

func (c *Catalog) Upload(ctx context.Context, id string) (Upload, error) {
	return find[Upload](ctx, c.reads, "The uploaded file", "uploads WHERE id = ?", id)
}

func (c *Catalog) Uploads(ctx context.Context) ([]Upload, error) {
	return list[Upload](ctx, c.reads, "uploads")
}

// DeleteUnusedUploads forgets the uploads from before a time that no source,
// draft or unfinished job names. Ids are random, so finding one in the text is enough.
func (c *Catalog) DeleteUnusedUploads(ctx context.Context, before time.Time) error {
	return c.exec(ctx, `DELETE FROM uploads WHERE created_at < ?
		AND NOT EXISTS (SELECT 1 FROM sources WHERE instr(config, uploads.id))
		AND NOT EXISTS (SELECT 1 FROM drafts WHERE instr(state, uploads.id))
		AND NOT EXISTS (SELECT 1 FROM jobs WHERE `+unfinished+` AND instr(spec, uploads.id))`, at(before))
}

// DeleteUpload forgets an upload.
func (c *Catalog) DeleteUpload(ctx context.Context, id string) error {
	return c.exec(ctx, `DELETE FROM uploads WHERE id = ?`, id)
}
