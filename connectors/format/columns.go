package format

import (
	"errors"
	"io"
	"slices"
	"strings"
	"unicode"

	"sluice/connectors/format/jsonfile"
	"sluice/connectors/format/note"
	"sluice/connectors/format/table"
	"sluice/db/fault"
	"sluice/db/record"
)

// declared gives a file the columns that the settings declare, and no others.
type declared struct {
	parser
	columns []Column
	// paths has each column's field, and then its place within that.
	paths []jsonfile.Path
	// from has each column's vector in raw, or -1.
	from []int
	// seen counts the vectors that have been matched by name; it is -1 if they go by position.
	seen  int
	raw   record.Batch
	notes *note.List
}

func declare(p parser, s Settings, notes *note.List) (parser, error) {
	d := &declared{parser: p, columns: s.Columns, notes: notes, from: slices.Repeat([]int{-1}, len(s.Columns))}
	for _, column := range s.Columns {
		path := jsonfile.ParsePath(column.ElementAt)
		if len(path) == 0 {
			path = jsonfile.Path{column.Name}
		}
		d.paths = append(d.paths, path)
	}
	if t, ok := p.(*table.Reader); ok && len(t.Fields()) > 0 {
		return d, d.matchHeader(t, s)
	}
	return d, nil
}

// matchHeader goes by name if it can, and by position only if no name speaks against that.
func (d *declared) matchHeader(t *table.Reader, s Settings) error {
	names := t.Fields()
	if t.Header {
		d.match(names)
	}
	missing, moved := slices.Index(d.from, -1), false
	for i, from := range d.from {
		moved = moved || from >= 0 && from != i
	}
	switch {
	case missing < 0, moved && s.AllowOptionalColumns:
		d.tellUnused(names)
		return nil
	case moved, len(names) < len(d.columns) && !s.AllowOptionalColumns, len(names) > len(d.columns) && !s.AllowExtraColumns:
		name := d.columns[missing].Name
		return fault.New(fault.Invalid, "the header has no column %q%s, and its %d columns do not line up with the %d declared; make them agree",
			name, fault.Suggest(name, names), len(names), len(d.columns))
	}
	for i := range d.from {
		d.from[i] = i
	}
	d.seen = -1
	return nil
}

// match finds the fields of the columns that have none: by their very name, else by a like one.
func (d *declared) match(names []string) {
	for _, spell := range []func(string) string{strings.Clone, plainName} {
		vectors := map[string][]int{}
		for i, name := range names {
			vectors[spell(name)] = append(vectors[spell(name)], i)
		}
		for i, path := range d.paths {
			for _, at := range vectors[spell(path[0])] {
				if d.from[i] < 0 && (d.columns[i].ElementAt != "" || !d.takes(at)) {
					d.from[i] = at
				}
			}
		}
	}
	d.seen = len(names)
}

// takes reports whether a column without element_at reads the vector.
func (d *declared) takes(vector int) bool {
	for i, from := range d.from {
		if from == vector && d.columns[i].ElementAt == "" {
			return true
		}
	}
	return false
}

// plainName keeps a name's letters and digits, so that "Order ID" is "order_id".
func plainName(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

func (d *declared) tellUnused(names []string) {
	var unused []string
	for i, name := range names {
		if !slices.Contains(d.from, i) {
			unused = append(unused, name)
		}
	}
	*d.notes = slices.DeleteFunc(*d.notes, func(n Note) bool { return n.Option == "columns" })
	if len(unused) > 0 {
		d.notes.Tell("columns", "Fields that are not declared are left out: %.40q.", unused[:min(len(unused), 20)])
	}
}

func (d *declared) Fill(b *record.Batch) error {
	d.raw.Reset()
	end := d.parser.Fill(&d.raw)
	if end != nil && !errors.Is(end, io.EOF) {
		return end
	}
	if d.seen >= 0 && d.seen < len(d.raw.Vectors) {
		names := d.raw.Names()
		d.match(names)
		d.tellUnused(names)
	}
	b.Data, d.raw.Data = d.raw.Data, b.Data
	b.Lines, b.Rejects, b.Skipped = append(b.Lines, d.raw.Lines...), append(b.Rejects, d.raw.Rejects...), d.raw.Skipped
	for i, column := range d.columns {
		b.AddVector(record.Field{Name: column.Name, Type: column.Type, Format: column.Format, Timezone: column.Timezone})
		if from := d.from[i]; from >= 0 && from < len(d.raw.Vectors) {
			for row, cell := range d.raw.Vectors[from].Cells {
				var err error
				if b.Vectors[i].Cells[row], err = jsonfile.Element(b, cell, d.paths[i][1:]); err != nil {
					return fault.New(fault.Invalid, "line %d, column %s: %w", b.Lines[row], column.Name, err)
				}
			}
		}
	}
	return end
}
