package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"

	"sluice/web"
	"sluice/web/webtest"
	"sluice/web/webtest/browser"
)

func TestAFailureLeadsFromHomeToItsRemedy(t *testing.T) {
	t.Parallel()
	server := webtest.Start(t, web.Config{})
	path := server.SaveCSVSource(t, "stock", "", "sku,count\na,1\n")
	server.RunSource(t, "stock")
	tab := browser.Admin(t, server)
	tab.WaitText("Nothing is failing")

	if err := os.WriteFile(path, []byte("sku,count\nb,2\nc,many\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	server.RunSource(t, "stock")
	tab.ClickIn("Last success", "stock")
	tab.Click("View Job")
	tab.Click("Skip invalid rows")
	tab.WaitText("Rejected rows")
	tab.Click("View Table")
	tab.WaitPath("/databases/shop/stock")
}

func TestAWaitExplainsItselfAndCanBeCancelled(t *testing.T) {
	t.Parallel()
	throttled := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "120")
		w.WriteHeader(http.StatusTooManyRequests)
	}))
	t.Cleanup(throttled.Close)
	server := webtest.Start(t, web.Config{})
	server.SaveSource(t, webtest.Source{Name: "products", Config: fmt.Sprintf(
		"in: {type: shopify, store_name: ours, access_token: token, endpoint: %q, target: products, from_date: 2025-01-01, to_date: now}", throttled.URL)})
	tab := browser.Admin(t, server)
	tab.Open("/sources/1")
	tab.Click("Run Now")

	tab.Click("Jobs")
	tab.Choose("Status", "Success")
	tab.WaitText("No jobs match")
	tab.Choose("Status", "Waiting")
	tab.WaitPath(`/jobs\?status=waiting.*`)
	tab.Click("products")
	tab.WaitText("Goes on at")
	tab.Click("Cancel Job")
	tab.WaitText("This job was cancelled")
	tab.WaitText("Run Again")
}
