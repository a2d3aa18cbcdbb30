package e2e

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAResultIsExportedAndPublished(t *testing.T) {
	t.Parallel()
	tab, folder := withSales(t), t.TempDir()
	tab.Open("/authentications/new?type=file")
	tab.Fill("Folder", folder)
	tab.Click("Allow Exports")
	tab.Click("Continue")
	tab.Fill("Name", "Reports")
	tab.Click("Done")
	tab.WaitText("Saved Reports")

	tab.Open("/queries/new?database=shop&table=sales")
	tab.Click("Export results")
	tab.Choose("Send To", "Reports (Server Folder)")
	tab.Fill("Path", "sales.csv")
	tab.Click("Run & Export")
	tab.WaitText("Sent 60 rows to Reports:sales.csv.")
	if _, err := os.Stat(filepath.Join(folder, "sales.csv")); err != nil {
		t.Error(err)
	}
	tab.Fill("Name", "Sales")
	tab.Click("Save")
	tab.WaitText("Saved Sales")

	tab.Open("/queries")
	tab.Click("Actions for Sales")
	tab.Click("Publish as a Link")
	tab.WaitText("Anyone who has the link")
	tab.Click("Publish as a Link")
	tab.WaitText("=IMPORTDATA(")
}
