package table

import (
	"regexp"
	"slices"
	"strings"

	"sluice/db/record"
)

// longestLabel is how much of a cell is looked at.
const longestLabel = 64

// sampleRow is a row that is kept apart from its batch, to be judged.
type sampleRow struct {
	Row
	texts   []string
	classes []class
	// filled counts the cells that are not blank. indent is the column of the
	// first of them, and extent the width up to the last.
	filled, indent, extent int
	// label is the column of a word for totals, or -1, and size is roughly the row's memory.
	label, size int
}

type sample []sampleRow

func describe(b *record.Batch, source Row) sampleRow {
	row := sampleRow{Row: source, texts: make([]string, len(source.Cells)), classes: make([]class, len(source.Cells))}
	row.Source, row.Cells = slices.Clone(row.Source), slices.Clone(row.Cells)
	for i, cell := range row.Cells {
		text := b.Value(cell).Text
		row.texts[i], row.classes[i] = text, classify(text[:min(len(text), longestLabel)])
		row.size += len(text) + 16
		if strings.TrimSpace(text) == "" {
			continue
		}
		if row.filled == 0 {
			row.indent = i
		}
		row.filled, row.extent = row.filled+1, i+1
	}
	row.label = slices.IndexFunc(row.texts, isLabel)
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

// has reports whether one of the row's cells passes a test.
func (r sampleRow) has(test func(column int, c class) bool) bool {
	for column, c := range r.classes {
		if test(column, c) {
			return true
		}
	}
	return false
}

func (r sampleRow) isApart() bool { return r.Apart }

func (r sampleRow) hasNumber() bool { return slices.ContainsFunc(r.classes, class.isNumber) }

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

var rulePattern = regexp.MustCompile(`^[-=+:| ]*(---|====)[-=+:| ]*$`)

// isRule reports a line such as ---+---, which programs draw in tables.
func (r sampleRow) isRule() bool {
	return strings.ContainsAny(r.texts[r.indent], "-=") && rulePattern.MatchString(r.text())
}

// counts reports a row whose cells after the first are a run such as 1, 2, 3, as months or sizes name columns.
func (r sampleRow) counts() bool {
	if r.extent > 2 && slices.Equal(r.texts[:3], []string{"0", "1", "2"}) {
		return true // pandas numbers the columns that have no names.
	}
	if r.extent < 4 || r.class(0) > word || r.has(func(column int, c class) bool { return column > 0 && column < 4 && !c.isNumber() }) {
		return false
	}
	first, second, third := amount([]byte(r.texts[1]), '.'), amount([]byte(r.texts[2]), '.'), amount([]byte(r.texts[3]), '.')
	return second > first && third-second == second-first
}

func (s sample) all(test func(sampleRow) bool) bool {
	return !slices.ContainsFunc(s, func(r sampleRow) bool { return !test(r) })
}

func (s sample) without(test func(sampleRow) bool) sample {
	return slices.DeleteFunc(slices.Clone(s), test)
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
func (s sample) usual(measure func(sampleRow) int) (best int) {
	counts := map[int]int{}
	for _, row := range s {
		n := measure(row)
		counts[n]++
		if counts[n] > counts[best] {
			best = n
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
	return !s[0].has(func(column int, c class) bool { return c > word && !s.differs(column) })
}

// clashesWith reports whether a row has a word where these have numbers or dates, or the other way round.
func (s sample) clashesWith(row sampleRow) bool {
	return row.has(func(column int, c class) bool {
		return c == word && s.class(column).isTyped() || c.isTyped() && !s.class(column).isTyped()
	})
}

// contrasts reports whether a column of numbers, dates or links starts with a name.
func (s sample) contrasts() bool {
	return s[0].has(func(column int, _ class) bool { return s[1:].class(column) > word && s.differs(column) })
}

// differs reports whether a column's first cell could name the rest. A run of years can, and so can a date above numbers.
func (s sample) differs(column int) bool {
	first, below := s[0].class(column), s[1:].class(column)
	years := first == year && (s[0].class(column-1) == year || s[0].class(column+1) == year)
	return first != below && (first == word || years) || first == date && below.isNumber()
}

// hasHeader assumes a header unless the first row has numbers or dates like those below it.
func (s sample) hasHeader() bool {
	hasValue := s[0].has(func(column int, c class) bool { return c > word && (len(s) == 1 || s[1:].class(column) > word) })
	return !hasValue || s.couldBeHeader() || s.contrasts() && s[0].class(0) <= word
}

func count(signs ...bool) (n int) {
	for _, sign := range signs {
		if sign {
			n++
		}
	}
	return n
}
