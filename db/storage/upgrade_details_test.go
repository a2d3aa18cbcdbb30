package storage

import (
	"reflect"
	"testing"
	"time"

	"sluice/db/record"
	"sluice/db/sqlite"
)

func TestEveryPhraseOfFormatTwoBecomesFacts(t *testing.T) {
	at := time.Date(2026, 9, 21, 14, 13, 20, 0, time.UTC)
	cases := []struct {
		change EntryKind
		phrase string
		want   Facts
	}{
		{Loaded, "", Facts{}},
		{Deleted, "123", Facts{From: "123"}},
		{Renamed, "from database to to", Facts{From: "database", To: "to"}},
		{Moved, "from database shop", Facts{From: "shop"}},
		{Moved, "to database shop", Facts{To: "shop"}},
		{Moved, "a source's cursor", Facts{}},
		{Altered, "renamed größe to size", Facts{From: "größe", To: "size"}},
		{Altered, "removed removed, b", Facts{Columns: []string{"removed", "b"}}},
		{Indexed, "indexed sku", Facts{To: "sku"}},
		{Indexed, "removed the index of sku", Facts{From: "sku"}},
		{Erased, "by email", Facts{Columns: []string{"email"}}},
		{Expired, "rows from before 2026-09-21 14:13:20 UTC", Facts{Before: at}},
		{Reversed, "job 41", Facts{Undone: Reference{JobID: 41}}},
		{Reversed, "the deletion of orders", Facts{Undone: Reference{Change: Deleted, Table: "orders"}}},
		{Reversed, "the schema change of 2026-09-21 14:13:20 UTC", Facts{Undone: Reference{Change: Altered, At: at}}},
		{Reversed, "the streaming import of 2026-09-21 14:13:20 UTC, on the table's Loads tab", Facts{Undone: Reference{Change: Loaded, At: at}}},
	}
	s := newShop(t)
	for range cases {
		s.load(into(record.Append), "", row{1})
	}
	conn := s.outside()
	for i, c := range cases {
		s.ok(conn.Exec("UPDATE _sluice_ledger SET change = ?, detail = ? WHERE id = ?", string(c.change), c.phrase, int64(i+1)))
	}
	// The last entry is pending in Trino, and gets its phrase only after the upgrade.
	last := write{SQL: "UPDATE _sluice_ledger SET detail = ? WHERE id = (SELECT max(id) FROM _sluice_ledger)", Args: []argument{{Text: &cases[len(cases)-1].phrase}}}
	tx := &transaction{conn: conn}
	tx.exec(trinoSchema+"INSERT INTO _sluice_pending VALUES (1, '{}', ?)", sqlite.JSON{Value: []write{last}})
	tx.upgradeDetails()
	pending := collect(tx, func(writes *[]write) []any { return []any{sqlite.JSON{Value: writes}} }, "SELECT entry FROM _sluice_pending")
	s.ok(tx.err)
	for _, w := range pending[0] {
		tx.repeat(w)
	}
	s.ok(tx.err)

	got := must(entries(conn, "true ORDER BY id"))
	for i, c := range cases {
		if !reflect.DeepEqual(got[i].Facts, c.want) {
			t.Errorf("%q became %+v", c.phrase, got[i].Facts)
		}
	}
}
