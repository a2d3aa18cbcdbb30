package check_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"sluice/connectors/format"
	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/db/record"
	"sluice/db/storage"
	"sluice/jobs/health/check"
	"sluice/jobs/kind/kindtest"
	"sluice/jobs/load"
	"sluice/jobs/schedule"
	"sluice/jobs/table"
	"sluice/jobs/team/access"
)

type bench struct {
	*kindtest.Bench
	checks *check.Service
	loads  int
	// jobID is 0 for loads that are like a stream's.
	jobID int64
	flags []string
}

func newBench(t testing.TB) *bench {
	b := &bench{Bench: kindtest.New(t), jobID: 1}
	b.checks = &check.Service{
		Catalog: b.Catalog, Kinds: b.Kinds, Storage: b.Storage, Loader: b.Loader, Clock: b.Clock, Scheduler: schedule.New(b.Catalog, b.Clock, b.Queue),
		Tables: &table.Service{Storage: b.Storage, Catalog: b.Catalog, Clock: b.Clock},
	}
	b.checks.Register()
	return b
}

func (b *bench) files(csv string) []format.File {
	path := filepath.Join(b.Dir.Temp(), "rows.csv")
	b.Must(os.WriteFile(path, []byte(csv), 0o600))
	file := format.File{Name: "rows.csv", Size: int64(len(csv)), Open: func() (format.Content, error) { return os.Open(path) }}
	return []format.File{file}
}

// load appends, replaces, or merges on id.
func (b *bench) load(name string, mode record.Mode, csv string) (storage.Entry, error) {
	b.loads++
	request := load.Request{LoadID: fmt.Sprint(b.loads), JobID: b.jobID, Table: name, Files: b.files(csv), Start: b.Clock.Now(), Output: load.Output{Mode: mode, Force: true}}
	if mode == record.Merge {
		request.Output.MergeKeys = []string{"id"}
	}
	b.flags = nil
	return b.Loader.Commit(b.Context(), load.Place{Database: "shop"}, request, observer{b})
}

func (b *bench) mustLoad(name string, mode record.Mode, csv string) storage.Entry {
	b.Helper()
	entry, err := b.load(name, mode, csv)
	b.Must(err)
	return entry
}

// add gives shop.orders a check.
func (b *bench) add(d check.Definition) check.Outcome {
	b.Helper()
	outcome, err := b.checks.Add(b.Context(), access.Owner, "shop", "orders", d)
	b.Must(err)
	return outcome
}

// stored returns a check, and whether its result is outdated.
func (b *bench) stored(id int64) (catalog.Check, bool) {
	b.Helper()
	c, err := b.Catalog.Check(b.Context(), id)
	b.Must(err)
	outdated, err := b.checks.Outdated(b.Context(), c)
	b.Must(err)
	return c, outdated
}

func (b *bench) undo(entry storage.Entry) {
	b.Helper()
	db, err := b.Storage.Database(b.Context(), "shop")
	b.Must(err)
	writer, err := db.Writer(b.Context())
	b.Must(err)
	defer writer.Release()
	_, err = writer.Undo(b.Context(), entry.ID, "")
	b.Must(err)
}

func (b *bench) alerts() (events []string) {
	for {
		alert, err := b.Catalog.NextAlert(b.Context(), "webhook")
		if err != nil {
			return events
		}
		events = append(events, string(alert.Event))
		b.Must(b.Catalog.DeleteAlert(b.Context(), alert.ID))
	}
}

const header = "id,code,status,customer_id,total\n"

func on(kind catalog.CheckKind, columns ...string) check.Definition {
	return check.Definition{Kind: kind, Columns: columns}
}

var (
	statuses    = check.Definition{Kind: catalog.ValuesCheck, Columns: []string{"status"}, Values: []string{"open", "it's paid"}}
	customers   = check.Definition{Kind: catalog.ReferencesCheck, Columns: []string{"customer_id"}, References: "customers.id"}
	noNegatives = check.Definition{Kind: catalog.SQLCheck, SQL: "SELECT id, total FROM orders WHERE total < 0 AND regexp_like(code, '.')"}
	smallSum    = check.Definition{Kind: catalog.SQLCheck, SQL: "-- the sum is small\nSELECT sum(total) AS all_totals FROM orders HAVING sum(total) > 100"}
)

