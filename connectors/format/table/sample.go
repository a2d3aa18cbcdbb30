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
	// filled counts the cells that are not blank. indent is the column of the
	// first of them, and extent the width up to the last.
	filled, indent, extent int
}

type sample []sampleRow

// readSample reads the first rows below a line, and counts those above.
func readSample(rows Rows, below int64) (s sample, above int64, err error) {
	var b record.Batch
	size := 0
	for len(s) < sampleRows && (size < 1<<20 || len(s) < 2) {
		var row Row
		b.Reset()
		err := rows.Next(&b, &row)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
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
		if strings.TrimSpace(text) == "" {
			continue
		}
		if row.filled == 0 {
			row.indent = i
		}
		row.filled, row.extent = row.filled+1, i+1
	}
	return row
}

// replay puts the row's text into a batch, as its source did.
func (r sampleRow) replay(b *record.Batch) Row {
	row := r.Row
	row.Cells = slices.Clone(row.Cells)
	for i, cell := range row.Cells {
		if cell.HasText() {
			row.Cells[i] = b.Store(cell.Kind, []byte(r.texts[i]))
		}
	}
	return row
}

// text is the row's values with spaces between them.
func (r sampleRow) text() string {
	return strings.Join(strings.Fields(strings.Join(r.texts, " ")), " ")
}

func (r sampleRow) firstText() string { return strings.TrimSpace(r.texts[r.indent]) }

func (r sampleRow) class(column int) class {
	if column >= 0 && column < len(r.classes) {
		return r.classes[column]
	}
	return empty
}

func (r sampleRow) hasOnlyWords() bool { return slices.Max(r.classes) == word }

// isText reports a line of text: one cell, a label that ends in a colon with
// its value, or a sentence that fell apart at its commas.
func (r sampleRow) isText() bool {
	if r.filled <= 1 || strings.HasSuffix(r.firstText(), ":") {
		return true
	}
	return !slices.ContainsFunc(r.texts[r.indent+1:r.extent], func(text string) bool { return !strings.HasPrefix(text, " ") })
}

// isComment tells "# note" and "## note" from "#1001" and "#fff".
func (r sampleRow) isComment() bool {
	return strings.HasPrefix(r.texts[0], "#") && strings.HasPrefix(strings.TrimLeft(r.texts[0], "#")+" ", " ")
}

// isRule reports a line such as ---+---, which programs draw in tables.
func (r sampleRow) isRule() bool {
	if !strings.ContainsAny(r.texts[r.indent], "-=") {
		return false
	}
	text := r.text()
	return strings.Trim(text, "-=+:| ") == "" && (strings.Contains(text, "---") || strings.Contains(text, "==="))
}

func (s sample) all(test func(sampleRow) bool) bool {
	return !slices.ContainsFunc(s, func(r sampleRow) bool { return !test(r) })
}

// block returns the rows up to the next blank one. A blank row right below the first does not count.
func (s sample) block() sample {
	for i := 2; i < len(s); i++ {
		if s[i].Apart {
			return s[:i]
		}
	}
	return s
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

func (s sample) width() int  { return s.usual(func(r sampleRow) int { return len(r.Cells) }) }
func (s sample) extent() int { return s.usual(func(r sampleRow) int { return r.extent }) }

// class returns what most of a column's values look like.
func (s sample) class(column int) class {
	var counts [date + 1]int
	for _, row := range s {
		counts[row.class(column)]++
	}
	counts[empty] = 0
	return class(slices.Index(counts[:], slices.Max(counts[:])))
}

// couldBeHeader reports whether the first row has no value that is like those below it.
func (s sample) couldBeHeader() bool {
	for column, class := range s[0].classes {
		if class > word && !s.differs(column) {
			return false
		}
	}
	return true
}

// contrasts reports whether a column of numbers, dates or links starts with a name.
func (s sample) contrasts() bool {
	for column := range s[0].classes {
		if s[1:].class(column) > word && s.differs(column) {
			return true
		}
	}
	return false
}

// differs reports whether a column's first cell could name the rest. A run of years can, and so can a date above numbers.
func (s sample) differs(column int) bool {
	below := s[1:].class(column)
	switch s[0].class(column) {
	case word:
		return below != word
	case year:
		return below != year && (s[0].class(column-1) == year || s[0].class(column+1) == year)
	case date:
		return below.isNumber()
	default:
		return false
	}
}

// hasHeader assumes a header unless the first row has numbers or dates like those below it.
func (s sample) hasHeader() bool {
	if s.couldBeHeader() || s.contrasts() && s[0].class(0) <= word {
		return true
	}
	for column, class := range s[0].classes {
		if class > word && (len(s) == 1 || s[1:].class(column) > word) {
			return false
		}
	}
	return true
}
