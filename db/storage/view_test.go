package storage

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
	"sluice/db/storage/browse"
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
	where := func(column string, operator browse.Operator, value string) browse.View {
		return browse.View{Filters: []browse.Filter{{Column: column, Operator: operator, Value: value}}}
	}
	for _, c := range []struct {
		view browse.View
		want string
	}{
		{where("id", browse.Equal, big), big},
		{where("id", browse.Equal, "9007199254740992"), ""},
		{where("id", browse.Less, "2.5"), "1 2"},
		{where("name", browse.Equal, ""), "2"},
		{where("name", browse.IsNull, ""), "3"},
		{where("name", browse.NotEqual, ""), "1 3 " + big},
		{where("name", browse.Contains, "%"), "1"},
		{where("price", browse.Equal, "0.30000000000000004"), big},
		{where("price", browse.AtLeast, "2"), "2"},
		{where("ok", browse.Equal, "false"), "2"},
		{where("at", browse.Greater, "2026-11-01T06:10:00Z"), "2 " + big},
		{where("at", browse.Equal, "2026-11-02"), big},
		{where("at", browse.Equal, " 2026-11-01 "), "1 2"},
		{where("at", browse.NotEqual, "2026-11-01"), "3 " + big},
		{where("at", browse.AtMost, "2026-11-01"), "1 2"},
		{where("at", browse.Greater, "2026-11-01"), big},
		{where("at", browse.Less, "2026-11-02"), "1 2"},
		{where("at", browse.AtLeast, "2026-11-02"), big},
		{where("time", browse.Equal, "1970-01-01"), "1 2 3 " + big},
		{where("time", browse.Greater, "1970-01-01"), ""},
		{where("time", browse.Equal, "1970-01-01 00:05"), "1"},
		{where("time", browse.Less, "200"), "2"},
		{browse.View{Search: "éMI"}, "1"},
		{browse.View{Search: "é*"}, ""},
		{browse.View{Search: "'BRIEN_["}, big},
		{browse.View{Search: "true", Sort: "price", Descending: true}, big + " 1"},
		{browse.View{Range: record.Range{Start: time.Unix(100, 0), End: time.Unix(300, 0)}}, "2 3 " + big},
		{browse.View{Range: record.Range{Start: time.Unix(100, 1)}, Search: "0"}, "3 " + big + " 1"},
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
	for message, view := range map[string]browse.View{
		"is a long": where("id", browse.Equal, "1 OR 1"), "no column": where(`"`, browse.IsNull, ""), "way to compare": where("id", "= 1 --", "1"),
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
	s.ok(s.db.Scan(t.Context(), "t", browse.View{}, func(b *record.Batch) error {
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

func TestProfile(t *testing.T) {
	s := newShop(t)
	s.loadSamples()
	profile := func(column string) browse.Profile { return must(s.db.Profile(t.Context(), "t", column)) }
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