func TestAFailingCheckStopsALoadOfAnyModeAndShowsItsRows(t *testing.T) {
	for _, test := range []struct {
		check.Definition
		bad, want string
	}{
		{on(catalog.UniqueCheck, "code"), "1,c,open,1,5\n4,c,open,1,5\n", `'code is unique' of orders failed. 2 rows fail it: (code "c", id `},
		{on(catalog.UniqueCheck, "code", "status"), "1,c,open,1,5\n4,c,open,1,5\n", "'code, status are unique together'"},
		{on(catalog.NotNullCheck, "total"), "1,c,open,1,\n4,d,open,1,5\n", "1 row fails it: (total null, id 1, "},
		{statuses, "1,c,lost,1,5\n", `(status "lost", id 1`},
		{check.Definition{Kind: catalog.ValuesCheck, Columns: []string{"total"}, Values: []string{"5", "6"}}, "1,c,open,1,7\n", "(total 7, "},
		{customers, "1,c,open,9,5\n", "(customer_id 9, "},
		{noNegatives, "1,c,open,1,-5\n", "(id 1, total -5)"},
		{smallSum, "1,c,open,1,500\n", "'the sum is small' of orders failed. 1 row fails it: (all_totals 5"},
	} {
		b := newBench(t)
		b.mustLoad("customers", record.Append, "id,name\n1,Ann\n2,Bo\n")
		b.mustLoad("orders", record.Append, header+"1,a,open,1,5\n2,b,it's paid,,6\n")
		added := b.add(test.Definition)
		for _, mode := range []record.Mode{record.Append, record.Merge, record.Replace} {
			_, err := b.load("orders", mode, header+test.bad)
			if !load.StoppedBy(err, check.Failed) || !strings.Contains(err.Error(), test.want) {
				t.Errorf("%s of %q: got %v, want %s", mode, test.bad, err, test.want)
			}
		}
		if entry := b.mustLoad("orders", record.Append, header+"3,e,,2,5\n"); entry.RowsBefore != 2 {
			t.Errorf("the stopped loads left %d rows", entry.RowsBefore)
		}
		if c, outdated := b.stored(added.ID); outdated || c.Status != catalog.CheckPassing {
			t.Errorf("after a clean append, %s is %s, and outdated is %t", c.Kind, c.Status, outdated)
		}
	}
}

func TestAKeyThatTheTableHoldsFailsAndOldFaultsStopNoCleanLoad(t *testing.T) {
	b := newBench(t)
	b.mustLoad("orders", record.Append, header+"1,a,open,1,5\n2,a,open,1,5\n3,b,open,1,5\n")
	added := b.add(on(catalog.UniqueCheck, "code"))
	if added.Problem != "2 rows fail it" || len(added.Rows.Rows) != 2 {
		t.Errorf("got %+v", added)
	}
	b.mustLoad("orders", record.Append, header+"4,c,open,1,5\n")
	if _, err := b.load("orders", record.Append, header+"5,b,open,1,5\n"); !load.StoppedBy(err, check.Failed) {
		t.Errorf("got %v", err)
	}
	b.mustLoad("orders", record.Merge, header+"2,d,open,1,5\n")
	b.Must(b.checks.Refresh(t.Context()))
	if c, _ := b.stored(added.ID); c.Status != catalog.CheckPassing {
		t.Errorf("the merge mended the table, yet the check is %s", c.Status)
	}
}

func TestAStreamIsToldOfNoRowThatItDidNotSend(t *testing.T) {
	b := newBench(t)
	b.jobID = 0
	b.mustLoad("orders", record.Append, header+"1,a,secret,1,5\n")
	b.add(on(catalog.UniqueCheck, "id"))
	b.add(check.Definition{Kind: catalog.SQLCheck, SQL: "SELECT max(status) FROM orders HAVING count(*) > 1"})
	_, err := b.load("orders", record.Append, header+"1,b,open,1,5\n")
	if err == nil || !strings.Contains(err.Error(), "(id 1), (id 1). The check") || strings.Contains(err.Error(), "secret") {
		t.Errorf("got %v", err)
	}
}

func TestRowsThatRepeatAreShownSideBySide(t *testing.T) {
	b := newBench(t)
	b.mustLoad("orders", record.Append, header+"1,b,open,1,5\n2,a,open,1,5\n3,b,open,1,5\n4,a,open,1,5\n")
	codes := ""
	for _, row := range b.add(on(catalog.UniqueCheck, "code")).Rows.Rows {
		codes += row[0].Text
	}
	if codes != "aabb" {
		t.Errorf("got %s", codes)
	}
}

