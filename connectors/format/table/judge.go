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
	r.totalsLead = r.totalsLead || !r.hasData && kind.option == totalsRow.option
	r.belowTotals = r.hasData && (kind.option == totalsRow.option || r.belowTotals && kind != data && kind.option != headerAgain.option)
	r.previous, r.above, r.setOff = row, kind, kind != data || r.setOff && r.isRemark(row)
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
	last := len(rest) == 0 || r.header.isRow(rest[0]) || r.startsTable(rest, rest[0].Apart)
	switch {
	case err != nil || len(r.shown) == 0:
		return data, err
	case r.setOff && r.startsTable(slices.Concat(sample{row}, r.pending[:min(len(r.pending), endingRows)]), true):
		return laterTable, nil
	case r.isRemark(row):
		return r.footerKind(row, last, last && len(rest) > 0, ending), nil
	case row.isLabelled():
		return r.totalsKind(row, last)
	}
	kind, err := r.unlabelledKind(row, last && !slices.ContainsFunc(ending, sampleRow.isLabelled))
	if kind != data || err != nil {
		return kind, err
	}
	return r.tailKind(row)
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

// startsTable reports whether the first of some rows reads as a header, or is words that are set off and unlike the table's rows.
func (r *Reader) startsTable(rows sample, setOff bool) bool {
	if len(rows) < 2 || rows[0].isText() || !rows[0].hasOnlyWords() || r.repeatsTitle(rows[0]) || footerPhrase.MatchString(rows[0].firstText()) {
		return false
	}
	header, table := rows[0], rows.block()
	ownWidth := header.extent > len(r.names) || !r.fits(header) && table.agrees()
	unlike := ownWidth || table.contrasts() || r.first.block().clashesWith(header) || header.namedShare() >= 0.5
	return setOff && unlike || rows[1].filled > 1 && !rows[1].Apart && (rows[:2].contrasts() || ownWidth)
}

// answers returns what may become of a row in doubt, short of loading it.
func (r *Reader) answers(kind aside, row sampleRow) (answers []fault.Remedy) {
	if kind != laterTable {
		answers = append(answers, note.Set("Leave it out", kind.option, Skip))
		if kind.option == secondHeader.option && row.filled >= r.header.filled && r.layout.FindTitles {
			// The likelier answer comes first.
			answers = slices.Insert(answers, count(row.namedShare() <= r.header.namedShare()), startOn(row))
		}
		return answers
	}
	answers = append(answers, startOn(row))
	// Labels and values may be a heading, so they are not offered as the table.
	if r.hasData && slices.Concat(sample{r.header.sampleRow}, r.first).holdsTable(row) {
		answers = append(answers, note.Set("Load only the table above it", kind.option, Skip))
	}
	return answers
}
