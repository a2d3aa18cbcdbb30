package table

import (
	"bytes"
	"slices"
	"strings"

	"sluice/db/fault"
	"sluice/db/record"
)

// settleTop looks at the rows right below the header.
func (r *Reader) settleTop() {
	drop := func(kind aside, found bool) {
		if found && r.leavesOut(kind, r.pending[0]) {
			r.pending, r.skipped = r.pending[1:], r.skipped+1
		}
	}
	drop(headerRule, len(r.names) > 1 && len(r.pending) > 0 && r.pending[0].isRule())
	drop(secondHeader, r.pending.startsWithLabels())
	drop(totalsRow, r.pending.startsWithTotals())
}

// isRule reports whether the row is a line such as ---+---, which programs draw in tables.
func (r sampleRow) isRule() bool {
	text := r.text()
	return strings.Trim(text, "-=+:| ") == "" && (strings.Contains(text, "---") || strings.Contains(text, "==="))
}

// startsWithLabels reports whether the first row has only words, such as units,
// above columns that otherwise hold only numbers or dates.
func (s sample) startsWithLabels() bool {
	if len(s) < 3 || slices.Max(s[0].classes) > word {
		return false
	}
	labelled := false
	for column, class := range s[0].classes {
		if class == word && s[1:].class(column) > link {
			if slices.ContainsFunc(s[1:], func(r sampleRow) bool { return r.class(column) == word && r.filled > 1 && !r.isLabelled() }) {
				return false
			}
			// A dash is a unit only in a row that has nothing else.
			labelled = labelled || !isNullMarker(s[0].texts[column]) || s[0].class(0) == empty
		}
	}
	return labelled
}

// header knows a table's names again, where files were joined or a report starts a page.
type header struct {
	// names are trimmed, and end with the last that is not blank.
	names []string
	// column is the first that has a name.
	column int
	// lengths has, for each first byte, a bit for the length of each name. It rules out nearly every row.
	lengths [256]uint64
}

// Joined files keep their byte order marks, and one hides the quote after it.
const aroundName = "\uFEFF\"' \t"

func newHeader(row sampleRow) (h header) {
	h.column = row.indent()
	for _, text := range row.texts[:row.extent] {
		if h.names = append(h.names, strings.Trim(text, aroundName)); text != "" {
			h.lengths[text[0]] |= 1 << (len(text) % 64)
		}
	}
	h.lengths[aroundName[0]] = 1<<64 - 1
	return h
}

func (h *header) mayBe(b *record.Batch, cells []record.Cell) bool {
	if h.column >= len(cells) || !cells[h.column].HasText() {
		return false
	}
	text := b.Bytes(cells[h.column])
	return len(text) > 0 && h.lengths[text[0]]>>(len(text)%64)&1 != 0
}

// namesIn returns the row's texts if each is one of the header's names, and it has as many.
func (h *header) namesIn(b *record.Batch, cells []record.Cell) []string {
	if len(cells) < len(h.names) || len(h.names) == 0 || !blank(b, cells[len(h.names):]) {
		return nil
	}
	var names []string
	var buffer [64]byte
	for _, cell := range cells[:len(h.names)] {
		text := bytes.Trim(b.AppendText(buffer[:0], cell), aroundName)
		at := slices.IndexFunc(h.names, func(name string) bool { return name == string(text) })
		if at < 0 {
			return nil
		}
		names = append(names, h.names[at])
	}
	return names
}

// isHeaderAgain reports whether the row repeats the header and is left out.
func (r *Reader) isHeaderAgain(b *record.Batch) (bool, error) {
	names := r.header.namesIn(b, r.row.Cells)
	switch {
	case names == nil || r.layout.Choice(headerAgain.option) == Keep:
		return false, nil
	case !slices.Equal(names, r.header.names):
		if !slices.Equal(slices.Sorted(slices.Values(names)), slices.Sorted(slices.Values(r.header.names))) {
			return false, nil
		}
		return false, fault.Field(headerAgain.option, "line %d has the header's names in another order, so the values below it would land in the wrong columns; "+
			"load the parts as separate files, or set this to keep if the line is data", r.row.Line)
	case len(names) == r.header.column+1:
		// In a list of words, one may be the list's name.
		return r.leavesOut(nameAgain, describe(b, r.row)), nil
	}
	r.settleEnding(b, false)
	return r.leavesOut(headerAgain, describe(b, r.row)), nil
}

// startsTable reports whether a row after a gap has names where the table has
// numbers or dates, or has names for another number of columns.
func (r *Reader) startsTable(row sampleRow, misfit bool) bool {
	if row.filled < 2 || slices.Max(row.classes) > word || r.isRemark(row) || row.isLabelled() {
		return false
	}
	above, typed := r.first.above(row.Line), 0
	for column := range r.names {
		if above.class(column) > link {
			if typed++; !misfit && (row.class(column) != word || isNullMarker(row.texts[column])) {
				return false
			}
		}
	}
	return typed > 0
}
