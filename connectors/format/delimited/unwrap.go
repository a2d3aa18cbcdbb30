package delimited

import (
	"bytes"
	"regexp"

	"sluice/connectors/format/note"
	"sluice/connectors/format/table"
	"sluice/db/record"
)

// What to do with the marks that programs put around and within values.
const (
	Keep   = "keep"
	Remove = "remove"
	Decode = "decode"
)

// Unwrapper is a Scanner that takes off what a program added to the values.
type Unwrapper struct {
	*Scanner
	Notes *note.List
	// Guards turns ="0123" and '0123, which make a spreadsheet keep text as it is, into that text.
	Guards bool
	// AskOfBackslashes asks about the first value that has a database dump's escapes, unless it is Null.
	AskOfBackslashes bool
	Null             *string

	toldOfGuards bool
}

// dumped matches a value whose every backslash is an escape of PostgreSQL's or MySQL's text dumps.
var dumped = regexp.MustCompile(`^(\\N|[^\\]*(\\([\\nrt]|$)[^\\]*)+)$`)

func (u *Unwrapper) Next(b *record.Batch, row *table.Row) error {
	if err := u.Scanner.Next(b, row); err != nil {
		return err
	}
	if (u.dialect.Backslashes || u.AskOfBackslashes) && bytes.IndexByte(row.Source, '\\') >= 0 {
		u.meetBackslashes(b, row)
	}
	if u.Guards && (bytes.IndexByte(row.Source, '=') >= 0 || bytes.IndexByte(row.Source, '\'') >= 0) {
		u.removeGuards(b, row)
	}
	return nil
}

func (u *Unwrapper) removeGuards(b *record.Batch, row *table.Row) {
	for i, cell := range row.Cells {
		if !cell.HasText() {
			continue
		}
		text := b.Bytes(cell)
		start, end := cell.Bounds()
		switch {
		case isQuotedFormula(text):
			row.Cells[i] = record.Span(record.Text, start+len(`="`), end-len(`"`))
		case isGuarded(text):
			row.Cells[i] = record.Span(record.Text, start+len("'"), end)
		default:
			continue
		}
		if !u.toldOfGuards {
			u.toldOfGuards = true
			u.Notes.Tell("text_guards", "Values such as %.40s on line %d are loaded as the text %.40s.", text, row.Line, b.Bytes(row.Cells[i])).
				Or("Load them as written", Keep)
		}
	}
}

func (u *Unwrapper) meetBackslashes(b *record.Batch, row *table.Row) {
	for i, cell := range row.Cells {
		if !cell.HasText() {
			continue
		}
		switch text := b.Bytes(cell); {
		case bytes.IndexByte(text, '\\') < 0, u.Null != nil && string(text) == *u.Null:
		case u.dialect.Backslashes:
			row.Cells[i] = decode(b.Data, cell)
		case dumped.Match(text):
			u.Notes.Ask("backslash_escapes", "Line %d has %.40s, which looks like a database dump's backslash escape. What should become of it?", row.Line, text).
				Or("Read what it stands for", Decode).Or("Load it as written", Keep)
			u.AskOfBackslashes = false
			return
		}
	}
}

// controls has what a letter stands for after a backslash. Any other byte stands for itself.
var controls = map[byte]byte{'0': 0, 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t', 'v': '\v', 'Z': 0x1a}

// decode rewrites a cell in place.
func decode(data []byte, cell record.Cell) record.Cell {
	start, end := cell.Bounds()
	if string(data[start:end]) == `\N` {
		return record.Cell{}
	}
	out := start
	for i := start; i < end; i, out = i+1, out+1 {
		c := data[i]
		if c == '\\' && i+1 < end {
			i++
			c = data[i]
			if control, ok := controls[c]; ok {
				c = control
			}
		}
		data[out] = c
	}
	return record.Span(record.Bare, start, out)
}
