package erase

import (
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
)

// Who names the identifiers.
func (r Report) Who() string { return english.OxfordWordSeries(r.Identifiers, "and") }

// Summary says in a sentence who was found or erased, and where.
func (r Report) Summary() string {
	verb, rows := "Found", count(r.Rows, "row", "rows")
	if r.Request != 0 {
		verb = "Erased"
	}
	if r.Request != 0 && r.Redact {
		rows += " blanked"
	}
	return fmt.Sprintf("%s %s: %s in %s, %s in undo data, %s, %s and %s.", verb, r.Who(), rows,
		count(int64(len(r.Tables)), "table", "tables"), humanize.Comma(r.KeptRows), count(int64(r.Rejects), "reject", "rejects"),
		count(int64(r.Results), "stored result", "stored results"), count(int64(r.Texts), "mention in past queries and logs", "mentions in past queries and logs"))
}

// Question asks whether to go ahead.
func (r Report) Question() string { return "Erase " + r.Who() + "?" }

// Consequence says what going ahead would do.
func (r Report) Consequence() string {
	rows := count(r.Rows, "row", "rows")
	if !r.Redact {
		return "This deletes " + rows + " for good, and later loads leave the person out."
	}
	columns := slices.Clone(r.Blank)
	for _, table := range r.Tables {
		columns = append(columns, table.Columns...)
	}
	slices.Sort(columns)
	if len(columns) == 0 {
		return "Later loads blank the person's identifiers."
	}
	return fmt.Sprintf("This blanks %s in %s for good, and in later loads.", english.OxfordWordSeries(slices.Compact(columns), "and"), rows)
}

func count(n int64, one, many string) string {
	return humanize.Comma(n) + " " + english.PluralWord(int(n), one, many)
}
