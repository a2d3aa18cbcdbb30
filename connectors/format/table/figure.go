package table

import (
	"math"
	"regexp"
	"slices"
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
	// A number before the label is more often a running one, unless the label comes last.
	from := row.label + 1
	if !slices.ContainsFunc(row.classes[from:], class.isNumber) {
		from = 0
	}
	fits := r.fits(row)
	for i := from; i < len(row.texts); i++ {
		best := figure{}
		for at, sides := range columns {
			// A row with a cell too many or too few may line up with any column.
			if !row.class(i).isNumber() || fits && at != i {
				continue
			}
			for side, t := range sides {
				f := figure{t, row.texts[i], amount([]byte(row.texts[i]), decimalMarks[side])}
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

func (f figure) share() float64 { return f.value / f.sum }

// isSum allows for the rounding of each row to cents.
func (f figure) isSum() bool {
	return math.Abs(f.value-f.sum) <= min(0.01*math.Sqrt(f.rows), math.Abs(f.sum)/1000)+math.Abs(f.sum)/1e9
}

func (f figure) isSumOfSeveral() bool { return f.rows > 1 && f.isSum() }

var threeDigits = regexp.MustCompile(`[1-9]\D*\d.*[1-9]`)

// isLongSum reports a sum with three digits that count, which is hardly chance.
func (f figure) isLongSum() bool { return f.isSumOfSeveral() && threeDigits.MatchString(f.text) }

func (f figure) isNearSum() bool  { return f.rows > 1 && math.Abs(f.share()-1) <= 0.02 }
func (f figure) isNearMean() bool { return f.rows > 1 && math.Abs(f.share()*f.rows-1) <= 0.05 }
func (f figure) reachesSum() bool { return f.share() >= 0.9 }

// mayBeOverall reports a figure that is as large as any in its column, is near their mean, or is a rate, which may be anywhere among them.
func (f figure) mayBeOverall() bool {
	return math.Abs(f.value) >= f.largest || f.isNearMean() || strings.HasSuffix(f.text, "%")
}
