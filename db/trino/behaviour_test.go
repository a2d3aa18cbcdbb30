package trino_test

import (
	"context"
	"errors"
	"math"
	"testing"
	"time"

	"sluice/connectors/conformance/store"
	"sluice/db/record"
	"sluice/db/record/recordtest"
	"sluice/db/storage"
	"sluice/db/storage/browse"
	"sluice/db/storage/sandbox"
	"sluice/db/trino"
	"sluice/db/trino/testserver"
	"sluice/web/webtest/prereq"
)

// behaviour is what a database does, wherever its rows live.
var behaviour = map[string]func(*shop){
	"values": keepsValuesExactly, "modes": loadsAndUndoes, "merge": merges, "tables": changesTables,
	"crash": commitsOnceThroughACrash, "views": browses, "queries": answersQueries,
}

func TestSQLite(t *testing.T) {
	for name, test := range behaviour {
		t.Run(name, func(t *testing.T) { test(newShop(t, name, nil)) })
	}
}

// TestTrino has all that needs a server, since one takes long to start.
func TestTrino(t *testing.T) {
	prereq.Program(t, "trino-server")
	bucket := store.S3(t, prereq.Program(t, "rclone"))
	cluster := testserver.Start(t, trino.S3{
		Endpoint: bucket.Options["endpoint"], Region: "us-east-1",
		AccessKeyID: bucket.Options["access_key_id"], SecretAccessKey: bucket.Options["secret_access_key"],
	})
	for _, tests := range []map[string]func(*shop){behaviour, {
		"settling": settlesWhatWasCutShort, "confined": confinesQueries, "others": followsOtherWriters, "product": servesTheProduct,
		"move": movesAfterAFailedTry, "s3": func(s *shop) { stagesOnS3(s, bucket.Dir) },
		"generated": answersGeneratedQueries, "tpch": answersTPCH, "moved": answersAlikeAfterAMove, "derived": keepsDerivedTables,
		"checks": checksAfterEachLoad,
	}} {
		for name, test := range tests {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				test(newShop(t, name, &cluster))
			})
		}
	}
}

func keepsValuesExactly(s *shop) {
	const columns = "n:long d:double b:boolean 名é:string at:timestamp day:date j:json none"
	s.load(into(record.Append), rows(columns,
		row{math.MaxInt64, 0.1, true, "it's \"é\"\x00😀\n", "2026-09-21 14:13:20.123456789", "0001-01-01", `{"a":1.10}`, nil, -86401},
		row{math.MinInt64, math.MaxFloat64, false, "", nil, nil, nil, nil, 0},
		row{nil, math.Copysign(0, -1), nil, nil, nil, nil, nil, nil, 1},
		row{0, 5e-324, nil, " 007 ", nil, nil, nil, nil, 4102444800}))
	page := must(s.db().Browse(s.Context(), "t", browse.View{Sort: "time"}))
	s.equal(recordtest.Render(page.Rows[0]), "9223372036854775807,0.1,true,it's \"é\"\x00😀\n,2026-09-21 14:13:20.123456789,0001-01-01,{\"a\":1.10},null,-86401")
	s.equal(recordtest.Render(page.Rows[1]), "-9223372036854775808,1.7976931348623157e+308,false,,null,null,null,null,0")
	s.equal(recordtest.Render(page.Rows[2]), "null,0.0,null,null,null,null,null,null,1")
	s.equal(recordtest.Render(page.Rows[3]), "0,5e-324,null, 007 ,null,null,null,null,4102444800")
	s.equal(page.Rows[0][6].Kind == record.Nested, "true")
	_, types, err := s.try(s.Context(), "SELECT * FROM t")
	s.ok(err)
	s.equal(recordtest.Spec(types[:7])+" none", columns)

	_, err = s.tryLoad(into(record.Append), storage.Outcome{}, rows("n:double", row{0.5, 1}))
	_, inexact := errors.AsType[*storage.InexactError](err)
	s.equal(inexact, "true")
}

func loadsAndUndoes(s *shop) {
	created := s.load(into(record.Append), rows("a:long u", row{1, nil, 10}))
	grown := s.load(into(record.Append), rows("a:long", row{2, 5}), rows("a:long b:string", row{3, "x", 6}))
	const three = "1,null,10,null;2,null,5,null;3,null,6,x"
	s.holds("a:long u time:long b:string", three)
	s.equal(must(s.db().Table(s.Context(), "t")).NewestTime.Unix(), "10")
	s.ok(s.undo(grown))
	s.holds("a:long u time:long", "1,null,10")

	widened := s.load(into(record.Append), rows("a:long", row{2, 20}), rows("a:double u:boolean", row{2.5, true, 30}))
	s.holds("a:double u:boolean time:long", "1.0,null,10;2.0,null,20;2.5,1,30")
	s.equal(s.load(into(record.ReplaceOnNewData), rows("z:long")).State, "idle")
	truncated := s.load(into(record.Truncate), rows("a:double", row{7.5, 1}))
	s.holds("a:double u:boolean time:long", "7.5,null,1")
	renewed := s.load(into(record.ReplaceOnNewData), rows("z:string", row{"z", 2}))
	s.holds("z:string time:long", "z,2")
	emptied := s.load(into(record.Replace), rows("y:long"))
	s.holds("y:long time:long", "")

	s.refused(s.undo(widened), "First undo")
	for _, entry := range []storage.Entry{emptied, renewed, truncated, widened} {
		s.ok(s.undo(entry))
	}
	s.holds("a:long u time:long", "1,null,10")
	s.ok(s.undo(created))
	s.equal(must(s.db().Tables(s.Context())), "[]")
	s.load(into(record.Append), rows("again:long", row{1, 1}))
}

