package load

import (
	"context"

	"sluice/db/fault"
)

// recordsChanged asks before records are appended again that are no longer recognised.
// If some that were loaded have not come again, and others are in their place, they may have changed.
func recordsChanged(_ context.Context, c *Case) (*Risk, error) {
	o := c.pass.overlap
	if o == nil || o.seen.len() == 0 || !appendsOnce(c.Request.Output) {
		return nil, nil
	}
	// Most of the old records look new, while most of those that were loaded have not come again.
	if o.CatchesUp && o.lateKeyless == 0 && min(o.late, o.due()-o.matched) > o.matched {
		risk := newRisk(HeldRows, Ask, "Most of the earlier records have keys that %s lacks, as if those were now written in another way, so %s may be in it already",
			c.Request.Table, count(o.late, "row"))
		return risk.withRemedy(c.Request.waysPastChanges()...).withRemedy(LoadAnyway), nil
	}
	if o.matched >= o.due() || o.lateKeyless == 0 {
		return nil, nil
	}
	risk := newRisk(HeldRows, Ask, "These records have no key, and some seem to have changed since they were loaded, so %s may be in %s already",
		count(o.lateKeyless, "row"), c.Request.Table)
	return risk.withRemedy(c.Request.waysPastChanges()...).withRemedy(mergeOnAKey, LoadAnyway), nil
}

// waysPastChanges answers for good where every catch-up would ask again, since records that have gone stay gone.
func (r Request) waysPastChanges() []fault.Remedy {
	if r.Overlap == nil || !r.Overlap.CatchesUp {
		return []fault.Remedy{skipHeldRows.ForOneRun()}
	}
	return append([]fault.Remedy{fault.Set("Load the late rows that the table lacks", "out.skip_held_rows", "true")}, r.Overlap.WithoutCatchUp...)
}
