package table

import (
	"regexp"
	"slices"
	"strings"

	"sluice/db/record"
)

// An ending is the totals and remarks below a table, or below one page of it.
// These bound it, and so how far a batch is overfilled to hold all of it.
const endingRows, endingBytes = 30, 64 << 10

// footerPhrase is how the lines below reports start.
var footerPhrase = regexp.MustCompile(`(?i)^(` +
	`(data )?(sources?|notes?|quelle|stand|fuente|fonte|disclaimer|filters?|applied filters|totals?|records?|rows?|count)\s*:|` +
	`(report |data |last )?(generated|exported|printed|created|downloaded|extracted|updated|prepared|run)(:| (on|at|by|from|date|time)\b)|` +
	`(opening|closing|ending) balance\b|end of (report|file|data|statement)\b|page \d+\s*($|of |/)|` +
	`copyright (\d|\(c\)|©)|confidential\s*($|[-–:.])|©|sep=|[*#]+ |\(?\d+ (rows?|records?)\b)`)

// sentenceWords is more words than most names have.
const sentenceWords = 4

// settleEnding judges the last rows of a page, or of the whole table.
func (r *Reader) settleEnding(b *record.Batch, pageFollows bool) error {
	rows := r.ending(b)
	if len(rows) == 0 || r.ended {
		return nil
	}
	usual := slices.ContainsFunc(r.first, func(row sampleRow) bool {
		return row.Line <= rows[0].Line && r.isRemark(row) && !slices.Contains(r.leftOut, row.Line)
	})
	setOff, afterFooter := false, false
	for i, row := range rows {
		setOff = setOff || i > 0 && (row.Apart || r.totals.last.Line > rows[0].Line && r.totals.last.Line < row.Line)
		var out bool
		if r.isRemark(row) {
			nearFooter := afterFooter || !r.fits(row) && slices.ContainsFunc(rows[i+1:], r.isWordedAsFooter)
			kind := data
			if i > 0 {
				kind = r.footerKind(row, footerSigns{setOff: setOff, pageFollows: pageFollows, nearFooter: nearFooter, usual: usual})
			}
			out, afterFooter = r.leavesOut(kind, row), kind == footer
		} else {
			var err error
			if out, err = r.leavesOutTotals(row, true); err != nil {
				return err
			}
		}
		if out {
			takeBack(b, row.Line)
			setOff = true
		}
	}
	r.checkLoneTotals(b)
	r.pageStart = r.row.Line
	return nil
}

// ending returns the batch's last remarks and statistics, and the row above them.
func (r *Reader) ending(b *record.Batch) (rows sample) {
	last, misfits := b.Len()-1, r.misfits
	for len(rows) < endingRows {
		var row sampleRow
		if n := len(misfits); n > 0 && (last < 0 || misfits[n-1].Line > b.Lines[last]) {
			row, misfits = misfits[n-1], misfits[:n-1]
		} else if last >= 0 {
			row, last = r.rowOf(b, last), last-1
		}
		if row.Line <= r.pageStart {
			break
		}
		rows = append(rows, row)
		if !r.isRemark(row) && !row.isStatistic() {
			break
		}
	}
	r.beforeLast = sampleRow{}
	if last >= 0 {
		r.beforeLast = r.rowOf(b, last)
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

// isRemark reports whether a row is a line of text or a label with its value, and not values in the table's columns.
func (r *Reader) isRemark(row sampleRow) bool {
	switch {
	case row.class(row.indent) != word || len(r.shown) == 0:
		return false
	case len(r.shown) == 1:
		return r.isWordedAsFooter(row)
	case row.isLabelled():
		return false
	case row.isText():
		return true
	}
	sparse := row.filled < len(r.shown) && row.filled <= max(2, len(r.shown)/2)
	return sparse && (r.isWordedAsFooter(row) || r.isUnlikeData(row))
}

func (r *Reader) isWordedAsFooter(row sampleRow) bool {
	text := row.firstText()
	return footerPhrase.MatchString(text) || row.isRule() || row.filled > 1 && strings.HasSuffix(text, ":") ||
		slices.ContainsFunc(r.titles, func(title sampleRow) bool { return title.firstText() == text })
}

// isUnlikeData reports a remark that has the wrong number of cells, or starts where the table has numbers or dates.
func (r *Reader) isUnlikeData(row sampleRow) bool {
	return !r.fits(row) || row.indent == r.shown[0] && r.column(row.indent).class.isTyped() && len(r.first) > 2
}

// footerSigns is what a remark's place says of it.
type footerSigns struct {
	// setOff says that a blank row or totals are between it and the data.
	setOff, pageFollows bool
	// nearFooter says that a line next to it is a footer.
	nearFooter bool
	// usual says that the table's own rows look like remarks.
	usual bool
}

// footerKind judges a remark below the data. A row of data may hold nothing but
// a name, and a name may be anything, so one sign alone only raises a question.
func (r *Reader) footerKind(row sampleRow, signs footerSigns) aside {
	worded, unlike, fits := r.isWordedAsFooter(row), r.isUnlikeData(row), r.fits(row)
	sentence := len(strings.Fields(row.text())) >= sentenceWords
	switch {
	case fits && (signs.usual || len(r.shown) == 1 && !unlike):
		if (worded || sentence) && signs.setOff {
			return footer.inDoubt()
		}
	case worded && (signs.setOff || signs.pageFollows || unlike), unlike && signs.setOff && (sentence || signs.nearFooter):
		return footer
	case worded, signs.setOff, unlike && (fits || sentence):
		return footer.inDoubt()
	}
	// A short row with no other sign stays invalid, since the file may be cut off.
	return data
}
