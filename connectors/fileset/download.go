package fileset

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/zeebo/xxh3"

	"sluice/connectors"
	"sluice/connectors/format"
	"sluice/connectors/remote"
)

// checkpointEvery spaces out checkpoints, each of which waits for the disk.
const checkpointEvery = 30 * time.Second

// Store is an open connection to a machine that holds files.
type Store interface {
	// List offers the selection each file under its prefix, until it is full.
	List(ctx context.Context, selection *Selection) error
	// Copy writes a file's bytes from start up to end. It fails with
	// Entry.Changed unless they are those of the listed version.
	Copy(ctx context.Context, to io.Writer, entry Entry, start, end int64) error
	Close() error
}

// Connect opens a store.
type Connect func(ctx context.Context) (Store, error)

// Fetch brings the selected files of a store into the run's spool.
func (s *Selection) Fetch(ctx context.Context, connect Connect) (result connectors.Result, err error) {
	defer func() {
		if err != nil && ctx.Err() != nil {
			err = ctx.Err()
		}
	}()
	store, err := connect(ctx)
	if err != nil {
		return result, err
	}
	defer store.Close()
	if err := store.List(ctx, s); err != nil {
		return result, err
	}
	entries, err := s.Entries()
	if err != nil {
		return result, err
	}
	if s.run.Sample > 0 {
		entries = sample(entries)
		if len(entries) > 0 && entries[0].Size > largestSpooledSample {
			return connectors.Result{Files: []format.File{s.inPlace(ctx, connect, entries[0])}}, nil
		}
	}
	result.Versions = make(map[string]string, len(entries))
	for _, entry := range entries {
		result.Versions[s.Name(entry)] = s.Version(entry)
	}
	return result, s.download(ctx, store, entries)
}

// spooled is the checkpoint: a hash of each part's path and version, in order.
type spooled []uint64

func mark(entry Entry) uint64 { return xxh3.HashString(entry.Path + "\x00" + entry.version()) }

func (s *Selection) download(ctx context.Context, store Store, entries []Entry) error {
	done, rest, err := s.resume(entries)
	if err != nil {
		return err
	}
	meter := &remote.Meter{Job: s.run}
	for _, entry := range rest {
		meter.Total += entry.Size
	}
	saved := s.run.Now()
	for _, entry := range rest {
		meter.Doing = fmt.Sprintf("Downloading %s (%d of %d)", entry.Path, len(done)+1, len(entries))
		err := remote.WritePart(s.run.Spool, s.Name(entry), func(part io.Writer) error {
			if entry.Size == 0 {
				return nil
			}
			return store.Copy(ctx, io.MultiWriter(part, meter), entry, 0, entry.Size)
		})
		if err == nil {
			done = append(done, mark(entry))
		}
		if err != nil || s.run.Now().Sub(saved) >= checkpointEvery {
			if err = errors.Join(err, s.run.Spool.Checkpoint(done)); err != nil {
				return err
			}
			saved = s.run.Now()
		}
	}
	return nil
}

// resume keeps what an earlier attempt downloaded, if all of it is still wanted
// as it is. A file that has arrived since and sorts among those is read after
// them by an incremental source, just as it would be by the next run.
func (s *Selection) resume(entries []Entry) (done spooled, rest []Entry, err error) {
	if _, err := s.run.Spool.Resume(&done); err != nil || len(done) == 0 {
		return nil, entries, err
	}
	has := make(map[uint64]bool, len(done))
	for _, file := range done {
		has[file] = true
	}
	rest = slices.DeleteFunc(slices.Clone(entries), func(entry Entry) bool { return has[mark(entry)] })
	intact := len(done)+len(rest) == len(entries)
	if intact && (s.run.Options.Bool(connectors.Incremental) || slices.Equal(rest, entries[len(done):])) {
		s.run.Logf("Files kept from an earlier attempt: %d", len(done))
		return done, rest, nil
	}
	s.run.Logf("The files have changed since an earlier attempt, so they are all downloaded again")
	return nil, entries, s.run.Spool.Clear()
}
