package table

import (
	"context"

	"sluice/db/fault"
	"sluice/db/warehouse"
	"sluice/jobs/access"
)

// Rename gives a table another name. Sources keep writing to the old one.
func (s *Service) Rename(ctx context.Context, actor access.Actor, database, from, to string, overwrite bool) error {
	return s.change(ctx, actor, database, func(writer *warehouse.Writer) error { return writer.RenameTable(ctx, from, to, overwrite) })
}

// Swap exchanges the names of two tables. Sources keep writing to their names.
func (s *Service) Swap(ctx context.Context, actor access.Actor, database, a, b string) error {
	return s.change(ctx, actor, database, func(writer *warehouse.Writer) error { return writer.SwapTables(ctx, a, b) })
}

// Move takes a table to another database. Sources keep writing to the old one.
func (s *Service) Move(ctx context.Context, actor access.Actor, database, name, toDatabase string) error {
	if database == toDatabase {
		return fault.New(fault.Invalid, "Table '%s' is already in '%s'", name, database)
	}
	// Taking the writers in the order of their names keeps two moves from waiting for each other.
	return s.change(ctx, actor, min(database, toDatabase), func(first *warehouse.Writer) error {
		return s.change(ctx, actor, max(database, toDatabase), func(second *warehouse.Writer) error {
			if database < toDatabase {
				return first.MoveTable(ctx, name, second)
			}
			return second.MoveTable(ctx, name, first)
		})
	})
}
