package warehouse

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"sluice/db/fault"
	"sluice/db/record"
	"sluice/db/sqlite"
)

func (s *shop) loadSamples() {
	s.load(Plan{Table: "t", Mode: record.Append, Timezone: "America/New_York"}, "id:long name:string price:double ok:boolean at:timestamp",
		row{1, "Émile 100%", 0.1, true, "2026-11-01 01:50:00-04:00", 300},
		row{2, "", 2.0, false, "2026-11-01 01:10:00.5-05:00", 100},
		row{3, nil, nil, nil, nil, 200},
		row{1<<53 + 1, "o'brien_[x]", 0.30000000000000004, true, "2026-11-02 00:00:00-05:00", 200})
}

func TestViews(t *testing.T) {
	s := newShop(t)
	s.loadSamples()
	const big = "9007199254740993"
	where := func(column string, operator Operator, value string) View {
		return View{Filters: []Filter{{column, operator, value}}}
	}
	for _, c := range []struct {
		view View
		want string
	}{
		{where("id", Equal, big), big},
		{where("id", Equal, "9007199254740992"), ""},
		{where("id", Less, "2.5"), "1 2"},
		{where("name", Equal, ""), "2"},
		{where("name", IsNull, ""), "3"},
		{where("name", NotEqual, ""), "1 3 " + big},
		{where("name", Contains, "%"), "1"},
		{where("price", Equal, "0.30000000000000004"), big},
		{where("price", AtLeast, "2"), "2"},
		{where("ok", Equal, "false"), "2"},
		{where("at", Greater, "2026-11-01T06:10:00Z"), "2 " + big},
		{where("at", Equal, "2026-11-02"), big},
		{View{Search: "éMI"}, "1"},
		{View{Search: "é*"}, ""},
		{View{Search: "'BRIEN_["}, big},
		{View{Search: "true", Sort: "price", Descending: true}, big + " 1"},
		{View{Range: record.Range{Start: time.Unix(100, 0), End: time.Unix(300, 0)}}, "2 3 " + big},
		{View{Range: record.Range{Start: time.Unix(100, 1)}, Search: "0"}, "3 " + big + " 1"},
	} {
		var scanned, paged []string
		s.ok(s.db.Scan(t.Context(), "t", c.view, func(b *record.Batch) error {
			s.equal(b.Vectors[3].Field, "{ok boolean  }")
			for row := range b.Len() {
				scanned = append(scanned, b.Row(row)[0].Text)
			}
			return nil
		}))
		for c.view.Limit = 1; len(paged) == 0 || c.view.After != ""; {
			page := must(s.db.Browse(t.Context(), "t", c.view))
			id, _, _ := strings.Cut(render(page.Rows), ",")
			paged, c.view.After = append(paged, id), page.Next
		}
		var counted int64
		for _, period := range must(s.db.Timeline(t.Context(), "t", c.view)) {
			counted += period.Rows
		}
		if strings.Join(scanned, " ") != c.want || strings.Join(paged, " ") != c.want || counted != int64(len(scanned)) {
			t.Errorf("%+v: scanned %v, paged %v, counted %d, want %s", c.view, scanned, paged, counted, c.want)
		}
	}
	for message, view := range map[string]View{
		"is a long": where("id", Equal, "1 OR 1"), "no column": where(`"`, IsNull, ""), "way to compare": where("id", "= 1 --", "1"),
	} {
		_, err := s.db.Browse(t.Context(), "t", view)
		s.refused(err, fault.Invalid, message)
	}
}

func TestScanAndCopySeeOneSnapshot(t *testing.T) {
	s := newShop(t)
	rows := make([]row, 10_000)
	for i := range rows {
		rows[i] = row{i}
	}
	s.load(into(record.Append), "", rows...)
	scanned, batches := 0, 0
	s.ok(s.db.Scan(t.Context(), "t", View{}, func(b *record.Batch) error {
		scanned, batches = scanned+b.Len(), batches+1
		s.load(into(record.Append), "", row{0})
		return nil
	}))
	s.equal(row{scanned, batches}, "[10000 3]")

	s.begin(into(record.Replace), "", row{0})
	path := filepath.Join(t.TempDir(), "copy.sqlite")
	s.ok(s.db.Copy(t.Context(), path))
	s.equal(s.db.Copy(t.Context(), path) != nil, "true")
	copied := must(sqlite.Open(path, sqlite.ReadOnly))
	defer copied.Close()
	s.equal(must(copied.Int("SELECT count(*) FROM t")), "10003")
}

func TestAnExportLeavesOutWhatWasDeleted(t *testing.T) {
	s := newShop(t)
	for _, value := range []string{"replaced-value", "present-value"} {
		s.load(into(record.Replace), "v:string", slices.Repeat([]row{{value, 1}}, 2000)...)
	}
	path := filepath.Join(t.TempDir(), "copy.sqlite")
	s.ok(s.db.Export(t.Context(), path))
	data := string(must(os.ReadFile(path)))
	s.equal(row{strings.Contains(data, "replaced-value"), strings.Contains(data, "present-value")}, "[false true]")
}

func TestPeriodsStartOnRoundTimes(t *testing.T) {
	s, first := newShop(t), time.Date(2026, 9, 23, 14, 13, 20, 0, time.UTC)
	for span, want := range map[time.Duration]string{
		0:          "2026-09-23T14:13:20Z to 2026-09-23T14:13:21Z",
		2 * day:    "2026-09-23T14:00:00Z to 2026-09-23T15:00:00Z",
		365 * day:  "2026-09-21T00:00:00Z to 2026-09-28T00:00:00Z",
		3650 * day: "2026-07-01T00:00:00Z to 2026-10-01T00:00:00Z",
	} {
		s.equal(periods(first, first.Add(span))[0], want)
	}
}

func TestProfile(t *testing.T) {
	s := newShop(t)
	s.loadSamples()
	profile := func(column string) Profile { return must(s.db.Profile(t.Context(), "t", column)) }
	s.equal(profile("ok"), "{4 1 2 false true [] [{true 2} {false 1}]}")
	s.equal(profile("at").Least, "2026-11-01 01:50:00-04:00")
	s.equal(profile("time").Greatest, "1970-01-01 00:05:00")

	var rows []row
	for i := range 101 {
		rows = append(rows, row{i, nil, 1})
	}
	s.load(into(record.Replace), "n:long none", rows...)
	histogram := profile("n").Histogram
	s.equal(row{len(histogram), histogram[0], histogram[19]}, "[20 {0 to 4 5} {95 to 100 6}]")
	s.equal(profile("none"), "{101 101 0   [] []}")
}
