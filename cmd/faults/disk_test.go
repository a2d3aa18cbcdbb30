//go:build linux

package faults

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"sluice/web/webtest/prereq"
)

const diskFull = `(?i)disk is (too )?full|no space left|free space|file too large`

// onSmallDisk puts the data directory on a file system of 24 MiB.
func onSmallDisk(t *testing.T) *site {
	disk := t.TempDir()
	if err := unix.Mount("tmpfs", disk, "tmpfs", 0, "size=24m"); err != nil {
		prereq.Missing(t, "cannot mount a small disk: "+err.Error())
	}
	t.Cleanup(func() { must(t, unix.Unmount(disk, unix.MNT_DETACH)) })
	s := newSite(t)
	s.data = filepath.Join(disk, "data")
	return s
}

// fillDisk leaves some bytes free, until the function that it returns is called.
func (s *site) fillDisk(free int64) (empty func()) {
	ballast := filepath.Join(filepath.Dir(s.data), "ballast")
	if err := os.WriteFile(ballast, make([]byte, 24<<20), 0o600); !errors.Is(err, syscall.ENOSPC) {
		s.Fatalf("the disk is not full: %v", err)
	}
	file, err := os.Stat(ballast)
	must(s, err)
	must(s, os.Truncate(ballast, max(0, file.Size()-free)))
	return func() { must(s, os.Remove(ballast)) }
}

func TestLoadLargerThanTheDisk(t *testing.T) {
	t.Parallel()
	s := onSmallDisk(t).stock()
	s.start()
	defer s.fillDisk(3 << 20)()
	for _, mode := range []string{"append", "replace", "merge"} {
		s.refused(s.load("hurt", mode, 150_000), diskFull)
	}
	s.refused(s.upload(t.Context(), "large.csv", s.rows(200_000).csv(), "hurt", "it", nil), diskFull)
	// The space that the failed loads took is free again.
	s.recovered()
}

// The disk fills at a different write each time: the job's row, its log, the rows or the checkpoint.
func TestFullDisk(t *testing.T) {
	t.Parallel()
	s := onSmallDisk(t).stock()
	failures := 0
	attempt := func(err error) {
		t.Helper()
		if err != nil {
			failures++
			s.refused(err, diskFull)
		}
	}
	for free := int64(0); free < 700<<10; free += 48 << 10 {
		empty := s.fillDisk(free)
		attempt(s.load("hurt", pick(s.dice, "append", "merge", "replace"), 2000))
		empty()
	}
	s.start()
	empty := s.fillDisk(0)
	chunk := s.rows(100)
	attempt(s.acknowledge("hurt", "append", chunk, s.put(t.Context(), "/v3/table/import/hurt/it/msgpack.gz", chunk.part())))
	attempt(s.load("hurt", "append", 2000))
	empty()
	s.recovered()
	if failures < 4 {
		t.Errorf("only %d attempts failed", failures)
	}
}

func TestStartOnAFullDisk(t *testing.T) {
	t.Parallel()
	s := onSmallDisk(t).stock()
	empty := s.fillDisk(0)
	s.start()
	if got, want := s.run("query", "-d", "other", "-w", "-f", "csv", digestSQL+"it"), s.held["other"].digest(); got != want {
		t.Errorf("read %s, want %s", got, want)
	}
	s.run("db:delete", "hurt", "-f")
	delete(s.held, "hurt")
	s.stop(syscall.SIGTERM)

	// The reserve is spent until a start finds room for it.
	empty()
	empty = s.fillDisk(0)
	s.refused(second(s.try(t.Context(), "db:list")), `is full. Free a few megabytes`)
	empty()
	s.recovered()
	s.stop(syscall.SIGTERM)
	defer s.fillDisk(0)()
	s.run("db:list")
}

// This is the full disk that needs no right to mount.
func TestLimitOnFileSize(t *testing.T) {
	t.Parallel()
	s := newSite(t).stock()
	s.start()
	limit := func(size uint64) {
		must(t, unix.Prlimit(s.server.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: size, Max: unix.RLIM_INFINITY}, nil))
	}
	limit(2 << 20)
	s.refused(s.load("hurt", "replace", 150_000), diskFull)
	s.whole("other")
	limit(unix.RLIM_INFINITY)
	s.recovered()
}

