package table

import (
	"bytes"
	"slices"

	"sluice/db/record"
)

// An ending is the totals and remarks below a table, or below one page of it.
// These bound it, and so how far a batch is overfilled to hold all of it.
const endingRows, endingBytes = 30, 64 << 10

// mayEnd tells cheaply whether the row just read could be part of an ending.
func (r *Reader) mayEnd(b *record.Batch) bool {
	cells := r.row.Cells
	first := slices.IndexFunc(cells, func(cell record.Cell) bool { return !blank(b, []record.Cell{cell}) })
	if first < 0 || first > r.header.column {
		return true
	}
	rest := cells[first+1:]
	return len(r.names) > 1 && blank(b, rest) || len(rest) > 0 && len(r.names) != 2 && blank(b, rest[1:]) ||
		len(rest) > 0 && rest[0].HasText() && bytes.HasPrefix(b.Bytes(rest[0]), []byte(" ")) || r.hasLabel(b)
}

// ending returns the batch's last totals and remarks, and the row above them.
func (r *Reader) ending(b *record.Batch) (rows sample) {
	last, misfits := b.Len()-1, r.misfits
	for len(rows) < endingRows {
		var row sampleRow
		if n := len(misfits); n > 0 && (last < 0 || misfits[n-1].Line > b.Lines[last]) {
			row, misfits = misfits[n-1], misfits[:n-1]
		} else if last >= 0 {
			row, last = r.rowOf(b, last), last-1
		}
		if row.Line <= r.partLine {
			break
		}
		rows = append(rows, row)
		if !r.isRemark(row) && !row.isLabelled() && !row.isStatistic() {
			break
		}
	}
	slices.Reverse(rows)
	return rows
}

// rowOf puts one of the batch's rows back in the file's columns.
func (r *Reader) rowOf(b *record.Batch, i int) sampleRow {
	row := Row{Line: b.Lines[i], Cells: make([]record.Cell, len(r.names)), Apart: slices.Contains(r.gaps, b.Lines[i])}
	for at, column := range r.shown {
		row.Cells[column] = b.Vectors[at].Cells[i]
	}
	return describe(b, row)
}

// settleEnding judges the last rows of a page, or of the whole table.
func (r *Reader) settleEnding(b *record.Batch, whole bool) {
	rows := r.ending(b)
	totals := slices.IndexFunc(rows, func(row sampleRow) bool { return !r.isRemark(row) && r.isTotals(b, row, whole) })
	// Only remarks that no data follows are a footer.
	from := len(rows)
	for from > 0 && (r.isRemark(rows[from-1]) || totals >= 0 && from > totals) {
		from--
	}
	if from < len(rows) {
		// From here on the first rows are data alone, which later pages are compared with.
		r.first = r.first.above(rows[from].Line)
	}
	// The end of a page sets its last rows off, as a blank row does.
	var above aside
	setOff := !whole
	for i, row := range rows[from:] {
		setOff = setOff || row.Apart
		kind := totalsRow
		if r.isRemark(row) {
			kind = r.footerKind(rows[from+i:], above, setOff)
		}
		above = kind
		if kind != (aside{}) && !r.isSubtotal(row) && r.leavesOut(kind, row) {
			takeBack(b, row.Line)
			setOff = true
		} else if kind != totalsRow {
			setOff = setOff && row.Apart
			r.suggestFooter(b, row)
		}
	}
	r.partLine = r.row.Line
}
