package sandbox

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"sluice/db/fault"
	"sluice/db/record"
)

// The tests of what a query sees and may do are in db/storage, which has tables.
func TestRunawayQueriesAreStopped(t *testing.T) {
	const forever = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "
	empty := Database{Name: "empty", Path: filepath.Join(t.TempDir(), "empty.sqlite")}
	if err := os.WriteFile(empty.Path, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	r := New(func(context.Context, string) (Database, error) { return empty, nil }, time.Now, 0)
	r.limits.Memory, r.limits.TempFiles = 16<<20, 8<<20
	for want, q := range map[string]Query{
		"out of memory":              {SQL: forever + "SELECT array_agg(rpad('', 5000 + i % 2, 'x')) FROM n"},
		"8.0 MiB of temporary files": {SQL: forever + "SELECT i, rpad('', 5000, 'x') || CAST(i AS varchar) FROM n ORDER BY -i"},
		"128 MiB together":           {SQL: "SELECT concat(" + strings.Repeat("rpad('', 30000000, 'x'), ", 200) + "'')"},
		"takes too long":             {SQL: "SELECT regexp_like(rpad('', 3000000, 'ab'), '^(a|b)*c')"},
		"are too long together":      {SQL: "SELECT rpad('', 3000000, 'a') LIKE rpad('', 1000, '%a_')"},
		"time limit":                 {SQL: forever + "SELECT i FROM n WHERE i = 1", Timeout: 20 * time.Millisecond},
	} {
		if _, err := r.Run(t.Context(), q, nil); fault.KindOf(err) != fault.Invalid || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}

	// These take a single row a long time, in many short steps or in one that is no slower than reading its text.
	for _, sql := range []string{
		forever + "SELECT instr(rpad('', 8000000 + i, '0'), rpad('', 4000000, '0') || '1') FROM n",
		"SELECT sum(cardinality(transform(s, a -> cardinality(transform(s, b -> cardinality(filter(s, c -> a = b + c))))))) FROM (SELECT sequence(1, 9000) AS s)",
	} {
		if _, err := r.Run(t.Context(), Query{SQL: sql, Timeout: 50 * time.Millisecond}, nil); err == nil || !strings.Contains(err.Error(), "time limit") {
			t.Errorf("%.40s: %v", sql, err)
		}
	}

	stalling := Query{SQL: forever + "SELECT i FROM n WHERE i < 5000"}
	if _, err := r.Run(t.Context(), stalling, func(*record.Batch) error { return os.ErrClosed }); !errors.Is(err, os.ErrClosed) {
		t.Errorf("a reader that fails: %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if _, err := r.Run(ctx, stalling, func(*record.Batch) error { cancel(); return nil }); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled query: %v", err)
	}
	// Every statement really ends, and gives its place back.
	if err := r.running.Acquire(t.Context(), maxQueries); err != nil {
		t.Fatal(err)
	}
}
