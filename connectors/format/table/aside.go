package table

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"

	"sluice/connectors/format/note"
	"sluice/db/fault"
	"sluice/db/record"
)

// What to do with rows that do not look like data.
const (
	Keep = "keep"
	Skip = "skip"
)

// aside is a kind of row that does not look like data. The zero value is data.
type aside struct {
	option, what string
	// skipLabel words the answer that leaves the row out, if that takes more rows with it.
	skipLabel string
	// doubtful rows may be data all the same, so somebody has to say which.
	doubtful bool
}

var (
	data         = aside{}
	totalsRow    = aside{option: "totals_row", what: "a row of totals"}
	secondHeader = aside{option: "second_header_row", what: "units or more of the header"}
	headerAgain  = aside{option: "repeated_header", what: "the header again"}
	footer       = aside{option: "footer", what: "a footer"}
	laterTable   = aside{option: "later_tables", what: "the start of another table", skipLabel: "Load only the table above it", doubtful: true}
)

// inDoubt returns the kind for a row that may also be data.
func (kind aside) inDoubt() aside {
	kind.doubtful = true
	return kind
}

// sighting is where a kind of row was first seen, how often, and the place of its note.
type sighting struct {
	row   sampleRow
	times int
	note  int
	// answers are those that the first row has besides keeping it and leaving it out.
	answers []fault.Remedy
}

// leavesOut reports whether a row is left out, and keeps one note on all of its
// kind. A doubtful row is left out only for now: its note is a question, with
// any other answers that are given here, and a load stops at it.
func (r *Reader) leavesOut(kind aside, row sampleRow, answers ...fault.Remedy) bool {
	if kind == data || r.layout.Choice(kind.option) == Keep {
		return false
	}
	kind.doubtful = kind.doubtful && r.layout.Choice(kind.option) != Skip
	at, known := slices.BinarySearch(r.leftOut, row.Line)
	if !known {
		r.leftOut = slices.Insert(r.leftOut, at, row.Line)
	}
	seen := r.seen[kind]
	if seen == nil {
		seen = &sighting{row: row, note: len(*r.notes), answers: answers}
		r.seen[kind], *r.notes = seen, append(*r.notes, note.Note{})
	}
	seen.times++
	(*r.notes)[seen.note] = seen.tell(kind)
	return true
}

func (s *sighting) tell(kind aside) note.Note {
	text := fmt.Sprintf("Line %d (%.40q) looks like %s", s.row.Line, s.row.text(), kind.what)
	if more := s.times - 1; more > 0 {
		text += fmt.Sprintf(" (as %s %d more)", english.PluralWord(more, "does", "do"), more)
	}
	told := note.Note{Option: kind.option, Ask: kind.doubtful}
	told.Text = text + ", and is left out."
	if kind.doubtful {
		told.Text, told.Remedies = text+", but may be data. What should become of it?", slices.Clone(s.answers)
		told.Or(cmp.Or(kind.skipLabel, "Leave it out"), Skip)
	}
	told.Or("Load it as data", Keep)
	return told
}

// takeBack leaves out a row that the batch already has, as a row or as a reject.
func takeBack(b *record.Batch, line int64) {
	if at, found := slices.BinarySearch(b.Lines, line); found {
		for i := range b.Vectors {
			b.Vectors[i].Cells = slices.Delete(b.Vectors[i].Cells, at, at+1)
		}
		b.Lines = slices.Delete(b.Lines, at, at+1)
	}
	b.Rejects = slices.DeleteFunc(b.Rejects, func(r record.Reject) bool { return r.Line == line })
	b.Skipped++
}
