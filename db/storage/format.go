package storage

import (
	_ "embed"
	"fmt"

	"sluice/db/fault"
	"sluice/db/sqlite"
)

const (
	// applicationID is "Slce", in the header of every file that Sluice made.
	applicationID = 0x536c6365
	formatVersion = 3
	pageSize      = 16 << 10
	walSuffix     = "-wal"
)

//go:embed schema.sql
var schema string

// Checkpoints are left to tidy, so that none delays a commit. Without
// legacy_alter_table, views would follow a table that is set aside.
const writerSettings = `
	PRAGMA journal_mode = WAL;
	PRAGMA synchronous = FULL;
	PRAGMA fullfsync = ON;
	PRAGMA wal_autocheckpoint = 0;
	PRAGMA legacy_alter_table = ON;
	` + cacheSettings

const cacheSettings = "PRAGMA main.cache_size = -16000; PRAGMA threads = 0"

type header struct{ application, version, objects int64 }

// adopt readies the writer's connection, and fills the file of a new database.
// It writes nothing to a file that it refuses.
func (d *Database) adopt(conn *sqlite.Conn) error {
	headers, err := sqlite.Collect(conn, func(h *header) []any { return []any{&h.application, &h.version, &h.objects} },
		`SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
		 FROM pragma_application_id, pragma_user_version`)
	if err != nil {
		return err
	}
	switch h := headers[0]; {
	case h == header{} && d.storage.known(d.name):
		err = fileEmptied(d.name)
	case h == header{}:
		err = d.fill(conn)
	case h.application != applicationID:
		err = fault.New(fault.Conflict, "%s%s is an SQLite file that Sluice did not make. Move it out of the databases folder", d.name, extension)
	case h.version > formatVersion:
		err = fault.New(fault.Conflict, "Database '%s' was written by a newer version of Sluice. Upgrade to open it", d.name)
	case h.version < releasedFormat:
		err = fault.New(fault.Conflict, "Database '%s' is in format %d, which no release of Sluice wrote", d.name, h.version)
	}
	tx := &transaction{conn: conn, err: err}
	createdAt := tx.number("SELECT created_at FROM _sluice_database")
	if tx.err == nil {
		tx.fail(d.recognize(createdAt))
	}
	tx.exec(writerSettings)
	if tx.err == nil && headers[0].version == releasedFormat {
		return upgrade(conn)
	}
	return tx.err
}

// fill makes Sluice's own tables in an empty file.
func (d *Database) fill(conn *sqlite.Conn) error {
	return conn.Exec(fmt.Sprintf(`
		PRAGMA page_size = %d;
		PRAGMA auto_vacuum = INCREMENTAL;
		%s;
		BEGIN IMMEDIATE;
		%s
		INSERT INTO _sluice_database VALUES (?);
		PRAGMA application_id = %d;
		PRAGMA user_version = %d;
		COMMIT`, pageSize, writerSettings, schema, applicationID, formatVersion), d.storage.now())
}
