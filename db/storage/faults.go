package storage

import (
	"sluice/db/fault"
	"sluice/db/sqlite"
)

func noDatabase(name string) error {
	return fault.New(fault.NotFound, "Database '%s' does not exist", name)
}

func databaseExists(name string) error {
	return fault.New(fault.Conflict, "Database '%s' already exists", name)
}

func (d *Database) noTable(name string) error {
	return fault.New(fault.NotFound, "Table '%s.%s' does not exist", d.name, name)
}

func (d *Database) diskFull() error {
	return fault.New(fault.Temporary, "The disk is too full to write to database '%s'; nothing was changed. Free some space and try again", d.name)
}

// explain turns SQLite's errors about the file into faults that name the way out.
func (d *Database) explain(err error) error {
	if fault.KindOf(err) != fault.Internal {
		return err
	}
	switch sqlite.CodeOf(err) {
	case 0:
		return err
	case sqlite.Full:
		return d.diskFull()
	case sqlite.Busy:
		return fault.New(fault.Temporary, "Another program has locked database '%s'. Close it, or end its transaction, and try again", d.name)
	case sqlite.Corrupt, sqlite.NotADatabase:
		return fault.New(fault.Conflict, "The file of database '%s' is damaged (%w). Restore it from a backup, or delete the database", d.name, err)
	case sqlite.NotWritable, sqlite.CannotOpen:
		return fault.New(fault.Conflict, "Database '%s' cannot be used (%w). Check the permissions of its files and folder, then restart Sluice", d.name, err)
	case sqlite.IOFailed:
		return fault.New(fault.Temporary, "Database '%s' could not be read or written (%w). Check the disk and its free space", d.name, err)
	case sqlite.Constraint:
		return fault.New(fault.Invalid, "An index or trigger that was added to database '%s' refuses the rows: %w", d.name, err)
	}
	return fault.New(fault.Internal, "Database '%s': %w", d.name, err)
}
