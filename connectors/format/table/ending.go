package table

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"sluice/db/record"
)

// An ending is the totals and remarks below a table, or below one page of it.
// These bound it, and so how far a batch is overfilled to hold all of it.
const endingRows, endingBytes = 30, 64 << 10

// footerPhrase is how the lines below reports start.
var footerPhrase = regexp.MustCompile(`(?i)^\s*(` +
	`(data )?(sources?|notes?|quelle|stand|fuente|fonte|disclaimer|filters?|applied filters|totals?|records?|rows?|count)\s*:|` +
	`(report |data |last )?(generated|exported|printed|created|downloaded|extracted|updated|prepared|run)(:| (on|at|by|from|date|time)\b)|` +
	`(end of (report|file|data|statement)|page \d+|copyright|confidential)\b|©|sep=|[*#]+ |` +
	`\(?\d+ (rows?|records?)\b|(grand )?totals?\s*$)`)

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

// isRemark reports whether a row is a line of text, and not values in the table's columns.
func (r *Reader) isRemark(row sampleRow) bool {
	first := row.indent()
	switch {
	case row.filled == 0 || len(r.names) == 1 && !row.Apart:
		return false
	case row.filled == 1:
		return row.class(first) == word
	}
	odd := row.Apart || len(row.Cells) < r.least
	// An unquoted sentence falls apart at its commas.
	if !slices.ContainsFunc(row.texts[first+1:row.extent], func(text string) bool { return !strings.HasPrefix(text, " ") }) {
		return row.class(first) == word && (odd || r.isKnownRemark(row))
	}
	// So does a detail such as "Printed:,today".
	return row.filled == 2 && (odd || strings.HasSuffix(row.texts[first], ":")) && r.isKnownRemark(row) && !row.isLabelled()
}

func (r *Reader) isKnownRemark(row sampleRow) bool {
	text := row.texts[row.indent()]
	return footerPhrase.MatchString(text) || row.isRule() ||
		slices.ContainsFunc(r.titles, func(title sampleRow) bool { return title.texts[title.indent()] == text })
}

// isComment reports whether a row is marked as the lines above the table are.
func (r *Reader) isComment(row sampleRow) bool {
	return len(r.titles) > 0 && strings.HasPrefix(r.titles[0].texts[0], "#") && strings.HasPrefix(row.texts[0]+" ", "# ")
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
		if rows = append(rows, row); !r.isRemark(row) && !row.isLabelled() && !row.isStatistic() {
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
	kind := aside{}
	for i, row := range rows[from:] {
		if !r.isRemark(row) {
			kind = footer
			if !r.isSubtotal(row) && r.leavesOut(totalsRow, row) {
				takeBack(b, row.Line)
			}
		} else if kind = r.footerKind(rows[from+i:], kind); kind != (aside{}) && r.leavesOut(kind, row) {
			takeBack(b, row.Line)
		}
	}
	r.partLine = r.row.Line
}

// footerKind judges the first of some last rows, given the kind of the one above. A
// row of data may have only a name in it, so it takes more than that to leave one out.
func (r *Reader) footerKind(rows sample, above aside) aside {
	row := rows[0]
	data := r.first.above(row.Line)
	prose, oneWord := len(strings.Fields(row.text())) >= 3, !strings.ContainsAny(row.text(), " =")
	misfit := slices.ContainsFunc(r.misfits, func(m sampleRow) bool { return m.Line == row.Line })
	switch {
	case len(r.names) == 1:
		if r.isKnownRemark(row) {
			return likelyFooter
		}
	case above == footer, row.Apart && slices.ContainsFunc(rows, r.isKnownRemark),
		r.isKnownRemark(row) && (misfit || !oneWord && !slices.ContainsFunc(data, r.isKnownRemark)),
		prose && (row.Apart && misfit || data.class(row.indent()) > link):
		return footer
	case above == likelyFooter, (row.Apart || prose) && !slices.ContainsFunc(data, r.isRemark) && (!misfit || r.layout.Choice(footer.option) == Skip):
		return likelyFooter
	}
	return aside{}
}