func TestAWarningLoadsAlertsOnceAndRecoversWithUndo(t *testing.T) {
	b := newBench(t)
	b.Must(b.Catalog.SaveAlertChannel(t.Context(), "webhook", nil, nil))
	b.mustLoad("orders", record.Append, header+"1,a,open,1,5\n")
	warning := statuses
	warning.Warn = true
	b.add(warning)
	first := b.mustLoad("orders", record.Append, header+"2,b,lost,1,5\n")
	if len(b.flags) != 1 || !strings.Contains(b.flags[0], `(status "lost"`) {
		t.Errorf("got the flags %q", b.flags)
	}
	b.undo(b.mustLoad("orders", record.Append, header+"3,c,gone,1,5\n"))
	b.Must(b.checks.Refresh(t.Context()))
	b.undo(first)
	b.Must(b.checks.Refresh(t.Context()))
	if got := fmt.Sprint(b.alerts()); got != "[failed recovered]" {
		t.Errorf("got the alerts %s", got)
	}
}

func TestFreshnessGoesByTheLastRowsThatArrived(t *testing.T) {
	b := newBench(t)
	b.mustLoad("orders", record.Merge, header+"1,a,open,1,5\n")
	id := b.add(check.Definition{Kind: catalog.FreshCheck, Within: "1d"}).ID
	expect := func(after string, want catalog.CheckStatus) {
		t.Helper()
		b.Must(b.checks.Refresh(t.Context()))
		if c, _ := b.stored(id); c.Status != want {
			t.Errorf("after %s the check is %s: %s", after, c.Status, c.Problem)
		}
	}
	b.Clock.Advance(23 * time.Hour)
	b.mustLoad("orders", record.Merge, header+"1,a,open,1,5\n")
	expect("23 hours", catalog.CheckPassing)
	b.Clock.Advance(2 * time.Hour)
	b.mustLoad("orders", record.Append, header)
	expect("loads that brought nothing new", catalog.CheckFailing)
	changed := b.mustLoad("orders", record.Merge, header+"1,a,open,1,6\n")
	expect("a changed row", catalog.CheckPassing)
	b.undo(changed)
	expect("its undo", catalog.CheckFailing)
}

