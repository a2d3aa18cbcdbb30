package trino_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"sluice/db/fault"
	"sluice/db/record"
	"sluice/db/record/recordtest"
	"sluice/db/storage"
	"sluice/db/storage/sandbox"
	"sluice/db/trino"
)

var now = time.Date(2026, 9, 21, 0, 0, 0, 0, time.UTC)

// shop is one database, in its file or in a cluster.
type shop struct {
	*testing.T
	*storage.Storage
	name, dir string
	// cluster is nil for SQLite.
	cluster *trino.Cluster
	line    *line
	// splitFrom is given to each query that is judged.
	splitFrom int64
}

func newShop(t *testing.T, name string, cluster *trino.Cluster) *shop {
	s := &shop{T: t, name: name, dir: t.TempDir(), cluster: cluster, line: &line{}}
	s.start()
	t.Cleanup(func() { s.ok(s.Close()) })
	s.create(name)
	return s
}

func (s *shop) create(name string) {
	if s.cluster == nil {
		must(s.Create(s.Context(), name))
	} else {
		s.ok(s.CreateIn(s.Context(), name, s.cluster.Name))
	}
}

func (s *shop) start() {
	s.Storage = must(storage.Open(s.dir, filepath.Join(s.dir, "temp"), func() time.Time { return now }))
	s.Cluster = func(context.Context, string) (*trino.Cluster, error) {
		tapped := *s.cluster
		tapped.HTTP = &http.Client{Transport: s.line}
		return &tapped, nil
	}
}

func (s *shop) restart() {
	s.ok(s.Close())
	s.line = &line{}
	s.start()
}

// line is the way to Trino. Once it is cut, Sluice is as good as dead to the cluster.
type line struct {
	sync.Mutex
	// The line is cut at the first statement that starts with cutAt after one that starts with armedBy.
	armedBy, cutAt string
	armed, cut     bool
	// polls, if set, cuts it after that many requests about the arming statement instead.
	polls int
	// instead, if set, is called where the line would be cut.
	instead func()
}

func (l *line) RoundTrip(request *http.Request) (*http.Response, error) {
	var sql []byte
	if request.Method == http.MethodPost {
		sql = must(io.ReadAll(must(request.GetBody())))
	}
	l.Lock()
	if l.armed && l.polls > 0 && request.Method == http.MethodGet {
		l.polls--
		l.cut = l.polls == 0
	} else if l.armed && l.cutAt != "" && strings.HasPrefix(string(sql), l.cutAt) {
		l.cut = true
	}
	l.armed = l.armed || l.armedBy != "" && strings.HasPrefix(string(sql), l.armedBy)
	if l.cut && l.instead != nil {
		l.instead()
		l.cut = false
	}
	cut := l.cut
	l.Unlock()
	if cut {
		return nil, errors.New("the line is cut")
	}
	return direct.RoundTrip(request)
}

var direct = &http.Transport{}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func errorOf[T any](_ T, err error) error { return err }

func (s *shop) ok(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *shop) equal(got any, want string) {
	s.Helper()
	if text := fmt.Sprint(got); text != want {
		s.Errorf("\ngot  %s\nwant %s", text, want)
	}
}

func (s *shop) refused(err error, message string) {
	s.Helper()
	if err == nil || fault.KindOf(err) == fault.Internal || !strings.Contains(err.Error(), message) {
		s.Errorf("got %v, want a fault with %q", err, message)
	}
}

func (s *shop) db() *storage.Database { return must(s.Database(s.Context(), s.name)) }

func (s *shop) write(change func(*storage.Writer) error) error {
	writer := must(s.db().Writer(s.Context()))
	defer writer.Release()
	return change(writer)
}

type row = []any

// chunk is rows under columns such as "id:long note", to which time is added.
type chunk struct {
	spec string
	rows []row
}

func rows(spec string, rows ...row) chunk { return chunk{spec, rows} }

// into is a plan for the table t.
func into(mode record.Mode, keys ...string) storage.Plan {
	return storage.Plan{Table: "t", Mode: mode, MergeKeys: keys}
}

func (s *shop) tryLoad(plan storage.Plan, outcome storage.Outcome, chunks ...chunk) (entry storage.Entry, err error) {
	return entry, s.write(func(writer *storage.Writer) error {
		load, err := writer.Begin(s.Context(), plan)
		for _, c := range chunks {
			outcome.Counts.Loaded += int64(len(c.rows))
			if err == nil {
				err = load.Write(s.Context(), recordtest.Columns(c.spec), recordtest.Batch(c.rows...))
			}
		}
		if err == nil && plan.Source != "" {
			err = load.Remember(s.Context(), []storage.Identity{{byte(plan.CursorVersion)}}, 1)
		}
		if err == nil {
			entry, err = load.Commit(s.Context(), outcome)
		}
		return err
	})
}

func (s *shop) load(plan storage.Plan, chunks ...chunk) storage.Entry {
	s.Helper()
	entry, err := s.tryLoad(plan, storage.Outcome{}, chunks...)
	s.ok(err)
	return entry
}

func (s *shop) undo(entry storage.Entry) error {
	return s.write(func(w *storage.Writer) error { return errorOf(w.Undo(s.Context(), entry.ID, "")) })
}

// try returns a query's rows as "1,a;2,null", sorted.
func (s *shop) try(ctx context.Context, sql string) (string, []record.Column, error) {
	var lines []string
	columns, err := s.Query(ctx, sandbox.Query{Database: s.name, SQL: sql, Now: now, MayRead: func(name string) error {
		if strings.HasSuffix(name, "_closed") {
			return fault.New(fault.NotFound, "Database '%s' does not exist", name)
		}
		return nil
	}}, func(batch *record.Batch) error {
		for i := range batch.Len() {
			lines = append(lines, recordtest.Render(batch.Row(i)))
		}
		return nil
	})
	slices.Sort(lines)
	return strings.Join(lines, ";"), columns, err
}

func (s *shop) query(sql string) string {
	s.Helper()
	rows, _, err := s.try(s.Context(), sql)
	s.ok(err)
	return rows
}

// holds checks the table t: its description, and its rows as SQL sees them.
func (s *shop) holds(columns, want string) {
	s.Helper()
	table := must(s.db().Table(s.Context(), "t"))
	s.equal(recordtest.Spec(table.Columns), columns)
	s.equal(s.query("SELECT * FROM t"), want)
	s.equal(table.Rows, fmt.Sprint(len(strings.FieldsFunc(want, func(r rune) bool { return r == ';' }))))
}

// outside runs SQL as another user of the cluster would.
func (s *shop) outside(sql string) (lines []string) {
	s.Helper()
	s.ok(s.cluster.Read(s.Context(), sql, func(batch *record.Batch) error {
		for i := range batch.Len() {
			lines = append(lines, recordtest.Render(batch.Row(i)))
		}
		return nil
	}))
	return lines
}
