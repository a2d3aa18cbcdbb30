package table

import (
	"errors"
	"io"
	"slices"
	"strings"

	"sluice/db/record"
)

const (
	sampleRows = 100
	// longestLabel is how much of a cell is looked at.
	longestLabel = 64
)

// sampleRow is a row that is kept apart from its batch, to be judged.
type sampleRow struct {
	Row
	texts   []string
	classes []class
	// filled counts the cells with a value, and extent is the width up to the last of them.
	filled, extent int
}

type sample []sampleRow

// readSample reads the first rows below a line, and counts those above.
func readSample(rows Rows, below int64) (s sample, above int64, err error) {
	var (
		b    record.Batch
		size int
	)
	for len(s) < sampleRows && (size < 1<<20 || len(s) < 2) {
		var row Row
		b.Reset()
		if err := rows.Next(&b, &row); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, 0, err
		}
		if row.Line <= below {
			above++
			continue
		}
		size += len(b.Data) + 16*len(row.Cells)
		s = append(s, describe(&b, row))
	}
	return s, above, nil
}

func describe(b *record.Batch, source Row) sampleRow {
	row := sampleRow{Row: source}
	row.Source, row.Cells = slices.Clone(row.Source), slices.Clone(row.Cells)
	for i, cell := range row.Cells {
		text := b.Value(cell).Text
		row.texts = append(row.texts, text)
		row.classes = append(row.classes, classify(text[:min(len(text), longestLabel)]))
		if strings.TrimSpace(text) != "" {
			row.filled, row.extent = row.filled+1, i+1
		}
	}
	return row
}

// text is the row's values with spaces between them.
func (r sampleRow) text() string {
	return strings.Join(strings.Fields(strings.Join(r.texts, " ")), " ")
}

// indent is the first column that has a value.
func (r sampleRow) indent() int {
	return max(0, slices.IndexFunc(r.classes, func(c class) bool { return c != empty }))
}

func (r sampleRow) count(wanted class) (n int) {
	for _, c := range r.classes {
		if c == wanted {
			n++
		}
	}
	return n
}

// above returns the rows before a line.
func (s sample) above(line int64) sample {
	if at := slices.IndexFunc(s, func(r sampleRow) bool { return r.Line >= line }); at >= 0 {
		return s[:at]
	}
	return s
}

// isSpacedOut reports whether blank rows are the rule.
func (s sample) isSpacedOut() bool {
	return len(s) > 1 && !slices.ContainsFunc(s, func(r sampleRow) bool { return !r.Apart })
}

// replay puts the row's text into a batch, as its source did.
func (r sampleRow) replay(b *record.Batch) Row {
	for i, cell := range r.Cells {
		if cell.HasText() {
			r.Cells[i] = b.Store(cell.Kind, []byte(r.texts[i]))
		}
	}
	return r.Row
}

func (r sampleRow) class(column int) class {
	if column < len(r.classes) {
		return r.classes[column]
	}
	return empty
}

// usual returns the most common measure of the rows; of equals, the first to get there.
func (s sample) usual(measure func(sampleRow) int) int {
	counts := map[int]int{}
	most, best := 0, 0
	for _, row := range s {
		n := measure(row)
		counts[n]++
		if counts[n] > most {
			most, best = counts[n], n
		}
	}
	return best
}

// class returns what most of a column's values look like.
func (s sample) class(column int) class {
	var counts [date + 1]int
	for _, row := range s {
		counts[row.class(column)]++
	}
	counts[empty] = 0
	return class(slices.Index(counts[:], slices.Max(counts[:])))
}

func (s sample) width() int { return s.usual(func(r sampleRow) int { return len(r.Cells) }) }
