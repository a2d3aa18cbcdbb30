package derived

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"sluice/db/catalog"
	"sluice/db/storage"
	"sluice/jobs"
	"sluice/jobs/kind"
	"sluice/jobs/query"
	"sluice/jobs/team/access"
)

// The derived tables' names sort against their order.
const diamond = `
	CREATE TABLE sales AS SELECT 'tea' item, 2 n;
	CREATE VIEW big AS SELECT item, n FROM sales WHERE n > 1;
	CREATE MATERIALIZED VIEW totals AS SELECT item, sum(n) n, sum(12 / n) shares FROM big GROUP BY item;
	CREATE MATERIALIZED VIEW reports.both AS SELECT (SELECT sum(n) FROM shop.totals) big, (SELECT sum(n) FROM shop.sales) total;
	CREATE MATERIALIZED VIEW items AS SELECT count(*) items FROM totals`

func TestRebuildsComeInOrderAndOnlyAfterAChange(t *testing.T) {
	b := newBench(t)
	b.sql(diamond)
	b.expectRuns("")
	b.sql("INSERT INTO sales VALUES ('jam', 3); INSERT INTO sales VALUES ('tea', 4)")
	if got := b.state("shop", "items").Freshness; got != Behind {
		t.Errorf("before its turn, items is %s", got)
	}
	b.expectRuns("shop.totals reports.both shop.items")
	b.expect("SELECT big, total FROM reports.both", "9,9")

	b.sql("DELETE FROM sales WHERE n > 100; CREATE OR REPLACE TABLE sales AS SELECT item, n FROM sales")
	b.expectRuns("")
	// The view hides this row, so totals comes out the same, and items is left alone.
	b.sql("INSERT INTO sales VALUES ('oil', 1)")
	b.expectRuns("shop.totals reports.both")
	b.ok(b.undo("sales"))
	b.expectRuns("shop.totals reports.both")
	b.expect("SELECT big, total FROM reports.both", "9,9")

	b.sql("CREATE OR REPLACE VIEW big AS SELECT item, n FROM sales WHERE n > 3")
	b.expectRuns("shop.totals reports.both shop.items")
	history := must(must(b.Storage.Database(t.Context(), "shop")).Ledger(t.Context(), "totals", 0, 10))
	if history.KeptBytes != 0 || history.Entries[0].Change != storage.Rebuilt {
		t.Errorf("rebuilds left %+v", history)
	}
}

func TestADefinitionIsUndoneAndRestoredWithItsTable(t *testing.T) {
	b := newBench(t)
	b.sql("CREATE TABLE sales AS SELECT 1 n; CREATE MATERIALIZED VIEW m AS SELECT sum(n) n FROM sales")
	b.sql("CREATE OR REPLACE MATERIALIZED VIEW m AS SELECT max(n) n FROM sales; INSERT INTO sales VALUES (5)")
	b.expectRuns("shop.m")
	b.expect("SELECT n FROM m", "5")
	b.ok(b.undo("m"))
	b.expectRuns("shop.m")
	b.expect("SELECT n FROM m", "6")

	b.sql("DROP MATERIALIZED VIEW m; INSERT INTO sales VALUES (10)")
	b.expectRuns("")
	if rows := must(b.Catalog.DerivedTables(t.Context())); len(rows) != 0 {
		t.Errorf("still scheduled: %+v", rows)
	}
	b.ok(b.change("shop", func(writer *storage.Writer) error {
		_, err := writer.Undo(t.Context(), must(writer.Database().DeletedTables(t.Context()))[0].ID, "back")
		return err
	}))
	b.expectRuns("shop.back")
	b.expect("SELECT n FROM back", "16")
	b.sql("INSERT INTO sales VALUES (1); REFRESH MATERIALIZED VIEW back")
	b.expectRuns("")
	b.expect("SELECT n FROM back", "17")
}

