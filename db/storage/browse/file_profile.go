package browse

import (
	"fmt"
	"time"

	"sluice/db/record"
	"sluice/db/sqlite"
)

const (
	topValues     = 5
	histogramBins = 20
	// profileRunes shortens the values that a profile quotes.
	profileRunes = 100
)

// Profile sums up a column's values.
type Profile struct {
	Rows, Nulls, Distinct int64
	Least, Greatest       string
	// Histogram has even ranges of a column of many numbers or times. Any other
	// column has Top, its commonest values.
	Histogram, Top []Bin
}

// Bin counts the rows that have a value, or lie in a range.
type Bin struct {
	Label string
	Rows  int64
}

// Profile reads all of a column.
func (f File) Profile(name string) (p Profile, _ error) {
	s := f.selection(View{Sort: name})
	column, value := s.column(name), sqlite.Quote(name)
	present := s.from() + " AND " + value + " IS NOT NULL"
	p.Rows = s.number("SELECT count(*)" + s.from())
	p.Nulls = p.Rows - s.number("SELECT count(*)"+present)
	p.Distinct = s.number("SELECT count(*) FROM (SELECT 1" + present + " GROUP BY " + value + ")")
	if p.Distinct == 0 {
		return p, s.err
	}
	for end, text := range map[string]*string{"min": &p.Least, "max": &p.Greatest} {
		for _, bin := range s.bins(column, fmt.Sprintf("SELECT %s, 0, %s(%s)%s", value, end, s.sortKey, present)) {
			*text = bin.Label
		}
	}
	measure := map[record.Type]string{
		record.Long: value, record.Double: value, record.Date: "unixepoch(" + value + ")", record.Timestamp: "unixepoch(" + value + ")",
	}[column.Type]
	if measure == "" || p.Distinct <= topValues {
		p.Top = s.bins(column, fmt.Sprintf("SELECT %s, count(*)%s GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT %d", value, present, topValues))
		return p, s.err
	}
	p.Histogram = make([]Bin, histogramBins)
	bin := fmt.Sprintf(`min(%d - 1, coalesce(CAST(%[1]d * ((%s - (SELECT min(%[2]s) * 1.0%s)) /
			(SELECT max(%[2]s) * 1.0 - min(%[2]s)%[3]s)) AS INTEGER), 0))`, histogramBins, measure, present)
	s.scan(fmt.Sprintf("SELECT min(%s), max(%[1]s), count(*), %s%s GROUP BY 4", value, bin, present),
		[]record.Column{column, column, {}, {}}, func(b *record.Batch) error {
			for row := range b.Len() {
				cell := func(i int) record.Cell { return b.Vectors[i].Cells[row] }
				p.Histogram[max(cell(3).Int(), 0)] = Bin{label(b, column, cell(0)) + " to " + label(b, column, cell(1)), cell(2).Int()}
			}
			return nil
		})
	return p, s.err
}

// bins reads a query of a column's values and their counts.
func (s *fileSelection) bins(column record.Column, query string) (bins []Bin) {
	s.scan(query, []record.Column{column, {}}, func(b *record.Batch) error {
		for row := range b.Len() {
			bins = append(bins, Bin{label(b, column, b.Vectors[0].Cells[row]), b.Vectors[1].Cells[row].Int()})
		}
		return nil
	})
	return bins
}

func label(b *record.Batch, column record.Column, cell record.Cell) string {
	if column.Name == record.TimeColumn {
		return time.Unix(cell.Int(), 0).UTC().Format(time.DateTime)
	}
	text := b.Value(cell).Text
	if short := fmt.Sprintf("%.*s", profileRunes, text); short != text {
		return short + "…"
	}
	return text
}
