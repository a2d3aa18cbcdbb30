package e2e

import (
	"testing"

	"sluice/web"
	"sluice/web/webtest"
	"sluice/web/webtest/browser"
	"sluice/web/webtest/prereq"
)

func TestANewcomerLoadsAFile(t *testing.T) {
	t.Parallel()
	products := prereq.Shared(t, "samples/shopify/products.csv")
	tab := browser.Admin(t, webtest.Start(t, web.Config{}))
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
