package table

import (
	"errors"
	"io"
	"math"
	"slices"
	"strings"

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

func (r *Reader) addTo(s sums, b *record.Batch, row Row) {
	var buffer [32]byte
	for i, cell := range row.Cells[:min(len(row.Cells), len(s))] {
		if !r.summed[i] {
			continue
		}
		text := b.AppendText(buffer[:0], cell)
		for side, t := range s[i] {
			n := amount(text, decimalMarks[side])
			s[i][side] = tally{t.rows + 1, t.sum + n, max(t.largest, math.Abs(n))}
		}
	}
}

// figure is a number in a row that may be one of totals, with the tally of its column.
type figure struct {
	tally
	text  string
	value float64
}

// isSum allows for the rounding of each row to cents.
func (f figure) isSum() bool {
	return math.Abs(f.value-f.sum) <= min(0.01*math.Sqrt(f.rows), math.Abs(f.sum)/1000)+math.Abs(f.sum)/1e9
}

func (f figure) miss() float64     { return math.Abs(f.value/f.sum - 1) }
func (f figure) isSumOrRate() bool { return f.isSum() || strings.HasSuffix(f.text, "%") }
func (f figure) isNearSum() bool   { return f.rows > 1 && f.miss() <= min(f.rows/100, 0.25) }
func (f figure) isMean() bool {
	return f.rows > 1 && math.Abs(f.value-f.sum/f.rows) <= min(0.5, math.Abs(f.value)/50)
}

// isCountedAgain reports a total whose rows count everything twice or three times.
func (f figure) isCountedAgain() bool {
	times := math.Round(f.sum / f.value)
	f.value *= times
	return (times == 2 || times == 3) && f.rows > times*2 && f.isSum()
}

// figures reads each of a row's numbers in the way that comes closest to its column's sum.
func (r *Reader) figures(row sampleRow, columns sums) (figures []figure) {
	for i, text := range row.texts {
		// In a running number, the third is the sum of the first two.
		if !row.class(i).isNumber() || text == "3" && i < row.label {
			continue
		}
		// A row with a cell too many or too few may line up with any column.
		candidates := columns
		if r.fits(row) && r.typical.class(i).isNumber() {
			candidates = columns[i : i+1]
		}
		var best figure
		for _, sides := range candidates {
			for side, t := range sides {
				f := figure{t, text, amount([]byte(text), decimalMarks[side])}
				if f.sum != 0 && (best.sum == 0 || f.miss() < best.miss()) {
					best = f
				}
			}
		}
		if best.sum != 0 {
			figures = append(figures, best)
		}
	}
	return figures
}

// addsUp takes one sum of several rows. A single row has to be repeated whole.
func addsUp(figures []figure) bool {
	return slices.ContainsFunc(figures, figure.isSum) && (figures[0].rows > 1 || all(figures, figure.isSumOrRate))
}

func (f figure) isSumOfSeveral() bool { return f.sum != f.largest && f.isSum() }

// isLongSum reports a sum of several rows that is no round number, or is far above its parts.
func (f figure) isLongSum() bool {
	return f.isSumOfSeveral() && (f.value >= 3*f.largest || len(strings.Trim(f.text, "0.,")) >= 3)
}

// areNoChance reports figures of which half are sums, and one is a long or a large one.
func areNoChance(figures []figure) bool {
	isLarge := func(f figure) bool { return f.isLongSum() || f.isSumOfSeveral() && f.value >= 100 }
	return slices.ContainsFunc(figures, isLarge) && countOf(figures, figure.isSumOrRate)*2 >= len(figures)
}

// mayBeOverall reports whether half of the figures are larger than any in their columns, or are rates, which may be anywhere among them.
func mayBeOverall(figures []figure) bool {
	large := countOf(figures, func(f figure) bool { return math.Abs(f.value) > f.largest || f.isSumOrRate() })
	return large > 0 && large*2 >= len(figures)
}

// adder adds up a table's rows in a reading of its own, so that files without totals pay nothing for it.
type adder struct {
	table *Reader
	batch record.Batch
	// row has been read, and is yet to be added.
	row Row
	// all has every row of data so far, and group those since the last row that was left out.
	all, group sums
}

// addUp sets a row's numbers beside the rows above it: those of its group if they add up, and otherwise all.
// The table's first row is set beside the rows below, up to the next one of totals or a blank one.
func (r *Reader) addUp(row sampleRow) ([]figure, error) {
	if len(r.first) == 0 || r.layout.Choice(totalsRow.option) == Keep {
		return nil, nil
	}
	if r.adder == nil {
		table, err := r.layout.Reopen()
		if err != nil {
			return nil, err
		}
		r.adder = &adder{table: table, all: make(sums, len(r.summed)), group: make(sums, len(r.summed))}
	}
	a := r.adder
	isDone := func() bool { return a.row.Line >= row.Line }
	if !r.hasData && len(r.pending) > 0 {
		r.adder = nil
		isDone = func() bool {
			_, labelled := glance(&a.batch, a.row.Cells)
			return a.row.Line > r.pending[0].Line && (labelled || a.row.Apart)
		}
	}
	for !isDone() {
		if _, out := slices.BinarySearch(r.leftOut, a.row.Line); out || a.row.Line == row.Line {
			clear(a.group)
		} else {
			r.addTo(a.all, &a.batch, a.row)
			r.addTo(a.group, &a.batch, a.row)
		}
		a.batch.Reset()
		if err := a.table.next(&a.batch, &a.row); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
	}
	if group := r.figures(row, a.group); addsUp(group) {
		return group, nil
	}
	return r.figures(row, a.all), nil
}
