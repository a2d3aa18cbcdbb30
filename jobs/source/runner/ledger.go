package runner

import (
	"context"

	"sluice/db/fault"
	"sluice/db/storage"
)

// Position returns a source's cursor in a table; it is zero if either is missing.
func (s *Service) Position(ctx context.Context, database, table, source string) (storage.Position, error) {
	if source == "" {
		return storage.Position{}, nil
	}
	db, err := s.Storage.Database(ctx, database)
	if err != nil {
		return storage.Position{}, unlessMissing(err)
	}
	return db.Position(ctx, table, source)
}

func (s *Service) heldFiles(ctx context.Context, database, table string) ([]storage.LoadedFile, error) {
	db, err := s.Storage.Database(ctx, database)
	if err != nil {
		return nil, unlessMissing(err)
	}
	files, err := db.Files(ctx, table)
	return files, unlessMissing(err)
}

// unlessMissing takes a database or table that is yet to be made for an empty one.
func unlessMissing(err error) error {
	if fault.KindOf(err) == fault.NotFound {
		return nil
	}
	return err
}
