package table

import (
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
	if !r.hasData || r.setOff || len(r.pending) == 0 {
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
			r.pending = slices.Insert(r.pending, 0, r.mark.marked(describe(b, *below)))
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
	if labelled || row.Apart || row.Flaw != nil || r.header.isIn(b, row.Cells) || r.mark.isIn(b, row.Cells) {
		return false
	}
	var first []byte
	if row.Cells[0].HasText() {
		first = b.Bytes(row.Cells[0])
	}
	startsWithDigit := len(first) > 0 && first[0] >= '0' && first[0] <= '9'
	mayBeRemark := filled < min(glanceCells, len(r.shown)) && !startsWithDigit || opensEnding(first) || r.opensTitle(first)
	// Where very many rows look so, that is how the table writes its data.
	if mayBeRemark && r.lookalikes[filled] < maxLookalikes {
		r.lookalikes[filled]++
		return false
	}
	return len(row.Cells) == len(r.names) || r.misfit(b, row.Cells) == nil
}

// glance counts the first three cells that a row fills, and reports a label for totals among them. It runs for every row.
func glance(b *record.Batch, cells []record.Cell) (filled int, labelled bool) {
	for _, cell := range cells {
		if cell.HasText() && mayBeLabel(b.Bytes(cell)) {
			labelled = labelled || isLabel(string(b.Bytes(cell)))
		}
		if cell.Kind != record.Null && (!cell.HasText() || len(b.Bytes(cell)) > 0) {
			filled++
		}
		if filled == glanceCells {
			break
		}
	}
	return filled, labelled
}

// opensTitle reports a text with which a row above the table starts, as it may again on each page.
func (r *Reader) opensTitle(text []byte) bool {
	for i := range r.titles {
		if len(text) > 0 && r.titles[i].texts[0] == string(text) {
			return true
		}
	}
	return false
}

// opensEnding reports a text that may start the rows below the data, though its row is as full as theirs.
func opensEnding(text []byte) bool {
	switch string(text) {
	case "Average", "AVERAGE", "average", "Mean", "mean", "Avg":
		return true
	}
	return len(text) > 0 && text[len(text)-1] == ':'
}

const edgeBytes = 3

// labelEdges marks how labels start and end.
var labelEdges = func() (edges [1 << 14]struct{ starts, ends bool }) {
	for _, name := range slices.Concat(allTotalNames, []string{"all"}) {
		letters := []rune(name)
		for _, spelling := range []string{name, strings.ToUpper(name), strings.ToUpper(string(letters[0])) + string(letters[1:])} {
			edges[edge(spelling)].starts = true
			if name == "total" || slices.Contains(totalSigns, name) {
				edges[edge(spelling[len(spelling)-edgeBytes:])].ends = true
			}
		}
	}
	return edges
}()

// edge hashes the first bytes of a text.
func edge[Text string | []byte](text Text) uint32 {
	return (uint32(text[0]) | uint32(text[1])<<8 | uint32(text[2])<<16) * 0x9E3779B1 >> 18
}

// mayBeLabel rules out nearly every text that is no label, in a few nanoseconds.
func mayBeLabel[Text string | []byte](text Text) bool {
	if len(text) < edgeBytes || len(text) > longestLabel {
		return false
	}
	first, last := text[0], text[len(text)-1]
	isPadded := first == ' ' || first == '*' || last == ' ' || last == '*' || last == ':'
	return isPadded || labelEdges[edge(text)].starts || labelEdges[edge(text[len(text)-edgeBytes:])].ends
}
