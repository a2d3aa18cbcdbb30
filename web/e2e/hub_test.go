package e2e

import (
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	shopify "sluice/connectors/shopify/fake"
	"sluice/web"
	"sluice/web/webtest"
	"sluice/web/webtest/browser"
)

func TestATypedSecretSurvivesEveryMistake(t *testing.T) {
	t.Parallel()
	service, _ := shopify.Demo(time.Now)
	store := httptest.NewServer(service)
	t.Cleanup(store.Close)
	tab := browser.Admin(t, webtest.Start(t, web.Config{}))
	tab.Click("Catalog")
	tab.Fill("Search connectors", "shop")
	tab.WaitGone("File Upload")
	tab.Click("Shopify")
	tab.Click("Create Authentication")

	tab.Click("Advanced")
	tab.Fill("Endpoint", store.URL)
	tab.Fill("Or: Access Token", "shpat_wrong")
	tab.Click("Continue")
	tab.WaitFocus("Store Name")
	tab.Fill("Store Name", shopify.Name)
	tab.Click("Continue")
	tab.WaitText("The connection test failed")
	tab.Click("Continue Anyway")
	tab.Click("Back")
	if got := tab.Value("Or: Access Token"); got != "shpat_wrong" {
		t.Fatalf("the token is now %q", got)
	}

	tab.Fill("Or: Access Token", shopify.AccessToken)
	tab.Click("Continue")
	tab.WaitText("Connected to Shopify")
	tab.WaitFocus("Name")
	tab.Fill("Name", "42")
	tab.Click("Done")
	tab.WaitText("Must not be a number")
	tab.Fill("Name", "Our store")
	tab.Click("Done")
	tab.WaitPath("/authentications")
	tab.WaitText("Connected")

	tab.Click("Actions for Our store")
	tab.Click("Delete")
	tab.WaitText("credentials will be lost")
	tab.Click("Delete")
	tab.WaitText("No authentications yet")
}

func TestASourceIsRunPausedAndDeletedFromTheList(t *testing.T) {
	t.Parallel()
	server := webtest.Start(t, web.Config{})
	server.SaveCSVSource(t, "stock", "0 0 29 2 *", "sku\na\n")
	server.SaveCSVSource(t, "prices", "", "sku\na\n")
	tab := browser.Admin(t, server)
	tab.Click("Sources")
	tab.ClickIn("shop.stock", "Run Now")
	tab.WaitText("Success")
	tab.Click("Actions for stock")
	tab.Click("Pause")
	tab.Click("Paused")
	tab.WaitPath(`/sources\?.*show=paused`)
	tab.WaitGone("shop.prices")

	tab.Click("stock")
	tab.WaitText("#1 · Load")
	tab.Click("More actions")
	tab.Click("Delete")
	tab.Click("Delete")
	tab.WaitPath("/sources")
	tab.WaitText("shop.prices")
}

func TestNextWeeksFileGoesThroughTheSameSource(t *testing.T) {
	t.Parallel()
	server := webtest.Start(t, web.Config{})
	tab := browser.Admin(t, server)
	week := func(content string) string {
		path := filepath.Join(t.TempDir(), "sales.csv")
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	uploadInWizard(tab, week("sku,sold\na,1\n"))
	nextTo(tab, "preview")
	nextTo(tab, "placement")
	createAndRun(tab)

	tab.Click("Sources")
	tab.Click("Upload New File")
	tab.Attach(week("sku,sold\nb,2\nc,3\n"))
	// The file outlasts a sign-in that expires meanwhile.
	expireSignIn(t, server)
	tab.Click("Run Now")
	signInAgain(tab)
	tab.Click("Run Now")
	tab.WaitText("1 → 3")
}
