package table

import (
	"errors"
	"io"
	"slices"

	"sluice/db/fault"
	"sluice/db/record"
)

// isLaterTable reports whether a row after a gap is the header of another table, which is left out with all below it.
func (r *Reader) isLaterTable(b *record.Batch) (bool, error) {
	if r.layout.Choice(laterTable.option) == Keep {
		r.afterGap = false
		return false, nil
	}
	row := describe(b, r.row)
	r.afterGap = r.isRemark(row)
	if row.isText() || !row.hasOnlyWords() || r.isWordedAsFooter(row) {
		return false, nil
	}
	r.row.Source = row.Source // Reading on spoils the original.
	next, err := r.peek()
	if err != nil || next.filled < 2 || next.Apart && !r.spacedOut {
		return false, err
	}
	names := sample{row, next}.contrasts()
	otherWidth := !r.fits(row) && len(next.Cells) == len(row.Cells) && row.Source != nil
	if !names && !otherWidth {
		return false, nil
	}
	if err := r.settleEnding(b, true); err != nil {
		return false, err
	}
	r.ended = r.leavesOut(laterTable, row, startOn(row))
	if seen := r.seen[laterTable]; seen != nil && r.lastData == 0 {
		// Without the later table, no rows would be left.
		question := &(*r.notes)[seen.note]
		question.Remedies = slices.DeleteFunc(question.Remedies, func(answer fault.Remedy) bool { return answer.Settings[0].Value == Skip })
	}
	return true, nil
}

// peek returns the row after the current one, which is empty at the end of the file.
func (r *Reader) peek() (sampleRow, error) {
	if len(r.pending) == 0 {
		var b record.Batch
		var row Row
		if err := r.rows.Next(&b, &row); errors.Is(err, io.EOF) {
			return sampleRow{}, nil
		} else if err != nil {
			return sampleRow{}, err
		}
		r.pending = append(r.pending, describe(&b, row))
	}
	return r.pending[0], nil
}
