package e2e

import (
	"strings"
	"testing"

	"sluice/web"
	"sluice/web/webtest"
	"sluice/web/webtest/browser"
	"sluice/web/webtest/prereq"
)

func TestANewcomerLoadsAFile(t *testing.T) {
	t.Parallel()
	products := prereq.Shared(t, "samples/shopify/products.csv")
	server := webtest.Start(t, web.Config{})
	tab := browser.New(t, server.URL)
	tab.Open(strings.TrimPrefix(server.SetupURL, server.URL))
	tab.Fill("Email", webtest.AdminEmail)
	tab.Fill("Password", webtest.AdminPassword)
	tab.Click("Create account")
	tab.WaitPath("/")

	uploadInWizard(tab, products)
	tab.WaitText("Variant price")
	nextTo(tab, "preview")
	tab.Click("Generate Preview")
	tab.WaitText("Showing 100 of 300 rows")
	tab.WaitText("Fantastic Bronze Lamp")
	nextTo(tab, "placement")
	createAndRun(tab)

	tab.Click("Databases")
	tab.Click("uploads")
	tab.Click("products")
	tab.WaitPath("/databases/uploads/.*products")
	tab.WaitText("300 rows")
	tab.WaitText("Fantastic Bronze Lamp")
}
