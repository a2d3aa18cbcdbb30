package table

import (
	"slices"
	"strings"

	"sluice/db/record"
)

// totals is what a reader knows of a table's rows of totals.
type totals struct {
	// adder is nil until a row has to be checked.
	adder *adder
	// found counts the rows of totals so far, and last is the latest.
	found int
	last  sampleRow
	// plain says that the only one so far is filled in as data is.
	plain bool
}

// leavesOutTotals judges a row that has a label or is the table's last.
func (r *Reader) leavesOutTotals(row sampleRow, atEnd bool) (bool, error) {
	if !row.hasNumber() || len(r.shown) == 0 || row.Line < r.totals.last.Line || r.layout.Choice(totalsRow.option) == Keep {
		return false, nil
	}
	judge := r.judgeLabelled
	if row.label() < 0 {
		judge = r.judgeUnlabelled
	}
	kind, err := judge(row, atEnd)
	if err != nil || !r.leavesOut(kind, row) {
		return false, err
	}
	r.totals.found++
	r.totals.last = row
	r.totals.plain = r.totals.found == 1 && r.lastData > 0 && !kind.doubtful && !r.standsOut(row)
	return true, nil
}

// judgeLabelled leaves out a row that is labelled as totals and adds up. With
// one other sign it is in doubt, and with none it is a company called Total.
func (r *Reader) judgeLabelled(row sampleRow, atEnd bool) (aside, error) {
	label := row.label()
	named, standsOut := labelOf(row.texts[label]) >= plainLabel, r.standsOut(row)
	if named && r.totals.last.Line > r.lastData && r.lastData > 0 {
		return totalsRow, nil // One row of totals follows another.
	}
	sum, err := r.addUp(row, label)
	switch {
	case err != nil:
		return data, err
	case sum.columns == 0:
		if named && (standsOut || r.totals.found > 0 || atEnd && (sum.nearly && !r.hasDetails(row, label) || r.beforeLast.isStatistic())) || standsOut && atEnd {
			return totalsRow.inDoubt(), nil
		}
		return data, nil
	case standsOut:
		return totalsRow, nil
	case sum.ofGroup || r.hasDetails(row, label):
		return totalsRow.inDoubt(), nil
	case sum.columns > 1, sum.rows > 1 && (named || sum.beyondChance), named && r.totals.found > 0:
		return totalsRow, nil
	}
	return totalsRow.inDoubt(), nil
}

// judgeUnlabelled doubts a first or last row that adds up, if it has no name, one such as "All campaigns", or the sum is too long to be chance.
func (r *Reader) judgeUnlabelled(row sampleRow, atEnd bool) (aside, error) {
	if atEnd && row.isStatistic() && r.totals.found > 0 {
		return totalsRow, nil
	}
	if atEnd && row.isStatistic() && r.lastData > 0 {
		return r.judgeAverage(row)
	}
	nameless := !slices.Contains(row.classes, word) && r.column(r.shown[0]).class != empty && row.class(r.shown[0]) == empty
	ofAll := strings.HasPrefix(row.firstText(), "All ")
	if !atEnd && (!nameless && !ofAll || r.lastData > 0) || !r.mayBeSum(row) {
		return data, nil
	}
	sum, err := r.addUp(row, -1)
	if sum.rows > 1 && (nameless || ofAll && sum.columns > 1) || sum.rows > 2 && (sum.columns > 1 || sum.beyondChance) {
		return totalsRow.inDoubt(), err
	}
	return data, err
}

// judgeAverage doubts a last row that is named as a statistic and holds a mean. "Average" may be a grade, too.
func (r *Reader) judgeAverage(row sampleRow) (aside, error) {
	sum, err := r.addUp(row, -1)
	if sum.average && !r.hasDetails(row, row.indent) {
		return totalsRow.inDoubt(), err
	}
	return data, err
}

// standsOut reports whether a labelled row is written as no row of data is.
func (r *Reader) standsOut(row sampleRow) bool {
	label := row.label()
	if label < 0 {
		return false
	}
	if row.Apart || !r.fits(row) || labelOf(row.texts[label]) == reportLabel {
		return true
	}
	unnamed := label >= len(r.names) || r.Header && r.names[label] == "" && r.column(label).class == empty
	for i, column := range r.columns {
		if column.alwaysFilled && row.class(i) == empty {
			return true
		}
	}
	return unnamed || r.column(label).class.isTyped() || !slices.ContainsFunc(r.columns, func(c column) bool { return c.class.isNumber() }) && len(r.first) > 0
}

// hasDetails reports whether a row has words, dates or years beside its label, as data has.
func (r *Reader) hasDetails(row sampleRow, label int) bool {
	for i, class := range row.classes {
		if i != label && class != empty && class != number && class == r.column(i).class {
			return true
		}
	}
	return false
}

// checkLoneTotals doubts a plain row of totals after all, if data and no more totals came after it on its page.
func (r *Reader) checkLoneTotals(b *record.Batch) {
	lastData := r.lastData
	if b.Len() > 0 {
		lastData = b.Lines[b.Len()-1] // The footer has been taken back.
	}
	if r.totals.plain && lastData > r.totals.last.Line && r.layout.Choice(totalsRow.option) == "" {
		question := sighting{row: r.totals.last, times: 1}
		(*r.notes)[r.seen[totalsRow].note] = question.tell(totalsRow.inDoubt())
	}
	r.totals.plain = false
}