func TestAFailedRebuildKeepsItsRowsAndMarksWhatFollows(t *testing.T) {
	b := newBench(t)
	b.sql(diamond + "; CREATE OR REPLACE VIEW big AS SELECT item, n FROM sales; INSERT INTO sales VALUES ('jam', 0)")
	b.expectRuns("shop.totals! reports.both")
	b.expectRuns("")
	b.expect("SELECT item, n FROM totals", `"tea",2`)
	own, following := b.state("shop", "totals"), b.state("shop", "items")
	if own.Freshness != Failed || following.Freshness != Stale || following.Cause.Table != "totals" || !strings.Contains(following.Job.Error, "zero") {
		t.Errorf("totals is %s, and items %+v", own.Freshness, following)
	}
	if schedule := must(b.Catalog.Schedule(t.Context(), own.Job.ScheduleID)); schedule.Failures != 1 {
		t.Errorf("its schedule counts %d failures", schedule.Failures)
	}
	b.ok(b.undo("sales"))
	b.expectRuns("shop.totals reports.both")

	b.ok(b.rename("sales", "away"))
	b.expectRuns("shop.totals! reports.both!")
	b.ok(b.rename("away", "sales"))
	b.expectRuns("shop.totals reports.both")
	if got := b.state("shop", "items").Freshness; got != Fresh {
		t.Errorf("items is %s", got)
	}
}

func TestACycleThatARenameClosesFailsOnce(t *testing.T) {
	b := newBench(t)
	b.sql("CREATE TABLE a AS SELECT 1 n; CREATE MATERIALIZED VIEW b AS SELECT n + 1 n FROM a; DROP TABLE a")
	b.ok(b.rename("b", "a"))
	b.expectRuns("shop.a!")
	if job := b.state("shop", "a").Job; !strings.Contains(job.Error, "would be filled from itself") {
		t.Errorf("the error is %q", job.Error)
	}
}

func TestADerivedTableShowsNoRestrictedRows(t *testing.T) {
	b := newBench(t)
	b.sql("CREATE TABLE pay AS SELECT 100 n; CREATE MATERIALIZED VIEW reports.copy AS SELECT n FROM shop.pay; CREATE MATERIALIZED VIEW reports.later AS SELECT n FROM copy")
	restrict := func(database string, members ...int64) {
		b.ok(b.Catalog.SaveRestriction(t.Context(), catalog.Restriction{Database: database, Members: members}))
	}
	restrict("shop", 2)
	b.expectRuns("reports.copy! reports.later")
	b.expect("SELECT n FROM reports.copy UNION ALL SELECT n FROM reports.later", "")
	if job := b.try("CREATE MATERIALIZED VIEW reports.more AS SELECT n FROM shop.pay"); !strings.Contains(job.Error, "'shop' is restricted") {
		t.Errorf("a new one: %q", job.Error)
	}
	restrict("reports", 2, 3)
	b.expectRuns("")
	restrict("reports", 2)
	b.expectRuns("reports.copy reports.later")
	b.expect("SELECT n FROM reports.later", "100")
}

func TestARebuildActsAsItsAuthor(t *testing.T) {
	b := newBench(t)
	user := catalog.User{Email: "ed@example.com", Role: catalog.Editor, State: catalog.Active}
	b.ok(b.Catalog.CreateUser(t.Context(), &user))
	author := must(b.Queries.Accounts.ByPrincipal(t.Context(), catalog.Principal{UserID: user.ID}))
	b.sql("CREATE TABLE sales AS SELECT 1 n")
	kept := query.Definition{Place: storage.Place{Database: "shop", Table: "m"}, SQL: "SELECT n FROM sales; -- all", Materialized: true}
	must(b.Queue.Await(t.Context(), must(b.Queries.Define(t.Context(), author, kept)).ID))
	b.ok(b.Catalog.SaveRestriction(t.Context(), catalog.Restriction{Database: "shop", Members: []int64{}}))
	b.sql("INSERT INTO sales VALUES (2)")
	b.expectRuns("shop.m!")
	b.expect("SELECT n FROM m", "1")
}

