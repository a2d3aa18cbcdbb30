package catalog

import (
	"encoding/json"
	"errors"
	"io/fs"
	"path/filepath"
	"testing"
	"testing/fstest"
)

// openReleased returns an empty catalog of the released version, and its path.
func openReleased(t *testing.T) (*Catalog, string) {
	const releasedVersion = 10
	names, err := fs.Glob(migrations, "migrations/*.sql")
	if err != nil {
		t.Fatal(err)
	}
	released := fstest.MapFS{}
	for _, name := range names[:releasedVersion] {
		script, _ := fs.ReadFile(migrations, name)
		released[name] = &fstest.MapFile{Data: script}
	}
	path := filepath.Join(t.TempDir(), "catalog.sqlite")
	old, err := open(t.Context(), path, released)
	if err != nil {
		t.Fatal(err)
	}
	return old, path
}

func TestReleasedShopifySourcesKeepReadingOpenOrders(t *testing.T) {
	old, path := openReleased(t)
	statuses := map[string]string{
		`"target":"orders","incremental":"true"`:                      "open",
		`"target":"Order Line Items","incremental":"Yes"`:             "open",
		`"target":"orders","incremental":"true","order_status":"any"`: "any",
		`"target":"orders"`:                        "",
		`"target":"products","incremental":"true"`: "",
	}
	const insert = `INSERT INTO sources (key, name, type, config, infer_time, database, table_name, owner_id, saved_by, saved_locally,
		created_at, updated_at, cron, timezone, delay, paused, stale_after)
		VALUES (?1, ?1, 'shopify', '{"in":{"type":"shopify",' || ?1 || '},"out":{}}', 0, 'shop', 'orders', 1, 1, 0, 1, 1, '', 'UTC', 0, 0, 0)`
	for options := range statuses {
		if err := old.exec(t.Context(), insert, options); err != nil {
			t.Fatal(err)
		}
	}
	c := upgrade(t, old, path)
	for options, want := range statuses {
		source, err := c.SourceByName(t.Context(), options)
		if err != nil {
			t.Fatal(err)
		}
		var config struct{ In map[string]string }
		err = json.Unmarshal(source.Config, &config)
		if got := config.In["order_status"]; err != nil || got != want {
			t.Errorf("%s: got %q, %v; want %q", options, got, err, want)
		}
	}
}

func TestReleasedIncrementalSourcesKeepAppending(t *testing.T) {
	old, path := openReleased(t)
	modes := map[string]string{
		`"incremental":"true"},"out":{`:               "append",
		`"incremental":"Yes"},"out":{"force":true`:    "append",
		`"incremental":"true"},"out":{"mode":"merge"`: "merge",
	}
	const insert = `INSERT INTO sources (key, name, type, config, infer_time, database, table_name, owner_id, saved_by, saved_locally,
		created_at, updated_at, cron, timezone, delay, paused, stale_after)
		VALUES (?1, ?1, 'postgresql', '{"in":{"type":"postgresql",' || ?1 || '}}', 0, 'shop', 'orders', 1, 1, 0, 1, 1, '', 'UTC', 0, 0, 0)`
	for keys := range modes {
		if err := old.exec(t.Context(), insert, keys); err != nil {
			t.Fatal(err)
		}
	}
	c := upgrade(t, old, path)
	for keys, want := range modes {
		source, err := c.SourceByName(t.Context(), keys)
		var config struct{ Out struct{ Mode string } }
		if err := errors.Join(err, json.Unmarshal(source.Config, &config)); err != nil || config.Out.Mode != want {
			t.Errorf("%s: got %q, %v; want %q", keys, config.Out.Mode, err, want)
		}
	}
}

// upgrade closes a released catalog, and opens it as today's.
func upgrade(t *testing.T, old *Catalog, path string) *Catalog {
	if err := old.Close(); err != nil {
		t.Fatal(err)
	}
	c, err := Open(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = c.Close() })
	return c
}
