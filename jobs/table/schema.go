package table

import (
	"context"
	"slices"

	"sluice/db/record"
	"sluice/db/storage"
	"sluice/jobs/team/access"
	"sluice/jobs/team/audit"
)

// Configure changes a table's settings, and removes the rows that have then expired.
func (s *Service) Configure(ctx context.Context, actor access.Actor, database, name string, settings storage.TableSettings) error {
	return s.change(ctx, actor, database, func(writer *storage.Writer) error {
		table, err := writer.Database().Table(ctx, name)
		if err != nil || table.Settings == settings {
			return err
		}
		audit.Changed(ctx, "expire_days", table.Settings.ExpireDays, settings.ExpireDays)
		audit.Changed(ctx, "fixed_schema", table.Settings.FixedSchema, settings.FixedSchema)
		audit.Changed(ctx, "include_v", table.Settings.IncludeV, settings.IncludeV)
		if err := writer.Configure(ctx, name, settings); err != nil {
			return err
		}
		return writer.Expire(ctx, name)
	})
}

// Retype gives a column another type, which every value must fit exactly.
func (s *Service) Retype(ctx context.Context, actor access.Actor, database, name, column string, to record.Type) error {
	return s.change(ctx, actor, database, func(writer *storage.Writer) error { return writer.Retype(ctx, name, column, to) })
}

// RenameColumn gives a column another name. Later loads still fill it.
func (s *Service) RenameColumn(ctx context.Context, actor access.Actor, database, name, from, to string) error {
	return s.change(ctx, actor, database, func(writer *storage.Writer) error { return writer.RenameColumn(ctx, name, from, to) })
}

// Indexes says which columns have an index.
func (s *Service) Indexes(ctx context.Context, actor access.Actor, database, name string) ([]storage.Index, error) {
	db, err := s.Open(ctx, actor, access.Read, database)
	if err != nil {
		return nil, err
	}
	return db.Indexes(ctx, name)
}

func (s *Service) AddIndex(ctx context.Context, actor access.Actor, database, name, column string) error {
	return s.change(ctx, actor, database, func(writer *storage.Writer) error { return writer.AddIndex(ctx, name, column) })
}

func (s *Service) RemoveIndex(ctx context.Context, actor access.Actor, database, name, column string) error {
	return s.change(ctx, actor, database, func(writer *storage.Writer) error { return writer.RemoveIndex(ctx, name, column) })
}

// shownAs is what Treasure Data's clients are told of the types that they lack.
var shownAs = map[record.Type]record.Type{
	record.Boolean: record.Long, record.Timestamp: record.String, record.Date: record.String, record.JSON: record.String,
}

// SetColumns says what a table's columns are, besides time. It refuses to
// remove or change a value. A column that is given the type which clients are
// shown for it keeps its own; Retype changes that.
func (s *Service) SetColumns(ctx context.Context, actor access.Actor, database, name string, columns []record.Column) error {
	return s.reshape(ctx, actor, database, name, func(stored []record.Column) []record.Column {
		wanted := slices.DeleteFunc(slices.Clone(columns), isTime)
		for i, column := range wanted {
			if j := find(stored, column.Name); j >= 0 && (column.Type == stored[j].Type || column.Type == shownAs[stored[j].Type]) {
				wanted[i] = stored[j]
			}
		}
		return wanted
	})
}

// AddColumns adds those of the columns that a table lacks.
func (s *Service) AddColumns(ctx context.Context, actor access.Actor, database, name string, columns []record.Column) error {
	return s.reshape(ctx, actor, database, name, func(stored []record.Column) []record.Column {
		for _, column := range columns {
			if !isTime(column) && find(stored, column.Name) < 0 {
				stored = append(stored, column)
			}
		}
		return stored
	})
}

// reshape records no change if there is none, since that would stand in the way of undoing a load.
func (s *Service) reshape(ctx context.Context, actor access.Actor, database, name string, edit func([]record.Column) []record.Column) error {
	return s.change(ctx, actor, database, func(writer *storage.Writer) error {
		table, err := writer.Database().Table(ctx, name)
		if err != nil {
			return err
		}
		stored := slices.DeleteFunc(table.Columns, isTime)
		if wanted := edit(stored); !slices.Equal(wanted, stored) {
			return writer.SetColumns(ctx, name, wanted)
		}
		return nil
	})
}

func isTime(column record.Column) bool { return column.Name == record.TimeColumn }

func find(columns []record.Column, name string) int {
	return slices.IndexFunc(columns, func(column record.Column) bool { return column.Name == name })
}