func merges(s *shop) {
	s.load(into(record.Append), rows("id:long a:string n:long", row{1, "old", 1, 10}, row{1, "twin", 2, 11}, row{2, "stays", 3, 12}))
	plan := into(record.Merge, "id")
	plan.KeepTime = true
	merged, err := s.tryLoad(plan, storage.Outcome{},
		rows("id:long a:string b:long", row{1, "first", 5, 99}, row{3, "new", 6, 20}, row{1, nil, 7, 99}))
	s.ok(err)
	s.equal([]int64{merged.Counts.Loaded, merged.Counts.Skipped, merged.Counts.Changed, merged.RowsAfter}, "[2 1 1 4]")
	s.holds("id:long a:string n:long time:long b:long", "1,null,1,10,7;1,null,2,11,7;2,stays,3,12,null;3,new,null,20,6")
	s.ok(s.undo(merged))

	s.load(into(record.Merge, "id"), rows("id:long n:double", row{2, 0.5, 1}, row{4, 1.5, 2}))
	s.holds("id:long a:string n:double time:long", "1,old,1.0,10;1,twin,2.0,11;2,stays,0.5,1;4,null,1.5,2")

	// A column that its origin stops sending is emptied, and the same rows again change nothing.
	plan.Origin = "source"
	s.load(plan, rows("id:long a:string n:double", row{2, "stays", 0.5, 1}))
	for _, want := range []string{"[1 1 [a] undoable]", "[0 2 [] idle]"} {
		entry := s.load(plan, rows("id:long n:double", row{2, 0.5, 7}, row{4, 1.5, 7}))
		s.equal([]any{entry.Counts.Changed, entry.Counts.Unchanged, entry.Vanished, entry.State}, want)
	}
	s.holds("id:long a:string n:double time:long", "1,old,1.0,10;1,twin,2.0,11;2,null,0.5,1;4,null,1.5,2")
	s.equal(must(s.db().Table(s.Context(), "t")).NewestTime.Unix(), "11")
	s.refused(errorOf(s.tryLoad(into(record.Merge, "key"), storage.Outcome{}, rows("id:long", row{1, 1}))), `no column "key"`)
}

func changesTables(s *shop) {
	ctx := s.Context()
	s.ok(s.write(func(w *storage.Writer) error {
		must(w.CreateTable(ctx, "first", ""))
		return w.RenameTable(ctx, "first", "t", false)
	}))
	s.load(into(record.Append), rows("a:long", row{7, 1}))
	s.ok(s.write(func(w *storage.Writer) error {
		s.ok(w.SetColumns(ctx, "t", recordtest.Columns("a:long b:date")))
		s.ok(w.Retype(ctx, "t", "a", record.String))
		return w.DeleteTable(ctx, "t")
	}))
	s.refused(errorOf(s.db().Table(ctx, "t")), "does not exist")
	s.ok(s.undo(must(s.db().DeletedTables(ctx))[0].Entry))
	s.holds("a:string time:long b:date", "7,1,null")
	s.ok(s.undo(storage.Entry{ID: must(s.db().Ledger(ctx, "t", 0, 1)).Newest}))
	s.holds("a:long time:long b:date", "7,1,null")
	s.ok(s.Delete(ctx, s.name))
	s.create(s.name)
}

// commitsOnceThroughACrash stops Sluice once the rows are published. On Trino that is before the entry is settled.
func commitsOnceThroughACrash(s *shop) {
	first := storage.Plan{LoadID: "one", Table: "t", Mode: record.Append, Source: "feed"}
	entry, err := s.tryLoad(first, storage.Outcome{Cursor: record.Cursor{"id": "1"}}, rows("id:long", row{1, 1}))
	s.ok(err)
	second, next := first, storage.Outcome{Cursor: record.Cursor{"id": "2"}, Files: []storage.LoadedFile{{Name: "b.csv"}}}
	second.LoadID, second.CursorVersion = "two", entry.ID
	s.line.armedBy, s.line.cutAt = "INSERT", "SELECT"
	_, err = s.tryLoad(second, next, rows("id:long late:string", row{2, "x", 2}))
	if s.cluster != nil {
		s.refused(err, "not yet known")
		s.refused(errorOf(s.Database(s.Context(), s.name)), "not yet known")
	}
	s.restart()

	entry, committed, err := s.db().Committed(s.Context(), "two")
	s.equal([]any{committed, err, entry.RowsAfter}, "[true <nil> 2]")
	s.equal(must(s.db().Position(s.Context(), "t", "feed")).Cursor, "map[id:2]")
	s.equal(len(must(s.db().Seen(s.Context(), "t", "feed", 0))), "2")
	s.equal(must(s.db().Files(s.Context(), "t"))[0].Name, "b.csv")
	s.equal(errors.Is(errorOf(s.tryLoad(second, next, rows("id:long", row{2, 2}))), storage.ErrCommitted), "true")
	s.holds("id:long time:long late:string", "1,1,null;2,2,x")
	s.ok(s.undo(entry))
	s.equal(must(s.db().Position(s.Context(), "t", "feed")).Cursor, "map[id:1]")
}

