package workbench

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"sluice/db/storage"
	"sluice/handlers/console/respond"
	"sluice/handlers/httpio"
	"sluice/jobs/table"
	"sluice/views/kit"
	"sluice/views/pages/workbench"
)

const changesAPage = 50

var changeTitles = map[storage.EntryKind]string{
	storage.Created: "Created", storage.Deleted: "Deleted", storage.Altered: "Columns changed", storage.CursorSet: "Cursor set",
	storage.Renamed: "Renamed", storage.Moved: "Moved", storage.Configured: "Settings changed", storage.Indexed: "Index changed",
	storage.RowsDeleted: "Rows deleted", storage.Defined: "Query set", storage.Rebuilt: "Rebuilt",
	storage.Expired: "Rows expired", storage.Erased: "Rows erased", storage.Reversed: "Undo",
}

func (h *Handlers) loads(c echo.Context) error {
	shown, err := h.table(c)
	if err != nil {
		return err
	}
	ctx, actor := httpio.Caller(c)
	paging := kit.Paging{Address: c.Request().URL, Size: changesAPage}
	steps, keptBytes, historyErr := h.Tables.Ledger(ctx, actor, shown.Database, shown.Name, paging.AfterID(), paging.Size+1)
	undoDays, daysErr := h.Undo.Days(ctx)
	if err := cmp.Or(historyErr, daysErr); err != nil {
		return err
	}
	entries, pager := kit.Cut(paging, steps, 0, func(e table.Step) string { return fmt.Sprint(e.ID) })
	ledger := workbench.Ledger{Table: shown, Pager: pager, KeptBytes: keptBytes, UndoDays: undoDays}
	for _, e := range entries {
		change := workbench.LedgerEntry{
			ID: e.ID, JobID: e.JobID, At: e.At, Title: stepTitle(e), Details: details(e.Entry),
			Rows: e.RowsAfter, Growth: e.RowsAfter - e.RowsBefore, KeptBytes: e.KeptBytes,
			Newest: e.Newest, Undone: e.State == storage.Undone,
		}
		for _, source := range shown.Sources {
			if source.Key == e.Source {
				change.Source = source
			}
		}
		ledger.Changes = append(ledger.Changes, change)
	}
	return respond.Page(c, workbench.Loads(ledger))
}

func stepTitle(step table.Step) string {
	if step.Chunks > 0 {
		return kit.Plural(step.Chunks, "streaming import")
	}
	if step.Change == storage.Loaded && step.State == storage.Idle && step.Counts.Read == 0 {
		return "Nothing new"
	}
	if step.Mode != "" && step.Change != storage.Rebuilt {
		return kit.MethodName(step.Mode)
	}
	return changeTitles[step.Change]
}

func details(e storage.Entry) (parts []string) {
	say := func(applies bool, text string) {
		if applies {
			parts = append(parts, text)
		}
	}
	phrase := factsPhrase(e)
	say(phrase != "", phrase)
	say(e.Change == storage.Loaded, kit.Plural(e.Counts.Loaded, "row")+" loaded")
	say(e.Change == storage.RowsDeleted, kit.Plural(e.Counts.Deleted, "row"))
	say(e.Change == storage.Rebuilt && e.Counts.Unchanged > 0, "the same rows")
	say(e.Change == storage.Loaded && e.Counts.Compared(), e.Counts.Fates())
	say(e.State == storage.Idle, "nothing to undo")
	say(e.Counts.Rejected > 0, kit.Count(e.Counts.Rejected)+" rejected")
	say(e.Counts.Skipped > 0, kit.Count(e.Counts.Skipped)+" skipped")
	say(len(e.Added) > 0 && !e.Mode.Replaces(), kit.Plural(int64(len(e.Added)), "column")+" added")
	for _, column := range e.Widened {
		say(true, fmt.Sprintf("%s became %s", column.Name, column.Type))
	}
	return parts
}

// factsPhrase says in a few words what a change other than a load did.
func factsPhrase(e storage.Entry) string {
	facts := e.Facts
	switch {
	case e.Change == storage.Deleted:
		return facts.From
	case e.Change == storage.Renamed:
		return fmt.Sprintf("from %s to %s", facts.From, facts.To)
	case e.Change == storage.Moved && facts.From != "":
		return "from database " + facts.From
	case e.Change == storage.Moved && facts.To != "":
		return "to database " + facts.To
	case e.Change == storage.Moved:
		return "a source's cursor"
	case e.Change == storage.Indexed && facts.To != "":
		return "indexed " + facts.To
	case e.Change == storage.Indexed:
		return "removed the index of " + facts.From
	case e.Change == storage.Expired:
		return "rows from before " + facts.Before.Format(time.DateTime) + " UTC"
	case e.Change == storage.Erased:
		return "by " + strings.Join(facts.Columns, ", ")
	case e.Change == storage.Reversed:
		return facts.Undone.String()
	case facts.From != "":
		return fmt.Sprintf("renamed %s to %s", facts.From, facts.To)
	case len(facts.Columns) > 0:
		return "removed " + strings.Join(facts.Columns, ", ")
	}
	return ""
}
