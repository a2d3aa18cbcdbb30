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
		"time limit":                 {SQL: forever + "SELECT i FROM n WHERE i = 1", Timeout: 20 * time.Millisecond},
	} {
		if _, err := r.Run(t.Context(), q, nil); fault.KindOf(err) != fault.Invalid || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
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
