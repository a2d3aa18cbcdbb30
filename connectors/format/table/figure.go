package table

import (
	"math"
	"strings"
)

// figure is a number in a row that may be one of totals, with the tally of its column.
type figure struct {
	tally
	text  string
	value float64
}

type figures []figure

// figures reads each of a row's numbers in the way that comes closest to its column's sum.
func (r *Reader) figures(row sampleRow, columns sums) (all figures) {
	for i, text := range row.texts {
		// A number before the label is a running one, unless the label comes last. The third is the sum of the first two.
		running := i < row.label && (row.label < row.extent-1 || text == "3" && r.fits(row))
		if !row.class(i).isNumber() || running {
			continue
		}
		// A row with a cell too many or too few may line up with any column.
		candidates := columns
		if r.fits(row) && r.typical.class(i).isNumber() {
			candidates = columns[i : i+1]
		}
		best := figure{}
		for _, sides := range candidates {
			for side, t := range sides {
				f := figure{t, text, amount([]byte(text), decimalMarks[side])}
				if t.sum != 0 && (best.sum == 0 || math.Abs(f.share()-1) < math.Abs(best.share()-1)) {
					best = f
				}
			}
		}
		if best.sum != 0 {
			all = append(all, best)
		}
	}
	return all
}

func (all figures) count(test func(figure) bool) (n int) {
	for _, f := range all {
		n += count(test(f))
	}
	return n
}

func (all figures) all(test func(figure) bool) bool { return all.count(test) == len(all) }

// addUp takes one sum of several rows. A single row has to be repeated whole.
func (all figures) addUp() bool {
	return all.count(figure.isSum) > 0 && (all[0].rows > 1 || all.all(figure.isSumOrRate))
}

// digits counts the significant digits of the figures that are sums of several rows.
func (all figures) digits() (n int) {
	for _, f := range all {
		// In a running number, the third is the sum of the first two.
		if f.rows > 1 && f.isSum() && f.value != 3 {
			n += len(strings.Trim(strings.Map(onlyDigit, f.text), "0"))
		}
	}
	return n
}

func onlyDigit(r rune) rune {
	if r < '0' || r > '9' {
		return -1
	}
	return r
}

func (f figure) share() float64 { return f.value / f.sum }

// isSum allows for the rounding of each row to cents.
func (f figure) isSum() bool {
	return math.Abs(f.value-f.sum) <= min(0.01*math.Sqrt(f.rows), math.Abs(f.sum)/1000)+math.Abs(f.sum)/1e9
}

func (f figure) reachesSum() bool  { return f.share() >= 0.9 }
func (f figure) isRate() bool      { return strings.HasSuffix(f.text, "%") }
func (f figure) isSumOrRate() bool { return f.isSum() || f.isRate() }
func (f figure) isNearSum() bool   { return f.rows > 1 && math.Abs(f.share()-1) <= 0.02 }
func (f figure) isMean() bool {
	return f.rows > 1 && math.Abs(f.value-f.sum/f.rows) <= min(0.5, math.Abs(f.value)/50)
}

// mayBeOverall reports a figure that is as large as any in its column or is their mean, or a rate, which may be anywhere among them.
func (f figure) mayBeOverall() bool {
	return math.Abs(f.value) >= f.largest || f.isMean() || f.isRate()
}
