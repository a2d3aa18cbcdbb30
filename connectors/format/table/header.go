package table

import (
	"bytes"
	"slices"
	"strings"

	"sluice/connectors/format/note"
	"sluice/db/fault"
	"sluice/db/record"
)

// header knows a table's names again, where files were joined or a report starts a page.
type header struct {
	// names are trimmed, and end with the last that is not blank.
	names []string
	// column is the first that has a name.
	column int
	// lengths has, for each first byte, a bit for the length of each name. It rules out nearly every row.
	lengths [256]uint64
	// contrasts says that a name is unlike its column's values, and asValues that some value is one of the names.
	contrasts, asValues bool
}

// Joined files keep their byte order marks, and one hides the quote after it.
const byteOrderMark, aroundName = "\uFEFF", "\uFEFF\"' \t"

func newHeader(s sample) (h header) {
	row := s[0]
	h.column, h.contrasts = row.indent, s.contrasts()
	for _, text := range row.texts[:row.extent] {
		h.names = append(h.names, strings.Trim(text, aroundName))
		if text != "" {
			h.lengths[text[0]] |= 1 << (len(text) % 64)
		}
	}
	h.lengths[aroundName[0]] = 1<<64 - 1
	h.asValues = !h.contrasts && slices.ContainsFunc(s[1:], h.isAmongValues)
	return h
}

// isAmongValues reports whether a row has some of the names, but not each of them.
func (h *header) isAmongValues(row sampleRow) bool {
	values := map[string]bool{}
	for _, text := range row.texts {
		values[strings.Trim(text, aroundName)] = true
	}
	found, missing := false, false
	for _, name := range h.names {
		found, missing = found || values[name] && name != "", missing || !values[name]
	}
	return found && missing
}

// mayBeData reports whether a row of data could have just the header's words, as in a glossary.
func (h *header) mayBeData() bool {
	named := len(h.names) - h.column
	return named == 1 || h.asValues || named == 2 && !h.contrasts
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
		if r.header.asValues || !slices.Equal(slices.Sorted(slices.Values(names)), slices.Sorted(slices.Values(r.header.names))) {
			return false, nil
		}
		return false, fault.New(fault.Invalid, "line %d has the header's names in another order, so the values below it would land in the wrong columns; "+
			"load the parts as separate files", r.row.Line).WithRemedy(note.Set("Load the line as data", headerAgain.option, Keep))
	case r.header.mayBeData() && !bytes.HasPrefix(r.row.Source, []byte(byteOrderMark)):
		return r.leavesOut(headerAgain.inDoubt(), describe(b, r.row)), nil
	}
	err := r.settleEnding(b, true)
	return r.leavesOut(headerAgain, describe(b, r.row)), err
}
