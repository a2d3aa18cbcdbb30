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
	sampleRow
	// names are trimmed, and end with the last that is not blank.
	names []string
	// lengths has, for each first byte, a bit for the length of each name. It rules out nearly every row.
	lengths [256]uint64
	// mayBeData says that a row of data could have just these words, as in a glossary, and asValues that one has the first.
	mayBeData, asValues bool
}

// Joined files keep their byte order marks, and one hides the quote after it.
const byteOrderMark, aroundName = "\uFEFF", "\uFEFF\"' \t"

func newHeader(s sample) header {
	h := header{sampleRow: s[0], names: s[0].names()}
	for _, text := range s[0].texts {
		if text != "" {
			h.lengths[text[0]] |= 1 << (len(text) % 64)
		}
	}
	h.lengths[aroundName[0]] = 1<<64 - 1
	hasFirstName := func(row sampleRow) bool { return !h.isRow(row) && slices.Contains(row.names(), h.names[h.indent]) }
	h.asValues = !s.contrasts() && slices.ContainsFunc(s[1:], hasFirstName)
	h.mayBeData = h.asValues || h.filled == 1 || h.filled == 2 && !s.contrasts()
	return h
}

func (r sampleRow) names() (names []string) {
	for _, text := range r.texts[:max(1, r.extent)] {
		names = append(names, strings.Trim(text, aroundName))
	}
	return names
}

// isIn reports whether a row starts with the header's names, in any order. It runs for every row.
func (h *header) isIn(b *record.Batch, cells []record.Cell) bool {
	if h.filled == 0 || len(cells) < len(h.names) || !cells[h.indent].HasText() {
		return false
	}
	if first := b.Bytes(cells[h.indent]); len(first) == 0 || h.lengths[first[0]]>>(len(first)%64)&1 == 0 {
		return false
	}
	var buffer [64]byte
	for _, cell := range cells[:len(h.names)] {
		if !slices.Contains(h.names, string(bytes.Trim(b.AppendText(buffer[:0], cell), aroundName))) {
			return false
		}
	}
	return true
}

// isRow reports whether a row has each of the header's names, and nothing else.
func (h *header) isRow(row sampleRow) bool {
	return row.filled == h.filled && slices.Contains(h.names, strings.Trim(row.texts[row.indent], aroundName)) &&
		slices.Equal(slices.Sorted(slices.Values(row.names())), slices.Sorted(slices.Values(h.names)))
}

func (r *Reader) headerKind(row sampleRow) (aside, error) {
	if slices.Equal(row.names(), r.header.names) {
		return headerAgain.given(!r.header.mayBeData || bytes.HasPrefix(row.Source, []byte(byteOrderMark)), true), nil
	}
	if r.header.asValues || r.layout.Choice(headerAgain.option) == Keep {
		return data, nil
	}
	return data, fault.New(fault.Invalid, "line %d has the header's names in another order, so the values below it would land in the wrong columns; "+
		"load the parts as separate files", row.Line).WithRemedy(note.Set("Load the line as data", headerAgain.option, Keep))
}
