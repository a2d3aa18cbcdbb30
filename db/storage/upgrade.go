package storage

import (
	"cmp"
	"fmt"

	"sluice/db/sqlite"
)

// releasedFormat is the oldest format that opens.
const releasedFormat = 2

// upgrade takes a file from format 2 to format 3, in one transaction. Afterwards
// its tables must be as schema.sql makes them.
func upgrade(conn *sqlite.Conn) error {
	tx := &transaction{conn: conn}
	tx.exec("BEGIN IMMEDIATE")
	tx.upgradeDetails()
	tx.addWitnesses()
	tx.exec(fmt.Sprintf("PRAGMA user_version = %d; COMMIT", formatVersion))
	return cmp.Or(tx.err, conn.Rollback())
}

func (t *transaction) addWitnesses() {
	for _, name := range t.texts("SELECT name FROM _sluice_tables WHERE name IN (SELECT name FROM sqlite_schema)") {
		t.exec("UPDATE _sluice_tables SET description = json_set(description, '$.witness', json(?)) WHERE name = ?",
			sqlite.JSON{Value: t.takeWitness(name)}, name)
	}
}
