// Package spool keeps fetched data on disk between a run's fetch and its load,
// and across the run's retries.
package spool

import (
	"bufio"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"sluice/connectors"
	"sluice/connectors/format"
	"sluice/db/datadir"
	"sluice/db/record"
)

const manifestFile = "manifest.json"

// manifest is what survives of a spool: the parts closed by its last checkpoint.
type manifest struct {
	Parts []storedPart    `json:"parts"`
	State json.RawMessage `json:"state,omitempty"`
	// Complete marks a finished fetch that may be read again.
	Complete bool `json:"complete,omitempty"`
	Declared
}

// Declared is what a fetch said of its records.
type Declared struct {
	Fields []record.Field `json:"fields,omitempty"`
	Key    []string       `json:"key,omitempty"`
}

type storedPart struct {
	File    string `json:"file"`
	Name    string `json:"name"`
	Size    int64  `json:"size"`
	Section string `json:"section,omitempty"`
}

// Spool is one folder of parts. It implements connectors.Spool.
type Spool struct {
	dir string

	mu       sync.Mutex
	manifest manifest
	// synced is how many parts are known to be on the disk.
	synced int
}

// Open returns the spool in a folder as of its last checkpoint. The folder is
// made when something is first written.
func Open(dir string) (*Spool, error) {
	s := &Spool{dir: dir}
	data, err := os.ReadFile(filepath.Join(dir, manifestFile))
	if errors.Is(err, fs.ErrNotExist) {
		return s, s.Clear()
	}
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal(data, &s.manifest)
	s.synced = len(s.manifest.Parts)
	return s, err
}

func (s *Spool) Create(name string) (connectors.Part, error) { return s.create("", name) }

func (s *Spool) create(section, name string) (connectors.Part, error) {
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return nil, err
	}
	file, err := os.CreateTemp(s.dir, "part")
	if err != nil {
		return nil, err
	}
	buffer := buffers.Get().(*bufio.Writer)
	buffer.Reset(file)
	return &part{buffer: buffer, file: file, section: section, name: name, spool: s}, nil
}

func (s *Spool) Checkpoint(state any) error {
	encoded, err := json.Marshal(state)
	if err != nil {
		return err
	}
	return s.save(func(m *manifest) { m.State = encoded })
}

func (s *Spool) Resume(state any) (bool, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.manifest.State == nil {
		return false, nil
	}
	return true, json.Unmarshal(s.manifest.State, state)
}

func (s *Spool) Clear() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.manifest, s.synced = manifest{}, 0
	// The manifest goes first, so that it never names a part that is gone.
	return errors.Join(os.RemoveAll(filepath.Join(s.dir, manifestFile)), os.RemoveAll(s.dir))
}

// MarkComplete records that the fetch has finished, and what it declared.
func (s *Spool) MarkComplete(declared Declared) error {
	return s.save(func(m *manifest) { m.Complete, m.Declared = true, declared })
}

// Complete reports whether an earlier fetch into this spool finished, and what it declared.
func (s *Spool) Complete() (Declared, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.manifest.Declared, s.manifest.Complete
}

// Files returns the closed parts, in the order in which they were closed.
func (s *Spool) Files() []format.File { return s.files("") }

func (s *Spool) files(section string) []format.File {
	s.mu.Lock()
	defer s.mu.Unlock()
	files := make([]format.File, 0, len(s.manifest.Parts))
	for i := range s.manifest.Parts {
		part := &s.manifest.Parts[i]
		if part.Section == section {
			open := func() (format.Content, error) { return os.Open(filepath.Join(s.dir, part.File)) }
			files = append(files, format.File{Name: part.Name, Size: part.Size, Open: open})
		}
	}
	return files
}

// LocalFile returns a file of the work folder as input.
func LocalFile(path, name string, size int64) format.File {
	return format.File{Name: name, Size: size, Open: func() (format.Content, error) { return os.Open(path) }}
}

// save makes the manifest durable, after the parts that it names. Parts are
// synced only here, so a connector that never checkpoints never waits for the disk.
func (s *Spool) save(edit func(*manifest)) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return err
	}
	for _, part := range s.manifest.Parts[s.synced:] {
		file, err := os.OpenFile(filepath.Join(s.dir, part.File), os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		if err := errors.Join(file.Sync(), file.Close()); err != nil {
			return err
		}
		s.synced++
	}
	edit(&s.manifest)
	data, err := json.Marshal(s.manifest)
	if err != nil {
		return err
	}
	return datadir.WriteFile(filepath.Join(s.dir, manifestFile), data)
}
