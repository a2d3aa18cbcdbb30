// Package datadir lays out the data directory and decides which process owns it.
package datadir

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"sluice/db/fault"
)

// Dir is the absolute path of a data directory, with links resolved.
type Dir string

func (d Dir) Catalog() string   { return d.join("catalog.sqlite") }
func (d Dir) Databases() string { return d.join("databases") }
func (d Dir) Backups() string   { return d.join("backups") }
func (d Dir) SecretKey() string { return d.join("secret.key") }
func (d Dir) Uploads() string   { return d.join("work", "uploads") }
func (d Dir) Spools() string    { return d.join("work", "spool") }
func (d Dir) Results() string   { return d.join("work", "results") }
func (d Dir) Temp() string      { return d.join("work", "tmp") }

// Parts is the folder for the parts of bulk import sessions. Its user makes it.
func (d Dir) Parts() string { return d.join("work", "parts") }

// Result is the file that holds what a query or preview job found.
func (d Dir) Result(jobID int64) string {
	return filepath.Join(d.Results(), strconv.FormatInt(jobID, 10))
}

func (d Dir) join(names ...string) string {
	return filepath.Join(append([]string{string(d)}, names...)...)
}

// Default returns where the system keeps the user's application data.
func Default() (string, error) {
	variable, fallback := "XDG_DATA_HOME", ".local/share"
	switch runtime.GOOS {
	case "windows":
		variable, fallback = "LocalAppData", "AppData/Local"
	case "darwin":
		fallback = "Library/Application Support"
	}
	if base := os.Getenv(variable); filepath.IsAbs(base) {
		return filepath.Join(base, "sluice"), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fault.New(fault.Invalid, "there is no default data directory: %w", err).WithRemedy(chooseDirectory)
	}
	return filepath.Join(home, fallback, "sluice"), nil
}

// Open makes the directory and its folders where they are missing.
func Open(path string) (Dir, error) {
	dir, err := prepare(path)
	if err != nil {
		return "", fault.New(fault.Invalid, "cannot use %s as the data directory: %w", path, err).WithRemedy(chooseDirectory)
	}
	return dir, nil
}

func prepare(path string) (Dir, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(path, 0o700); err != nil {
		return "", err
	}
	if path, err = filepath.EvalSymlinks(path); err != nil {
		return "", err
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return "", err
	}
	// A folder that holds other things, such as /tmp, is not ours to close off.
	// What Sluice puts in it is private all the same.
	if !slices.ContainsFunc(entries, isForeign) {
		if err := os.Chmod(path, 0o700); err != nil {
			return "", err
		}
	}
	d := Dir(path)
	for _, folder := range []string{d.Databases(), d.Uploads(), d.Spools(), d.Results(), d.Temp()} {
		err = errors.Join(err, os.MkdirAll(folder, 0o700))
	}
	return d, err
}

func isForeign(entry os.DirEntry) bool {
	own := []string{"catalog.sqlite", "databases", "work", "backups", "demo", "secret.key", lockFile, holderFile, reserveFile, "restore.", asidePrefix}
	return !slices.ContainsFunc(own, func(name string) bool {
		return entry.Name() == name || strings.ContainsAny(name, ".-") && strings.HasPrefix(entry.Name(), name)
	})
}

// Partial ends the name of a file that is still being written.
const Partial = ".partial"

// WriteFile replaces a file so that a crash leaves the old contents or the new.
func WriteFile(path string, data []byte) error {
	return StreamFile(path, func(file io.Writer) error {
		_, err := file.Write(data)
		return err
	})
}

// StreamFile is WriteFile for what a function writes. The file is private to its owner.
func StreamFile(path string, write func(io.Writer) error) error {
	file, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*"+Partial)
	if err != nil {
		// The cause alone, without the name of a file that nobody asked for.
		return fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
	}
	defer os.Remove(file.Name())
	if err := cmp.Or(write(file), file.Sync(), file.Close()); err != nil {
		return err
	}
	defer syncFolder(filepath.Dir(path))
	return os.Rename(file.Name(), path)
}

// syncFolder makes a folder's renames outlast a power cut, where the system can.
func syncFolder(path string) {
	if folder, err := os.Open(path); err == nil {
		_ = folder.Sync()
		_ = folder.Close()
	}
}

var chooseDirectory = fault.Do("Name another data directory", fault.ChooseDataDir, fault.Target{})
