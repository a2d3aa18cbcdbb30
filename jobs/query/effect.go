package query

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"sluice/db/storage"
)

// Effect is what a statement did or, in a dry run, would do.
type Effect struct {
	Action Action        `json:"action"`
	Place  storage.Place `json:"place"`
	// Existed, WasView and RowsBefore describe what had the name.
	Existed    bool  `json:"existed,omitempty"`
	WasView    bool  `json:"was_view,omitempty"`
	RowsBefore int64 `json:"rows_before,omitempty"`
	// Rows counts those written or deleted.
	Rows int64 `json:"rows,omitempty"`
	// Skipped says that IF EXISTS or IF NOT EXISTS left nothing to do.
	Skipped bool `json:"skipped,omitempty"`
	// Uncounted says that a dry run cannot tell, since the statement depends on an earlier one.
	Uncounted bool `json:"uncounted,omitempty"`
	// Breaks names what reads a table that is dropped.
	Breaks []string `json:"breaks,omitempty"`
}

// Loses reports whether rows or a table go.
func (e Effect) Loses() bool {
	replaces := e.Action == Overwrite || e.Action == CreateTable && e.Existed
	return !e.Skipped && (replaces || e.Action == Delete || e.Action == Drop)
}

// Sentence words the effect as done, or else as a command that is yet to be given.
func (e Effect) Sentence(done bool) string {
	verb := func(present, past string) string {
		if done {
			return past
		}
		return present
	}
	switch {
	case e.Skipped && e.Existed:
		return fmt.Sprintf("%s %s as it is, since it exists.", verb("Leave", "Left"), e.Place)
	case e.Skipped:
		return fmt.Sprintf("%s nothing, since there is no %s.", verb("Drop", "Dropped"), e.Place)
	case e.Uncounted:
		return fmt.Sprintf("%s %s. The rows depend on an earlier statement, so they are not counted.", plainActions[e.Action], e.Place)
	}
	var sentence string
	switch {
	case e.Action == Drop && e.WasView:
		sentence = fmt.Sprintf("%s the view %s.", verb("Drop", "Dropped"), e.Place)
	case e.Action == Drop:
		sentence = fmt.Sprintf("%s the table %s with its %s.", verb("Drop", "Dropped"), e.Place, rows(e.RowsBefore))
	case e.Action == Delete:
		sentence = fmt.Sprintf("%s %s of the %s in %s.", verb("Delete", "Deleted"), humanize.Comma(e.Rows), rows(e.RowsBefore), e.Place)
	case e.Action == Insert:
		sentence = fmt.Sprintf("%s %s to the %s in %s.", verb("Add", "Added"), rows(e.Rows), humanize.Comma(e.RowsBefore), e.Place)
	case e.Action == Refresh:
		sentence = fmt.Sprintf("%s the derived table %s.", verb("Rebuild", "Rebuilt"), e.Place)
	case e.Action == CreateView && e.Existed:
		sentence = fmt.Sprintf("%s the query of the view %s.", verb("Replace", "Replaced"), e.Place)
	case e.Action == CreateView:
		sentence = fmt.Sprintf("%s the view %s.", verb("Create", "Created"), e.Place)
	case e.Action == CreateDerived && e.Existed:
		sentence = fmt.Sprintf("%s the query of the derived table %s, which gives it %s in place of %s.",
			verb("Replace", "Replaced"), e.Place, rows(e.Rows), humanize.Comma(e.RowsBefore))
	case e.Action == CreateDerived:
		sentence = fmt.Sprintf("%s the derived table %s with %s. It is rebuilt when a table that it reads changes.", verb("Create", "Created"), e.Place, rows(e.Rows))
	case e.Existed:
		sentence = fmt.Sprintf("%s the %s of %s with %s.", verb("Replace", "Replaced"), rows(e.RowsBefore), e.Place, humanize.Comma(e.Rows))
	default:
		sentence = fmt.Sprintf("%s the table %s with %s.", verb("Create", "Created"), e.Place, rows(e.Rows))
	}
	if len(e.Breaks) > 0 {
		sentence += " That breaks " + strings.TrimSpace(english.WordSeries(e.Breaks, "and")) + "."
	}
	return sentence
}

var plainActions = map[Action]string{
	CreateTable: "Create or replace the table", CreateView: "Define the view", CreateDerived: "Define the derived table",
	Insert: "Add rows to", Overwrite: "Replace the rows of", Delete: "Delete rows from", Drop: "Drop", Refresh: "Rebuild",
}

func rows(n int64) string { return humanize.Comma(n) + " " + english.PluralWord(int(n), "row", "") }
