package undo

import (
	"fmt"

	"github.com/dustin/go-humanize/english"

	"sluice/db/record"
	"sluice/db/storage"
)

// mostNamed keeps a list of columns readable.
const mostNamed = 8

func rows(n int64) string { return english.Plural(int(n), "row", "") }

// Effects says in sentences what undoing the change does.
func (p Plan) Effects() (effects []string) {
	say := func(applies bool, format string, args ...any) {
		if applies {
			effects = append(effects, fmt.Sprintf(format, args...))
		}
	}
	table, loaded := p.Database+"."+p.Table, p.Change == storage.Loaded
	switch {
	case p.Change == storage.Defined && p.RemovesTable:
		say(true, "This change made the view %s, so the view goes.", table)
	case p.Change == storage.Defined:
		say(true, "The view %s gets back the query that it had.", table)
	case p.OfView():
		say(true, "The view %s returns.", table)
	case p.Change == storage.Deleted:
		say(true, "The table %s returns with its %s, its cursors and its history.", table, rows(p.RowsBefore))
	case p.RemovesTable:
		say(true, "This change made %s, so the table goes, with its %s.", table, rows(p.RowsAfter))
	case p.Replaced():
		say(true, "%s loses the %s of this load, and gets back the %s and the columns that it had.", table, rows(p.RowsAfter), rows(p.RowsBefore))
	default:
		say(loaded && p.Counts.Added() > 0, "%s loses the %s that this load added.", table, rows(p.Counts.Added()))
		say(p.Counts.Changed > 0, "Earlier values return to the %s that it changed.", rows(p.Counts.Changed))
		say(p.Counts.Deleted > 0, "%s gets back the %s that this change deleted.", table, rows(p.Counts.Deleted))
		say(p.Change == storage.Altered, "The columns of %s go back to what they were.", table)
		added := record.ColumnNames(p.Added)
		if len(added) > mostNamed+1 {
			added = append(added[:mostNamed], fmt.Sprint(len(added)-mostNamed, " more"))
		}
		say(len(added) > 0, "It loses the %s %s.", english.PluralWord(len(added), "column", ""), english.WordSeries(added, "and"))
		for _, column := range p.Widened {
			say(true, "The column %s is no longer a %s.", column.Name, column.Type)
		}
	}
	say(p.Cursor != nil || p.Change == storage.CursorSet, "The source's cursor goes back to where it was.")
	say(p.Pauses.ID != 0, "The source %s is paused, so that its next run does not redo the load.", p.Pauses.Name)
	return effects
}

// Summary says what came of it.
func (r Result) Summary() string {
	table := r.Database + "." + r.Table
	summary := fmt.Sprintf("Undone: %s has %s.", table, rows(r.Rows))
	switch {
	case r.OfView() && r.RemovesTable:
		summary = fmt.Sprintf("Undone: the view %s is gone.", table)
	case r.OfView():
		summary = fmt.Sprintf("Restored: the view %s is as it was.", table)
	case r.RemovesTable:
		summary = fmt.Sprintf("Undone: the table %s is gone.", table)
	case r.Change == storage.Deleted:
		summary = fmt.Sprintf("Restored: %s has %s.", table, rows(r.Rows))
	}
	if r.Pauses.ID != 0 {
		summary += fmt.Sprintf(" The source %s is paused; resume it when it should load again.", r.Pauses.Name)
	}
	return summary
}
