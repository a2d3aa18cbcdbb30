package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Input is a file named on the command line.
type Input struct {
	Name string
	// Path is the file itself or, for a stream, a temporary copy of it.
	Path   string
	Size   int64
	copied bool
}

type Inputs []Input

// Gather finds the files and reads streams to their end. It comes before the
// data directory is locked, since another sluice may be writing the stream.
func Gather(names []string) (Inputs, error) {
	var found Inputs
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

func gatherOne(name string) (Input, error) {
	if name == "-" {
		return copyStream("stdin", os.Stdin)
	}
	info, err := os.Stat(name)
	switch {
	case err != nil:
		return Input{}, err
	case info.IsDir():
		return Input{}, fmt.Errorf("%s is a folder; name its files, as in %s", name, filepath.Join(name, "*.csv"))
	case info.Mode().IsRegular() && !strings.HasPrefix(name, "/dev/"):
		return Input{Name: name, Path: name, Size: info.Size()}, nil
	}
	stream, err := os.Open(name)
	if err != nil {
		return Input{}, err
	}
	defer stream.Close()
	return copyStream(name, stream)
}

func copyStream(name string, stream io.Reader) (Input, error) {
	temporary, err := os.CreateTemp("", "sluice-")
	if err != nil {
		return Input{}, fmt.Errorf("keep a copy of %s: %v", name, err) //nolint:errorlint // not a fault of the named file
	}
	size, err := io.Copy(temporary, stream)
	return Input{Name: name, Path: temporary.Name(), Size: size, copied: true}, errors.Join(err, temporary.Close())
}

func (all Inputs) DiscardCopies() {
	for _, in := range all {
		if in.copied {
			_ = os.Remove(in.Path) // the system clears its temporary folder too
		}
	}
}

// ReadableInPlace reports whether a list of paths, one a line, can name them all.
func (all Inputs) ReadableInPlace() bool {
	return !slices.ContainsFunc(all, func(in Input) bool {
		return in.copied || strings.Contains(in.Name, "\n") || in.Name != strings.TrimSpace(in.Name)
	})
}

// ReadText reads up to a limit of a text file, minding a byte order mark.
func ReadText(path string, limit int64) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), limit))
	return string(text), err
}
