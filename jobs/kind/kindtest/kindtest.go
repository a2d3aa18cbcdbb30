// Package kindtest gives a test of a kind of job real stores and a queue, on a controlled clock.
package kindtest

import (
	"errors"
	"strings"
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
	"sluice/jobs/team/access"
)

// Bench is what a feature is built on. Register its kinds, then start the Queue.
type Bench struct {
	testing.TB
	Dir      datadir.Dir
	Clock    *clockwork.FakeClock
	Catalog  *catalog.Catalog
	Storage  *storage.Storage
	Queue    *jobs.Queue
	Kinds    *kind.Registry
	Loader   *load.Loader
	Accounts *access.Accounts
}

// New opens an empty data directory until the test ends.
func New(t testing.TB) *Bench {
	t.Helper()
	b := &Bench{TB: t, Clock: clockwork.NewFakeClockAt(time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC))}
	var err error
	b.Dir, err = datadir.Open(t.TempDir())
	b.Must(err)
	b.Catalog, err = catalog.Open(t.Context(), b.Dir.Catalog())
	b.Must(err)
	b.Storage, err = storage.Open(b.Dir.Databases(), b.Dir.Temp(), b.Clock.Now)
	b.Must(err)
	b.Queue = jobs.New(b.Catalog, b.Clock)
	b.Kinds = kind.NewRegistry(b.Queue, b.Storage)
	b.Loader = &load.Loader{Storage: b.Storage}
	b.Accounts = access.NewAccounts(b.Catalog, b.Clock)
	t.Cleanup(func() {
		b.Queue.Stop()
		b.Must(errors.Join(b.Storage.Close(), b.Catalog.Close()))
	})
	return b
}

// Must ends the test on an error.
func (b *Bench) Must(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// Reach waits until a job has a status, and fails the test if it ends with another.
func (b *Bench) Reach(id int64, status catalog.Status) catalog.Job {
	b.Helper()
	for {
		changed := b.Queue.Changed()
		job, err := b.Catalog.Job(b.Context(), id)
		b.Must(err)
		if job.Status == status {
			return job
		}
		if job.Status.Finished() {
			b.Fatalf("job %d ended as %s, not %s: %s", id, job.Status, status, job.Error)
		}
		<-changed
	}
}

// HoldWriter takes a database's writer, as a long change would. The caller releases it.
func (b *Bench) HoldWriter(database string) *storage.Writer {
	b.Helper()
	db, err := b.Storage.Ensure(b.Context(), database)
	b.Must(err)
	writer, err := db.Writer(b.Context())
	b.Must(err)
	return writer
}

// ExpectColumn checks the first column that a query selects, with spaces between its values.
func (b *Bench) ExpectColumn(database, sql, want string) {
	b.Helper()
	var values []string
	query := sandbox.Query{Database: database, SQL: sql, Now: b.Clock.Now()}
	_, err := b.Storage.Query(b.Context(), query, func(batch *record.Batch) error {
		for _, cell := range batch.Vectors[0].Cells {
			values = append(values, string(batch.AppendText(nil, cell)))
		}
		return nil
	})
	b.Must(err)
	got := strings.Join(values, " ")
	if got != want {
		b.Errorf("%s gives %q, want %q", sql, got, want)
	}
}
