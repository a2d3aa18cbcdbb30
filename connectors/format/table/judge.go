package table

import "slices"

// tailRows is more rows of figures than a report puts below its totals.
const tailRows = 5

// place is where a row stands.
type place struct {
	// setOff says that the row above is blank or left out, and last that the row below, if any, is no plain row of data.
	setOff, last bool
}

// kindOf judges a row that has been taken from the pending ones.
func (r *Reader) kindOf(row sampleRow) (aside, error) {
	if r.header.isRow(row) {
		return r.headerKind(row)
	}
	below, err := r.peek(tailRows)
	if err != nil || len(r.shown) == 0 {
		return data, err
	}
	if r.above.isHeader() && !row.Apart {
		if kind := r.unitsKind(row); kind != data {
			return kind, nil
		}
	}
	at := place{setOff: row.Apart || r.followsAside(), last: len(below) == 0 || r.endsData(below[0])}
	switch {
	case row.filled > 1 && row.isRule():
		return footer, nil
	case at.setOff && r.startsTable(row, below):
		return laterTable, nil
	case row.isLabelled():
		return r.totalsKind(row, at)
	case r.isRemark(row) && (!r.hasSums || !row.hasNumber()):
		return r.footerKind(row, at), nil
	case at.last && row.label == row.indent && !row.agreesWith(r.typical):
		// Its figures may be formulas.
		return totalsRow.given(false, true), nil
	}
	kind, err := r.unlabelledKind(row, at)
	if kind == data && at.setOff && r.isTail(row, below) {
		kind = footer.given(false, true)
	}
	return kind, err
}

func (r *Reader) followsAside() bool { return r.hasData && r.above != data && !r.above.isHeader() }

func (r *Reader) endsData(row sampleRow) bool {
	return row.Apart || row.isLabelled() || r.isRemark(row) || r.header.isRow(row)
}

// startsTable reports a row of words that is unlike the table's rows, or that names those below it.
func (r *Reader) startsTable(row sampleRow, below sample) bool {
	if len(below) == 0 || row.isText() || !row.hasOnlyWords() || r.isWordedAsFooter(row) {
		return false
	}
	return r.isMisplaced(row) || row.namedShare() >= 0.5 || slices.Concat(sample{row}, below).block().contrasts()
}

// isTail reports one of a few last rows that may be a tax or a balance, since they follow totals or lack a value.
func (r *Reader) isTail(row sampleRow, below sample) bool {
	if len(below) >= tailRows || r.hasSums {
		return false
	}
	if r.followsAside() {
		return r.lacksValue(row) || !slices.ContainsFunc(below, sampleRow.isLabelled)
	}
	return len(r.first.block()) > 2 && all(slices.Concat(sample{row}, below), r.lacksValue)
}

// isMisplaced reports a row that has other cells than the table's rows, in number or in kind.
func (r *Reader) isMisplaced(row sampleRow) bool { return !r.fits(row) || !row.agreesWith(r.typical) }

// lacksValue reports whether a row leaves empty a column that the other first rows all fill.
func (r *Reader) lacksValue(row sampleRow) bool {
	return slices.ContainsFunc(r.shown, func(i int) bool {
		fills := func(other sampleRow) bool { return other.class(i) != empty || other.Line == row.Line }
		return row.class(i) == empty && r.typical.class(i) != empty && all(r.first.block(), fills)
	})
}
