package xlsx

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"

	"sluice/connectors/format/note"
	"sluice/connectors/format/relay"
	"sluice/connectors/format/table"
	"sluice/db/fault"
	"sluice/db/record"
)

// Rows reads one sheet. A row's line is its number.
type Rows struct {
	book *Workbook
	part io.Reader
	tags *tags
	line int64
	text []byte
	// last is the line of the last row that was not blank.
	last   int64
	notes  *note.List
	merged bool
}

// Rows starts on a sheet.
func (w *Workbook) Rows(sheet Sheet, notes *note.List) (*Rows, error) {
	part, err := w.archive.Open(sheet.part)
	if err != nil {
		return nil, unreadable(err)
	}
	return &Rows{book: w, part: part, tags: newTags(part), notes: notes}, nil
}

// ReadAhead decompresses the sheet on another core until stop is called. It comes before the first row.
func (r *Rows) ReadAhead() (stop func()) {
	ahead := relay.NewReader(r.part)
	r.tags = newTags(ahead)
	return ahead.Stop
}

// Next reads the next row that is not blank.
func (r *Rows) Next(b *record.Batch, row *table.Row) error {
	for {
		err := r.seekRow()
		if errors.Is(err, io.EOF) {
			return io.EOF
		}
		if err != nil {
			return unreadable(err)
		}
		r.line++
		if number, err := strconv.ParseInt(string(r.tags.attribute("r")), 10, 64); err == nil {
			r.line = number
		}
		*row = table.Row{Line: r.line, Cells: row.Cells[:0]}
		stored := len(b.Data)
		if err := r.readCells(b, row); err != nil {
			return unreadable(err)
		}
		if !row.Blank(b) || row.Flaw != nil {
			row.Apart, r.last = r.line > r.last+1, r.line
			return nil
		}
		b.Data = b.Data[:stored]
	}
}

func (r *Rows) seekRow() error {
	for {
		if err := r.tags.next(); err != nil || r.tags.opens && r.tags.is("row") {
			return err
		}
		if r.tags.opens && r.tags.is("mergeCell") {
			r.noteMerge(r.tags.attribute("ref"))
		}
	}
}

// noteMerge points out the first range that is merged down one column, since it shows a value in rows that have none.
func (r *Rows) noteMerge(cells []byte) {
	from, to, _ := bytes.Cut(cells, []byte(":"))
	if !bytes.Equal(from, to) && columnNumber(from) == columnNumber(to) && !r.merged {
		r.merged = true
		r.notes.Tell("", "The cells %.20s are merged, and only the first has the value; the others are null. To repeat it, unmerge and fill them in the workbook.", cells)
	}
}

func (r *Rows) readCells(b *record.Batch, row *table.Row) error {
	stored, column := len(b.Data), 0
	for !r.tags.closes || !r.tags.is("row") {
		err := r.tags.nextWithin()
		if err != nil {
			return err
		}
		if !r.tags.opens || !r.tags.is("c") {
			continue
		}
		start := r.readCellTag()
		column = max(column+1, start.column)
		if column > table.MaxCells {
			return table.TooWide(r.line)
		}
		var hasFormula bool
		r.text, hasFormula, err = r.tags.appendValue(r.text[:0], "c")
		if err != nil {
			return err
		}
		var cell record.Cell
		switch {
		case len(r.text) > 0:
			cell, err = r.cell(b, start)
		case hasFormula && start.kind != formulaText:
			row.Flaw = &fault.Note{Text: "a formula has no saved result; open the workbook in a spreadsheet program and save it"}
		default:
			continue
		}
		if err != nil {
			return fmt.Errorf("row %d: %w", r.line, err)
		}
		if len(b.Data)-stored > record.MaxRecordBytes {
			return fault.New(fault.TooLarge, "row %d is longer than the limit of %d MiB", r.line, record.MaxRecordBytes>>20)
		}
		for len(row.Cells) < column-1 {
			row.Cells = append(row.Cells, record.Cell{})
		}
		row.Cells = append(row.Cells, cell)
	}
	return nil
}

// cellKind says how a cell's value is written.
type cellKind int

const (
	number cellKind = iota
	sharedText
	boolean
	errorValue
	formulaText
	otherText
)

func kindNamed(name []byte) cellKind {
	switch string(name) {
	case "", "n":
		return number
	case "s":
		return sharedText
	case "b":
		return boolean
	case "e":
		return errorValue
	case "str":
		return formulaText
	}
	return otherText
}

// cellTag is what the start of a cell says of it.
type cellTag struct {
	column int
	kind   cellKind
	style  style
}

func (r *Rows) readCellTag() (tag cellTag) {
	styleID := 0
	for rest := r.tags.attributes; len(rest) > 0; {
		var name, value []byte
		name, value, rest = cutAttribute(rest)
		switch string(name) {
		case "r":
			tag.column = columnNumber(value)
		case "t":
			tag.kind = kindNamed(value)
		case "s":
			styleID, _ = strconv.Atoi(string(value))
		}
	}
	if styleID >= 0 && styleID < len(r.book.styles) {
		tag.style = r.book.styles[styleID]
	}
	return tag
}

func (r *Rows) cell(b *record.Batch, tag cellTag) (record.Cell, error) {
	w := r.book
	switch tag.kind {
	case sharedText:
		i, err := strconv.Atoi(string(r.text))
		if err != nil || i < 0 || i >= len(w.bounds)-1 {
			return record.Cell{}, errors.New("a cell's text is missing")
		}
		if w.bounds[i] == w.bounds[i+1] {
			return record.Cell{}, nil
		}
		return b.Store(record.Text, w.shared[w.bounds[i]:w.bounds[i+1]]), nil
	case boolean:
		value, err := strconv.ParseBool(string(r.text))
		return record.BoolCell(value), err
	case errorValue:
		return b.Store(record.Bare, r.text), nil // #N/A and the like may stand for null.
	case number:
		return w.number(b, bytes.TrimSpace(r.text), tag.style)
	}
	return b.Store(record.Text, r.text), nil
}

// columnNumber returns 28 for AB7, and 0 for a cell that does not say where it is.
func columnNumber(reference []byte) int {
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

// IsEmpty reports whether a sheet holds no value.
func (w *Workbook) IsEmpty(sheet Sheet) bool { return w.rank(sheet) == 0 }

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
