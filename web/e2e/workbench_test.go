package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"sluice/cmd/client"
	"sluice/db/catalog"
	"sluice/handlers/api"
	"sluice/handlers/tdapi"
	"sluice/web"
	"sluice/web/webtest"
	"sluice/web/webtest/browser"
)

// bench is a Sluice in which the source "feed" has loaded 250 rows into shop.orders.
type bench struct {
	*browser.Tab
	t      *testing.T
	client *client.Client
	file   string
}

func newBench(t *testing.T) bench {
	server := webtest.Start(t, web.Config{})
	b := bench{Tab: browser.Admin(t, server), t: t, client: client.New(server.URL, server.OwnerKey), file: filepath.Join(t.TempDir(), "orders.jsonl")}
	b.write(1, 250)
	_, err := client.Post[tdapi.Connector](t.Context(), b.client, "/v3/bulk_loads", client.Params{
		"name": "feed", "database": "shop", "table": "orders", "cron": "@daily", "in": client.Params{"type": "file", "path_prefix": b.file},
	})
	b.must(err)
	b.run()
	return b
}

func (b bench) must(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

// write makes the orders with some ids, an hour apart.
func (b bench) write(first, last int) {
	var text strings.Builder
	for id := first; id <= last; id++ {
		fmt.Fprintf(&text, `{"id":%d,"buyer":"buyer%d@example.com","zip":%d,"note":%s,"item":{"ref":9007199254740993},"time":%d}`+"\n",
			id, id%50, 1000+id, []string{`null`, `""`, `"<b>gift</b>"`}[id%3], 1_790_000_000+id*3600)
	}
	b.must(os.WriteFile(b.file, []byte(text.String()), 0o600))
}

func (b bench) run() (jobID int64) {
	issued, err := client.Post[struct {
		JobID int64 `json:"job_id,string"`
	}](b.t.Context(), b.client, "/v3/bulk_loads/feed/jobs", nil)
	b.must(err)
	job, err := client.Get[api.Job](b.t.Context(), b.client, fmt.Sprintf("/api/jobs/%d?wait_ms=60000", issued.JobID))
	b.must(err)
	if job.Status != catalog.Success {
		b.t.Fatal(job.Error)
	}
	return job.ID
}

func (b bench) firstID(want string) {
	b.t.Helper()
	if got := b.Text(".grid tbody tr:first-child td:nth-child(2)"); got != want {
		b.t.Errorf("the first row has id %s, want %s", got, want)
	}
}

func TestBrowsingATable(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.Click("Databases")
	b.Click("shop")
	b.WaitText("1 table with 250 rows")
	b.Click("orders")
	b.WaitText("250 rows by time")
	b.Click("Open row 1")
	b.WaitText(`{ "ref": 9007199254740993 }`)
	b.Press(kb.Escape)

	b.Click("Next")
	b.WaitPath(`.*\?after=\w+`)
	b.firstID("101")
	b.Choose("Filter column", "note")
	b.Choose("Comparison", "is null")
	b.Click("Apply")
	b.WaitPath(`.*\?column=note&op=null&value=`)
	b.WaitText("83 rows by time")
	b.Fill("Search rows", "BUYER7@")
	b.Press(kb.Enter)
	b.WaitText("2 matching rows")
	b.firstID("57")

	b.Open("/databases/shop/orders?sort=id&order=desc&from=2026-09-22&to=2026-09-23")
	b.WaitText("24 rows by time")
	b.firstID("33")
	b.WaitText("<b>gift</b>")
	b.Open("/databases/shop/orders?column=id&op=eq&value=x")
	b.WaitText(`Column id is a long, and "x" is not one`)
	b.Click("Remove filter id is “x”")
	b.WaitText("100 of 250 rows")
}

func TestChangingColumns(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.Open("/databases/shop/orders/schema")
	b.WaitText("83 33%")
	b.Click("Edit buyer")
	b.Choose("Type", "long")
	b.Click("Change Type")
	b.WaitText(`"buyer1@example.com" in row 1 does not fit`)
	b.Click("Add Index")
	b.WaitText("Index added")
	b.Click("Edit zip")
	b.Choose("Type", "string")
	b.Click("Change Type")
	b.WaitText("Type changed")
	b.Click("Edit zip")
	b.Fill("Name", "postcode")
	b.Click("Rename Column")
	b.WaitText("postcode string from zip")

	b.write(251, 251)
	b.run()
	b.Open("/databases/shop/orders?column=postcode&op=gt&value=1249")
	b.WaitText("2 matching rows")
}

func TestUndoingALoad(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.write(251, 260)
	second := b.run()
	b.Open(fmt.Sprintf("/jobs/%d/undo", second-1))
	b.WaitText(fmt.Sprint("First undo job ", second))
	b.Open(fmt.Sprint("/jobs/", second))
	b.Click("Undo")
	b.WaitPath(fmt.Sprintf("/jobs/%d/undo", second))
	b.WaitText("shop.orders loses the 10 rows that this load added")
	b.Click("Undo")
	b.WaitText("Undone: shop.orders has 250 rows. The source feed is paused")
	b.Click("Undo")
	b.WaitText("It loses the columns id, buyer, zip, note and item.")
	b.Click("Undo")
	b.WaitText("Undone: shop.orders has 0 rows")
	b.Open("/sources?show=paused")
	b.WaitText("feed")
}

func TestRenamingDeletingAndRestoring(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.Open("/databases/shop/orders/settings")
	b.Fill("Name", "Sales")
	b.Click("Rename Table")
	b.WaitText(`(try "sales")`)
	b.Fill("Name", "sales")
	b.Click("Rename Table")
	b.WaitPath("/databases/shop/sales")
	b.Open("/databases/shop/-/settings")
	b.Fill("Name", "store")
	b.Click("Rename Database")
	b.WaitPath("/databases/store")
	b.write(251, 260)
	b.run()

	b.Open("/databases/store/sales/settings")
	b.Click("Delete Table")
	b.WaitText("Its 260 rows go, with the cursors kept there. It can be restored for 7 days. The source feed writes there.")
	b.Click("Delete Table")
	b.Click("Restore")
	b.Click("Restore Table")
	b.WaitText("Restored: store.sales has 260 rows")

	b.Open("/databases/store/sales/settings")
	b.Fill("Expire rows after (days)", "1")
	b.Click("Save")
	b.WaitText("this removes 260 rows now")
	b.Click("Remove Them and Save")
	b.WaitText("0 rows · 6 columns")

	b.Open("/databases/store/-/settings")
	b.Click("Delete Database")
	b.WaitText("Delete store?")
	b.Click("Delete Database")
	b.WaitText("No databases yet")
	b.Fill("Name", "fresh")
	b.Click("Create Database")
	b.Click("New table")
	b.Fill("Name", "export")
	b.Click("Create Table")
	b.WaitText("No rows yet")
}

func TestErasingAPerson(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.Open("/databases/shop/orders")
	b.Click("More actions")
	b.Click("Erase a Person")
	b.Choose("Column", "buyer")
	b.Fill("Value", "buyer7@example.com")
	b.Click("Search")
	b.Click("Erase 5 Rows")
	b.WaitText("Erase shop.orders.buyer=buyer7@example.com?")
	b.Click("Erase 5 Rows")
	b.WaitText("Erased shop.orders.buyer=buyer7@example.com: 5 rows in 1 table")
	b.Click("shop.orders")
	b.WaitText("100 of 245 rows")

	picture := func(name string) {
		if *screenshots != "" {
			b.Screenshot(filepath.Join(*screenshots, "erase "+name+".png"))
		}
	}
	b.Open("/databases")
	b.Click("Erase a Person")
	b.Fill("Identifiers", "BUYER8@example.com")
	picture("search")
	b.Click("Search")
	b.Click("Keep the rows, and blank columns")
	b.Click("Review")
	b.WaitText("This blanks buyer in 5 rows")
	picture("findings")
	b.Click("Blank 5 Rows")
	b.WaitText("Erase BUYER8@example.com?")
	b.Click("Blank 5 Rows")
	b.WaitText("Erased BUYER8@example.com: 5 rows blanked")
	b.Click("Requests")
	b.WaitText("Blanks rows by any column")
	picture("requests")
	b.Fill("Identifier", "buyer7@example.com")
	b.Click("Find")
	b.WaitText("Leaves out rows by shop.orders.buyer")
}
