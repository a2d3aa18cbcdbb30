package datadir

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"sluice/db/fault"
)

const (
	stagingFolder = "restore.new"
	// swapMark is there while the directory holds neither the old data whole nor the new.
	swapMark    = "restore.unfinished"
	asidePrefix = "before-restore-"
)

// Replace swaps the directory's data for what a function puts in an empty one.
// If that fails nothing changes. Otherwise the old data is in the folder
// returned, which is "" if there was none.
func (l *Lock) Replace(now time.Time, fill func(Dir) error) (aside string, err error) {
	d := l.dir
	if err := os.RemoveAll(d.join(stagingFolder)); err != nil {
		return "", err
	}
	defer os.RemoveAll(d.join(stagingFolder))
	staged, err := prepare(d.join(stagingFolder))
	if err != nil {
		return "", err
	}
	if err := fill(staged); err != nil {
		return "", err
	}
	if aside, err = os.MkdirTemp(string(d), asidePrefix+now.UTC().Format("20060102T150405Z-")); err != nil {
		return "", err
	}
	if err := WriteFile(d.join(swapMark), nil); err != nil {
		return "", err
	}
	if err := moveData(d, Dir(aside)); err != nil {
		return "", err
	}
	if err := moveData(staged, d); err != nil {
		return "", err
	}
	if removeEmpty(aside) {
		aside = ""
	}
	return aside, os.Remove(d.join(swapMark))
}

func moveData(from, to Dir) error {
	defer syncFolder(string(to))
	entries, err := os.ReadDir(string(from))
	for _, entry := range entries {
		name := entry.Name()
		if path := from.join(name); name == "work" || path == from.Databases() || path == from.SecretKey() || strings.HasPrefix(path, from.Catalog()) {
			err = cmp.Or(err, os.Rename(path, to.join(name)))
		}
	}
	return err
}

// removeEmpty removes the folders that hold no file, and reports whether that was all.
func removeEmpty(folder string) bool {
	entries, _ := os.ReadDir(folder) // what cannot be read stays
	for _, entry := range entries {
		if entry.IsDir() {
			removeEmpty(filepath.Join(folder, entry.Name()))
		}
	}
	return os.Remove(folder) == nil
}

// CheckWhole refuses a directory in which a Replace was cut short, or whose catalog would pass for a new one.
func (d Dir) CheckWhole() error {
	if _, err := os.Stat(d.join(swapMark)); !errors.Is(err, fs.ErrNotExist) {
		return fault.New(fault.Conflict, "a restore into %s was cut short. The earlier data is kept in its %s* folders", d, asidePrefix).
			WithRemedy(fault.Do("Restore the backup again", fault.RestoreBackup, fault.Target{}))
	}
	databases, _ := os.ReadDir(d.Databases())
	if catalog, err := os.Stat(d.Catalog()); err == nil && catalog.Size() == 0 && len(databases) > 0 {
		return fault.New(fault.Conflict, "%s has been emptied. Put it back; or delete it, to keep the databases and start over without people, sources and jobs", d.Catalog()).
			WithRemedy(fault.Do("Restore a backup", fault.RestoreBackup, fault.Target{}))
	}
	return nil
}
