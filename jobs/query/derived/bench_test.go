package derived

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"

	"sluice/db/catalog"
	"sluice/db/datadir"
	"sluice/db/record"
	"sluice/db/storage"
	"sluice/db/storage/sandbox"
	"sluice/jobs"
	"sluice/jobs/kind"
	"sluice/jobs/load"
	"sluice/jobs/query"
	"sluice/jobs/schedule"
	"sluice/jobs/team/access"
)

// bench is the service on real stores, which it can close and open again.
type bench struct {
	*Service
	t     *testing.T
	dir   datadir.Dir
	clock *clockwork.FakeClock
	// stopWatching is set while it runs as a server does.
	stopWatching func()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (b *bench) ok(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

// newBench has the empty databases shop and reports.
func newBench(t *testing.T) *bench {
	b := &bench{t: t, dir: must(datadir.Open(t.TempDir())), clock: clockwork.NewFakeClockAt(time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC))}
	b.open()
	t.Cleanup(b.close)
	must(b.Storage.Create(t.Context(), "shop"))
	must(b.Storage.Create(t.Context(), "reports"))
	return b
}

func (b *bench) open() {
	store := must(catalog.Open(b.t.Context(), b.dir.Catalog()))
	s := &Service{Catalog: store, Storage: must(storage.Open(b.dir.Databases(), b.dir.Temp(), b.clock.Now)), Queue: jobs.New(store, b.clock), Clock: b.clock}
	s.Kinds, s.Scheduler = kind.NewRegistry(s.Queue, s.Storage), schedule.New(store, b.clock, s.Queue)
	s.Queries = &query.Service{
		Catalog: store, Storage: s.Storage, Loader: &load.Loader{Storage: s.Storage}, Kinds: s.Kinds, Queue: s.Queue,
		Accounts: access.NewAccounts(store, b.clock), Scheduler: s.Scheduler, Dir: b.dir, Clock: b.clock,
	}
	s.Queries.Register()
	s.Register()
	b.Service = s
	b.ok(s.Queue.Recover(b.t.Context()))
}

func (b *bench) serve() {
	ctx, stop := context.WithCancel(b.t.Context())
	var watcher sync.WaitGroup
	b.Queue.Start()
	watcher.Go(func() { b.Run(ctx) })
	b.stopWatching = func() {
		stop()
		watcher.Wait()
	}
}

func (b *bench) close() {
	if b.stopWatching != nil {
		b.stopWatching()
		b.stopWatching = nil
	}
	b.Queue.Stop()
	b.ok(errors.Join(b.Storage.Close(), b.Catalog.Close()))
}

func (b *bench) issue(sql string) catalog.Job {
	return must(b.Queries.Issue(b.t.Context(), access.Owner, query.Order{Spec: query.Spec{SQL: sql}, Database: "shop"}))
}

func (b *bench) try(sql string) catalog.Job {
	return must(b.Queue.Await(b.t.Context(), b.issue(sql).ID))
}

func (b *bench) sql(sql string) {
	b.t.Helper()
	if job := b.try(sql); job.Status != catalog.Success {
		b.t.Fatalf("%s: %s", sql, job.Error)
	}
}

// expectRuns settles, and checks which jobs that took. A failed one has a ! after its title.
func (b *bench) expectRuns(want string) {
	b.t.Helper()
	var titles []string
	for _, job := range must(b.Settle(b.t.Context())) {
		if job.Status != catalog.Success {
			job.Title += "!"
		}
		titles = append(titles, job.Title)
	}
	if got := strings.Join(titles, " "); got != want {
		b.t.Errorf("ran %q, want %q", got, want)
	}
}

// rows returns a query's rows as sorted text.
func (b *bench) rows(database, sql string) (string, error) {
	var rows []string
	q := sandbox.Query{Database: database, SQL: sql, MayRead: func(string) error { return nil }}
	_, err := b.Storage.Query(b.t.Context(), q, func(batch *record.Batch) error {
		for row := range batch.Len() {
			var cells []string
			for _, value := range batch.Row(row) {
				cells = append(cells, string(value.JSON()))
			}
			rows = append(rows, strings.Join(cells, ","))
		}
		return nil
	})
	slices.Sort(rows)
	return strings.Join(rows, " "), err
}

func (b *bench) expect(sql, want string) {
	b.t.Helper()
	if got, err := b.rows("shop", sql); got != want || err != nil {
		b.t.Errorf("%s gives %q, %v; want %q", sql, got, err, want)
	}
}

func (b *bench) state(database, table string) State {
	return must(b.States(b.t.Context()))(storage.Place{Database: database, Table: table})
}

func (b *bench) change(database string, apply func(*storage.Writer) error) error {
	writer := must(must(b.Storage.Database(b.t.Context(), database)).Writer(b.t.Context()))
	defer writer.Release()
	return apply(writer)
}

// undo takes back a table's newest change.
func (b *bench) undo(table string) error {
	return b.change("shop", func(writer *storage.Writer) error {
		history, err := writer.Database().Ledger(b.t.Context(), table, 0, 1)
		if err == nil {
			_, err = writer.Undo(b.t.Context(), history.Newest, "")
		}
		return err
	})
}

func (b *bench) rename(from, to string) error {
	return b.change("shop", func(writer *storage.Writer) error { return writer.RenameTable(b.t.Context(), from, to, false) })
}
