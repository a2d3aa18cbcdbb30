package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// input is a file named on the command line.
type input struct {
	name string
	// path is the file itself or, for a stream, a temporary copy of it.
	path   string
	size   int64
	copied bool
}

type inputs []input

// gather finds the files and reads streams to their end. It comes before the
// data directory is locked, since another sluice may be writing the stream.
func gather(names []string) (inputs, error) {
	var found inputs
	for _, name := range names {
		in, err := gatherOne(name)
		found = append(found, in)
		if cause, ok := errors.AsType[*fs.PathError](err); ok {
			return found, fmt.Errorf("cannot read %s: %w", name, cause.Err)
		} else if err != nil {
			return found, err
		}
	}
	return found, nil
}

func gatherOne(name string) (input, error) {
	if name == "-" {
		return copyStream("stdin", os.Stdin)
	}
	info, err := os.Stat(name)
	switch {
	case err != nil:
		return input{}, err
	case info.IsDir():
		return input{}, fmt.Errorf("%s is a folder; name its files, as in %s", name, filepath.Join(name, "*.csv"))
	case info.Mode().IsRegular() && !strings.HasPrefix(name, "/dev/"):
		return input{name: name, path: name, size: info.Size()}, nil
	}
	stream, err := os.Open(name)
	if err != nil {
		return input{}, err
	}
	defer stream.Close()
	return copyStream(name, stream)
}

func copyStream(name string, stream io.Reader) (input, error) {
	temporary, err := os.CreateTemp("", "sluice-")
	if err != nil {
		return input{}, fmt.Errorf("keep a copy of %s: %v", name, err) //nolint:errorlint // not a fault of the named file
	}
	size, err := io.Copy(temporary, stream)
	return input{name: name, path: temporary.Name(), size: size, copied: true}, errors.Join(err, temporary.Close())
}

func (all inputs) discardCopies() {
	for _, in := range all {
		if in.copied {
			_ = os.Remove(in.path) // the system clears its temporary folder too
		}
	}
}

// readableInPlace reports whether a list of paths, one a line, can name them all.
func (all inputs) readableInPlace() bool {
	return !slices.ContainsFunc(all, func(in input) bool {
		return in.copied || strings.Contains(in.name, "\n") || in.name != strings.TrimSpace(in.name)
	})
}

func (all inputs) names() []string {
	names := make([]string, len(all))
	for i, in := range all {
		names[i] = in.name
	}
	return names
}

func (all inputs) title() string {
	if len(all) > 1 {
		return fmt.Sprintf("%s and %d more", filepath.Base(all[0].name), len(all)-1)
	}
	return filepath.Base(all[0].name)
}
