package table

import (
	"slices"

	"sluice/connectors/format/note"
	"sluice/db/fault"
)

// The remarks and totals below a table, or below one page of it, are at most so many rows of such a size.
const endingRows, endingRowBytes = 30, 64 << 10

// judge reports whether a row that has been taken from the pending ones is left out.
func (r *Reader) judge(row sampleRow) (bool, error) {
	if r.above == laterTable {
		return true, nil
	}
	r.setOff = r.setOff || row.Apart && (r.Header || r.hasData)
	kind, err := r.kindOf(row)
	if kind != data && r.layout.Choice(kind.option) == Keep {
		kind = data
	}
	if kind != data {
		r.leaveOut(kind, row)
	}
	r.above, r.setOff = kind, kind != data || r.setOff && r.isRemark(row)
	return kind != data, err
}

func (r *Reader) kindOf(row sampleRow) (aside, error) {
	if r.header.isRow(row) {
		return r.headerKind(row)
	}
	ending, rest, err := r.endingBelow()
	if r.above.option == headerAgain.option || r.above.option == secondHeader.option {
		if kind := r.secondHeaderKind(row, r.pending); kind != data {
			return kind, err
		}
	}
	last := len(rest) == 0 || r.header.isRow(rest[0]) || r.startsTable(rest)
	switch {
	case err != nil || len(r.shown) == 0:
		return data, err
	case r.setOff && r.startsTable(slices.Concat(sample{row}, r.pending)):
		return laterTable, nil
	case r.isComment(row):
		return footer, nil
	case !r.isRemark(row):
		return r.totalsKind(row, last, ending)
	case last:
		return r.footerKind(row, ending, len(rest) > 0), nil
	}
	return data, nil
}

// endingBelow returns the remarks and totals that come next, and what has been read after them.
func (r *Reader) endingBelow() (ending, rest sample, err error) {
	for n := 0; ; n++ {
		rows, err := r.peek(n + 1)
		if err != nil || n == len(rows) {
			return rows, nil, err
		}
		if n == endingRows || rows[n].size > endingRowBytes || !r.mayEnd(rows[n]) {
			// Whether words start a table shows in the row below them.
			rows, err = r.peek(n + 1 + count(rows[n].hasOnlyWords() && (n > 0 || rows[n].Apart)))
			return rows[:n], rows[n:], err
		}
	}
}

// mayEnd reports whether a row is one of those that follow a table's data.
func (r *Reader) mayEnd(row sampleRow) bool {
	return r.isRemark(row) || row.isLabelled() || row.isStatistic()
}

// startsTable reports whether the first of some rows is set off and has words where the table has
// numbers or dates, names the values in the second, or has a width of its own with it.
func (r *Reader) startsTable(rows sample) bool {
	switch {
	case len(rows) < 2 || rows[0].isText() || !rows[0].hasOnlyWords() || r.isWordedAsFooter(rows[0]):
		return false
	case rows[0].Apart && r.first.block().clashesWith(rows[0]):
		return true
	case rows[1].filled < 2 || rows[1].Apart:
		return false
	}
	return rows[:2].contrasts() || !r.fits(rows[0]) && len(rows[1].Cells) == len(rows[0].Cells) && rows[0].Source != nil
}

// answers returns what may become of a row in doubt, short of loading it.
func (r *Reader) answers(kind aside, row sampleRow) (answers []fault.Remedy) {
	if kind == laterTable || kind.option == secondHeader.option && row.filled >= r.header.filled && r.layout.FindTitles {
		answers = append(answers, startOn(row))
	}
	if kind != laterTable {
		return append(answers, note.Set("Leave it out", kind.option, Skip))
	}
	// Labels and values may be a heading, so they are not offered as the table.
	if r.hasData && (len(r.shown) != 2 || r.first.isList(true)) {
		answers = append(answers, note.Set("Load only the table above it", kind.option, Skip))
	}
	return answers
}
