package table

import (
	"errors"
	"io"
	"slices"
	"strings"

	"sluice/db/record"
)

const sampleRows = 100

// sampleRow is one of a file's first rows, kept to be judged and then read.
type sampleRow struct {
	Row
	texts   []string
	classes []class
	// filled counts the cells with a value, and extent is the width up to the last of them.
	filled, extent int
}

type sample []sampleRow

func readSample(rows Rows) (sample, error) {
	var (
		s    sample
		b    record.Batch
		size int
	)
	for len(s) < sampleRows && (size < 1<<20 || len(s) < 2) {
		var row sampleRow
		b.Reset()
		if err := rows.Next(&b, &row.Row); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		row.Source = slices.Clone(row.Source)
		for i, cell := range row.Cells {
			text := b.Value(cell).Text
			row.texts = append(row.texts, text)
			row.classes = append(row.classes, classify(text[:min(len(text), 64)]))
			if strings.TrimSpace(text) != "" {
				row.filled, row.extent = row.filled+1, i+1
			}
		}
		size += len(b.Data) + 16*len(row.Cells)
		s = append(s, row)
	}
	return s, nil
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
		if counts[n]++; counts[n] > most {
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
