package table

import (
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"

	"sluice/connectors/format/note"
	"sluice/db/record"
)

// What to do with rows that do not look like data.
const (
	Keep = "keep"
	Skip = "skip"
)

// aside is a kind of row that does not look like data.
type aside struct {
	option, what string
	// certain rows are left out unless the option keeps them. Others are loaded
	// and asked about, unless it says either.
	certain bool
}

var (
	totalsRow    = aside{"totals_row", "a row of totals", false}
	secondHeader = aside{"second_header_row", "units or more of the header", false}
	headerRule   = aside{"second_header_row", "a rule below the header", true}
	headerAgain  = aside{"repeated_header", "the header again", true}
	nameAgain    = aside{"repeated_header", "the header again", false}
	footer       = aside{"footer", "a footer", true}
	likelyFooter = aside{"footer", "a footer", false}
	comment      = aside{"footer", "a comment", true}
	laterTable   = aside{"later_tables", "the start of another table", false}
)

// sighting is where a kind of row was first seen, how often, and the place of its note.
type sighting struct {
	row  sampleRow
	more int
	note int
}

// leavesOut reports whether a row is left out, and keeps one note on all of its kind.
func (r *Reader) leavesOut(kind aside, row sampleRow) bool {
	choice := r.layout.Choice(kind.option)
	if choice == Keep {
		return false
	}
	seen := r.seen[kind]
	if seen == nil {
		seen = &sighting{row: row, more: -1, note: len(*r.notes)}
		r.seen[kind], *r.notes = seen, append(*r.notes, note.Note{})
	}
	text := fmt.Sprintf("Line %d (%.40q) looks like %s", seen.row.Line, seen.row.text(), kind.what)
	seen.more++
	if seen.more > 0 {
		text += fmt.Sprintf(" (as %s %d more)", english.PluralWord(seen.more, "does", "do"), seen.more)
	}
	told := note.Note{Option: kind.option, Ask: choice != Skip && !kind.certain}
	if told.Ask {
		told.Text, told.Question = text+", and is loaded as data.", text+". What should become of it?"
		told.Or("Leave it out", Skip)
	} else {
		told.Text = text + ", and is left out."
		told.Or("Load it as data", Keep)
	}
	(*r.notes)[seen.note] = told
	return !told.Ask
}

// takeBack leaves out a row that the batch already has, as a row or as a reject.
func takeBack(b *record.Batch, line int64) {
	if at, found := slices.BinarySearch(b.Lines, line); found {
		for i := range b.Vectors {
			b.Vectors[i].Cells = slices.Delete(b.Vectors[i].Cells, at, at+1)
		}
		b.Lines = slices.Delete(b.Lines, at, at+1)
	} else if at := slices.IndexFunc(b.Rejects, func(r record.Reject) bool { return r.Line == line }); at >= 0 {
		b.Rejects = slices.Delete(b.Rejects, at, at+1)
	} else {
		return
	}
	b.Skipped++
}
