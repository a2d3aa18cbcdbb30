package shopify

import (
	"context"
	"time"

	"sluice/connectors"
)

// usualIndexLag is how long Shopify's search is given to show a write.
const usualIndexLag = 5 * time.Minute

// waitForIndex lets the search catch up with a fixed end that has only just passed, as
// for yesterday's records at midnight. The next day's load would not look back for them.
func waitForIndex(ctx context.Context, run *connectors.Run) error {
	if run.Options.Bool(connectors.Incremental) || run.Backfill != nil || run.Sample > 0 || run.Options["to_date"] == "now" {
		return nil
	}
	end := configuredWindow(run.Options, run.Start).End
	settled := end.Add(usualIndexLag)
	// A schedule's ranges end on the quarter hour. Any other end is somebody's present, like now.
	scheduled := end.Truncate(15 * time.Minute).Equal(end)
	if !scheduled || end.After(run.Start) || !settled.After(run.Now()) {
		return nil
	}
	return run.Wait(ctx, "Letting Shopify's search catch up with the end of the range", settled)
}
