package transfer

import (
	"context"

	"sluice/db/fault"
	"sluice/db/warehouse"
)

// Position returns a source's cursor in a table; it is zero if either is missing.
func (s *Service) Position(ctx context.Context, database, table, source string) (warehouse.Position, error) {
	if source == "" {
		return warehouse.Position{}, nil
	}
	db, err := s.Warehouse.Database(ctx, database)
	if err != nil {
		return warehouse.Position{}, unlessMissing(err)
	}
	return db.Position(ctx, table, source)
}

func (s *Service) heldFiles(ctx context.Context, database, table string) ([]warehouse.LoadedFile, error) {
	db, err := s.Warehouse.Database(ctx, database)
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
