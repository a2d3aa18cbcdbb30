package xlsx

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"sluice/connectors/format/note"
	"sluice/connectors/format/table"
	"sluice/db/fault"
	"sluice/db/record"
)

// Rows reads one sheet. A row's line is its number.
type Rows struct {
	book *Workbook
	part part
	line int64
	text []byte
	// last is the line of the last row that was not blank.
	last   int64
	notes  *note.List
	merged bool
}

// Rows starts on a sheet.
func (w *Workbook) Rows(sheet Sheet, notes *note.List) (*Rows, error) {
	p, err := w.open(sheet.part)
	if err != nil {
		return nil, unreadable(err)
	}
	return &Rows{book: w, part: p, notes: notes}, nil
}

// Next reads the next row that is not blank.
func (r *Rows) Next(b *record.Batch, row *table.Row) error {
	for {
		start, err := r.part.seek("row", "mergeCell")
		if errors.Is(err, io.EOF) {
			return io.EOF
		}
		if start.Name.Local == "mergeCell" {
			r.noteMerge(attribute(start, "ref"))
			continue
		}
		r.line++
		if number, err := strconv.ParseInt(attribute(start, "r"), 10, 64); err == nil {
			r.line = number
		}
		*row = table.Row{Line: r.line, Cells: row.Cells[:0]}
		stored := len(b.Data)
		if err == nil {
			err = r.readCells(b, row)
		}
		if err != nil {
			return unreadable(err)
		}
		if !row.Blank(b) || row.Flaw != nil {
			row.Apart, r.last = r.line > r.last+1, r.line
			return nil
		}
		b.Data = b.Data[:stored]
	}
}

// noteMerge points out the first range that is merged down one column, since it shows a value in rows that have none.
func (r *Rows) noteMerge(cells string) {
	if from, to, _ := strings.Cut(cells, ":"); from != to && columnNumber(from) == columnNumber(to) && !r.merged {
		r.merged = true
		r.notes.Tell("", "The cells %.20s are merged, and only the first has the value; the others are null. To repeat it, unmerge and fill them in the workbook.", cells)
	}
}

func (r *Rows) readCells(b *record.Batch, row *table.Row) error {
	stored := len(b.Data)
	for column := 0; ; {
		token, err := r.part.token()
		if end, ok := token.(xml.EndElement); err != nil || ok && end.Name.Local == "row" {
			return err
		}
		start, ok := token.(xml.StartElement)
		if !ok || start.Name.Local != "c" {
			continue
		}
		column = max(column+1, columnNumber(attribute(start, "r")))
		if column > table.MaxCells {
			return table.TooWide(r.line)
		}
		var hasFormula bool
		if r.text, hasFormula, err = r.part.appendText(r.text[:0], "c"); err != nil {
			return err
		}
		kind := attribute(start, "t")
		var cell record.Cell
		switch {
		case len(r.text) > 0:
			cell, err = r.cell(b, kind, attribute(start, "s"))
		case hasFormula && kind != "str":
			row.Flaw = &fault.Note{Text: "a formula has no saved result; open the workbook in a spreadsheet program and save it"}
		default:
			continue
		}
		if err != nil {
			return fmt.Errorf("row %d: %w", r.line, err)
		} else if len(b.Data)-stored > record.MaxRecordBytes {
			return fault.New(fault.TooLarge, "row %d is longer than the limit of %d MiB", r.line, record.MaxRecordBytes>>20)
		}
		row.Cells = append(append(row.Cells, make([]record.Cell, column-1-len(row.Cells))...), cell)
	}
}

func (r *Rows) cell(b *record.Batch, kind, styleID string) (record.Cell, error) {
	w := r.book
	switch kind {
	case "s":
		i, err := strconv.Atoi(string(r.text))
		if err != nil || i < 0 || i >= len(w.bounds)-1 {
			return record.Cell{}, errors.New("a cell's text is missing")
		} else if w.bounds[i] == w.bounds[i+1] {
			return record.Cell{}, nil
		}
		return b.Store(record.Text, w.shared[w.bounds[i]:w.bounds[i+1]]), nil
	case "b":
		value, err := strconv.ParseBool(string(r.text))
		return record.BoolCell(value), err
	case "e":
		return b.Store(record.Bare, r.text), nil // #N/A and the like may stand for null
	case "", "n":
		var s style
		if i, _ := strconv.Atoi(styleID); i >= 0 && i < len(w.styles) {
			s = w.styles[i]
		}
		return w.number(b, strings.TrimSpace(string(r.text)), s)
	}
	return b.Store(record.Text, r.text), nil
}

func attribute(element xml.StartElement, name string) string {
	for _, attr := range element.Attr {
		if attr.Name.Local == name {
			return attr.Value
		}
	}
	return ""
}

// columnNumber returns 28 for AB7, and 0 for a cell that does not say where it is.
func columnNumber(reference string) int {
	number := 0
	for i := 0; i < min(len(reference), 4) && reference[i] >= 'A' && reference[i] <= 'Z'; i++ {
		number = number*26 + int(reference[i]-'A') + 1
	}
	return number
}

// LikelySheet returns the first visible sheet that holds a table, else the first that holds anything.
func (w *Workbook) LikelySheet() Sheet {
	best, bestRank := w.Sheets[0], 0
	for _, sheet := range w.Sheets {
		if len(w.Sheets) > 1 && !sheet.Hidden {
			if rank := w.rank(sheet); rank > bestRank {
				best, bestRank = sheet, rank
			}
		}
	}
	return best
}

// rank is 0 for an empty sheet, 1 for one with a single column, and 2 for a wider one.
func (w *Workbook) rank(sheet Sheet) int {
	var (
		b    record.Batch
		row  table.Row
		rank int
	)
	rows, err := w.Rows(sheet, new(note.List))
	for n := 0; err == nil && n < 40 && rank < 2; n++ {
		b.Reset()
		if err = rows.Next(&b, &row); err == nil {
			filled := 0
			for _, cell := range row.Cells {
				if cell.Kind != record.Null {
					filled++
				}
			}
			rank = max(rank, min(filled, 2))
		}
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return 2 // so that reading it reports the damage
	}
	return rank
}
