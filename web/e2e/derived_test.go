package e2e

import (
	"path/filepath"
	"testing"
)

func TestAQueryIsKeptAsATableThatFollowsADeletion(t *testing.T) {
	t.Parallel()
	tab := withSales(t)
	picture := func(name string) {
		if *screenshots != "" {
			tab.Screenshot(filepath.Join(*screenshots, "derived "+name+".png"))
		}
	}
	run := func(sql, shown string) {
		tab.Open("/queries/new?database=shop")
		tab.Fill("SQL", sql)
		tab.Click("Run")
		tab.WaitText(shown)
	}
	run("SELECT city, sum(amount) AS amount FROM sales GROUP BY 1", "3 rows in")
	picture("result")
	tab.Click("Keep as Table")
	tab.WaitText("Keep it as")
	tab.Fill("Name", "by_city")
	picture("keep")
	tab.Click("Keep It")
	tab.WaitText("3 of 3 rows")

	run("CREATE VIEW compared AS SELECT city, amount, (SELECT sum(amount) FROM sales) AS total FROM by_city;\n"+
		"DELETE FROM sales WHERE city = 'Oslo'", "Delete 20 of the 60 rows in shop.sales.")
	picture("effect")
	tab.Click("Apply")
	tab.WaitText("Deleted 20 of the 60 rows")
	picture("applied")
	tab.Open("/databases/shop/by_city/lineage")
	tab.WaitText("derived table fresh")
	picture("lineage")
	tab.Open("/databases/shop/compared")
	tab.WaitText("2 rows on this page")
	picture("view")
	tab.Open("/databases/shop")
	picture("database")
	tab.Open("/databases/shop/sales/settings")
	tab.WaitText("Renaming it breaks the derived table shop.by_city and the view shop.compared.")
	picture("settings")
}
