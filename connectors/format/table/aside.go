package table

import (
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"

	"sluice/connectors/format/note"
	"sluice/db/fault"
)

// What to do with rows that do not look like data.
const (
	Keep = "keep"
	Skip = "skip"
)

// aside is a kind of row that does not look like data. The zero value is data.
type aside struct {
	option, what string
	// doubtful rows may be data all the same, so somebody has to say which.
	doubtful bool
}

var (
	data         = aside{}
	totalsRow    = aside{option: "totals_row", what: "a row of totals"}
	secondHeader = aside{option: "second_header_row", what: "units or more of the header"}
	headerAgain  = aside{option: "repeated_header", what: "the header again"}
	footer       = aside{option: "footer", what: "a footer or a remark"}
	laterTable   = aside{option: "later_tables", what: "the start of another table", doubtful: true}
)

// given returns the kind if the signs prove it, the kind in doubt if they only suggest it, and otherwise data.
func (kind aside) given(proven, suggested bool) aside {
	if !proven && !suggested {
		return data
	}
	kind.doubtful = !proven
	return kind
}

func (kind aside) is(other aside) bool { return kind.option == other.option }
func (kind aside) isHeader() bool      { return kind.is(headerAgain) || kind.is(secondHeader) }

// sighting is the note on a kind of row: its place, its words for the first row, and how many rows there were.
type sighting struct {
	note, rows int
	first      string
}

// leaveOut keeps one note on all rows of a kind. A doubtful row is left
// out only for now: its note is a question, and a load stops at it.
func (r *Reader) leaveOut(kind aside, row sampleRow) {
	r.above = kind
	r.leftOut = append(r.leftOut, row.Line)
	r.hasTotals = r.hasTotals || kind.is(totalsRow)
	kind.doubtful = kind.doubtful && r.layout.Choice(kind.option) != Skip
	seen := r.seen[kind]
	if seen == nil {
		seen = &sighting{note: len(*r.notes), first: fmt.Sprintf("Line %d (%.40q) looks like %s", row.Line, row.text(), kind.what)}
		r.seen[kind] = seen
		told := r.notes.Tell(kind.option, "")
		if kind.doubtful {
			told.Ask, told.Remedies = true, r.answers(kind, row)
		}
		told.Or("Load it as data", Keep)
	}
	text, outcome := seen.first, ", and is left out."
	if seen.rows > 0 {
		text += fmt.Sprintf(" (as %s %d more)", english.PluralWord(seen.rows, "does", "do"), seen.rows)
	}
	if kind.doubtful {
		outcome = ", but may be data. What should become of it?"
	}
	seen.rows++
	(*r.notes)[seen.note].Text = text + outcome
}

// answers returns what may become of a row in doubt, short of loading it.
func (r *Reader) answers(kind aside, row sampleRow) []fault.Remedy {
	leave := note.Set("Leave it out", kind.option, Skip)
	switch {
	case kind == laterTable && slices.Concat(sample{r.header.sampleRow}, r.first).holdsTable(row.filled):
		return []fault.Remedy{startOn(row), note.Set("Load only the table above it", kind.option, Skip)}
	case kind == laterTable:
		// What is above may be a heading, so it is not offered as the table.
		return []fault.Remedy{startOn(row)}
	case kind.is(secondHeader) && row.filled >= r.header.filled && r.layout.FindTitles:
		return []fault.Remedy{leave, startOn(row)}
	}
	return []fault.Remedy{leave}
}
