package storage

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"

	"sluice/db/fault"
	"sluice/db/record"
	"sluice/db/record/recordtest"
	"sluice/db/sqlite"
	"sluice/db/storage/sandbox"
)

// shop is a warehouse with one database, whose writer it holds.
type shop struct {
	testing.TB
	*Storage
	db     *Database
	writer *Writer
	clock  *clockwork.FakeClock
}

type row = []any

var columns, spec, batchOf = recordtest.Columns, recordtest.Spec, recordtest.Batch

func render(rows [][]record.Value) string { return recordtest.Render(rows...) }

func newShop(t testing.TB) *shop {
	s := &shop{TB: t, clock: clockwork.NewFakeClockAt(time.Date(2026, 9, 21, 0, 0, 0, 0, time.UTC))}
	s.open(t.TempDir())
	t.Cleanup(s.close)
	return s
}

func (s *shop) open(root string) {
	s.Storage = must(Open(filepath.Join(root, "databases"), filepath.Join(root, "temp"), s.clock.Now))
	s.lockWait = 100 * time.Millisecond
	s.db = must(s.Ensure(s.Context(), "shop"))
	s.writer = must(s.db.Writer(s.Context()))
}

func (s *shop) close() {
	s.writer.Release()
	s.ok(s.Close())
}

func (s *shop) reopen() {
	s.close()
	s.open(filepath.Dir(s.dir))
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (s *shop) ok(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *shop) equal(got any, want string) {
	s.Helper()
	if text := fmt.Sprint(got); text != want {
		s.Fatalf("got  %s\nwant %s", text, want)
	}
}

func (s *shop) refused(err error, kind fault.Kind, message string) {
	s.Helper()
	if err == nil || fault.KindOf(err) != kind || !strings.Contains(err.Error(), message) {
		s.Fatalf("got %v (kind %d), want %q (kind %d)", err, fault.KindOf(err), message, kind)
	}
}

func loaded(rows int) Outcome {
	return Outcome{Counts: record.Counts{Read: int64(rows), Loaded: int64(rows)}}
}

// into is a plan for the table t.
func into(mode record.Mode, keys ...string) Plan {
	return Plan{Table: "t", Mode: mode, MergeKeys: keys}
}

func (s *shop) begin(plan Plan, spec string, rows ...row) *Load {
	s.Helper()
	load, err := s.writer.Begin(s.Context(), plan)
	s.ok(err)
	s.ok(load.Write(s.Context(), columns(spec), batchOf(rows...)))
	return load
}

func (s *shop) commit(load *Load, outcome Outcome) Entry {
	s.Helper()
	entry, err := load.Commit(s.Context(), outcome)
	s.ok(err)
	return entry
}

func (s *shop) load(plan Plan, spec string, rows ...row) Entry {
	s.Helper()
	return s.commit(s.begin(plan, spec, rows...), loaded(len(rows)))
}

func (s *shop) table() Table { return must(s.db.Table(s.Context(), "t")) }

func (s *shop) try(q sandbox.Query) (rows, columns string, err error) {
	q.Database = "shop"
	var values [][]record.Value
	found, err := s.Query(s.Context(), q, func(batch *record.Batch) error {
		for i := range batch.Len() {
			values = append(values, batch.Row(i))
		}
		return nil
	})
	return render(values), spec(found), err
}

func (s *shop) query(sql string) string {
	s.Helper()
	rows, _, err := s.try(sandbox.Query{SQL: sql})
	s.ok(err)
	return rows
}

// outside is another program's connection to the database.
func (s *shop) outside() *sqlite.Conn {
	conn := must(sqlite.Open(s.db.path, sqlite.ReadWrite))
	conn.WaitForLocks(5 * time.Second)
	s.Cleanup(conn.Close)
	return conn
}

func texts(conn *sqlite.Conn, query string) []string {
	return must(sqlite.Collect(conn, func(s *string) []any { return []any{s} }, query))
}

func (s *shop) tidyNow() {
	s.ok(s.db.writing.Acquire(s.Context(), 1))
	defer s.db.writing.Release(1)
	s.db.tidy()
}
