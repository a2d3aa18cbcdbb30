package catalog

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
)

// notesAfter opens a catalog with some migrations, and returns the notes that it then holds.
func notesAfter(t *testing.T, path string, scripts ...string) (notes string, err error) {
	files := fstest.MapFS{}
	for i, script := range scripts {
		files[fmt.Sprintf("migrations/%03d.sql", i+1)] = &fstest.MapFile{Data: []byte(script)}
	}
	c, err := open(t.Context(), path, files)
	if err != nil {
		return "", err
	}
	defer c.Close()
	err = c.reads.QueryRow(`SELECT group_concat(note) FROM notes`).Scan(&notes)
	return notes, err
}

func TestMigrationsRunInOneTransactionAfterACopy(t *testing.T) {
	const first, second = `CREATE TABLE notes (note); INSERT INTO notes VALUES ('one')`, `INSERT INTO notes VALUES ('two')`
	path := filepath.Join(t.TempDir(), "catalog.sqlite")
	expect := func(path, want string, scripts ...string) {
		t.Helper()
		if got, err := notesAfter(t, path, scripts...); got != want && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Fatalf("got %q, %v; want %s", got, err, want)
		}
	}
	expect(path, "one", first)
	if copies, _ := filepath.Glob(path + ".v*"); copies != nil {
		t.Errorf("a new catalog was copied: %v", copies)
	}
	expect(path, "003.sql", first, second, `not SQL`)
	expect(path, "one", first)

	expect(path, "one,two", first, second)
	expect(path, "newer Sluice", first)
	if info, err := os.Stat(path + ".v1"); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the copy is not private: %v, %v", info, err)
	}
	expect(path+".v1", "one", first)
}
