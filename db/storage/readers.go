package storage

import (
	"context"
	"sync"
	"time"

	"sluice/db/fault"
)

// A longRead is work that may keep a snapshot for as long as somebody else likes:
// a query, or a download that waits for its client.
type longRead struct {
	interrupt context.CancelCauseFunc
	// ended is done once the work is over.
	ended context.Context
}

type longReadKey struct{}

// Interruptible returns a context that ends when a database that was read under it
// is deleted, or must be free of readers for an erasure. Call stop when the work is over.
func Interruptible(ctx context.Context) (_ context.Context, stop func()) {
	if ctx.Value(longReadKey{}) != nil {
		return ctx, func() {}
	}
	ctx, interrupt := context.WithCancelCause(ctx)
	read := &longRead{interrupt: interrupt, ended: ctx}
	return context.WithValue(ctx, longReadKey{}, read), func() { interrupt(nil) }
}

// longReads are those under way in one database.
type longReads struct {
	mu    sync.Mutex
	reads map[*longRead]bool
}

// add notes the long read that ctx belongs to, if there is one.
func (l *longReads) add(ctx context.Context) {
	read, isLong := ctx.Value(longReadKey{}).(*longRead)
	l.mu.Lock()
	defer l.mu.Unlock()
	if !isLong || l.reads[read] {
		return
	}
	if l.reads == nil {
		l.reads = map[*longRead]bool{}
	}
	l.reads[read] = true
	context.AfterFunc(read.ended, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.reads, read)
	})
}

func (l *longReads) interrupt(cause error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for read := range l.reads {
		read.interrupt(cause)
	}
}

// emptyLog moves all of the write-ahead log into the file. Sluice's own readers get
// some time to finish, and are then cut off. The caller holds writing.
func (d *Database) emptyLog(ctx context.Context) error {
	if d.checkpointPatiently(ctx) {
		return nil
	}
	d.longReads.interrupt(fault.New(fault.Temporary, "Rows were being erased from database '%s', which ended this reading. Try again", d.name))
	if d.checkpointPatiently(ctx) {
		return nil
	}
	return fault.New(fault.Temporary, "A backup or another program is still reading database '%s'", d.name)
}

func (d *Database) checkpointPatiently(ctx context.Context) bool {
	deadline := time.Now().Add(d.storage.lockWait)
	for !d.checkpoint() {
		if ctx.Err() != nil || time.Now().After(deadline) {
			return false
		}
	}
	return true
}
