package shopify

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"sluice/connectors"
	"sluice/connectors/window"
	"sluice/db/fault"
	"sluice/db/record"
)

// table is one run's share of a reading: its target, its window and its rows so far.
type table struct {
	target
	run *connectors.Run
	// selected is what the table asks of each listed record.
	selected *selection

	// window is the time that the run accounts for.
	window record.Range
	// followed is byCreation or byChange, and timeColumn the rows' column for it.
	followed, timeColumn string
	// searched is the range in which records are looked for, by the time searchedBy, and kept
	// that of the rows to write, by timeColumn. Only a merge takes these beyond the window.
	searched, kept record.Range
	searchedBy     string
	// createdFrom is set if edits are followed for the rows created since then.
	createdFrom time.Time
	// status is that of the orders to read, or "" if the target has no such choice.
	status string

	part *json.Encoder
	// written and outside count the rows in and out of the window.
	written, outside int64
	// listed names the fields in the run's listing of keys, once that is complete.
	listed []string
	// failure ends this table, and leaves the others of its reading to go on.
	failure error
}

func newTable(run *connectors.Run, granted scopes) *table {
	t := &table{target: targetOf(run.Options), run: run}
	t.selected = selectColumns(t.needs(), granted)
	t.followed, t.timeColumn = byCreation, t.created
	if strings.HasSuffix(cmp.Or(run.Options["date_type"], run.Options["incremental_field"]), byChange) {
		t.followed, t.timeColumn = byChange, t.updated
	}
	t.window = window.Plan(run, t.followed, configuredWindow(run.Options, run.Start))
	t.searched, t.kept, t.searchedBy = t.window, t.window, t.followed
	t.planEdits()
	t.planCatchUp()
	t.status = t.orderStatus()
	return t
}

func (t *table) describe() string {
	what := strings.ReplaceAll(t.name, "_", " ")
	if t.isMetafields() {
		what += " of " + t.noun
	}
	what += fmt.Sprintf(" with %s from %s (end not included)", t.timeColumn, t.kept)
	if t.searched != t.kept && t.createdFilter != "" {
		what += ", in the " + t.noun + " changed since " + t.searched.Start.UTC().Format(time.RFC3339)
	}
	if t.status != "" {
		what += ", order status " + t.status
	}
	return what
}

func (t *table) failed() bool { return t.failure != nil }

// wantsMore is false once the table has failed, or has the rows of a preview.
func (t *table) wantsMore() bool {
	return !t.failed() && (t.run.Sample == 0 || t.written < int64(t.run.Sample))
}

// write adds those rows of a complete record that lie in the window.
func (t *table) write(listed node) error {
	rows, err := t.rows(listed)
	if err != nil {
		return fault.New(fault.Invalid, "cannot convert %v: %w", listed["id"], err)
	}
	for _, row := range rows {
		at, err := timeOf(row, t.timeColumn)
		switch {
		case err != nil:
			return err
		case !t.kept.Contains(at):
			t.outside++
		case t.wantsMore():
			if err := t.part.Encode(row); err != nil {
				return err
			}
			t.written++
		}
	}
	return nil
}

func timeOf(n node, name string) (time.Time, error) {
	at, err := time.Parse(time.RFC3339, fmt.Sprint(n[name]))
	if err != nil {
		return at, fault.New(fault.Invalid, "Shopify gave %v a %s that is not a time: %v", n["id"], name, n[name])
	}
	return at, nil
}

// outcome reports on a table whose reading has ended.
func (t *table) outcome() connectors.Outcome {
	if t.failure != nil {
		return connectors.Outcome{Err: t.failure}
	}
	t.run.Logf("Rows of %s in the window: %s", t.name, humanize.Comma(t.written))
	if t.outside > 0 {
		t.run.Logf("Rows of %s left out because their %s is outside it: %d", t.name, t.timeColumn, t.outside)
	}
	result := window.Result(t.run, t.followed, t.window, t.timeColumn, append(slices.Clone(t.key), t.timeColumn)...)
	result.Listed = t.listed
	t.recordStatus(result.Cursor)
	t.recordEdits(result.Cursor)
	t.recordCatchUp(result.Cursor)
	t.widenOverlap(result.Overlap)
	if t.run.Backfill != nil {
		result.Cursor = t.cursorAfterBackfill()
	}
	return connectors.Outcome{Result: result}
}
