package query

import (
	"strings"
	"testing"

	"sluice/db/catalog"
	"sluice/db/storage"
	"sluice/db/storage/browse"
	"sluice/jobs/team/access"
)

const threeItems = `CREATE TABLE items AS SELECT * FROM (VALUES (1, 'tea', 2.5E0), (2, 'jam', 4E0), (3, 'oil', NULL)) t (id, name, price)`

func (d *desk) refuse(sql, want string) {
	d.t.Helper()
	job := d.await(d.Issue(d.t.Context(), access.Owner, order(sql, nil)))
	if job.Status != catalog.Failed || !strings.Contains(job.Error, want) {
		d.t.Errorf("%s\nended as %s with %q, want %q", sql, job.Status, job.Error, want)
	}
}

// undo takes back a job's last commit.
func (d *desk) undo(job catalog.Job) {
	d.t.Helper()
	target := targetOf(job)
	db := must(d.Storage.Database(d.t.Context(), target.Database))
	entry, _, err := db.Committed(d.t.Context(), target.LoadID)
	writer := must(db.Writer(d.t.Context()))
	defer writer.Release()
	if err == nil {
		_, err = writer.Undo(d.t.Context(), entry.ID, "")
	}
	if err != nil {
		d.t.Fatal(err)
	}
}

func TestEachStatementThatWritesCanBeUndone(t *testing.T) {
	d := newDesk(t)
	d.succeed(threeItems+"; CREATE VIEW names AS SELECT name FROM items", nil)
	const all, before = "SELECT * FROM names ORDER BY 1", `name:string | "jam";"oil";"tea";`
	for sql, after := range map[string]string{
		"INSERT INTO items VALUES (4, 'ham', 1)":                         `name:string | "ham";"jam";"oil";"tea";`,
		"INSERT INTO items (name) SELECT upper(name) FROM items LIMIT 1": `name:string | "TEA";"jam";"oil";"tea";`,
		"INSERT OVERWRITE TABLE items SELECT 9, 'fig', 1":                `name:string | "fig";`,
		"DELETE FROM items WHERE price < 3":                              `name:string | "jam";"oil";`,
		"DELETE FROM items WHERE id IN (SELECT max(id) FROM items)":      `name:string | "jam";"tea";`,
		"DELETE FROM shop.items":                                         `name:string | `,
		"CREATE OR REPLACE TABLE items AS SELECT id name FROM items":     `name:long | 1;2;3;`,
		"CREATE OR REPLACE VIEW names AS SELECT id FROM items":           `id:long | 1;2;3;`,
		"DROP TABLE items": "",
		"DROP VIEW names":  "",
	} {
		job := d.succeed(sql, nil)
		if after == "" {
			d.refuse(all, "there is no table")
		} else {
			d.expect(all, after)
		}
		d.undo(job)
		d.expect(all, before)
	}
	d.undo(d.succeed("CREATE VIEW more AS SELECT 1 one", nil))
	d.refuse("SELECT * FROM more", "there is no table shop.more")
}

func TestAStatementGivesItsCountAndKeepsTypes(t *testing.T) {
	d := newDesk(t)
	d.expect(threeItems, "rows:long | 3;")
	d.expect("DELETE FROM items WHERE id > 7", "rows:long | 0;")
	d.expect("CREATE TABLE IF NOT EXISTS items AS SELECT 1 a", "rows:long | 0;")
	d.expect("DROP TABLE IF EXISTS nothing; CREATE TABLE typed (day date, ok boolean, n bigint); SELECT day, ok, n FROM typed", "day:date ok:boolean n:long | ")
	d.expect("INSERT INTO typed VALUES (DATE '2026-03-01', true, 7); SELECT day, ok, n FROM typed", `day:date ok:boolean n:long | "2026-03-01",true,7;`)
	d.expect("INSERT INTO typed SELECT 5 time, 8 n; SELECT time FROM typed WHERE n = 8", "time:long | 5;")
	d.expect("CREATE TABLE none (a, b) AS SELECT id, name FROM items WITH NO DATA; SELECT a, b FROM none", "a:long b:string | ")
}

func TestStatementsThatWouldGoWrongAreRefused(t *testing.T) {
	d := newDesk(t)
	d.succeed(threeItems+"; CREATE VIEW v AS SELECT id FROM items; CREATE MATERIALIZED VIEW m AS SELECT id FROM v", nil)
	for sql, want := range map[string]string{
		threeItems:                                            "shop.items already exists",
		"INSERT INTO itemz VALUES (1)":                        "there is no table shop.itemz",
		"INSERT INTO items VALUES (1)":                        "the query has 1 columns",
		"INSERT INTO items (no) SELECT 1":                     "has no column no",
		"INSERT INTO items SELECT name, id, price FROM items": "the query's column name stands where shop.items has id",
		"INSERT INTO items VALUES ('x', 'y', 1)":              "Nothing was loaded",
		"INSERT INTO v VALUES (1)":                            "shop.v is a view",
		"DELETE FROM m":                                       "shop.m is a derived table",
		"DROP VIEW items":                                     "shop.items is a table",
		"DROP TABLE v":                                        "shop.v is a view",
		"CREATE OR REPLACE VIEW items AS SELECT 1 a":          "shop.items is a table",
		"CREATE OR REPLACE TABLE m AS SELECT 1 a":             "shop.m is a derived table",
		"CREATE VIEW w AS SELECT id, id FROM items":           "two columns are named id",
		"CREATE VIEW w AS SELECT nope FROM items":             "nope",
		"CREATE TABLE elsewhere.t AS SELECT 1 a":              "elsewhere",
		"CREATE OR REPLACE VIEW v AS SELECT id FROM m":        "shop.v would be filled from itself: shop.v reads shop.m reads shop.v",
		"CREATE MATERIALIZED VIEW self AS SELECT * FROM self": "would be filled from itself",
		"DROP TABLE items; SELEC 1":                           "expected a statement",
	} {
		d.refuse(sql, want)
	}
	d.expect("SELECT count(*) n FROM items, m", "n:long | 9;")
	for table, want := range map[string]string{"m": "is a derived table", "v": "is a view"} {
		job := d.await(d.Issue(t.Context(), access.Owner, order("SELECT 1 id", &Destination{Database: "shop", Table: table})))
		if !strings.Contains(job.Error, want) {
			t.Errorf("loading into %s: %q", table, job.Error)
		}
	}
}

