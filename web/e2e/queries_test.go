package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"sluice/web"
	"sluice/web/webtest"
	"sluice/web/webtest/browser"
)

// withSales opens a console whose table shop.sales has 60 rows, in three cities.
func withSales(t *testing.T) *browser.Tab {
	server := webtest.Start(t, web.Config{})
	const fill = `{"database":"shop","into_table":"sales","query":"WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 60) ` +
		`SELECT ARRAY['Oslo', 'Lima', '<b>Kyoto'][i % 3 + 1] AS city, i AS amount, 1772600767 + i * 20000 AS time FROM n"}`
	for _, call := range [][3]string{{"POST", "/v3/database/create/shop"}, {"POST", "/api/queries", fill}, {"GET", "/api/jobs/1?wait_ms=60000"}} {
		header := http.Header{"Authorization": {"TD1 " + server.OwnerKey}}
		if page := server.Visitor(t).Do(call[0], call[1], header, strings.NewReader(call[2])); page.Status != http.StatusOK {
			t.Fatal(page.Body)
		}
	}
	return browser.Admin(t, server)
}

func TestAQueryIsWrittenAndRunByKeyboard(t *testing.T) {
	t.Parallel()
	tab := withSales(t)
	tab.Open("/queries/new?database=shop")
	tab.WaitFocus("SQL")
	complete := func(typed, offered string) {
		tab.Press(typed)
		tab.WaitText(offered + " Ctrl+Enter")
		tab.Press(kb.Tab)
	}
	complete("SELECT ci", "city string")
	complete(", sum(am", "amount long")
	complete(") FROM sa", "sales table")
	tab.Press(" GROUP BY 1")
	if got := tab.Value("SQL"); got != "SELECT city, sum(amount) FROM sales GROUP BY 1" || tab.Text(".sql .keyword") != "SELECT FROM GROUP BY" {
		t.Errorf("the editor has %q, with the keywords %q", got, tab.Text(".sql .keyword"))
	}
	tab.Press(kb.Enter, chromedp.ModifierCtrl)
	tab.WaitText("<b>Kyoto 610")
	tab.WaitFocus("SQL")
	tab.Click("Bars")
	waitForCharts(t, tab, "bar 3")
	tab.Reload()
	tab.WaitText("3 rows in")

	// A mistake is marked before the query runs.
	tab.Fill("SQL", "SELECT '😀', sum(city) FROM sales")
	tab.WaitText("Line 1:13: sum does not take (varchar)")
	if marked := tab.Text(".sql .wrong"); marked != "sum ( city )" {
		t.Errorf("the editor marks %q", marked)
	}
	tab.Fill("SQL", "SELECT ")
	complete("approx_di", "approx_distinct (T, [error double])")

	tab.Fill("SQL", "SELECT CAST(time AS DATE) FROM sales")
	tab.Click("Run")
	tab.WaitText("write from_unixtime(x)")

	tab.Fill("SQL", "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n")
	tab.Click("Run")
	tab.Click("Cancel")
	tab.WaitText("The query was cancelled.")
	tab.Click("SELECT city, sum(amount) FROM sales GROUP BY 1")
	tab.WaitText("Oslo 630")

	tab.Open("/jobs/2")
	tab.Click("Open in Editor")
	tab.WaitText("Oslo 630")
	fieldHolds(t, tab, "SQL", "SELECT city, sum(amount) FROM sales GROUP BY 1")
}

func TestAQueryIsSavedScheduledAndWritesATable(t *testing.T) {
	t.Parallel()
	tab := withSales(t)
	tab.Open("/queries/new?database=shop&table=sales")
	tab.Fill("Name", "Copy of sales")
	tab.Click("Write to a table, or schedule")
	tab.Click("Write the result to a table")
	tab.Fill("Target Table", "Bad Name")
	tab.Choose("Schedule", "Every day at 00:00")
	tab.Click("Save")
	tab.WaitText(`try "bad_name"`)
	tab.Fill("Target Table", "copied")
	tab.Click("Save")
	tab.WaitText("The next run is at")

	tab.Click("Run")
	tab.WaitText("60 rows in")
	tab.Click("Save & Write Table")
	tab.WaitText("Wrote 60 rows to shop.copied, which then had 60.")

	tab.Open("/queries")
	tab.WaitText("writes shop.copied")
	tab.Click("Actions for Copy of sales")
	tab.Click("Run Now")
	tab.WaitText("which then had 120.")
	tab.Click("More actions")
	tab.Click("Delete")
	tab.Click("Delete")
	tab.WaitText("No saved queries yet")
}

func TestPlacementFollowsTheChosenTable(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "more.csv")
	if err := os.WriteFile(path, []byte("city,amount,note\nOslo,1,a\nLima,XL,b\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	tab := withSales(t)
	uploadInWizard(tab, path)
	nextTo(tab, "preview")
	nextTo(tab, "placement")
	tab.Choose("Database", "shop")
	tab.Choose("Table", "sales")
	tab.WaitText("`amount` does not fit the existing long column")
	tab.Click("Always Replace")
	tab.WaitText("replaces 60 rows adds 2 rows adds 1 column: note")
}

func TestLeavingUnsavedSQLAsksFirst(t *testing.T) {
	t.Parallel()
	tab := withSales(t)
	leave := func(after string, asks int64) {
		t.Helper()
		before := tab.Warnings()
		tab.Click("Jobs")
		tab.WaitPath("/jobs")
		if got := tab.Warnings() - before; got != asks {
			t.Errorf("after %s it asked %d times", after, got)
		}
	}
	write := func(path, sql string) {
		tab.Open(path)
		tab.Fill("SQL", sql)
	}
	write("/queries/new", "SELECT 1")
	leave("typing", 1)
	write("/queries/new", "SELECT\n2")
	tab.Click("Run")
	tab.WaitText("1 row in")
	leave("a run, which Recent runs keeps", 0)
	write("/queries/new", "SELECT 3")
	tab.Click("Save")
	tab.WaitText("Give the query a name")
	leave("a refused save", 1)
	write("/queries/new", "SELECT 4")
	tab.Fill("Name", "Four")
	tab.Click("Save")
	tab.WaitText("Saved Four")
	leave("saving", 0)
	write("/queries/1", "SELECT 5")
	tab.Click("Run")
	tab.WaitText("1 row in")
	leave("trying a change to a saved query", 1)
	if got := tab.Warnings(); got != 3 {
		t.Errorf("it asked %d times in all", got)
	}
}