func browses(s *shop) {
	plan, ctx := into(record.Append), s.Context()
	plan.Timezone = "America/New_York"
	s.load(plan, rows("id:long price:double at:timestamp name:string",
		row{1, 1.5, "2026-11-01 01:30:00-04:00", "Ärger", 100}, row{2, 12345678.25, "2026-11-01 01:10:00.000001-05:00", "50%", 101},
		row{3, nil, "2026-11-01 01:10:00-05:00", nil, 101}, row{4, 2.0, nil, "it's", 103}))
	showPage := func(view browse.View) (ids string, page browse.Page) {
		page = must(s.db().Browse(ctx, "t", view))
		for _, values := range page.Rows {
			ids += values[0].Text
		}
		return ids, page
	}
	ids, page := showPage(browse.View{Sort: "at", Limit: 3})
	s.equal(ids+page.Previous, "413")
	ids, page = showPage(browse.View{Sort: "at", Limit: 3, After: page.Next})
	s.equal(ids+page.Next, "2")
	ids, _ = showPage(browse.View{Sort: "at", Limit: 3, Before: page.Previous})
	s.equal(ids, "413")
	for want, view := range map[string]browse.View{
		"1":   {Search: "äRG"},
		"2":   {Search: "5678.2"},
		"321": {Descending: true, Filters: []browse.Filter{{Column: "name", Operator: browse.NotEqual, Value: "it's"}}},
		"23":  {Filters: []browse.Filter{{Column: "at", Operator: browse.Greater, Value: "2026-11-01 05:45:00Z"}, {Column: "id", Operator: browse.Less, Value: "3.5"}}},
	} {
		ids, _ = showPage(view)
		s.equal(ids, want)
	}
	view := browse.View{Range: record.Range{Start: time.Unix(101, 0)}}
	var counts []int64
	for _, period := range must(s.db().Timeline(ctx, "t", view)) {
		counts = append(counts, period.Rows)
	}
	s.equal(counts, "[2 0 1]")
	s.equal(must(s.db().Count(ctx, "t", view)), "3")
	s.refused(errorOf(s.db().Browse(ctx, "t", browse.View{Sort: "nope"})), "no column")
}

func answersQueries(s *shop) {
	midnight := int(now.Unix())
	s.load(into(record.Append), rows("id:long", row{1, midnight - 86401}, row{2, midnight - 1}, row{3, midnight}))
	s.equal(s.query(`SELECT id, TD_TIME_RANGE(time, '2026-09-20', '2026-09-21'), TD_INTERVAL(time, '-1d', 'JST'),
		TD_TIME_RANGE(t.time, TD_SCHEDULED_TIME() - 1, NULL), TD_TIME_RANGE(time, NULL, TD_TIME_ADD(TD_SCHEDULED_TIME(), '-1d')) FROM t; -- done`),
		"1,0,1,0,1;2,1,0,1,0;3,0,0,1,0")
	s.equal(s.query(`SELECT TD_TIME_FORMAT(time, 'yyyy-MM-dd HH:mm', 'Asia/Tokyo'), TD_TIME_STRING(time, 'h!', 'PST'), TD_TIME_STRING(time, 'w'),
		TD_DATE_TRUNC('day', time) - time, TD_TIME_ADD(time, '1h') - time, id * 1.5 FROM t WHERE id = 2`),
		"2026-09-21 08:59,2026-09-20 15,2026-09-14 00:00:00+0000,-86399,3600,3.0")
	for _, sql := range []string{"DELETE FROM t", "DROP TABLE t", "INSERT INTO t SELECT * FROM t", "SELECT 1; DROP TABLE t"} {
		if _, _, err := s.try(s.Context(), sql); err == nil {
			s.Errorf("%s was not refused", sql)
		}
	}
	s.holds("id:long time:long", "1,1789862399;2,1789948799;3,1789948800")

	// The query is cancelled while its rows are coming.
	ctx, cancel := context.WithCancel(s.Context())
	defer cancel()
	_, err := s.Query(ctx, sandbox.Query{Database: s.name, SQL: `WITH n(i) AS (SELECT a.id FROM t a, t b, t c, t d)
		SELECT a.i, 'endless' FROM n a, n b, n c, n d, n e`}, func(*record.Batch) error {
		cancel()
		return nil
	})
	s.equal(err, "context canceled")
	if s.cluster != nil {
		s.equal(s.outside("SELECT state FROM system.runtime.queries WHERE query LIKE 'WITH %endless%'"), "[FAILED]")
	}
}
