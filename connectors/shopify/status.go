package shopify

import (
	"context"
	"slices"

	"github.com/dustin/go-humanize"

	"sluice/connectors"
	"sluice/connectors/window"
	"sluice/db/fault"
	"sluice/db/record"
)

const (
	statusOption = "order_status"
	anyStatus    = "any"
	openStatus   = "open"
)

// targetsWithStatus are those that order_status applies to.
var targetsWithStatus = []string{"orders", "order_line_items"}

var everyStatus = fault.Set("Load orders of every status", "in."+statusOption, anyStatus)

// orderStatus returns the status of the orders to read. An incremental load
// reads all by default, since which orders are open changes from run to run.
func (t *table) orderStatus() string {
	switch given := t.run.Options[statusOption]; {
	case !slices.Contains(targetsWithStatus, t.name):
		return ""
	case given != "":
		return given
	case t.run.Options.Bool(connectors.Incremental) && !t.startedWithOpenByDefault():
		return anyStatus
	}
	return openStatus
}

// startedWithOpenByDefault reports whether the cursor was stored when open was
// the default of every load. Such a cursor names no status, and keeps its meaning.
func (t *table) startedWithOpenByDefault() bool {
	return t.run.Options[statusOption] == "" && window.FromARun(t.run.Cursor) && t.run.Cursor[statusOption] == ""
}

func (t *table) recordStatus(next record.Cursor) {
	if next != nil && t.status != "" && !t.startedWithOpenByDefault() {
		next[statusOption] = t.status
	}
}

// statusTerm narrows a search to the table's status, or is "".
func (t *table) statusTerm() string {
	switch t.status {
	case "", anyStatus:
		return ""
	case "canceled":
		return "status:cancelled"
	}
	return "status:" + t.status
}

// reportLeftOut says how many orders of the window have another status. Only a
// status that nobody chose flags the job.
func (r *reader) reportLeftOut(ctx context.Context, t *table) error {
	if t.statusTerm() == "" || t.failed() {
		return nil
	}
	window := timeSearch(t.searchedBy, t.window)
	if t.searchedBy != t.followed {
		window = and(window, timeSearch(t.followed, t.kept))
	}
	all, err := r.count(ctx, window)
	if err != nil {
		return err
	}
	read, err := r.count(ctx, and(window, t.statusTerm()))
	if err != nil || all <= read {
		return err
	}
	note := fault.Notef("Left out %s of the window's %s orders, since only %s ones were read",
		humanize.Comma(all-read), humanize.Comma(all), t.status).WithRemedy(everyStatus)
	if t.run.Options[statusOption] == "" {
		t.run.Flag(note)
	} else {
		t.run.Log(note)
	}
	return nil
}