func TestAViewerCannotWrite(t *testing.T) {
	d := newDesk(t)
	viewer := access.Actor{Principal: catalog.Principal{UserID: 7}, Email: "v@example.com", Role: catalog.Viewer}
	_, err := d.Issue(t.Context(), viewer, order("SELECT 1; "+threeItems, nil))
	if err == nil || !strings.Contains(err.Error(), "is a viewer") {
		t.Errorf("got %v", err)
	}
}

func TestADryRunSaysWhatWouldHappenAndChangesNothing(t *testing.T) {
	d := newDesk(t)
	d.succeed(threeItems, nil)
	dry := order("CREATE TABLE cheap AS SELECT * FROM items WHERE price < 3; DROP VIEW IF EXISTS v; INSERT INTO cheap SELECT * FROM items; DELETE FROM items WHERE id > 1", nil)
	dry.DryRun = true
	job := d.await(d.Issue(t.Context(), access.Owner, dry))
	var got []string
	for _, effect := range ReportOf(job).Effects {
		got = append(got, effect.Sentence(false))
	}
	want := "Create the table shop.cheap with 1 row. Drop nothing, since there is no shop.v. " +
		"Add rows to shop.cheap. The rows depend on an earlier statement, so they are not counted. Delete 2 of the 3 rows in shop.items."
	if strings.Join(got, " ") != want || ReportOf(job).Rows != 2 {
		t.Errorf("%s: %q, with %d rows to show", job.Error, got, ReportOf(job).Rows)
	}
	d.expect("SELECT count(*) n FROM items", "n:long | 3;")
	d.refuse("SELECT * FROM cheap", "there is no table")
}

func TestAScriptGoesOnAfterWhatItHasCommitted(t *testing.T) {
	d := newDesk(t)
	const start = "DROP TABLE IF EXISTS log; CREATE TABLE log AS SELECT 1 n; INSERT INTO log VALUES (2);"
	script := order(start+"INSERT INTO log SELECT nope", nil)
	script.LoadID = "once"
	if job := d.await(d.Issue(t.Context(), access.Owner, script)); job.Status != catalog.Failed {
		t.Fatalf("ended as %s", job.Status)
	}
	d.succeed("INSERT INTO log VALUES (10)", nil)
	script.SQL = start + "INSERT INTO log SELECT 3"
	d.await(d.Issue(t.Context(), access.Owner, script))
	d.await(d.Issue(t.Context(), access.Owner, script))
	d.expect("SELECT n FROM log ORDER BY n", "n:long | 1;2;3;10;")
}

func TestAViewIsListedAndBrowsedLikeATable(t *testing.T) {
	d := newDesk(t)
	d.succeed(threeItems+`; CREATE VIEW v AS SELECT id, name, price, id > 1 big, date_add('day', id, DATE '2026-01-01') day,
		from_unixtime(id) at, ARRAY[id] list FROM items`, nil)
	db := must(d.Storage.Database(t.Context(), "shop"))
	if tables := must(db.Tables(t.Context())); len(tables) != 2 || !tables[1].IsView() || len(tables[1].Columns) != 7 {
		t.Errorf("listed %+v", tables)
	}
	where := func(column string, operator browse.Operator, value string) browse.View {
		return browse.View{Filters: []browse.Filter{{Column: column, Operator: operator, Value: value}}}
	}
	for _, c := range []struct {
		view browse.View
		want string
	}{
		{browse.View{}, "123"}, {browse.View{Limit: 2, After: "2"}, "3"}, {browse.View{Sort: "price", Descending: true}, "213"},
		{browse.View{Sort: "list", Descending: true}, "321"}, {browse.View{Search: "JA"}, "2"}, {browse.View{Search: "2.5"}, "1"},
		{where("big", browse.Equal, "true"), "23"}, {where("day", browse.AtLeast, "2026-01-04"), "3"}, {where("name", browse.NotEqual, "it's"), "123"},
		{where("at", browse.Less, "1970-01-01 00:00:02"), "1"}, {where("price", browse.IsNull, ""), "3"}, {where("price", browse.Greater, "2.5"), "2"},
	} {
		var got string
		err := db.Read(t.Context(), "v", nil, func(r browse.Reader) error {
			page, err := r.Page(t.Context(), c.view)
			for _, row := range page.Rows {
				got += row[0].Text
			}
			return err
		})
		if err != nil || got != c.want {
			t.Errorf("%+v gives %q, %v; want %q", c.view, got, err, c.want)
		}
	}
	writer := must(db.Writer(t.Context()))
	renamed := writer.RenameTable(t.Context(), "v", "w", false)
	_, created := writer.CreateTable(t.Context(), "w", "")
	configured := writer.Configure(t.Context(), "w", storage.TableSettings{ExpireDays: 1})
	writer.Release()
	if renamed != nil || created == nil || configured == nil {
		t.Errorf("rename: %v; a table in its place: %v; expiry: %v", renamed, created, configured)
	}
	d.expect("SELECT count(*) n FROM w", "n:long | 3;")
}
