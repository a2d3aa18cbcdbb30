package table

import (
	"regexp"
	"slices"
	"strings"

	"sluice/db/record"
)

// labelCells is how far into a row its label may be.
const labelCells = 3

var (
	// totalStems has the stems of what totals are called, in lower case.
	totalStems = []string{"total", "totaal", "sum", "gesamt", "razem", "итого", "всего", "計", "计", "합계", "all"}

	totalNames = `(grand |sub-?|sous-)?totals?|sum|(gesamt|zwischen|end)?summe|(ins)?gesamt|totale|totaal|totalt|total g[eé]n[eé]ral|summ?a|razem|итого|всего`
	// These are written without spaces around them.
	totalSigns = `合計|総計|小計|合计|总计|小计|합계`
	// totalsLabel is "Total" or "Total (2 items)", which nothing else is called. totalsWord is also in "Total Energies".
	totalsLabel    = regexp.MustCompile(`(?i)^[\s*]*(` + totalNames + `|` + totalSigns + `)\s*($|[:(*]|[-–] )`)
	totalsWord     = regexp.MustCompile(`(?i)(^|\PL)(` + totalNames + `)($|\PL)|^(all|alle|overall)$|` + totalSigns)
	statisticLabel = regexp.MustCompile(`(?i)^\s*(average|avg|mean|median|count|min(imum)?|max(imum)?)\s*:?\s*$`)
)

// saysTotal looks for a stem first, which is many times as quick as the pattern.
func saysTotal(text string) bool {
	if len(text) > longestLabel {
		return false
	}
	lower := strings.ToLower(text)
	return slices.ContainsFunc(totalStems, func(stem string) bool { return strings.Contains(lower, stem) }) && totalsWord.MatchString(text)
}

// hasLabel reports whether the row just read has a word for "total" in its first cells.
func (r *Reader) hasLabel(b *record.Batch) bool {
	cells := r.row.Cells[min(r.header.column, len(r.row.Cells)):]
	return slices.ContainsFunc(cells[:min(labelCells, len(cells))], func(cell record.Cell) bool {
		return cell.HasText() && saysTotal(string(b.Bytes(cell)))
	})
}

func (r sampleRow) isLabelled() bool {
	texts := r.texts[r.indent():]
	return r.hasNumber() && slices.ContainsFunc(texts[:min(labelCells, len(texts))], saysTotal)
}

func (r sampleRow) isStatistic() bool {
	return r.hasNumber() && statisticLabel.MatchString(r.texts[r.indent()])
}

func (r sampleRow) hasNumber() bool { return r.count(number)+r.count(year) > 0 }

// isTotals judges one of a table's last rows. The less its label says, the more its numbers must.
func (r *Reader) isTotals(b *record.Batch, row sampleRow, last bool) bool {
	above := slices.DeleteFunc(slices.Clone(r.first.above(row.Line)), sampleRow.isLabelled)
	if len(above) == 0 || !row.hasNumber() {
		return false
	}
	if totalsLabel.MatchString(row.texts[row.indent()]) {
		return true
	}
	page, all := r.sumsAbove(b, row.Line, r.partLine), r.sumsAbove(b, row.Line, 0)
	addsUp := func() bool {
		// The rows of earlier batches are gone. A running number passes the sum of the first rows, but not of the last.
		if r.filled && above.sums().isPassedBy(row) && (all() == nil || all().isPassedBy(row)) {
			return true
		}
		return page().columnsEqualTo(row) > 0 || all().columnsEqualTo(row) > 0
	}
	switch {
	case row.isLabelled():
		return row.count(date) == 0 && above.alwaysFill(row) || addsUp()
	case row.count(word)+row.count(link) == 0:
		// In a first column, 1, 2, 3 is more likely a count than a sum.
		return above.alwaysFill(row) && (row.indent() > above[0].indent() && addsUp() || all().isBeyondChance(row))
	}
	// Under any other label, a sum must be too long or too frequent to be chance.
	return last && !r.filled && row.count(word) == 1 && row.count(date) == 0 && len(above) >= 3 && all().isBeyondChance(row)
}

// alwaysFill reports whether the row leaves a column empty that every one of these fills.
func (s sample) alwaysFill(row sampleRow) bool {
	for column := range s[0].classes {
		if row.class(column) == empty && !slices.ContainsFunc(s, func(r sampleRow) bool { return r.class(column) == empty }) {
			return true
		}
	}
	return false
}

// startsWithTotals reports whether the first row is the sum of those below it.
func (s sample) startsWithTotals() bool {
	if len(s) < 3 || !s[0].hasNumber() {
		return false
	}
	row, below := s[0], s[1:]
	if !totalsLabel.MatchString(row.texts[row.indent()]) && (row.count(word) > 0 || row.class(0) != empty || !below.alwaysFill(row)) {
		return false
	}
	sums := below.sums()
	return sums.columnsEqualTo(row) > 0 || len(s) >= sampleRows-maxTitleRows && sums.isPassedBy(row)
}

// firstSubtotal finds a labelled row that adds up the rows above it, with more data below.
func (s sample) firstSubtotal() *sampleRow {
	at := slices.IndexFunc(s, sampleRow.isLabelled)
	isData := func(r sampleRow) bool { return r.hasNumber() && r.filled > 1 && !r.isLabelled() && !r.isStatistic() }
	if at < 1 || !slices.ContainsFunc(s[at:], isData) || s[:at].sums().columnsEqualTo(s[at]) == 0 {
		return nil
	}
	return &s[at]
}

// isSubtotal reports whether a row is labelled and filled in as the first subtotal is.
func (r *Reader) isSubtotal(row sampleRow) bool {
	if r.subtotal == nil || !row.isLabelled() {
		return false
	}
	for column := range r.names {
		if (row.class(column) == word) != (r.subtotal.class(column) == word) {
			return false
		}
	}
	return true
}
