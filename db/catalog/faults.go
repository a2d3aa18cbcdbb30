package catalog

import (
	"errors"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"sluice/db/fault"
)

// explain turns SQLite's errors about the file into faults that name the way out.
func explain(err error) error {
	cause, ok := errors.AsType[*sqlite.Error](err)
	if !ok || fault.KindOf(err) != fault.Internal {
		return err
	}
	const primaryCode = 0xff
	switch cause.Code() & primaryCode {
	case sqlite3.SQLITE_FULL:
		return fault.New(fault.Temporary, "The disk is too full to write to Sluice's catalog. Free some space and try again")
	case sqlite3.SQLITE_IOERR:
		return fault.New(fault.Temporary, "Sluice's catalog could not be read or written (%w). Check the disk and its free space", err)
	case sqlite3.SQLITE_BUSY:
		return fault.New(fault.Temporary, "Another program has locked catalog.sqlite. Close it, or end its transaction, and try again")
	case sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN:
		return fault.New(fault.Conflict, "Sluice cannot write to its catalog. Check the permissions of the data directory and its catalog.sqlite* files")
	case sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB:
		return fault.New(fault.Conflict, "Sluice's catalog is damaged (%w)", err).
			WithRemedy(fault.Do("Restore a backup", fault.RestoreBackup, fault.Target{}))
	}
	return err
}
