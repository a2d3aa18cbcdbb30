package queries

import (
	"fmt"
	"math"
	"strconv"

	"github.com/dustin/go-humanize"

	"sluice/db/record"
)

// maxSeries is how many colours stay apart.
const maxSeries = 4

// chart draws each row's numbers as bars, labelled by its first column.
type chart struct {
	record.Grid
	// series are the indexes of the columns that are drawn.
	series []int
	// The axis runs from low up to high in steps, and always has zero.
	low, high, step float64
}

// chartOf returns nil for rows that have nothing to draw.
func chartOf(grid record.Grid) *chart {
	c := &chart{Grid: grid}
	for i, column := range grid.Columns {
		numeric := column.Type == record.Long || column.Type == record.Double
		if i > 0 && numeric && column.Name != record.TimeColumn && len(c.series) < maxSeries {
			c.series = append(c.series, i)
		}
	}
	for _, row := range grid.Rows {
		for _, i := range c.series {
			c.low, c.high = min(c.low, number(row[i])), max(c.high, number(row[i]))
		}
	}
	if c.low == c.high {
		return nil
	}
	c.step = roundStep(c.high/5 - c.low/5)
	c.low, c.high = math.Floor(c.low/c.step)*c.step, math.Ceil(c.high/c.step)*c.step
	if span := c.high - c.low; math.IsInf(span, 0) || math.IsNaN(span) {
		return nil
	}
	return c
}

// number is zero for a null or an infinity, which get no bar.
func number(value record.Value) float64 {
	if n, err := strconv.ParseFloat(value.Text, 64); err == nil && !math.IsInf(n, 0) {
		return n
	}
	return 0
}

// roundStep rounds up to 1, 2 or 5 times a power of ten.
func roundStep(least float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(least)))
	for _, factor := range []float64{1, 2, 5} {
		if factor*power >= least {
			return factor * power
		}
	}
	return 10 * power
}

// mark is a label at a place along an axis.
type mark struct{ at, text string }

func (c *chart) ticks() (ticks []mark) {
	for i := math.Round(c.low / c.step); i <= math.Round(c.high/c.step); i++ {
		n := i * c.step
		text := strconv.FormatFloat(n, 'g', 4, 64)
		if size := math.Abs(n); size >= 1e4 && size < 1e9 {
			text = humanize.SIWithDigits(n, 2, "")
		}
		ticks = append(ticks, mark{percent(c.depth(n)), text})
	}
	return ticks
}

// labels names as many rows as fit a narrow screen.
func (c *chart) labels() (labels []mark) {
	const most = 12
	every := (len(c.Rows) + most - 1) / most
	for row := 0; row < len(c.Rows); row += every {
		text := []rune(label(c.Rows[row][0]))
		if len(text) > 13 {
			text = append(text[:12], '…')
		}
		labels = append(labels, mark{percent((float64(row) + 0.5) / float64(len(c.Rows))), string(text)})
	}
	return labels
}

func label(value record.Value) string {
	if value.Kind == record.Null {
		return "null"
	}
	return value.Text
}

// depth is how far down the plot a number lies, from 0 to 1.
func (c *chart) depth(n float64) float64 { return (c.high - n) / (c.high - c.low) }

type bar struct{ x, y, width, height, title string }

func (c *chart) bars(series int) (bars []bar) {
	column, slot := c.series[series], 1/float64(len(c.Rows))
	width := min(0.76*slot/float64(len(c.series)), 0.08)
	for i, row := range c.Rows {
		n := number(row[column])
		top, bottom := c.depth(max(n, 0)), c.depth(min(n, 0))
		x := (float64(i)+0.5)*slot + (float64(series)-float64(len(c.series))/2)*width
		title := fmt.Sprintf("%.80s · %.80s: %s", label(row[0]), c.Columns[column].Name, label(row[column]))
		bars = append(bars, bar{percent(x), percent(top), percent(width), percent(bottom - top), title})
	}
	return bars
}

func percent(share float64) string { return fmt.Sprintf("%.3f%%", share*100) }
