package table

import (
	"errors"
	"io"
	"math"
	"slices"

	"sluice/db/record"
)

// decimalMarks are the two ways in which 1,200 is read, since the file's own is not known yet.
const decimalMarks = ".,"

// amount reads a number roughly, whatever signs are around it. 1:30 is 90.
func amount(text []byte, decimal byte) float64 {
	var n, sixties float64
	var mark byte
	sign, scale := 1.0, 1.0
	for i, c := range text {
		switch {
		case c >= '0' && c <= '9':
			n, scale = n*10+float64(c-'0'), scale*10
		case c == '-' || c == '(' || c == "−"[2] && i == 2:
			sign = -1
		case c == ':':
			n, sixties = 0, (sixties+n)*60
		case (c == '.' || c == ',') && i+1 < len(text) && text[i+1] != ' ':
			mark, scale = c, 1
		}
	}
	if mark == decimal || mark != 0 && scale != 1000 {
		n /= scale
	}
	return sign * (sixties + n)
}

// tally is the sum and the largest size of a column's numbers in some rows.
type tally struct{ rows, sum, largest float64 }

// sums has a tally of each column for each decimal mark.
type sums [][len(decimalMarks)]tally

func (s sums) add(b *record.Batch, row Row, summed []bool) {
	var buffer [32]byte
	for i, cell := range row.Cells[:min(len(row.Cells), len(s), len(summed))] {
		if !summed[i] {
			continue
		}
		text := b.AppendText(buffer[:0], cell)
		for side, t := range s[i] {
			n := amount(text, decimalMarks[side])
			s[i][side] = tally{t.rows + 1, t.sum + n, max(t.largest, math.Abs(n))}
		}
	}
}

func (s sums) addRow(row sampleRow, summed []bool) {
	var b record.Batch
	s.add(&b, row.replay(&b), summed)
}

// adder adds up a table's rows in a reading of its own. It starts only when a
// row may be one of totals, so that other files pay nothing for it.
type adder struct {
	table *Reader
	batch record.Batch
	// row has been read, and is yet to be added.
	row Row
	// all has every row of data so far, and group those since the last row that was left out.
	all, group sums
}

// addUntil adds rows until it has read one that stops it.
func (a *adder) addUntil(stops func() bool, leftOut []int64) (err error) {
	for err == nil && !stops() {
		if _, out := slices.BinarySearch(leftOut, a.row.Line); out {
			clear(a.group)
		} else {
			a.all.add(&a.batch, a.row, a.table.summed)
			a.group.add(&a.batch, a.row, a.table.summed)
		}
		a.batch.Reset()
		if err = a.table.next(&a.batch, &a.row); errors.Is(err, io.EOF) {
			return nil
		}
	}
	return err
}

// addUp sets a row's numbers beside the rows above it: those of its group if they add up, and otherwise all.
// The table's first row is set beside the rows below, up to the next one of totals or a blank one.
func (r *Reader) addUp(row sampleRow) (figures, error) {
	if len(r.first) == 0 || !r.hasData && len(r.pending) == 0 || r.layout.Choice(totalsRow.option) == Keep {
		return nil, nil
	}
	if r.adder == nil {
		table, err := r.layout.Reopen()
		if err != nil {
			return nil, err
		}
		r.adder = &adder{table: table, all: make(sums, len(table.names)), group: make(sums, len(table.names))}
	}
	a := r.adder
	stops, leftOut := func() bool { return a.row.Line >= row.Line }, r.leftOut
	if !r.hasData {
		r.adder, leftOut = nil, append(slices.Clone(leftOut), row.Line)
		stops = func() bool {
			_, labelled := glance(&a.batch, a.row.Cells)
			return a.row.Line > row.Line && (labelled || a.row.Apart && a.row.Line > r.pending[0].Line)
		}
	}
	err := a.addUntil(stops, leftOut)
	if group := r.figures(row, a.group); group.addUp() {
		return group, err
	}
	return r.figures(row, a.all), err
}
