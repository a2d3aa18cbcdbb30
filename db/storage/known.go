package storage

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"sluice/db/fault"
)

// knownFolder has a mark for each database that has been used, which holds the
// moment that it was made. By that a file that is gone, emptied or replaced is
// told from a new one, so that a load does not quietly start it, and its sources, over.
const knownFolder = ".known"

func (s *Storage) markPath(name string) string { return filepath.Join(s.dir, knownFolder, name) }

func (s *Storage) known(name string) bool { return exists(s.markPath(name)) }

// names lists what may be databases: those with a file, or with only a mark.
func (s *Storage) names() (names []string, err error) {
	files, err := os.ReadDir(s.dir)
	for _, file := range files {
		if name, ok := strings.CutSuffix(file.Name(), extension); ok {
			names = append(names, name)
		}
	}
	marks, _ := os.ReadDir(filepath.Join(s.dir, knownFolder)) // it is made with the first
	for _, mark := range marks {
		names = append(names, mark.Name())
	}
	slices.Sort(names)
	return slices.Compact(names), err
}

// forget frees a name for another file.
func (s *Storage) forget(name string) { _ = os.Remove(s.markPath(name)) } // a mark that stays refuses that file

func fileMissing(name string) error {
	return fault.New(fault.Conflict, "The file of database '%s' is missing. Put it back or restore a backup; "+
		"or else delete the database", name).
		WithRemedy(fault.Do("Start it over, empty", fault.CreateDatabase, fault.Target{Database: name}))
}

func fileEmptied(name string) error {
	return fault.New(fault.Conflict, "The file of database '%s' has been emptied. Restore it from a backup, or delete the database", name)
}

// recognize refuses a file that is not the one its mark was made for, and marks a new one.
func (d *Database) recognize(createdAt int64) error {
	path, mark := d.storage.markPath(d.name), strconv.FormatInt(createdAt, 10)
	switch earlier, _ := os.ReadFile(path); {
	case len(earlier) == 0:
		// This may fail, since a full or read-only folder must still be readable.
		_ = os.MkdirAll(filepath.Dir(path), 0o700)
		_ = os.WriteFile(path, []byte(mark), 0o600)
	case string(earlier) != mark:
		return fault.New(fault.Conflict, "The file of database '%s' has been replaced by that of another database. Put the right one back or "+
			"restore a backup; to go on with this one, without the cursors of the first, delete databases/%s/%[1]s in the data directory", d.name, knownFolder)
	}
	return nil
}
