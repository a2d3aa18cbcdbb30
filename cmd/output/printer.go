// Package output prints rows for a terminal or for another program, as td does.
package output

import (
	"io"

	"sluice/db/record"
)

// The values of Style.Format.
const (
	Table    = "table"
	Vertical = "vertical"
	CSV      = "csv"
	TSV      = "tsv"
	JSON     = "json"
)

// Style says how rows are printed.
type Style struct {
	Format string
	// Header names the columns: as a first row, or as keys in JSON. A table always does.
	Header bool
	// Null stands for NULL, except in JSON.
	Null string
}

// Printer writes batches of rows under one set of titles.
type Printer struct {
	out    io.Writer
	style  Style
	titles []string

	appendRow func(b *record.Batch, row int)
	buffer    []byte
	count     int
	// held are the rows of a table, whose widths are known only at its end.
	held [][]string
}

func NewPrinter(out io.Writer, style Style, titles []string) *Printer {
	p := &Printer{out: out, style: style, titles: titles}
	switch style.Format {
	case CSV:
		p.appendRow = p.startDelimited(',')
	case TSV:
		p.appendRow = p.startDelimited('\t')
	case JSON:
		p.appendRow = p.startJSON()
	case Vertical:
		p.appendRow = p.appendVertical
	default:
		p.appendRow = p.hold
	}
	return p
}

func (p *Printer) Print(b *record.Batch) error {
	for row := range b.Len() {
		p.count++
		p.appendRow(b, row)
	}
	return p.flush()
}

// End writes what follows the last row.
func (p *Printer) End() error {
	switch p.style.Format {
	case JSON:
		p.buffer = append(p.buffer, "]\n"...)
	case Table, Vertical:
		p.appendTable()
	}
	return p.flush()
}

func (p *Printer) flush() error {
	_, err := p.out.Write(p.buffer)
	p.buffer = p.buffer[:0]
	return err
}
