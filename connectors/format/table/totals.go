package table

import (
	"slices"
)

// It is no chance if figures with so many digits that count are the sums of several rows, where totals belong. Elsewhere it takes twice as many.
const convincingDigits = 3

// totalsKind leaves out a row that is labelled as totals and adds up. If anything else
// points to totals it is in doubt, and if nothing does it is a company called Total.
func (r *Reader) totalsKind(row sampleRow, last bool) (aside, error) {
	numbers, err := r.addUp(row)
	addsUp, standsOut := numbers.addUp(), r.standsOut(row)
	if r.hasDetails(row, row.label) {
		return totalsRow.given(addsUp && standsOut, addsUp || standsOut && (last || isReportLabel(row.texts[row.label]))), err
	}
	if last && !addsUp && numbers.showSubtotals() {
		return data, hiddenSubtotals(row)
	}
	placed := last || !r.hasData || r.hasTotals || slices.ContainsFunc(r.pending, sampleRow.isLabelled)
	digits := numbers.digits()
	plain := isPlainLabel(row.texts[row.label])
	noChance := standsOut || digits >= 2*convincingDigits || placed && (digits >= convincingDigits || (plain || r.hasTotals) && numbers.all(figure.isSumOrRate))
	// A total below another need not add up, since it may cover rows that the file lacks.
	proven := addsUp && noChance || r.belowTotals && standsOut
	overall := numbers.count(figure.reachesSum)*2 > len(numbers) ||
		plain && len(numbers) > 0 && numbers.count(figure.mayBeOverall)*2 >= len(numbers)
	return totalsRow.given(proven, addsUp || standsOut || r.hasTotals || last && overall || numbers.count(figure.isNearSum) > 0), err
}

// unlabelledKind judges a row by its numbers alone, if it is first, last or has no name. "Average" may be a grade, and "Max" a person.
func (r *Reader) unlabelledKind(row sampleRow, last bool) (aside, error) {
	lead := row.class(r.shown[0])
	nameless := lead == empty && r.lacksValue(row) || lead == word && r.fits(row) && r.isUnlikeData(row)
	nameless = nameless && !r.hasDetails(row, r.shown[0])
	statistic := (last || nameless || lead == empty) && row.isStatistic() && !r.hasDetails(row, row.indent)
	if statistic && r.belowTotals {
		return totalsRow, nil
	}
	if !statistic && (r.hasData && !last && !nameless || !r.mayBeSum(row)) {
		return data, nil
	}
	numbers, err := r.addUp(row)
	isMean := statistic && numbers.count(figure.isMean) > 0
	overall := last && len(r.first) > 2 && numbers.count(figure.reachesSum) > 0 && numbers.count(figure.mayBeOverall)*2 > len(numbers)
	return totalsRow.given(false, isMean || numbers.digits() >= convincingDigits || nameless && (overall || numbers.addUp() && (last || !r.hasData))), err
}

// mayBeSum tells from the first rows alone whether a row is worth reading the table again for.
// A running number passes their sum too, but by far less than a sum of so many rows would.
func (r *Reader) mayBeSum(row sampleRow) bool {
	first := make(sums, len(r.names))
	for _, other := range r.first.without(func(other sampleRow) bool { return other.Line == row.Line }) {
		first.addRow(other, r.summed)
	}
	return r.figures(row, first).count(func(f figure) bool { return f.reachesSum() && f.share()*f.rows*20 > float64(row.Line) }) > 0
}

// standsOut reports whether a labelled row is written as no row of data is.
func (r *Reader) standsOut(row sampleRow) bool {
	misplaced := r.typical.class(row.label).isTyped() || !slices.Contains(r.shown, row.label)
	return row.Apart || !r.fits(row) || misplaced || r.lacksValue(row) || isReportLabel(row.texts[row.label])
}

// lacksValue reports whether a row leaves empty a column that the first rows all fill.
func (r *Reader) lacksValue(row sampleRow) bool {
	return slices.ContainsFunc(r.shown, func(column int) bool {
		fills := func(other sampleRow) bool {
			return other.class(column) != empty || other.filled == 1 || other.Line == row.Line
		}
		return row.class(column) == empty && r.typical.class(column) != empty && r.first.block().all(fills)
	})
}

// hasDetails reports whether a row has words, dates or years beside its label, as data has.
// A value that all rows share is none, and nor is the name of its group, before the label.
func (r *Reader) hasDetails(row sampleRow, label int) bool {
	return row.has(func(i int, c class) bool {
		shares := func(other sampleRow) bool { return other.class(i) == c && other.texts[i] == row.texts[i] }
		namesGroup := i < label && c == word && shares(r.previous)
		return i != label && c != empty && c != number && c == r.typical.class(i) && !namesGroup && !r.first.all(shares)
	})
}
