//go:build linux

package faults

import (
	"context"
	"fmt"
)

// The derived tables are in a database of their own. They follow tables that
// a stream, commands and bulk sessions fill, one of them through a view and another.
const derivedTables = `
	CREATE VIEW filled AS SELECT time FROM a.streamed UNION ALL SELECT time FROM a.imported;
	CREATE MATERIALIZED VIEW copied AS SELECT time FROM filled;
	CREATE MATERIALIZED VIEW summed AS SELECT count(*) n, coalesce(sum(time), 0) total FROM (SELECT time FROM copied UNION ALL SELECT time FROM b.bulk)`

func (h *harness) defineDerived() {
	must(h, h.post(h.Context(), "/v3/database/create/c", nil))
	h.run("query", "-d", "c", "-w", derivedTables)
}

// rebuild keeps one under way, since a server would wait for the other lanes to pause.
func (h *harness) rebuild(ctx context.Context) error {
	_, err := h.try(ctx, "query", "-d", "c", "-w", "REFRESH MATERIALIZED VIEW copied")
	return err
}

// derivedAreFresh compares them with what they are built from, as another program reads the files.
func (h *harness) derivedAreFresh() error {
	type totals struct{ rows, time int64 }
	sum := func(into totals, database, query string) totals {
		var found totals
		_, err := fmt.Sscan(h.value(h.database(database), query), &found.rows, &found.time)
		must(h, err)
		return totals{into.rows + found.rows, into.time + found.time}
	}
	const totalsOf = `SELECT count(*) || ' ' || coalesce(sum(time), 0) FROM `
	filled := sum(sum(totals{}, "a", totalsOf+"streamed"), "a", totalsOf+"imported")
	if copied := sum(totals{}, "c", totalsOf+"copied"); copied != filled {
		return fmt.Errorf("after kill %d, copied has %v of %v", h.kills, copied, filled)
	}
	all := sum(filled, "b", totalsOf+"bulk")
	if summed := sum(totals{}, "c", `SELECT n || ' ' || total FROM summed`); summed != all {
		return fmt.Errorf("after kill %d, summed has %v of %v", h.kills, summed, all)
	}
	return nil
}

func (h *harness) countRebuilds() {
	const rebuilds = `SELECT id FROM jobs WHERE (kind = 'rebuild' OR title LIKE 'REFRESH %') AND status = ?`
	h.counts["rebuilds"] = len(h.list(h.catalog(), rebuilds, "success"))
	h.counts["rebuilds cut short"] = len(h.list(h.catalog(), rebuilds, "interrupted"))
}
