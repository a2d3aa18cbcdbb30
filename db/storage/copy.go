package storage

import (
	"context"
	"os"

	"sluice/db/sqlite"
)

// Copy writes one snapshot of the database to a new file, without holding up
// loads. The copy has the ledger and what is kept for undo, so it can stand in
// for the original.
func (d *Database) Copy(ctx context.Context, path string) error {
	// SQLite accepts an empty file, and would make one that others can read.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	if err = file.Close(); err == nil {
		_, err = read(ctx, d, func(conn *sqlite.Conn) (struct{}, error) {
			return struct{}{}, conn.Exec("ROLLBACK; VACUUM INTO ?", file.Name())
		})
	}
	if err != nil {
		_ = os.Remove(path) // the error that matters is the copy's
	}
	return err
}

// Export is Copy for handing to someone: it leaves out what was deleted or
// replaced, and is only kept for undo.
func (d *Database) Export(ctx context.Context, path string) error {
	if err := d.needsFile("Downloading a whole database"); err != nil {
		return err
	}
	if err := d.Copy(ctx, path); err != nil {
		return err
	}
	conn, err := sqlite.Open(path, sqlite.ReadWrite)
	if err == nil {
		stop := conn.Watch(ctx)
		tx := &transaction{conn: conn}
		// The copy was packed afresh, so zeroing what is dropped leaves no trace of it.
		tx.exec("PRAGMA secure_delete = ON; PRAGMA journal_mode = OFF; BEGIN")
		for _, id := range tx.numbers("SELECT id FROM _sluice_ledger WHERE kept IS NOT NULL") {
			tx.exec("DROP TABLE IF EXISTS " + keptName(id))
		}
		tx.exec("UPDATE _sluice_ledger SET undo = NULL, kept = NULL, kept_bytes = 0 WHERE undo IS NOT NULL; COMMIT; PRAGMA incremental_vacuum")
		stop()
		conn.Close()
		err = d.explain(tx.err)
	}
	if err != nil {
		_ = os.Remove(path) // the error that matters is the export's
	}
	return err
}
