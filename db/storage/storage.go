package storage

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"sluice/db/datadir"
	"sluice/db/fault"
	"sluice/db/sqlite"
	"sluice/db/storage/naming"
	"sluice/db/storage/sandbox"
	"sluice/db/trino"
)

const extension = ".sqlite"

var errClosed = errors.New("the warehouse is closed")

// Storage is a folder of databases, one SQLite file each.
type Storage struct {
	// UndoPeriod says how long a change can be undone. Replace it before first use.
	UndoPeriod func() (time.Duration, error)
	// Cluster finds a Trino warehouse by its name. Replace it before first use.
	Cluster func(ctx context.Context, name string) (*trino.Cluster, error)

	dir   string
	clock func() time.Time
	// lockWait is how long a lock that is held elsewhere is waited for.
	lockWait  time.Duration
	freeSpace func(dir string) (int64, error)
	queries   *sandbox.Runner
	// drafts has the names of the databases that are on their way to Trino.
	drafts sync.Map

	listening sync.Mutex
	listeners []func(Notice)

	mu sync.Mutex
	// databases is nil once the warehouse is closed.
	databases map[string]*Database
}

// Open uses the databases in dir, each from when it is first asked for. Large
// sorts spill to tempDir.
func Open(dir, tempDir string, now func() time.Time) (*Storage, error) {
	// SQLite would take a relative path that starts with "file:" for a URI.
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(os.MkdirAll(dir, 0o700), os.MkdirAll(tempDir, 0o700)); err != nil {
		return nil, err
	}
	if err := sqlite.SetTempDir(tempDir); err != nil {
		return nil, fault.New(fault.Invalid, "%s cannot hold temporary files: %w", tempDir, err)
	}
	w := &Storage{
		dir: dir, clock: now,
		UndoPeriod: func() (time.Duration, error) { return DefaultUndoPeriod, nil },
		Cluster: func(_ context.Context, name string) (*trino.Cluster, error) {
			return nil, fault.New(fault.Conflict, "Warehouse '%s' is not known here", name)
		},
		lockWait:  5 * time.Second,
		freeSpace: datadir.FreeSpace,
		databases: map[string]*Database{},
	}
	w.queries = sandbox.New(w.forQuery, w.now, w.lockWait)
	return w, nil
}

// Close waits for open loads to end, and leaves each database as one file.
func (s *Storage) Close() error {
	s.mu.Lock()
	databases := s.databases
	s.databases = nil
	s.mu.Unlock()
	for _, d := range databases {
		d.close(errClosed)
	}
	return nil
}

// now is as precise as a stored time.
func (s *Storage) now() time.Time { return s.clock().UTC().Truncate(time.Microsecond) }

func (s *Storage) path(name string) string { return filepath.Join(s.dir, name+extension) }

// Databases lists the databases by name, also those that cannot be opened.
func (s *Storage) Databases(ctx context.Context) ([]DatabaseInfo, error) {
	names, err := s.names()
	if err != nil {
		return nil, err
	}
	var infos []DatabaseInfo
	for _, name := range names {
		var info DatabaseInfo
		// A list does not wait for Trino to settle a change.
		d, err := s.open(ctx, name)
		if err == nil {
			info, err = d.summarize(ctx)
		}
		switch {
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case fault.KindOf(err) == fault.NotFound:
			continue
		case err != nil:
			info.Problem = err.Error()
		}
		info.Name = name
		info.Bytes += fileSize(s.path(name)) + fileSize(s.path(name)+walSuffix)
		infos = append(infos, info)
	}
	return infos, nil
}

// Database returns a database that exists.
func (s *Storage) Database(ctx context.Context, name string) (*Database, error) {
	d, err := s.open(ctx, name)
	if err == nil {
		err = d.catchUp(ctx)
	}
	if err != nil {
		return nil, err
	}
	return d, nil
}

func (s *Storage) open(ctx context.Context, name string) (*Database, error) {
	d, err := s.find(name)
	if err != nil {
		return nil, err
	}
	if err := d.open(ctx); err != nil {
		return nil, err
	}
	return d, nil
}

// find returns the one Database of a file, which may not be open yet.
func (s *Storage) find(name string) (*Database, error) {
	if naming.Check("database", name) != nil {
		return nil, noDatabase(name)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.databases == nil {
		return nil, errClosed
	}
	if s.databases[name] == nil {
		if _, err := os.Stat(s.path(name)); errors.Is(err, fs.ErrNotExist) && !s.known(name) {
			return nil, noDatabase(name)
		}
		s.databases[name] = newDatabase(s, name)
	}
	return s.databases[name], nil
}

// Create makes an empty database, also in the place of one whose file is missing.
func (s *Storage) Create(ctx context.Context, name string) (*Database, error) {
	made, err := s.makeFile(name)
	if err != nil {
		return nil, err
	}
	if !made {
		return nil, databaseExists(name)
	}
	return s.Database(ctx, name)
}

// Ensure returns a database, and creates it if there never was one.
func (s *Storage) Ensure(ctx context.Context, name string) (*Database, error) {
	if d, err := s.Database(ctx, name); fault.KindOf(err) != fault.NotFound {
		return d, err
	}
	if _, err := s.makeFile(name); err != nil {
		return nil, err
	}
	return s.Database(ctx, name)
}

// makeFile creates an empty file, to give it a mode that SQLite would not. It
// never opens one that exists: closing that would drop SQLite's locks.
func (s *Storage) makeFile(name string) (made bool, err error) {
	if err := naming.Check("database", name); err != nil {
		return false, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.databases == nil {
		return false, errClosed
	}
	if d := s.databases[name]; d != nil && d.file.Load() != nil {
		return false, d.checkFile()
	}
	if !exists(s.path(name)) {
		s.forget(name)
	}
	file, err := os.OpenFile(s.path(name), os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return false, nil
	} else if err != nil {
		return false, fault.New(fault.Conflict, "Database '%s' cannot be created: %s", name, err)
	}
	return true, file.Close()
}

func fileSize(path string) int64 {
	file, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return file.Size()
}
