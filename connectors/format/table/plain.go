package table

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"

	"sluice/db/record"
)

// A glance takes in so many cells of a row, and gives up on a way of telling remarks after so many lookalikes.
const glanceCells, maxLookalikes = 3, 1000

// addPlainRows adds each row that is plain and has a plain one below it, which is nearly every row of a file.
// Those that it has read and not added are pending.
func (r *Reader) addPlainRows(b *record.Batch) error {
	if !r.hasData || r.above != data || r.hasSums || len(r.pending) == 0 {
		return nil
	}
	row, below := new(r.pending[0].replay(b)), new(Row)
	if !r.isPlain(b, row) {
		return nil
	}
	r.pending = r.pending[1:]
	for !b.Full() {
		err := r.next(b, below)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return err
		}
		if !r.isPlain(b, below) {
			r.pending = slices.Insert(r.pending, 0, describe(b, *below))
			break
		}
		if err := r.add(b, row); err != nil {
			return err
		}
		row, below = below, row
	}
	// Reading on has spoiled the row's Source, whose text only a row that is not plain needs.
	r.pending = slices.Insert(r.pending, 0, describe(b, *row))
	return nil
}

// isPlain reports whether nothing sets a row apart from the data. It runs for every row.
func (r *Reader) isPlain(b *record.Batch, row *Row) bool {
	filled, labelled := glance(b, row.Cells)
	if labelled || row.Apart || row.Flaw != nil || r.header.mayBeIn(b, row.Cells) {
		return false
	}
	// Where very many rows look like remarks, that is how the table writes its data.
	if r.lookalikes[filled] < maxLookalikes && r.mayBeRemark(b, row.Cells[0], filled) {
		r.lookalikes[filled]++
		return false
	}
	return len(row.Cells) == len(r.names) || r.misfit(b, row.Cells) == nil
}

// mayBeRemark goes by a row's first cell, and by how many cells it fills.
func (r *Reader) mayBeRemark(b *record.Batch, cell record.Cell, filled int) bool {
	isShort := filled < min(glanceCells, len(r.shown))
	if !cell.HasText() || len(b.Bytes(cell)) == 0 {
		return isShort
	}
	text := b.Bytes(cell)
	for i := range r.titles {
		if r.titles[i].texts[0] == string(text) {
			return true
		}
	}
	if text[0] >= '0' && text[0] <= '9' {
		return false
	}
	return isShort || r.typical.class(0).isTyped() || strings.IndexByte(":-=", text[len(text)-1]) >= 0
}

// glance counts the first three cells that a row fills, and reports a label for totals in them or in its last. It runs for every row.
func glance(b *record.Batch, cells []record.Cell) (filled int, labelled bool) {
	if last := len(cells) - 1; last >= glanceCells && cells[last].HasText() {
		labelled = isLabel(b.Bytes(cells[last]))
	}
	for _, cell := range cells {
		labelled = labelled || cell.HasText() && isLabel(b.Bytes(cell))
		if cell.Kind != record.Null && (!cell.HasText() || len(b.Bytes(cell)) > 0) {
			filled++
		}
		if filled == glanceCells {
			break
		}
	}
	return filled, labelled
}

const edgeBytes = 3

// labelEdges marks the bytes with which a label may end, and has a bit for the length of each first word that starts with them.
var labelEdges = func() (edges [1 << 14]labelEdge) {
	for name := range strings.SplitSeq(totalNames+"|all", "|") {
		letters := []rune(name)
		for _, spelling := range []string{name, strings.ToUpper(name), strings.ToUpper(string(letters[0])) + string(letters[1:])} {
			text := []byte(spelling)
			edges[edge(text)].starts |= wordBit(text)
			if labelEnding.MatchString(" " + name) {
				edges[edge(text[len(text)-edgeBytes:])].ends = true
			}
		}
	}
	return edges
}()

type labelEdge struct {
	starts uint16
	ends   bool
}

// edge hashes the first bytes of a text.
func edge(text []byte) uint32 {
	return (uint32(text[0]) | uint32(text[1])<<8 | uint32(text[2])<<16) * 0x9E3779B1 >> 18
}

// wordBit has a bit for the number of ASCII letters with which a text starts.
func wordBit(text []byte) uint16 {
	n := 0
	for n < len(text) && text[n]|0x20 >= 'a' && text[n]|0x20 <= 'z' {
		n++
	}
	return 1 << (n % 16)
}

// isLabel reports a text that starts or ends with a word for totals, as "Total sales" does, and also "Total Energies".
// It rules out nearly every other text in a few nanoseconds.
func isLabel(text []byte) bool {
	if len(text) < edgeBytes || len(text) > longestLabel {
		return false
	}
	if first, last := text[0], text[len(text)-1]; first == ' ' || first == '*' || last == ' ' || last == '*' || last == ':' {
		return isLabel(bytes.Trim(text, " *:"))
	}
	if starts := labelEdges[edge(text)].starts; starts != 0 && starts&wordBit(text) != 0 && labelStart.Match(text) {
		return true
	}
	return labelEdges[edge(text[len(text)-edgeBytes:])].ends && labelEnding.Match(text)
}
