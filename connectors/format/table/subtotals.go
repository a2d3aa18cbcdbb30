package table

import (
	"slices"

	"sluice/connectors/format/note"
	"sluice/db/fault"
	"sluice/db/record"
)

// mark is a cell that labels a table's subtotals, though it is no known word for them. It may be empty.
type mark struct {
	column int
	text   string
}

// findMark looks for a cell that only rows have which are the sums of those above them.
func (r *Reader) findMark() *mark {
	above := make(sums, len(r.names))
	for _, row := range r.first {
		if r.figures(row, above).addUp() {
			for column, text := range row.texts[:min(len(row.texts), glanceCells)] {
				if m := (&mark{column, text}); !row.class(column).isTyped() && r.marksSums(m) {
					return m
				}
			}
		}
		above.addRow(row, r.summed)
	}
	return nil
}

// marksSums allows for one marked row that is no sum of its group, which may be the grand total.
func (r *Reader) marksSums(m *mark) bool {
	var found, others, digits int
	group := make(sums, len(r.names))
	for _, row := range r.first {
		if !m.labels(row) {
			group.addRow(row, r.summed)
			continue
		}
		numbers := r.figures(row, group)
		found, others, digits = found+count(numbers.addUp()), others+count(!numbers.addUp()), digits+numbers.digits()
		clear(group)
	}
	return found > 1 && others <= 1 && digits > convincingDigits
}

func (m *mark) labels(row sampleRow) bool {
	return m != nil && m.column < len(row.texts) && row.texts[m.column] == m.text
}

// isIn is labels for a row of a batch. It runs for every row.
func (m *mark) isIn(b *record.Batch, cells []record.Cell) bool {
	return m != nil && m.column < len(cells) && b.Value(cells[m.column]).Text == m.text
}

// marked gives a row its label, if it has the mark.
func (m *mark) marked(row sampleRow) sampleRow {
	if row.label < 0 && m.labels(row) {
		row.label = m.column
	}
	return row
}

// showSubtotals reports the figures of a total whose rows count everything twice or three times.
func (all figures) showSubtotals() bool {
	return !all.all(figure.isRate) && slices.ContainsFunc([]float64{2, 3}, func(times float64) bool {
		return all.all(func(f figure) bool {
			f.value *= times
			return f.rows > times*2 && f.isSumOrRate()
		})
	})
}

func hiddenSubtotals(total sampleRow) error {
	return fault.New(fault.Invalid, "the rows above the total on line %d add up to a multiple of it, so some are subtotals that nothing marks; "+
		"export the table without subtotals", total.Line).WithRemedy(note.Set("Load every row as data", totalsRow.option, Keep))
}
