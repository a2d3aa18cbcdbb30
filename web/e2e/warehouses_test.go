package e2e

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"sluice/web"
	"sluice/web/webtest"
	"sluice/web/webtest/browser"
)

func TestAWarehouseIsAddedTestedAndOffered(t *testing.T) {
	t.Parallel()
	notTrino := httptest.NewServer(http.NotFoundHandler())
	defer notTrino.Close()
	tab := browser.Admin(t, webtest.Start(t, web.Config{}))
	tab.Open("/settings/warehouses")
	for label, text := range map[string]string{
		"Name": "lake", "Trino URL": notTrino.URL, "User": "sluice", "Iceberg Catalog": "iceberg", "Hive Catalog": "hive", "Staging Location": "staging",
	} {
		tab.Fill(label, text)
	}
	tab.Click("Add Warehouse")
	tab.WaitText("absolute path")
	tab.Fill("Staging Location", t.TempDir())
	tab.Click("Add Warehouse")
	tab.WaitText("Not tested")
	tab.Click("Test")
	tab.WaitText("that of a Trino coordinator")
	tab.Open("/databases")
	tab.Fill("Name", "events")
	tab.Choose("Stored in", "lake")
	tab.Click("Create Database")
	tab.WaitText("Warehouse 'lake' answered 404")
}
