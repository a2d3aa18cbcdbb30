package table

import (
	"slices"
	"strings"

	"sluice/db/record"
)

// totalsKind leaves out a row that is labelled as totals and adds up. If anything else
// points to totals it is in doubt, and if nothing does it is a company called Total.
func (r *Reader) totalsKind(row sampleRow, last bool, below sample) (aside, error) {
	if !row.isLabelled() {
		return r.unlabelledKind(row, last && !slices.ContainsFunc(below, sampleRow.isLabelled))
	}
	numbers, err := r.addUp(row)
	named := labelOf(row.texts[row.label]) >= plainLabel
	standsOut, bare := r.standsOut(row), !r.hasDetails(row, row.label)
	amongTotals := named && r.hasTotals
	// A total below another need not add up, since it may cover rows that the file lacks.
	if numbers.count(figure.isSum) > 0 || named && r.followsTotals() {
		placed := last || !r.hasData || slices.ContainsFunc(r.pending, sampleRow.isLabelled)
		noChance := numbers.count(figure.isSum) > 1 || numbers.count(figure.isLongSum) > 0 || placed && numbers.count(figure.isSumOfSeveral) > 0
		return totalsRow.given(standsOut || bare && (noChance || amongTotals), true), err
	}
	near := numbers.count(figure.isNearSum) > 0
	overall := numbers.count(figure.reachesSum) > 0 || len(numbers) > 0 && numbers.count(figure.mayBeOverall)*2 >= len(numbers)
	closes := standsOut || near || bare && (named && overall || numbers.count(figure.reachesSum)*2 > len(numbers))
	return totalsRow.given(false, amongTotals || named && standsOut || bare && near || last && closes), err
}

// unlabelledKind judges a first or last row by its numbers. "Average" may be a grade, and "Max" a person.
func (r *Reader) unlabelledKind(row sampleRow, last bool) (aside, error) {
	statistic := last && row.isStatistic() && !r.hasDetails(row, row.indent)
	if statistic && r.followsTotals() {
		return totalsRow, nil
	}
	average := statistic && opensEnding([]byte(row.firstText()))
	nameless := !slices.Contains(row.classes, word) && r.typical.class(r.shown[0]) != empty && row.class(r.shown[0]) == empty
	opens := !r.hasData && (nameless || strings.HasPrefix(row.firstText(), "All "))
	if !average && (!last && !opens || !r.mayBeSum(row, nameless || opens)) {
		return data, nil
	}
	numbers, err := r.addUp(row)
	// In a running number, the third is the sum of the first two.
	noChance := (numbers.count(figure.isSumOfSeveral) > 1 || numbers.count(figure.isLongSum) > 0) && (opens || numbers[0].rows > 2)
	return totalsRow.given(false, noChance || nameless && numbers.count(figure.isSum) > 0 || average && numbers.count(figure.isNearMean) > 0), err
}

// mayBeSum tells from the first rows alone whether a row is worth reading the table again for.
// A running number passes their sum too, but by far less than a sum of so many rows would.
func (r *Reader) mayBeSum(row sampleRow, nameless bool) bool {
	var b record.Batch
	first := make(sums, len(r.names))
	for _, other := range r.first.without(func(other sampleRow) bool { return other.Line == row.Line }) {
		first.add(&b, other.replay(&b), r.typical)
	}
	return r.figures(row, first).count(func(f figure) bool { return f.reachesSum() && (nameless || f.share()*f.rows*20 > float64(row.Line)) }) > 0
}

func (r *Reader) followsTotals() bool { return r.hasData && r.above.option == totalsRow.option }

// standsOut reports whether a labelled row is written as no row of data is.
func (r *Reader) standsOut(row sampleRow) bool {
	var lacksValue bool
	for _, column := range r.shown {
		hasValue := func(other sampleRow) bool { return other.class(column) != empty || other.filled == 1 }
		lacksValue = lacksValue || row.class(column) == empty && r.typical.class(column) != empty && r.first.all(hasValue)
	}
	unnamed := r.Header && row.label < len(r.names) && r.names[row.label] == "" && r.typical.class(row.label) == empty
	misplaced := unnamed || r.typical.class(row.label).isTyped()
	return lacksValue || row.Apart || !r.fits(row) || misplaced || labelOf(row.texts[row.label]) == reportLabel
}

// hasDetails reports whether a row has words, dates or years beside its label, as data has. A value that all rows share is none.
func (r *Reader) hasDetails(row sampleRow, label int) bool {
	return row.has(func(i int, c class) bool {
		shares := func(other sampleRow) bool { return other.class(i) == c && other.texts[i] == row.texts[i] }
		return i != label && c != empty && c != number && c == r.typical.class(i) && !r.first.all(shares)
	})
}
