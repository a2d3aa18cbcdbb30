package backup

import (
	"bytes"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"

	"sluice/db/catalog"
	"sluice/db/datadir"
	"sluice/db/record"
	"sluice/db/storage"
	"sluice/jobs"
	"sluice/jobs/kind"
	"sluice/jobs/schedule"
	"sluice/jobs/team/access"
)

var noon = time.Date(2026, 9, 21, 12, 0, 0, 0, time.UTC)

// site is the stores of one data directory, and its backups.
type site struct {
	*testing.T
	*Service
	clock *clockwork.FakeClock
}

func (s site) ok(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func newDir(t *testing.T) datadir.Dir {
	dir, err := datadir.Open(t.TempDir())
	site{T: t}.ok(err)
	return dir
}

func openSite(t *testing.T, dir datadir.Dir) site {
	s := site{T: t, clock: clockwork.NewFakeClockAt(noon)}
	store, err := catalog.Open(t.Context(), dir.Catalog())
	s.ok(err)
	house, err := storage.Open(dir.Databases(), dir.Temp(), s.clock.Now)
	s.ok(err)
	queue := jobs.New(store, s.clock)
	s.Service = &Service{
		Catalog: store, Storage: house, Queue: queue, Kinds: kind.NewRegistry(queue, house), Scheduler: schedule.New(store, s.clock, queue),
		Accounts: access.NewAccounts(store, s.clock), Dir: dir, Clock: s.clock, Version: "v1.0.0",
	}
	s.Register()
	t.Cleanup(func() {
		queue.Stop()
		s.ok(house.Close())
		s.ok(store.Close())
	})
	return s
}

func (s site) writer(database string) *storage.Writer {
	db, err := s.Storage.Ensure(s.Context(), database)
	s.ok(err)
	writer, err := db.Writer(s.Context())
	s.ok(err)
	return writer
}

// commit enters a load in a database's ledger.
func (s site) commit(database, loadID string) {
	writer := s.writer(database)
	defer writer.Release()
	load, err := writer.Begin(s.Context(), storage.Plan{Table: "t", Mode: record.Append, LoadID: loadID})
	s.ok(err)
	_, err = load.Commit(s.Context(), storage.Outcome{})
	s.ok(err)
}

// archive makes a backup, and calls meanwhile once, as the nth database is about to be copied.
func (s site) archive(nth int64, meanwhile func()) []byte {
	var out bytes.Buffer
	s.ok(s.write(s.Context(), &out, false, func(doing string, done, _ int64) {
		if meanwhile != nil && doing == "Copying databases" && done == nth {
			meanwhile()
			meanwhile = nil
		}
	}))
	return out.Bytes()
}

func restoreInto(t *testing.T, dir datadir.Dir, archive []byte) (Restored, error) {
	lock, err := dir.Lock("test")
	site{T: t}.ok(err)
	defer func() { _ = lock.Release() }()
	return Restore(t.Context(), bytes.NewReader(archive), Target{Dir: dir, Lock: lock, Now: noon})
}

func restored(t *testing.T, archive []byte) (site, Restored) {
	dir := newDir(t)
	result, err := restoreInto(t, dir, archive)
	site{T: t}.ok(err)
	return openSite(t, dir), result
}
