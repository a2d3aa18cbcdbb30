//go:build linux

package faults

import (
	"fmt"
	"testing"

	"sluice/cmd/client"
	"sluice/connectors/option"
)

func TestAnErasureDoesNotHaveEveryLaterRunReadAllOfItsSource(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.start()
	app := s.shell(s.path("app.sqlite"))
	defer app.quit()
	add := func(first, last int) {
		app.do(fmt.Sprintf("INSERT INTO users SELECT value, 'p' || value || '@example.com', datetime('2026-01-01', value || ' days') FROM generate_series(%d, %d);", first, last))
	}
	app.do("CREATE TABLE users (id INTEGER PRIMARY KEY, email TEXT, updated_at DATETIME NOT NULL);")
	add(1, 50)
	in := option.Values{"type": "sqlite", "file": s.path("app.sqlite"), "table": "users", "incremental": "true", "incremental_columns": "updated_at"}
	s.saveSource("a", "users", "", in, client.Params{"mode": "merge", "follow_deletes": true})
	run := func(after string, wantWhole bool, wantRows string) {
		t.Helper()
		must(t, s.complete(t.Context(), "/v3/bulk_loads/users/jobs", nil))
		whole := s.value(s.catalog(), "SELECT counts ->> 'read' >= 50 FROM jobs WHERE kind = 'load' ORDER BY id DESC LIMIT 1") == "1"
		if rows := s.value(s.database("a"), "SELECT count(*) FROM users"); whole != wantWhole || rows != wantRows {
			t.Errorf("after %s, a run read everything: %t, and left %s rows", after, whole, rows)
		}
	}
	run("nothing", true, "50")
	s.run("erase", "p7@example.com", "-f")
	run("the erasure", true, "49")
	add(51, 51)
	run("a new row", false, "50")
	add(0, 0)
	run("a row from before the cursor", true, "51")
	app.do("DELETE FROM users WHERE id = 7;")
	run("the person's deletion at the source", true, "51")
	add(52, 52)
	run("another new row", false, "52")
	add(-1, -1)
	run("another row from before the cursor", true, "53")
}
