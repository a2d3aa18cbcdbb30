package catalog

import (
	"fmt"
	"slices"
	"testing"
)

func TestReleasedAuditEntriesAreReworded(t *testing.T) {
	old, path := openReleased(t)
	tests := []struct{ action, target, want string }{
		{"sign in", "", "sign in||[]"},
		{"databases create", "name=shop", "create the database|shop|[]"},
		{"databases delete", "shop orders", "delete|shop.orders|[]"},
		{"databases rename", "shop name=store", "rename|shop to store|[]"},
		{"databases rename", "shop orders name=sales", "rename|shop.orders to sales|[]"},
		{"table rename", "shop orders sales", "rename the table|shop.orders to sales|[]"},
		{"loads start", "database=shop table=orders", "start a load into|shop.orders|[]"},
		{"people invite", "email=ana@example.com role=viewer", "invite|ana@example.com role=viewer|[]"},
		{"table import_with_id", "shop events", "stream rows into|shop.events|[]"},
		{"query", "presto shop query=SELECT 'query=' q", "run a query in|shop|[{query  SELECT 'query=' q}]"},
		{"query", "new do=try database=shop query=SELECT 1", "run a query in|shop|[{query  SELECT 1}]"},
	}
	for _, test := range tests {
		const insert = "INSERT INTO audit (at, who, via, client, kind, action, target, outcome) VALUES (1, 'ana', 'api', '', 'change', ?, ?, 'done')"
		if err := old.exec(t.Context(), insert, test.action, test.target); err != nil {
			t.Fatal(err)
		}
	}
	if err := old.Close(); err != nil {
		t.Fatal(err)
	}

	c, err := Open(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	entries, err := c.AuditEntries(t.Context(), AuditFilter{})
	if err != nil || len(entries) != len(tests) {
		t.Fatalf("got %d entries, %v", len(entries), err)
	}
	slices.Reverse(entries)
	for i, entry := range entries {
		if got := fmt.Sprintf("%s|%s|%v", entry.Action, entry.Target, entry.Fields); got != tests[i].want {
			t.Errorf("got %s, want %s", got, tests[i].want)
		}
	}
}
