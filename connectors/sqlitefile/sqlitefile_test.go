package sqlitefile_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"sluice/connectors"
	"sluice/connectors/conformance"
	"sluice/connectors/option"
	"sluice/connectors/sqlitefile"
	"sluice/db/fault"
	"sluice/db/sqlite"
)

// open makes a file with a script, and returns a harness that may read its folder.
func open(t *testing.T, script string) *conformance.Harness {
	path := filepath.Join(t.TempDir(), "my app?.db")
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	conn, err := sqlite.Open(path, sqlite.ReadWrite)
	if err != nil {
		t.Fatal(err)
	}
	// It stays open, as the program that owns the file would keep it.
	t.Cleanup(conn.Close)
	if err := conn.Exec(script); err != nil {
		t.Fatal(err)
	}
	h := conformance.New(t, sqlitefile.Connector{})
	h.Disk = connectors.Disk{Folders: []string{filepath.Dir(path)}, DataDir: t.TempDir()}
	h.Set(option.Values{"file": path})
	return h
}

func expect(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestKeepsEachValueAsItIsStored(t *testing.T) {
	h := open(t, `PRAGMA encoding = 'UTF-16'; PRAGMA journal_mode = WAL;
		CREATE TABLE "a ""b" (n INTEGER, r REAL, code VARCHAR(9), at DATETIME, anything);
		INSERT INTO "a ""b" VALUES (9223372036854775807, 2, '0420', '2026-09-21 14:13:20', x'00ff'),
			('n/a 1', 0.30000000000000004, '', NULL, 'é"'), (NULL, 1e999, 7, 1790000000, '')`)
	h.Set(option.Values{"table": `a "b`})
	expect(t, h.MustFetch().Lines,
		`{"n":9223372036854775807,"r":2.0,"code":"0420","at":"2026-09-21 14:13:20","anything":"00ff"}`,
		`{"n":"n/a 1","r":0.30000000000000004,"code":"","at":null,"anything":"é\""}`,
		`{"n":null,"r":"+Inf","code":"7","at":1790000000,"anything":""}`)
}

func TestListsTables(t *testing.T) {
	h := open(t, `CREATE TABLE Albums (id INTEGER PRIMARY KEY AUTOINCREMENT, title TEXT, loud AS (upper(title)));
		CREATE TABLE pairs (a, b, PRIMARY KEY (a, b)) WITHOUT ROWID;
		CREATE TABLE lax (code TEXT PRIMARY KEY);
		CREATE VIEW titles AS SELECT title FROM Albums;
		CREATE VIEW broken AS SELECT * FROM absent`)
	listing, err := h.ListTables(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	var lines []string
	for _, table := range listing.Tables {
		lines = append(lines, fmt.Sprintln(table.Name, table.Key, table.Columns, table.OnRequest, table.Unavailable != ""))
	}
	expect(t, lines, "Albums [id] [id title loud] false false\n", "broken [] [] true true\n", "lax [] [code] false false\n",
		"pairs [a b] [a b] false false\n", "titles [] [title] true false\n")
	albums := h.ForTable(listing.Tables[0])
	albums.Merges = true
	expect(t, albums.MustFetch().Key, "id")
}

func TestOnlyReadsItsOwnFile(t *testing.T) {
	h := open(t, "CREATE TABLE t (n); INSERT INTO t VALUES (1)")
	path := h.Options["file"]
	for _, query := range []string{"DELETE FROM t", "VACUUM INTO '" + path + ".copy'", "ATTACH '" + path + "' AS again", "PRAGMA user_version = 1"} {
		h.Set(option.Values{"query": query})
		h.MustRefuse(fault.Invalid, "one SELECT statement")
	}
	h.Set(option.Values{"query": "SELECT n FROM t"})
	expect(t, h.MustFetch().Lines, `{"n":1}`)

	notes := filepath.Join(filepath.Dir(path), "notes.txt")
	if err := os.WriteFile(notes, []byte("This is a page of notes, and no database."), 0o600); err != nil {
		t.Fatal(err)
	}
	h.Set(option.Values{"file": notes})
	h.MustRefuse(fault.Invalid, "not an SQLite database")
	h.Set(option.Values{"file": path + ".absent"})
	h.MustRefuse(fault.Invalid, "cannot read")
	h.Set(option.Values{"file": path})
	h.Disk.DataDir = filepath.Dir(path)
	h.MustRefuse(fault.Invalid, "data directory")
	h.Disk.Folders = nil
	h.MustRefuse(fault.Forbidden, "not in a folder")
}
