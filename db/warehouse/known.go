package warehouse

import (
	"os"
	"path/filepath"

	"sluice/db/fault"
	"sluice/db/warehouse/naming"
)

// knownFolder has an empty file for each database that has been used. It tells
// a database whose file has gone from one that never was, so that a load does
// not quietly start it, and its sources, over.
const knownFolder = ".known"

func (w *Warehouse) knownPath(name string) string { return filepath.Join(w.dir, knownFolder, name) }

// markKnown may fail, since a read-only folder must still be readable.
func (w *Warehouse) markKnown(name string) {
	if path := w.knownPath(name); !exists(path) && os.MkdirAll(filepath.Dir(path), 0o700) == nil {
		_ = os.WriteFile(path, nil, 0o600)
	}
}

// checkNotLost refuses a known database whose file is gone.
func (w *Warehouse) checkNotLost(name string) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.databases[name] != nil || naming.Check("database", name) != nil || !exists(w.knownPath(name)) || exists(w.path(name)) {
		return nil
	}
	return fault.New(fault.Conflict, "The file of database '%s' is missing. Put it back or restore a backup; "+
		"to start it over, empty, run `sluice db:create %[1]s`", name)
}
