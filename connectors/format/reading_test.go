package format

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"sluice/db/fault"
	"sluice/db/record"
)

type memory struct{ *bytes.Reader }

func (memory) Close() error { return nil }

func inMemory(name string, data []byte) File {
	return File{Name: name, Size: int64(len(data)), Open: func() (Content, error) { return memory{bytes.NewReader(data)}, nil }}
}

// reading is all that a file gave.
type reading struct {
	fields  []record.Field
	rows    [][]record.Value
	lines   []int64
	rejects []record.Reject
	skipped int64
	notes   []Note
	// saved has the settings that a source would keep.
	saved Settings
}

func readAll(file File, settings Settings) (got reading, err error) {
	r, err := Open(file, settings)
	if err != nil {
		return got, err
	}
	defer r.Close()
	var b record.Batch
	for {
		if err := r.Read(&b); errors.Is(err, io.EOF) {
			got.notes, got.saved = r.Notes(), r.Settings()
			return got, nil
		} else if err != nil {
			return got, err
		}
		got.fields = nil
		for _, vector := range b.Vectors {
			got.fields = append(got.fields, vector.Field)
			if len(vector.Cells) != b.Len() {
				panic(fmt.Sprintf("%q has %d cells for %d rows", vector.Name, len(vector.Cells), b.Len()))
			}
		}
		for i := range b.Len() {
			got.rows = append(got.rows, b.Row(i))
		}
		got.lines, got.rejects, got.skipped = append(got.lines, b.Lines...), append(got.rejects, b.Rejects...), got.skipped+b.Skipped
	}
}

func mustRead(t *testing.T, file File, settings Settings) reading {
	t.Helper()
	got, err := readAll(file, settings)
	if err != nil {
		t.Fatal(err)
	}
	return got
}

// String gives the header and rows as "a|b / 1|~", with ~ for null, then each rejected line as !3, and each question as ?option.
func (r reading) String() string {
	var names []string
	for _, field := range r.fields {
		names = append(names, field.Name)
	}
	out := strings.Join(names, "|")
	for _, row := range r.rows {
		texts := make([]string, len(r.fields))
		for i := range texts {
			texts[i] = "~"
			if i < len(row) && row[i].Kind != record.Null {
				texts[i] = row[i].Text
			}
		}
		out += " / " + strings.Join(texts, "|")
	}
	for _, reject := range r.rejects {
		out += fmt.Sprint(" !", reject.Line)
	}
	for _, note := range r.notes {
		if note.Ask {
			out += " ?" + note.Option
		}
	}
	return out
}

// example is a file and how it reads; want starts with "error: " for part of a message.
type example struct {
	name, data, want string
	settings         Settings
}

// check also makes sure that the settings which a source would save read the file the same way.
func check(t *testing.T, examples []example) {
	t.Helper()
	for _, e := range examples {
		t.Run(e.name, func(t *testing.T) {
			file := inMemory("data", []byte(e.data))
			got, err := readAll(file, e.settings)
			if message, fails := strings.CutPrefix(e.want, "error: "); fails {
				if err == nil || !strings.Contains(fault.InConfigTerms(err), message) || fault.KindOf(err) == fault.Internal {
					t.Fatalf("got %.200s and error %v, want a fault with %q", got, err, message)
				}
				return
			}
			if err != nil || got.String() != e.want {
				t.Fatalf("got  %q, %v\nwant %q", got, err, e.want)
			}
			saved := got.saved
			viaForm, err := Settings{Columns: saved.Columns}.WithValues(saved.Values())
			if err != nil {
				t.Fatal(err)
			}
			for _, settings := range []Settings{saved, viaForm} {
				if again := mustRead(t, file, settings); again.String() != e.want {
					t.Errorf("with %v got %q", settings.Values(), again)
				}
			}
		})
	}
}

func columns(names ...string) []Column {
	declared := make([]Column, len(names))
	for i, name := range names {
		declared[i].Name = name
	}
	return declared
}
