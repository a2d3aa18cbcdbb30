package e2e

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"

	batch "sluice/connectors/batch/fake"
	shopify "sluice/connectors/shopify/fake"
	"sluice/web"
	"sluice/web/webtest"
	"sluice/web/webtest/browser"
)

// uploadInWizard goes from the Catalog to Data Settings.
func uploadInWizard(tab *browser.Tab, file string) {
	tab.Click("Catalog")
	tab.Click("File Upload")
	nextTo(tab, "source")
	tab.Attach(file)
	tab.WaitText(filepath.Base(file))
	nextTo(tab, "settings")
}

func nextTo(tab *browser.Tab, step string) {
	tab.Click("Next")
	tab.WaitPath(`/wizard/\w+/` + step)
}

func createAndRun(tab *browser.Tab) {
	tab.Click("Create & Run Now")
	tab.WaitPath(`/jobs/\d+`)
	tab.WaitText("Success")
}

func stockFile(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "stock.csv")
	if err := os.WriteFile(path, []byte("Code;Qty;Cost price;Counted\n11;4;2.5;01/02/2026\n12;6;3.5;02/03/2026\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func fieldHolds(t *testing.T, tab *browser.Tab, label, want string) {
	t.Helper()
	if got := tab.Value(label); got != want {
		t.Errorf("%s holds %q, want %q", label, got, want)
	}
}

func TestTheWizardKeepsWhatWasTyped(t *testing.T) {
	t.Parallel()
	tab := browser.Admin(t, webtest.Start(t, web.Config{}))
	uploadInWizard(tab, stockFile(t))
	tab.Fill("Column name of Qty", "In Stock")
	tab.Press(kb.Tab)
	tab.WaitText("Use only lower-case letters")
	tab.Reload()
	fieldHolds(t, tab, "Column name of Qty", "In Stock")

	tab.Click("Back")
	tab.WaitText("stock.csv")
	tab.Click("Back")
	tab.Fill("Source Name", "Stock count")
	tab.Press(kb.Enter)
	tab.WaitPath(`/wizard/\w+/source`)
	nextTo(tab, "settings")
	tab.WaitText("How is Counted written?")
	tab.Click("Next")
	tab.WaitText("Answer this to go on")
	fieldHolds(t, tab, "Column name of Qty", "In Stock")
	tab.Fill("Column name of Qty", "in_stock")
	tab.Click("Day first")
	nextTo(tab, "preview")
	nextTo(tab, "placement")

	tab.Click("Always Replace")
	tab.Fill("New Table", "Bad Name")
	tab.Click("Create & Run Now")
	tab.WaitPath(`/wizard/\w+/placement\?check`)
	tab.WaitText("cannot be a table name")
	tab.Reload()
	fieldHolds(t, tab, "New Table", "Bad Name")
	fieldHolds(t, tab, "Always Replace", "true")
	tab.WaitText("Stock count")
}

func TestColumnChoicesReachTheTable(t *testing.T) {
	t.Parallel()
	tab := browser.Admin(t, webtest.Start(t, web.Config{}))
	uploadInWizard(tab, stockFile(t))
	tab.WaitText("4 columns")
	tab.Fill("Delimiter", "none")
	tab.Press(kb.Tab)
	tab.WaitText("1 column")
	tab.Fill("Delimiter", ";")
	tab.Press(kb.Tab)
	tab.WaitText("4 columns")

	tab.Fill("Column name of Qty", "in_stock")
	tab.Choose("Type of Code", "string")
	tab.Click("Load Cost price")
	tab.Click("Month first")
	nextTo(tab, "preview")
	nextTo(tab, "placement")
	createAndRun(tab)

	tab.Click("Databases")
	tab.Click("uploads")
	tab.Click("stock")
	tab.WaitText("2026-02-03")
	if got := strings.ReplaceAll(tab.Text(".grid .column-name, .grid .type"), "time long", ""); strings.TrimSpace(got) != "code string in_stock long counted date" {
		t.Errorf("the table has %q", got)
	}
}

func TestTheTablesFollowTheDatabase(t *testing.T) {
	t.Parallel()
	tab, file := browser.Admin(t, webtest.Start(t, web.Config{})), stockFile(t)
	toPlacement := func() {
		uploadInWizard(tab, file)
		tab.Click("Keep as text")
		nextTo(tab, "preview")
		nextTo(tab, "placement")
	}
	toPlacement()
	tab.Fill("New Database", "shop")
	createAndRun(tab)

	toPlacement()
	tab.Choose("Database", "shop")
	tab.WaitText("shop.stock_2")
	tab.Choose("Table", "stock")
	tab.WaitText("It has 2 rows")
	tab.WaitText("Fixed when this table was made")
	tab.Choose("Table", "Create New")
	tab.WaitGone("It has 2 rows")
	tab.Fill("New Table", "recount")
	tab.Press(kb.Tab)
	tab.WaitText("shop.recount")

	// A choice that is only half made is not tried.
	tab.Click("Merge")
	tab.WaitGone("Working out what a run will do")
	if summary := tab.Text("#effect"); summary != "" {
		t.Errorf("before any key is ticked, the summary says %q", summary)
	}
}

func TestARepeatedKeyIsSettledInTheWizard(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "stock.csv")
	if err := os.WriteFile(path, []byte("code,qty\n11,4\n12,6\n11,5\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	tab := browser.Admin(t, webtest.Start(t, web.Config{}))
	uploadInWizard(tab, path)
	nextTo(tab, "preview")
	nextTo(tab, "placement")
	tab.Click("Merge")
	tab.Click("code")
	tab.WaitText("has the key code = 11 in rows that differ (lines 2 and 4)")
	tab.Choose("Repeated Keys", "Keep the last row")
	tab.WaitText("1 row whose key comes again")
	createAndRun(tab)
	tab.WaitText("1 followed by a row with the same key")
}

// connectInConsole creates an authentication for a fake service, and goes to Source Table.
func connectInConsole(t *testing.T, connector string, service http.Handler, credentials map[string]string) *browser.Tab {
	fake := httptest.NewServer(service)
	t.Cleanup(fake.Close)
	tab := browser.Admin(t, webtest.Start(t, web.Config{}))
	tab.Click("Catalog")
	tab.Click(connector)
	tab.Click("Create Authentication")
	tab.Click("Advanced")
	tab.Fill("Endpoint", fake.URL)
	for label, value := range credentials {
		tab.Fill(label, value)
	}
	tab.Click("Continue")
	tab.WaitText("Connected to " + connector)
	tab.Fill("Name", "Ours")
	tab.Click("Done")
	tab.WaitPath("/authentications")
	tab.Click("New Source")
	nextTo(tab, "source")
	return tab
}

func TestABatchSourceIsMadeAndRun(t *testing.T) {
	t.Parallel()
	service := batch.New(time.Now)
	service.Generate(batch.Generated{Profiles: 120})
	tab := connectInConsole(t, "Batch", service, map[string]string{"REST API Key": batch.APIKey, "Project Key": batch.ProjectKey})
	tab.Fill("Custom Attributes", "loyalty_tier")
	nextTo(tab, "settings")
	tab.WaitText("loyalty_tier")
	tab.Click("Load phone_number")
	nextTo(tab, "preview")
	if orders := service.Orders(); len(orders) > 0 {
		t.Fatalf("an export was ordered unasked: %v", orders)
	}
	tab.Click("Generate Preview")
	tab.WaitGone("Generate Preview")
	tab.Reload()
	tab.WaitText("of a sample of")
	if columns := tab.Text(".grid .column-name"); !strings.Contains(columns, "loyalty_tier") || strings.Contains(columns, "phone_number") {
		t.Errorf("the preview has %q", columns)
	}
	nextTo(tab, "placement")
	createAndRun(tab)
	tab.WaitText("batch.attributes now has 120")
}

func TestAShopifySourceIsMadeScheduledAndRun(t *testing.T) {
	t.Parallel()
	store, _ := shopify.Demo(time.Now)
	tab := connectInConsole(t, "Shopify", store, map[string]string{
		"Store Name": shopify.Name, "Client ID": shopify.ClientID, "Client Secret": shopify.ClientSecret,
	})
	tab.Choose("Target", "Orders")
	fieldHolds(t, tab, "Order Status", "any")
	fieldHolds(t, tab, "End Date", "now")
	tab.Click("Incremental Loading")
	tab.Click("Next")
	tab.WaitText("This is required")
	fieldHolds(t, tab, "Incremental Field", "updated_at")
	tab.Fill("Start Date", time.Now().AddDate(0, 0, -7).Format(time.DateOnly))
	nextTo(tab, "settings")
	tab.WaitText("total_price")
	nextTo(tab, "preview")
	nextTo(tab, "placement")
	fieldHolds(t, tab, "Merge", "true")
	fieldHolds(t, tab, "id", "true")
	tab.WaitText("created_at (the connector's own)")

	tab.Click("On")
	tab.WaitText("At 00:00 every day (UTC)")
	tab.Choose("Frequency", "Custom cron")
	tab.Fill("Cron Expression", "30 9 1 1 *")
	tab.Choose("Scheduling Timezone", "Asia/Tokyo")
	tab.WaitText("09:30 JST")
	createAndRun(tab)
	tab.WaitText("shopify.orders now has")
	if strings.Contains(tab.Text("#log"), "now has 0") {
		t.Error("no order was loaded")
	}
}
