package storage

import (
	"math/rand/v2"
	"slices"
	"testing"

	"sluice/db/fault"
	"sluice/db/record"
	"sluice/db/storage/browse"
)

func TestPagesCoverEveryOrderBothWays(t *testing.T) {
	s, random := newShop(t), rand.New(rand.NewPCG(1, 2))
	var rows []row
	for i := range 40 {
		rows = append(rows, row{i, row{nil, "", "a", "b"}[random.IntN(4)], random.IntN(3)})
	}
	s.load(into(record.Append), "id:long v:string", rows...)
	for order, view := range map[string]browse.View{
		"id": {}, "id DESC": {Descending: true},
		"v NULLS FIRST, id": {Sort: "v"}, "v DESC, id DESC": {Sort: "v", Descending: true},
		"time, id": {Sort: "time"}, "time DESC, id DESC": {Sort: "time", Descending: true},
	} {
		want := s.query("SELECT * FROM t ORDER BY " + order)
		view.Limit = 7
		page := must(s.db.Browse(t.Context(), "t", view))
		s.equal(page.Previous, "")
		forward := page.Rows
		for page.Next != "" {
			view.After = page.Next
			page = must(s.db.Browse(t.Context(), "t", view))
			forward = append(forward, page.Rows...)
		}
		s.equal(render(forward), want)

		backward := page.Rows
		for view.After = ""; page.Previous != ""; {
			view.Before = page.Previous
			page = must(s.db.Browse(t.Context(), "t", view))
			backward = slices.Concat(page.Rows, backward)
		}
		s.equal(render(backward), want)
	}
}

func TestBrowse(t *testing.T) {
	s := newShop(t)
	plan := Plan{Table: "t", Mode: record.Replace, Timezone: "America/New_York"}
	s.load(plan, "at:timestamp ok:boolean j:json",
		row{"2026-11-01 01:10:00.00011-05:00", true, `{"a":1.50}`, 3},
		row{"2026-11-01 01:10:00.0001-05:00", nil, nil, 2},
		row{"2026-11-01 01:50:00-04:00", false, nil, 1})
	page := must(s.db.Browse(t.Context(), "t", browse.View{Sort: "at", Descending: true, Limit: 2}))
	want := []record.Value{{Kind: record.Bool, Text: "true"}, {Kind: record.Nested, Text: `{"a":1.50}`}, {Kind: record.Int, Text: "3"}}
	if !slices.Equal(page.Rows[0][1:], want) || page.Rows[1][3].Text != "2" {
		t.Fatal(page.Rows)
	}

	s.load(plan, "", row{9})
	s.equal(render(must(s.db.Browse(t.Context(), "t", browse.View{After: page.Next})).Rows), "9")
	_, err := s.db.Browse(t.Context(), "t", browse.View{After: "1 OR 1"})
	s.refused(err, fault.Invalid, "not the key of a page")
	_, err = s.db.Browse(t.Context(), "t", browse.View{Sort: `x"`})
	s.refused(err, fault.Invalid, "no column")
	_, err = s.db.Browse(t.Context(), "_sluice_ledger", browse.View{})
	s.refused(err, fault.NotFound, "does not exist")
}
