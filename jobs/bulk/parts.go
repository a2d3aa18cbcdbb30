package bulk

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/dustin/go-humanize"
	"github.com/fvbommel/sortorder"

	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/jobs/source/spool"
	"sluice/jobs/team/access"
)

// Body is gzipped MessagePack on its way in.
type Body struct {
	io.Reader
	// Size is what the client announced, or -1.
	Size int64
}

// saveTo writes the body to a new file, and returns its size.
func (b Body) saveTo(file *os.File, limit int64) (int64, error) {
	tooLarge := fault.New(fault.TooLarge, "the upload is larger than the limit of %s; split it", humanize.IBytes(uint64(limit)))
	if b.Size > limit {
		return 0, tooLarge
	}
	switch size, err := io.Copy(file, io.LimitReader(b, limit+1)); {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return 0, fault.New(fault.Invalid, "the upload was cut off; send it again")
	case err != nil:
		return 0, notStored(err)
	case size > limit:
		return 0, tooLarge
	default:
		return size, nil
	}
}

func notStored(err error) error {
	return fault.New(fault.Temporary, "the upload could not be stored: %w", err)
}

// Upload adds a part to a session, in place of any of the same name.
func (s *Service) Upload(ctx context.Context, actor access.Actor, name, partName string, body Body) error {
	before, err := s.find(ctx, actor, access.Write, name)
	if err == nil {
		err = before.RequireOpen()
	}
	if err == nil {
		err = checkName("part", partName)
	}
	if err != nil {
		return err
	}
	part := catalog.BulkPart{ImportID: before.ID, Name: partName, File: rand.Text()}
	// unowned is the new file until the catalog has it, and then the one that it replaced.
	unowned := part
	defer func() { s.removeFiles(unowned) }()
	if part.Size, err = s.store(part, body); err != nil {
		return err
	}
	return s.move(ctx, actor, name, func(ctx context.Context, session Session) error {
		if session.ID != before.ID {
			return fault.New(fault.Conflict, "Bulk import session '%s' was deleted during the upload", name)
		}
		if err := session.RequireOpen(); err != nil {
			return err
		}
		replaced, err := s.Catalog.BulkPart(ctx, session.ID, partName)
		if err != nil && fault.KindOf(err) != fault.NotFound {
			return err
		}
		part.UploadedAt = s.Clock.Now()
		if err = s.Catalog.SaveBulkPart(ctx, part); err == nil {
			unowned = replaced
		}
		return err
	})
}

func (s *Service) store(part catalog.BulkPart, body Body) (int64, error) {
	file, err := os.OpenFile(s.path(part), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return 0, notStored(err)
	}
	size, err := body.saveTo(file, spool.MaxUploadBytes)
	return size, errors.Join(err, file.Sync(), file.Close())
}

func (s *Service) DeletePart(ctx context.Context, actor access.Actor, name, partName string) error {
	return s.move(ctx, actor, name, func(ctx context.Context, session Session) error {
		if err := session.RequireOpen(); err != nil {
			return err
		}
		part, err := s.Catalog.BulkPart(ctx, session.ID, partName)
		if err == nil {
			err = s.Catalog.DeleteBulkPart(ctx, part)
		}
		if err == nil {
			s.removeFiles(part)
		}
		return err
	})
}

// Parts returns a session's parts in the order in which they load.
func (s *Service) Parts(ctx context.Context, actor access.Actor, name string) ([]catalog.BulkPart, error) {
	session, err := s.Get(ctx, actor, name)
	if err != nil {
		return nil, err
	}
	return s.parts(ctx, session)
}

// parts puts part 2 before part 10, so that rows keep the order of their file.
func (s *Service) parts(ctx context.Context, session Session) ([]catalog.BulkPart, error) {
	parts, err := s.Catalog.BulkParts(ctx, session.ID)
	slices.SortFunc(parts, func(a, b catalog.BulkPart) int { return sortorder.NaturalCompare(a.Name, b.Name) })
	return parts, err
}

func (s *Service) path(part catalog.BulkPart) string { return filepath.Join(s.Dir.Parts(), part.File) }

func (s *Service) removeFiles(parts ...catalog.BulkPart) {
	for _, part := range parts {
		if part.File != "" {
			_ = os.Remove(s.path(part)) // else start-up does, once no row owns it
		}
	}
}

// RemoveStrays makes the folder of parts, and removes what no session owns. It is for start-up.
func (s *Service) RemoveStrays(ctx context.Context) error {
	if err := os.MkdirAll(s.Dir.Parts(), 0o700); err != nil {
		return err
	}
	parts, err := s.Catalog.AllBulkParts(ctx)
	if err != nil {
		return err
	}
	owned := map[string]bool{}
	for _, part := range parts {
		owned[part.File] = true
	}
	entries, err := os.ReadDir(s.Dir.Parts())
	for _, entry := range entries {
		if !owned[entry.Name()] {
			err = errors.Join(err, os.RemoveAll(filepath.Join(s.Dir.Parts(), entry.Name())))
		}
	}
	return err
}
