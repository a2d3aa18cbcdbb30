package table

import (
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
	row.label = slices.IndexFunc(row.Cells, func(cell record.Cell) bool { return cell.HasText() && isLabel(b.Bytes(cell)) })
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

func (r sampleRow) hasNumber() bool { return slices.ContainsFunc(r.classes, class.isNumber) }

func (r sampleRow) hasOnlyWords() bool { return slices.Max(r.classes) == word }

// isText reports a line of text: one cell, a label that ends in a colon with
// its value, or a sentence that fell apart at its commas.
func (r sampleRow) isText() bool {
	if r.filled <= 1 || strings.HasSuffix(r.firstText(), ":") {
		return true
	}
	return all(r.texts[r.indent+1:r.extent], func(text string) bool { return strings.HasPrefix(text, " ") })
}

func countOf[T any](items []T, test func(T) bool) (n int) {
	for _, item := range items {
		n += count(test(item))
	}
	return n
}

func all[T any](items []T, test func(T) bool) bool { return countOf(items, test) == len(items) }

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

// usual returns the most common measure of the rows; of equals, the first to get there. A measure of 0 does not count.
func usual[T ~int](s sample, measure func(sampleRow) T) (best T) {
	counts := map[T]int{}
	for _, row := range s {
		n := measure(row)
		counts[n] += count(n > 0)
		if counts[n] > counts[best] {
			best = n
		}
	}
	return best
}

// class returns what most of a column's values look like.
func (s sample) class(column int) class {
	return usual(s, func(row sampleRow) class { return row.class(column) })
}

// agreesWith reports whether two rows have values of one class wherever both have any. A year is a number.
func (r sampleRow) agreesWith(other sampleRow) bool {
	return !r.has(func(column int, c class) bool {
		theirs := other.class(column)
		agrees := c == theirs || c == empty || theirs == empty || c.isNumber() && theirs.isNumber()
		return !agrees
	})
}

func count(signs ...bool) (n int) {
	for _, sign := range signs {
		if sign {
			n++
		}
	}
	return n
}
