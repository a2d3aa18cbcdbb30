package file

import (
	"errors"
	"path/filepath"

	"sluice/connectors"
)

// Resolve returns the real path of a file that a run may read, for a library
// that must open it by name.
func Resolve(disk connectors.Disk, path string) (string, error) {
	path = filepath.Clean(path)
	place, err := locate(disk, path)
	if err != nil {
		return "", err
	}
	info, err := place.Stat(path)
	if err != nil {
		return "", err
	}
	if !info.Mode().IsRegular() {
		return "", explain(path, errors.New("it is not a file"))
	}
	resolved, err := filepath.EvalSymlinks(path)
	return resolved, explain(path, err)
}