func TestReadOnlyDirectory(t *testing.T) {
	t.Parallel()
	site := newSite(t)
	if os.Getuid() == 0 {
		const nobody = 65534
		site.user = &syscall.Credential{Uid: nobody, Gid: nobody}
		must(t, errors.Join(os.Chmod(filepath.Dir(site.folder), 0o755), os.Chown(site.folder, nobody, nobody)))
	}
	s := site.stock()
	readOnly := func(path string, check func()) {
		chmod := func(path string, write fs.FileMode) {
			must(t, filepath.WalkDir(path, func(path string, entry fs.DirEntry, err error) error {
				if err == nil && entry.IsDir() {
					return os.Chmod(path, 0o500|write)
				}
				return errors.Join(err, os.Chmod(path, 0o400|write))
			}))
		}
		chmod(path, 0)
		// SQLite gives the files that it makes beside a database the same mode.
		defer chmod(s.data, 0o200)
		check()
	}
	const denied = `(?i)permission|not a writable directory`
	readOnly(s.data, func() { s.refused(s.load("hurt", "append", 10), denied) })
	readOnly(s.catalog(), func() { s.refused(s.load("hurt", "append", 10), denied) })
	s.whole("hurt")
	readOnly(filepath.Dir(s.database("hurt")), func() {
		s.refused(s.load("hurt", "append", 10), denied)
		s.refused(s.load("new", "append", 10), denied)
	})
	readOnly(s.database("hurt"), func() {
		s.start()
		s.refused(s.load("hurt", "replace", 10), denied)
		s.whole("other")
	})
	s.stop(syscall.SIGTERM)
	s.start()
	readOnly(filepath.Join(s.data, "work"), func() {
		s.refused(s.upload(t.Context(), "a.csv", "id\n1\n", "hurt", "it", nil), denied)
		s.refused(s.put(t.Context(), "/v3/table/import/hurt/it/msgpack.gz", s.rows(1).part()), denied)
	})
	s.recovered()
}

func TestDamagedDatabase(t *testing.T) {
	t.Parallel()
	const page = 16 << 10
	for name, damage := range map[string]func(whole string) string{
		"header":  func(whole string) string { return strings.Repeat("x", 100) + whole[100:] },
		"pages":   func(whole string) string { return whole[:2*page] + strings.Repeat("x", len(whole)-2*page) },
		"cut off": func(whole string) string { return whole[:len(whole)/2] },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t).stock()
			whole, err := os.ReadFile(s.database("hurt"))
			must(t, err)
			must(t, os.WriteFile(s.database("hurt"), []byte(damage(string(whole))), 0o600))
			s.start()
			s.refused(s.load("hurt", "replace", 10), `'hurt' is damaged.*backup`)
			s.refused(second(s.try(t.Context(), "query", "-d", "hurt", "-w", digestSQL+"it")), `'hurt' is damaged`)
			s.whole("other")
			if listed := s.run("db:list"); !strings.Contains(listed, "hurt") || !strings.Contains(listed, "other") {
				t.Errorf("db:list:\n%s", listed)
			}
			s.stop(syscall.SIGTERM)
			if left, _ := os.ReadFile(s.database("hurt")); string(left) != damage(string(whole)) {
				t.Error("the damaged file was written to")
			}
			must(t, os.WriteFile(s.database("hurt"), whole, 0o600))
			s.recovered()
		})
	}
}

func TestEmptiedCatalog(t *testing.T) {
	t.Parallel()
	s := newSite(t).stock()
	catalog := filepath.Join(filepath.Dir(s.database("hurt")), "..", "catalog.sqlite")
	must(t, os.Truncate(catalog, 0))
	s.refused(s.load("hurt", "append", 10), `catalog.sqlite has been emptied`)
	must(t, os.Remove(catalog))
	s.whole("hurt")
}

func TestMissingDatabase(t *testing.T) {
	t.Parallel()
	s := newSite(t).stock()
	s.start()
	s.whole("hurt")
	must(t, os.Rename(s.database("hurt"), s.path("away")))
	s.refused(s.load("hurt", "append", 10), `'hurt' was moved or replaced.*Put it back`)
	s.whole("other")
	must(t, os.Rename(s.path("away"), s.database("hurt")))
	s.recovered()

	s.stop(syscall.SIGTERM)
	must(t, os.Rename(s.database("hurt"), s.path("away")))
	s.refused(second(s.try(t.Context(), "query", "-d", "hurt", "-w", "SELECT 1")), `'hurt' is missing`)
	if listed, err := s.try(t.Context(), "db:list", "-f", "csv"); err != nil || !strings.Contains(listed, "hurt,null") {
		t.Errorf("a missing database must be listed without a count: %q, %v", listed, err)
	}
	// A backup without it would in time push out those that have it.
	s.refused(second(s.try(t.Context(), "backup", s.path("partial.tar.gz"))), `a database cannot be opened`)
	s.refused(s.load("hurt", "append", 10), `database 'hurt' is missing. Put it back`)
	must(t, os.WriteFile(s.database("hurt"), nil, 0o600))
	s.refused(s.load("hurt", "append", 10), `database 'hurt' has been emptied.*backup`)
	other, err := os.ReadFile(s.database("other"))
	must(t, errors.Join(err, os.WriteFile(s.database("hurt"), other, 0o600)))
	s.refused(s.load("hurt", "append", 10), `database 'hurt' has been replaced.*backup`)
	s.whole("other")
	must(t, os.Rename(s.path("away"), s.database("hurt")))
	s.recovered()
}
