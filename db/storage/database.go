package storage

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"sluice/db/fault"
	"sluice/db/sqlite"
)

const idleReaders = 2

// Database is one file, with one writer and any number of readers.
type Database struct {
	storage    *Storage
	name, path string
	// file is set once it is open, and the three below by then.
	file  atomic.Pointer[fs.FileInfo]
	store store
	// cluster names the Trino warehouse that has the rows, if one does, and tag its staged files there.
	cluster, tag string
	// unsettled is set while a change is pending that nobody is publishing.
	unsettled atomic.Bool

	// life ends when the database is closed or deleted; its cause says which.
	life context.Context
	end  context.CancelCauseFunc
	// opening is apart from use, so that whoever comes second to open waits for no reader.
	opening sync.Mutex
	// use is held exclusively to close, and shared to read.
	use       sync.RWMutex
	readers   chan *sqlite.Conn
	longReads longReads

	// turn is held by the Writer. writing guards conn, which tidying uses too,
	// between a Writer's transactions.
	turn, writing *semaphore.Weighted
	conn          *sqlite.Conn
	changed       chan struct{}
	tidier        sync.WaitGroup
}

func newDatabase(w *Storage, name string) *Database {
	d := &Database{
		storage: w, name: name, path: w.path(name),
		readers: make(chan *sqlite.Conn, idleReaders),
		turn:    semaphore.NewWeighted(1),
		writing: semaphore.NewWeighted(1),
		changed: make(chan struct{}, 1),
	}
	d.life, d.end = context.WithCancelCause(context.Background())
	return d
}

// Name is the database's name.
func (d *Database) Name() string { return d.name }

// open connects the writer, unless that is done. A failure is not remembered,
// since its cause may be mended.
func (d *Database) open(ctx context.Context) error {
	if d.file.Load() != nil {
		return cmp.Or(context.Cause(d.life), d.checkFile())
	}
	return d.openOnce(ctx)
}

func (d *Database) openOnce(ctx context.Context) error {
	d.opening.Lock()
	defer d.opening.Unlock()
	if err := context.Cause(d.life); err != nil || d.conn != nil {
		return err
	}
	file, err := os.Stat(d.path)
	switch known := d.storage.known(d.name); {
	case err != nil && known:
		return fileMissing(d.name)
	case err != nil:
		return noDatabase(d.name)
	case file.Size() == 0 && known:
		// SQLite would delete the log of an empty file, which may be all that is left.
		return fileEmptied(d.name)
	}
	conn, err := d.connect(sqlite.ReadWrite)
	if err != nil {
		return d.explain(err)
	}
	stop := conn.Watch(ctx)
	if err = d.adopt(conn); err == nil {
		d.store, err = d.findStore(conn)
	}
	stop()
	if err != nil {
		conn.Abandon()
		return d.explain(err)
	}
	d.conn = conn
	d.file.Store(&file)
	d.tidier.Go(d.keepTidy)
	return nil
}

func (d *Database) connect(access sqlite.Access) (*sqlite.Conn, error) {
	conn, err := sqlite.Open(d.path, access)
	if err == nil {
		conn.WaitForLocks(d.storage.lockWait)
	}
	return conn, err
}

// checkFile fails if the open file is no longer the one at its path. SQLite
// would go on committing to it, and all of that would be lost.
func (d *Database) checkFile() error {
	opened := d.file.Load()
	if opened == nil {
		return nil
	}
	if file, err := os.Stat(d.path); err != nil || !os.SameFile(file, *opened) {
		return fault.New(fault.Conflict, "The file of database '%s' was moved or replaced while in use. Put it back, or restart Sluice", d.name)
	}
	return nil
}

func (d *Database) close(cause error) {
	d.end(cause)
	d.longReads.interrupt(cause)
	// Wait out an open that began before the end, and so may start the tidier.
	d.opening.Lock()
	d.use.Lock()
	for len(d.readers) > 0 {
		(<-d.readers).Close()
	}
	d.use.Unlock()
	d.opening.Unlock()
	d.tidier.Wait()

	_ = d.writing.Acquire(context.Background(), 1) // fails only with its context
	defer d.writing.Release(1)
	d.use.Lock()
	defer d.use.Unlock()
	if d.conn != nil {
		d.tidy()
		d.conn.Close()
		d.conn = nil
	}
}

// acquire takes turn or writing, unless the database is closed by then.
func (d *Database) acquire(ctx context.Context, lock *semaphore.Weighted) error {
	if lock.Acquire(ctx, 1) != nil {
		return context.Cause(ctx)
	}
	err := context.Cause(d.life)
	if err != nil {
		lock.Release(1)
	}
	return err
}

// read runs a function on one snapshot of the database.
func read[T any](ctx context.Context, d *Database, f func(*sqlite.Conn) (T, error)) (result T, err error) {
	d.longReads.add(ctx)
	d.use.RLock()
	defer d.use.RUnlock()
	if err := context.Cause(d.life); err != nil {
		return result, err
	}
	var conn *sqlite.Conn
	select {
	case conn = <-d.readers:
	default:
		if conn, err = d.connect(sqlite.ReadOnly); err != nil {
			return result, d.explain(err)
		}
	}
	defer d.recycle(conn)
	// A long read must not hold up closing.
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(d.life, func() { cancel(context.Cause(d.life)) })()
	defer conn.Watch(ctx)()
	if err = conn.Exec("BEGIN"); err == nil {
		result, err = f(conn)
	}
	return result, d.explain(err)
}

func (d *Database) recycle(conn *sqlite.Conn) {
	if conn.Rollback() == nil {
		conn.Shrink()
		select {
		case d.readers <- conn:
			return
		default:
		}
	}
	conn.Close()
}
