package spool

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/jonboulle/clockwork"

	"sluice/connectors/format"
	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/jobs/team/access"
)

const (
	// MaxUploadBytes bounds one uploaded file.
	MaxUploadBytes  = 50 << 30
	longestFileName = 1024
)

// Uploads keeps the files that people send, as they came.
type Uploads struct {
	Dir     string
	Catalog *catalog.Catalog
	Clock   clockwork.Clock
}

// Save streams a file to disk. declared is its announced size, or -1.
func (u *Uploads) Save(ctx context.Context, actor access.Actor, name string, declared int64, content io.Reader) (catalog.Upload, error) {
	if err := actor.May(access.Write, access.Object{}); err != nil {
		return catalog.Upload{}, err
	}
	name = strings.ToValidUTF8(strings.TrimSpace(name), "_")
	if name == "" || len(name) > longestFileName {
		return catalog.Upload{}, fault.Field("name", "must have 1 to %d characters", longestFileName)
	}
	tooLarge := fault.New(fault.TooLarge, "%s is larger than the %s that one upload may be; split or compress it",
		name, humanize.IBytes(MaxUploadBytes))
	if declared > MaxUploadBytes {
		return catalog.Upload{}, tooLarge
	}
	upload := catalog.Upload{ID: rand.Text(), OwnerID: actor.UserID, Name: name}
	path := filepath.Join(u.Dir, upload.ID)
	var err error
	upload.Size, err = store(path, io.LimitReader(content, MaxUploadBytes+1))
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		err = fault.New(fault.Invalid, "the upload of %s was cut off; send it again", name)
	case err != nil:
		err = fault.New(fault.Temporary, "%s could not be stored: %w", name, err)
	case upload.Size > MaxUploadBytes:
		err = tooLarge
	default:
		upload.CreatedAt = u.Clock.Now()
		err = u.Catalog.CreateUpload(ctx, upload)
	}
	if err != nil {
		_ = os.Remove(path) // else start-up does, since no row owns it
	}
	return upload, err
}

func store(path string, content io.Reader) (int64, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return 0, err
	}
	size, err := io.Copy(file, content)
	return size, errors.Join(err, file.Sync(), file.Close())
}

// Find returns an upload that the actor may use.
func (u *Uploads) Find(ctx context.Context, actor access.Actor, id string) (catalog.Upload, error) {
	upload, err := u.Catalog.Upload(ctx, id)
	if fault.KindOf(err) == fault.NotFound {
		err = fault.New(fault.NotFound, "an uploaded file is no longer kept; upload it again")
	}
	if err != nil {
		return upload, err
	}
	return upload, actor.May(access.Use, access.OwnedBy(upload.OwnerID))
}

// File returns an upload as input for a load.
func (u *Uploads) File(ctx context.Context, actor access.Actor, id string) (format.File, error) {
	upload, err := u.Find(ctx, actor, id)
	return LocalFile(filepath.Join(u.Dir, upload.ID), upload.Name, upload.Size), err
}
