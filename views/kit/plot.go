package kit

import (
	"math"
	"strconv"

	"github.com/dustin/go-humanize"

	"sluice/db/record"
)

// mostSeries is how many colours stay apart.
const mostSeries = 4

// Plot is a result's numbers, labelled by its first column. Its JSON is what js/plot.js draws.
type Plot struct {
	By     string   `json:"by"`
	Labels []string `json:"labels"`
	Series []Series `json:"series"`
}

// Series is one column of numbers. It has nil for a null or an infinity.
type Series struct {
	Name   string     `json:"name"`
	Values []*float64 `json:"values"`
	// first is the first value with all its digits.
	first record.Value
}

// PlotOf returns nil for rows that have nothing to draw.
func PlotOf(grid record.Grid) *Plot {
	if len(grid.Rows) == 0 {
		return nil
	}
	plot, labelled := &Plot{}, len(grid.Columns) > 1
	for i, column := range grid.Columns {
		isNumber := numeric(column.Type) || column.Type == record.Untyped && numberOf(grid.Rows[0][i]) != nil
		if i == 0 && labelled || !isNumber || column.Name == record.TimeColumn || len(plot.Series) == mostSeries {
			continue
		}
		series := Series{Name: column.Name, first: grid.Rows[0][i]}
		for _, row := range grid.Rows {
			series.Values = append(series.Values, numberOf(row[i]))
		}
		plot.Series = append(plot.Series, series)
	}
	if plot.Series == nil {
		return nil
	}
	for i, row := range grid.Rows {
		switch {
		case !labelled:
			plot.By, plot.Labels = "row", append(plot.Labels, strconv.Itoa(i+1))
		case row[0].Kind == record.Null:
			plot.By, plot.Labels = grid.Columns[0].Name, append(plot.Labels, "null")
		default:
			plot.By, plot.Labels = grid.Columns[0].Name, append(plot.Labels, shorten(row[0].Text))
		}
	}
	return plot
}

func numberOf(value record.Value) *float64 {
	n, err := strconv.ParseFloat(value.Text, 64)
	if err != nil || value.Kind == record.Text || math.IsInf(n, 0) || math.IsNaN(n) {
		return nil
	}
	return &n
}

// figure is the one number: the first of the first series. It is rounded only where digits of some weight remain.
func (p *Plot) figure() string {
	first, n := p.Series[0].first, p.Series[0].Values[0]
	if whole, err := strconv.ParseInt(first.Text, 10, 64); err == nil {
		return humanize.Comma(whole)
	}
	switch {
	case first.Kind == record.Null:
		return "null"
	case n == nil || math.Abs(*n) >= 1e15:
		return first.Text
	case math.Abs(*n) < 1:
		return strconv.FormatFloat(*n, 'g', 3, 64)
	}
	return humanize.FormatFloat("#,###.##", *n)
}

// caption says what the one number is.
func (p *Plot) caption() string {
	if p.By == "row" && len(p.Labels) == 1 {
		return p.Series[0].Name
	}
	return p.Series[0].Name + " for " + p.By + " " + p.Labels[0]
}
