package table

import (
	"errors"
	"io"
	"math"
	"slices"

	"sluice/db/record"
)

// decimalMarks are the two ways in which every number is added, since the file's own is not known yet.
const decimalMarks = ".,"

// sums has each column's sum over some rows, for each decimal mark.
type sums struct {
	rows    int
	columns [][2]float64
}

func (s sums) clone() sums { return sums{s.rows, slices.Clone(s.columns)} }

// amount reads a number roughly, whatever signs are around it. 1:30 is 90.
func amount[Text string | []byte](text Text, decimal byte) float64 {
	var n, sixties float64
	sign, scale, fraction := 1.0, 1.0, false
	for i := range len(text) {
		switch c := text[i]; {
		case c >= '0' && c <= '9':
			n = n*10 + float64(c-'0')
			if fraction {
				scale *= 10
			}
		case c == '-' || c == '(' || c == "−"[2] && i == 2:
			sign = -1
		case c == ':':
			n, sixties = 0, (sixties+n)*60
		case c == decimal:
			fraction = i+1 < len(text) && text[i+1] != ' '
		}
	}
	return sign * (sixties + n/scale)
}

// adder adds up a table's rows in a reading of its own. It starts only when a
// row may be one of totals, so that other files pay nothing for it.
type adder struct {
	table *Reader
	batch record.Batch
	// waiting says that the table's current row has yet to be added.
	waiting bool
	total   sums
	// marks has the total at each of the latest rows that were left out, where a group or a page may start.
	marks []sums
}

const maxMarks = 256

func (r *Reader) newAdder() (*adder, error) {
	table, err := r.layout.Reopen()
	return &adder{table: table, total: sums{columns: make([][2]float64, len(r.columns))}}, err
}

// addAbove adds the rows above a line, but for those that are not data.
func (a *adder) addAbove(line int64, isData func(*record.Batch, Row) bool) error {
	for {
		if !a.waiting {
			a.batch.Reset()
			if err := a.table.next(&a.batch); errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return err
			}
		}
		row := a.table.row
		a.waiting = row.Line >= line
		if a.waiting {
			return nil
		}
		if isData(&a.batch, row) {
			a.add(row)
		} else if len(a.marks) == 0 || a.marks[len(a.marks)-1].rows < a.total.rows {
			a.marks = append(a.marks[max(0, len(a.marks)-maxMarks):], a.total.clone())
		}
	}
}

func (a *adder) add(row Row) {
	a.total.rows++
	var buffer [32]byte
	for i, cell := range row.Cells[:min(len(row.Cells), len(a.total.columns))] {
		if class := a.table.columns[i].class; class.isNumber() || class == empty {
			text := a.batch.AppendText(buffer[:0], cell)
			a.total.columns[i][0] += amount(text, decimalMarks[0])
			a.total.columns[i][1] += amount(text, decimalMarks[1])
		}
	}
}

// match is how well a row's numbers equal the sums of some rows.
type match struct {
	// columns counts the numbers that do, and rows the rows that were added.
	columns, rows int
	// beyondChance says that one of them has three digits that count.
	beyondChance bool
	// nearly says that a number is at least nine tenths of its column's sum.
	nearly bool
	// average says that a number is within a hundredth of its column's mean.
	average bool
	// ofGroup says that the rows are below it, and that more rows with a label follow them.
	ofGroup bool
}

// addUp compares a row with the rows above it: all of them, or those of its
// group. The table's first row is compared with the rows below.
func (r *Reader) addUp(row sampleRow, label int) (match, error) {
	if r.lastData == 0 {
		return r.addUpBelow(row, label)
	}
	var err error
	if r.totals.adder == nil {
		if r.totals.adder, err = r.newAdder(); err != nil {
			return match{}, err
		}
	}
	a := r.totals.adder
	err = a.addAbove(row.Line, func(_ *record.Batch, above Row) bool {
		_, leftOut := slices.BinarySearch(r.leftOut, above.Line)
		return !leftOut
	})
	if err != nil || a.table.row.Line != row.Line {
		return match{}, err
	}
	all := r.compare(row, label, a.total, sums{})
	for _, mark := range slices.Backward(a.marks) {
		if all.columns > 0 {
			break
		}
		if group := r.compare(row, label, a.total, mark); group.columns > 0 {
			return group, nil
		}
	}
	return all, nil
}

