package catalog

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"sluice/db/sqlite"
)

// contents lists a catalog's declarations without their spacing, and its rows without their random values.
func contents(t *testing.T, path string) []string {
	conn, err := sqlite.Open(path, sqlite.ReadWrite)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	texts := func(query string, args ...any) []string {
		found, err := sqlite.Collect(conn, func(text *string) []any { return []any{text} }, query, args...)
		if err != nil {
			t.Fatal(err)
		}
		return found
	}
	var all []string
	for _, declaration := range texts(`SELECT sql FROM sqlite_schema WHERE sql IS NOT NULL`) {
		all = append(all, strings.Join(strings.Fields(declaration), ""))
	}
	random := regexp.MustCompile(`[0-9A-F]{64}|"[0-9a-f]{6}"`)
	for _, table := range texts(`SELECT name FROM sqlite_schema WHERE type = 'table' AND name != 'sqlite_sequence'`) {
		columns := sqlite.Quote(texts(`SELECT name FROM pragma_table_info(?)`, table)...)
		for _, row := range texts(fmt.Sprintf(`SELECT json_array(%s) FROM %s`, columns, table)) {
			all = append(all, table+random.ReplaceAllString(row, "random"))
		}
	}
	return all
}

func TestANewCatalogIsLikeAnUpgradedOne(t *testing.T) {
	old, upgradedPath := openReleased(t)
	if err := old.Close(); err != nil {
		t.Fatal(err)
	}
	newPath := filepath.Join(t.TempDir(), "catalog.sqlite")
	for _, path := range []string{upgradedPath, newPath} {
		c, err := Open(t.Context(), path)
		if err != nil {
			t.Fatal(err)
		}
		if err := c.Close(); err != nil {
			t.Fatal(err)
		}
	}
	upgraded, made := contents(t, upgradedPath), contents(t, newPath)
	for _, item := range slices.Concat(upgraded, made) {
		if migrated := slices.Contains(upgraded, item); migrated != slices.Contains(made, item) {
			t.Errorf("snapshot.sql and the migrations differ in %s (from the migrations: %t)", item, migrated)
		}
	}
}