func TestASavedQueryRunsOnceForEachChange(t *testing.T) {
	b := newBench(t)
	b.sql("CREATE TABLE sales AS SELECT 1 n; CREATE TABLE log (n bigint); CREATE MATERIALIZED VIEW total AS SELECT sum(n) n FROM sales")
	save := func(name, sql string) error {
		_, err := b.Queries.Save(t.Context(), access.Owner, query.Saved{Name: name, OnChange: true, Order: query.Order{Spec: query.Spec{SQL: sql}, Database: "shop"}})
		return err
	}
	b.ok(save("note", "INSERT INTO log SELECT n FROM total WHERE n NOT IN (SELECT n FROM log) AND EXISTS (SELECT 1 FROM sales)"))
	b.sql("CREATE MATERIALIZED VIEW notes AS SELECT count(*) n FROM log")
	b.expectRuns("")
	b.sql("INSERT INTO sales VALUES (2)")
	b.close()
	b.open()
	b.expectRuns("shop.total note shop.notes")
	b.expectRuns("")
	b.expect("SELECT n FROM log", "3")
	for sql, want := range map[string]string{"INSERT INTO sales SELECT n FROM notes": "filled from itself", "SELECT 1": "reads no table", "SELECT * FROM no": "no table"} {
		if err := save("bad", sql); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", sql, err)
		}
	}
}

func TestAServerRebuildsOnceAfterTheLoadsThatAreUnderWay(t *testing.T) {
	b := newBench(t)
	b.sql("CREATE TABLE sales AS SELECT 1 n; CREATE TABLE reports.extra AS SELECT 0 n; " +
		"CREATE MATERIALIZED VIEW total AS SELECT sum(n) n FROM (SELECT n FROM sales UNION ALL SELECT n FROM reports.extra)")
	b.serve()
	b.ok(b.change("reports", func(*storage.Writer) error {
		b.issue("INSERT INTO reports.extra VALUES (100)")
		for i := range 5 {
			b.sql(fmt.Sprintf("INSERT INTO sales VALUES (%d)", i))
		}
		return nil
	}))
	for {
		changed := b.Queue.Changed()
		if state := b.state("shop", "total"); state.Freshness == Fresh && state.Job.ID != 0 {
			break
		}
		<-changed
	}
	b.expect("SELECT n FROM total", "111")
	if rebuilds := must(b.Catalog.Jobs(t.Context(), catalog.JobFilter{Kind: RebuildJob})); len(rebuilds) != 1 {
		t.Errorf("there were %d rebuilds", len(rebuilds))
	}
}

func TestAScriptFindsDerivedTablesUpToDateWithItsOwnChanges(t *testing.T) {
	b := newBench(t)
	b.sql(diamond + "; INSERT INTO sales VALUES ('jam', 3); CREATE TABLE seen AS SELECT items FROM items")
	b.expect("SELECT items FROM seen", "2")
	b.expectRuns("reports.both")
}

func TestARebuildWaitsForTheEndOfARunOfManyTables(t *testing.T) {
	b := newBench(t)
	b.sql("CREATE TABLE sales AS SELECT 1 n; CREATE MATERIALIZED VIEW reports.total AS SELECT sum(n) n FROM shop.sales")
	running := func(ctx context.Context, _ *jobs.Run) error {
		<-ctx.Done()
		return ctx.Err()
	}
	b.Kinds.Add(kind.Kind{Name: catalog.TablesJob, Handler: jobs.Handler{Workers: 1, Run: running}})
	parent := must(b.Queue.Submit(t.Context(), catalog.Work{Kind: catalog.TablesJob, Owner: access.Owner.Principal, Database: "shop", Spec: []byte("{}")}, nil))
	b.sql("INSERT INTO sales VALUES (2)")
	// The change is no longer a recent one.
	clear(b.changedAt)
	if found := must(b.look(t.Context(), manner{patient: true})); !found.held || len(found.busy) > 0 {
		t.Errorf("between two of its tables: %+v", found)
	}
	must(b.Queue.Kill(t.Context(), parent.ID))
	must(b.Queue.Await(t.Context(), parent.ID))
	if found := must(b.look(t.Context(), manner{patient: true})); len(found.busy) != 1 {
		t.Errorf("after its end: %+v", found)
	}
}
