package format

import (
	"cmp"
	"errors"
	"io"

	"sluice/connectors/format/note"
	"sluice/connectors/format/table"
	"sluice/db/fault"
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
	file   File
	input  *input
	parser parser
	// given has the settings as they came, and settings has them with what was guessed.
	given, settings Settings
	// table is set if the file has one, and reopened has the other readings of it.
	table    *table.Reader
	reopened []*Reader
	// sheets has the names of a workbook's sheets.
	sheets []string
	// fromPath has the columns that the file's path gives each row.
	fromPath []pathColumn
	notes    note.List
	started  bool
	err      error
}

// Open starts to read a file, guessing whatever the settings leave open.
func Open(file File, settings Settings) (*Reader, error) {
	r := &Reader{file: file, given: settings, settings: settings}
	if err := r.open(); err != nil {
		return nil, err
	}
	return r, nil
}

func (r *Reader) open() (err error) {
	if err := cmp.Or(r.settings.Check(), r.settings.respellChoices()); err != nil {
		return err
	}
	if r.input, err = openInput(r.file); err != nil {
		return err
	}
	if r.parser, err = r.openParser(); err == nil && len(r.settings.Columns) > 0 {
		r.parser, err = declare(r.parser, r.settings, &r.notes)
	}
	if err != nil {
		r.Close()
		return err
	}
	r.findPathColumns()
	return nil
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
	r.addPathColumns(b)
	for i := range b.Vectors {
		b.Vectors[i].Timezone = cmp.Or(b.Vectors[i].Timezone, r.settings.DefaultTimezone)
	}
	for i := range b.Rejects {
		b.Rejects[i].File = r.file.Name
	}
	return nil
}

// Position is how many of the file's stored bytes have been read.
func (r *Reader) Position() int64 { return r.input.position() }

// Settings returns the settings with what was guessed, as far as that will hold for the next file from the same place.
func (r *Reader) Settings() Settings { return r.settings }

// Notes returns the decisions so far; there may be more until Read returns io.EOF.
func (r *Reader) Notes() []Note { return r.notes }

// Question returns the first of the notes that a person has to answer, as the error that stops a load, or nil.
func (r *Reader) Question() error {
	for _, note := range r.notes {
		if note.Ask {
			return fault.New(fault.Invalid, "%s", note.Text).WithRemedy(note.Remedies...)
		}
	}
	return nil
}

// Sheets returns the names of all sheets, if the file is a workbook.
func (r *Reader) Sheets() []string { return r.sheets }

func (r *Reader) Close() error {
	for _, again := range r.reopened {
		again.Close()
	}
	return r.input.Close()
}
