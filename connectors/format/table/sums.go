package table

import (
	"math"
	"sync"

	"sluice/db/record"
)

// sums has each column's sum, read with a decimal point and with a decimal comma.
type sums map[int]*[2]float64

const decimalMarks = ".,"

func (s sums) add(column int, text []byte) {
	if s[column] == nil {
		s[column] = new([2]float64)
	}
	for side := range decimalMarks {
		s[column][side] += amount(text, decimalMarks[side])
	}
}

// amount reads a number roughly, whatever signs are around it. Other text is 0.
func amount(text []byte, decimal byte) (n float64) {
	sign, scale, fraction := 1.0, 1.0, false
	for _, c := range text {
		switch {
		case c >= '0' && c <= '9':
			n = n*10 + float64(c-'0')
			if fraction {
				scale *= 10
			}
		case c == '-' || c == '(':
			sign = -1
		case c == '/' || c == ':' || c|0x20 >= 'a' && c|0x20 <= 'z':
			return 0
		}
		fraction = fraction || c == decimal
	}
	return sign * n / scale
}

func (s sample) sums() sums {
	all := sums{}
	for _, row := range s {
		for column, text := range row.texts {
			all.add(column, []byte(text))
		}
	}
	return all
}

// sumsAbove adds up the batch's rows between two lines, when first asked. One row is no sum.
func (r *Reader) sumsAbove(b *record.Batch, line, after int64) func() sums {
	return sync.OnceValue(func() sums {
		all, rows := sums{}, 0
		var text []byte
		for i, at := range b.Lines {
			if at > after && at < line {
				rows++
				for vector, column := range r.shown {
					text = b.AppendText(text[:0], b.Vectors[vector].Cells[i])
					all.add(column, text)
				}
			}
		}
		if rows < 2 {
			return nil
		}
		return all
	})
}

// columns counts those in which the row's number and the sum pass a test.
func (s sums) columns(row sampleRow, test func(n, sum float64) bool) (count int) {
	for column, text := range row.texts {
		for side := range decimalMarks {
			if class := row.class(column); (class == number || class == year) && s[column] != nil && s[column][side] != 0 &&
				test(amount([]byte(text), decimalMarks[side]), s[column][side]) {
				count++
				break
			}
		}
	}
	return count
}

// equal allows for the rounding of what a report shows.
func equal(n, sum float64) bool {
	return math.Abs(n-sum) <= min(0.02, math.Abs(sum)/1000)+math.Abs(sum)/1e9
}

func (s sums) columnsEqualTo(row sampleRow) int { return s.columns(row, equal) }

// isPassedBy reports whether the row could be the sum of these rows and more.
func (s sums) isPassedBy(row sampleRow) bool {
	return s.columns(row, func(n, sum float64) bool { return n/sum > 1 }) > 0
}

func (s sums) isBeyondChance(row sampleRow) bool {
	long := func(n, sum float64) bool { return equal(n, sum) && math.Abs(n) > 100 && math.Mod(n, 10) != 0 }
	return s.columns(row, long) > 0 || s.columnsEqualTo(row) > 1
}
