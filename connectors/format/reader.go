package format

import (
	"cmp"
	"errors"
	"io"
	"slices"

	"sluice/connectors/format/note"
	"sluice/db/record"
)

// Note is a decision about a file that is worth telling.
type Note = note.Note

// parser is a reader of one format.
type parser interface {
	// Fill adds vectors and rows to an empty batch, and returns io.EOF with the last of them.
	Fill(*record.Batch) error
}

// Reader turns one file into batches. Its errors leave naming the file to the caller.
type Reader struct {
	name     string
	input    *input
	parser   parser
	settings Settings
	notes    note.List
	started  bool
	err      error
}

// Open starts to read a file, guessing whatever the settings leave open.
func Open(file File, settings Settings) (*Reader, error) {
	r := &Reader{name: file.Name, settings: settings}
	if err := r.open(file); err != nil {
		return nil, err
	}
	return r, nil
}

// Guess fills in what the given settings leave open, as far as that will hold
// for the next file from the same place. With an error it returns what it
// settled up to there.
func Guess(file File, given Settings) (Settings, []Note, error) {
	r := &Reader{name: file.Name, settings: given}
	if err := r.open(file); err != nil {
		return r.settings, r.notes, err
	}
	defer r.Close()
	// A totals row shows only at the end, which a file of modest size soon reaches.
	const batches = 16
	if slices.Contains([]string{CSV, TSV, Excel}, r.settings.Type) {
		var b record.Batch
		for n := 0; n < batches && r.Read(&b) == nil; n++ {
			continue
		}
	}
	return r.settings, r.notes, nil
}

func (r *Reader) open(file File) (err error) {
	if err := cmp.Or(r.settings.Check(), r.settings.respellChoices()); err != nil {
		return err
	}
	if r.input, err = openInput(file); err != nil {
		return err
	}
	if r.parser, err = r.openParser(); err == nil && len(r.settings.Columns) > 0 {
		r.parser, err = declare(r.parser, r.settings, &r.notes)
	}
	if err != nil {
		r.Close()
	}
	return err
}

// Read empties the batch and fills it with the next records. It returns io.EOF
// when there are none, but a file without rows first gives its vectors.
func (r *Reader) Read(b *record.Batch) error {
	b.Reset()
	if r.err != nil {
		return r.err
	}
	first := !r.started
	r.started, r.err = true, r.parser.Fill(b)
	if r.err != nil && (!errors.Is(r.err, io.EOF) || b.Len()+len(b.Rejects)+int(b.Skipped) == 0 && (!first || len(b.Vectors) == 0)) {
		b.Reset()
		return r.err
	}
	for i := range b.Vectors {
		b.Vectors[i].Timezone = cmp.Or(b.Vectors[i].Timezone, r.settings.DefaultTimezone)
	}
	for i := range b.Rejects {
		b.Rejects[i].File = r.name
	}
	return nil
}

// Position is how many of the file's stored bytes have been read.
func (r *Reader) Position() int64 { return r.input.position() }

// Settings returns the settings with what was guessed, as Guess does.
func (r *Reader) Settings() Settings { return r.settings }

// Notes returns the decisions so far; there may be more until Read returns io.EOF.
func (r *Reader) Notes() []Note { return r.notes }

func (r *Reader) Close() error { return r.input.Close() }