func TestChecksThatCannotWorkAreRefused(t *testing.T) {
	b := newBench(t)
	b.mustLoad("orders", record.Append, header+"1,a,open,1,5\n")
	_, err := b.Loader.Storage.Create(t.Context(), "other")
	b.Must(err)
	for want, d := range map[string]check.Definition{
		"status":                         on(catalog.NotNullCheck, "statsu"),
		"takes one column":               on(catalog.NotNullCheck, "id", "code"),
		"customers":                      customers,
		"ten":                            {Kind: catalog.ValuesCheck, Columns: []string{"total"}, Values: []string{"ten"}},
		"such as 90m":                    {Kind: catalog.FreshCheck, Within: "24"},
		"must be one query":              {Kind: catalog.SQLCheck, SQL: "DROP TABLE orders"},
		"cannot read database 'other'":   {Kind: catalog.SQLCheck, SQL: "SELECT * FROM other.t"},
		"is not one of unique, not_null": {Kind: "odd"},
	} {
		_, err := b.checks.Add(t.Context(), access.Owner, "shop", "orders", d)
		if err == nil || fault.KindOf(err) == fault.Internal || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	b.add(on(catalog.NotNullCheck, "code"))
	if _, err := b.load("orders", record.Replace, "id,other\n1,x\n"); err == nil || !strings.Contains(err.Error(), "It cannot run") {
		t.Errorf("a load without the checked column gave %v", err)
	}
}

// A result that was worked out from a load's rows must be what reading all rows gives.
func TestResultsKeptByLoadsEqualFullRuns(t *testing.T) {
	b, dice := newBench(t), rand.New(rand.NewPCG(1, 2))
	b.mustLoad("customers", record.Append, "id,name\n1,Ann\n2,Bo\n")
	b.mustLoad("orders", record.Append, header+"1,a,open,1,5\n")
	own := check.Definition{Kind: catalog.ReferencesCheck, Columns: []string{"total"}, References: "orders.customer_id"}
	var ids []int64
	for _, d := range []check.Definition{on(catalog.UniqueCheck, "code"), on(catalog.NotNullCheck, "customer_id"), statuses, customers, noNegatives, smallSum, own} {
		d.Warn = true
		ids = append(ids, b.add(d).ID)
	}
	pick := func(among ...string) string { return among[dice.IntN(len(among))] }
	kept := map[catalog.CheckStatus]int{}
	for step := range 80 {
		mode := record.Mode(pick("append", "append", "merge", "merge", "replace"))
		name, rows := "orders", header+strings.Join([]string{
			pick("1", "2", "3"), pick("a", "b", "c", "d"), pick("open", "open", "open", "lost"), pick("1", "1", "2", "3", ""), pick("1", "1", "2", "-1", "60"),
		}, ",")+"\n"
		if dice.IntN(4) == 0 {
			name, rows = "customers", "id,name\n"+pick("1", "1", "2", "3")+",Cy\n"
		}
		if entry := b.mustLoad(name, mode, rows); entry.State == storage.Undoable && dice.IntN(8) == 0 {
			b.undo(entry)
		}
		for _, id := range ids {
			c, outdated := b.stored(id)
			full, err := b.checks.Inspect(t.Context(), access.Owner, id)
			b.Must(err)
			if !outdated && (c.Status != full.Status || c.Problem != full.Problem) {
				t.Fatalf("step %d, %s of %q: '%s' kept %q, and is %q", step, mode, rows, check.Describe(c.CheckDefinition), c.Problem, full.Problem)
			}
			if !outdated {
				kept[c.Status]++
			}
		}
		if dice.IntN(4) > 0 {
			b.Must(b.checks.Refresh(t.Context()))
		}
	}
	if kept[catalog.CheckPassing] < 50 || kept[catalog.CheckFailing] < 50 {
		t.Errorf("too few results were kept: %v", kept)
	}
}

// BenchmarkAppend shows that a checked append costs the same in a large table as in a small one.
func BenchmarkAppend(t *testing.B) {
	for _, size := range []int{1000, 500_000} {
		t.Run(fmt.Sprint(size, " rows"), func(t *testing.B) {
			b, next := newBench(t), 0
			rows := func(count int) string {
				var csv strings.Builder
				for range count {
					next++
					fmt.Fprintf(&csv, "%d,c%[1]d,open,%d,1\n", next, next%size+1)
				}
				return header + csv.String()
			}
			all := rows(size)
			b.mustLoad("orders", record.Append, all)
			b.mustLoad("customers", record.Append, all)
			for _, d := range []check.Definition{on(catalog.UniqueCheck, "status", "code"), on(catalog.NotNullCheck, "id"), statuses, customers, noNegatives} {
				b.add(d)
			}
			b.mustLoad("orders", record.Append, rows(1))
			for t.Loop() {
				b.mustLoad("orders", record.Append, rows(100))
				b.Must(b.checks.Refresh(t.Context()))
			}
		})
	}
}

// observer keeps a load's flags, and needs no worker.
type observer struct{ *bench }

func (o observer) Flag(note fault.Note)       { o.flags = append(o.flags, note.Text) }
func (observer) Logf(string, ...any)          {}
func (observer) Flagf(string, ...any)         {}
func (observer) Log(fault.Note)               {}
func (observer) Reading(_, _, _ int64)        {}
func (observer) Reject([]record.Reject) error { return nil }
func (observer) Restart() error               { return nil }
func (observer) Phase(string)                 {}

func (observer) Block(_ context.Context, _ string, wait func() error) error { return wait() }

func TestAPreviewSaysThatItTriesNoCheck(t *testing.T) {
	b := newBench(t)
	b.mustLoad("orders", record.Append, header+"1,a,open,1,5\n")
	b.add(on(catalog.UniqueCheck, "id"))
	db, err := b.Storage.Database(t.Context(), "shop")
	b.Must(err)
	orders, err := db.Table(t.Context(), "orders")
	b.Must(err)
	request := load.Request{Table: "orders", Files: b.files(header + "1,b,open,1,5\n"), Start: b.Clock.Now()}
	sample, err := b.Loader.Preview(t.Context(), request, load.Scope{Database: db, Table: &orders})
	if err != nil || sample.Effect.Refusal != "" || !strings.Contains(fmt.Sprint(sample.Log), "The checks of orders were not tried") {
		t.Errorf("got %v, %+v and the log %v", err, sample.Effect, sample.Log)
	}
}