func (r *Reader) addUpBelow(row sampleRow, label int) (match, error) {
	if len(r.first) == 0 || !r.mayBeSum(row) && !slices.ContainsFunc(r.pending, sampleRow.isLabelled) {
		return match{}, nil
	}
	a, err := r.newAdder()
	if err != nil {
		return match{}, err
	}
	err = a.addAbove(math.MaxInt64, func(b *record.Batch, below Row) bool {
		return below.Line > row.Line && (!hasLabel(b, below.Cells) || !describe(b, below).isLabelled())
	})
	all := r.compare(row, label, a.total, sums{})
	if all.columns == 0 && len(a.marks) > 1 {
		all = r.compare(row, label, a.marks[1], sums{})
		all.ofGroup = true
	}
	return all, err
}

// compare matches a row's numbers with what was added between two totals.
func (r *Reader) compare(row sampleRow, label int, total, before sums) match {
	m := match{rows: total.rows - before.rows}
	// A number before the label is more often a running one, unless the label comes last.
	from := 0
	if slices.ContainsFunc(row.classes[label+1:], class.isNumber) {
		from = label + 1
	}
	// A row with a cell too many or too few may line up with the table's end.
	shifts := []int{0}
	if !r.fits(row) {
		shifts = append(shifts, r.least-row.extent, -1)
	}
	for i := from; i < len(row.texts); i++ {
		equal := false
		for _, shift := range shifts {
			at := i + shift
			if !row.class(i).isNumber() || at < 0 || at >= len(total.columns) {
				continue
			}
			for side, sum := range total.columns[at] {
				if before.columns != nil {
					sum -= before.columns[at][side]
				}
				n := amount(row.texts[i], decimalMarks[side])
				equal = equal || sum != 0 && isSum(n, sum, m.rows)
				m.nearly = m.nearly || side == decimalSide(row.texts[i]) && m.rows > 1 && sum != 0 && n/sum >= 0.9
				m.average = m.average || m.rows > 1 && math.Abs(n*float64(m.rows)/sum-1) <= 0.01
			}
		}
		m.columns += count(equal)
		m.beyondChance = m.beyondChance || equal && significantDigits(row.texts[i]) >= 3
	}
	if m.columns == 0 {
		m.rows = 0
	}
	return m
}

// isSum allows for the rounding of each row to cents.
func isSum(n, sum float64, rows int) bool {
	return math.Abs(n-sum) <= min(0.01*math.Sqrt(float64(rows)), math.Abs(sum)/1000)+math.Abs(sum)/1e9
}

// decimalSide returns the decimal mark that a number most likely has.
func decimalSide(text string) int {
	for i := len(text) - 1; i >= 0; i-- {
		if text[i] == ',' || text[i] == '.' {
			thousands := len(text) >= i+4 && text[i+3] >= '0' && text[i+3] <= '9'
			return count((text[i] == ',') != thousands)
		}
	}
	return 0
}

func significantDigits(text string) (n int) {
	zeros := 0
	for _, c := range []byte(text) {
		if c > '0' && c <= '9' {
			n, zeros = n+zeros+1, 0
		} else if c == '0' && n > 0 {
			zeros++
		}
	}
	return n
}

// mayBeSum tells from the first rows alone whether a row is worth reading the table again for.
// A running number passes their sum too, but it is hardly more than the number before it.
func (r *Reader) mayBeSum(row sampleRow) bool {
	for i, text := range row.texts {
		for _, mark := range []byte(decimalMarks) {
			if !row.class(i).isNumber() {
				break
			}
			sum := 0.0
			for _, other := range r.first {
				if other.Line != row.Line && other.class(i).isNumber() {
					sum += amount(other.texts[i], mark)
				}
			}
			n := amount(text, mark)
			running := r.beforeLast.class(i).isNumber() && math.Abs(n) < 1.5*math.Abs(amount(r.beforeLast.texts[i], mark))
			if sum != 0 && (isSum(n, sum, len(r.first)) || math.Abs(n) > math.Abs(sum) && !running) {
				return true
			}
		}
	}
	return false
}
