package wizard_test

import (
	"testing"

	"sluice/web"
	"sluice/web/webtest"
)

func TestPlacementSaysWhatARunWillDo(t *testing.T) {
	p := arrive(t, web.Config{})
	place := func(content string) {
		p.startWithFile("t.csv", content)
		p.press("next", nil)
		p.press("next", nil)
		p.press("back", fields{"database": "shop", "table": "zips"})
		p.open("placement")
	}
	place("id,zip\n1,10\n")
	p.sees("creates the table, with 3 columns", "adds 1 row")
	p.run(nil)

	place("id,zip\n1,10\n")
	p.sees("It would fail", "already holds the rows of t.csv")

	place("id,zip,city,note\n2,20,Oslo,a\n3,SW1A,London,b\n")
	p.sees("adds 2 columns: city, note", "`zip` does not fit the existing long column in 1 row")
}

func TestPlacementSaysThatASourceWithoutAModeWillMerge(t *testing.T) {
	t.Parallel()
	server := webtest.Start(t, web.Config{Demo: true})
	p := &person{T: t, Visitor: server.Admin(t)}
	server.SaveSource(t, webtest.Source{
		Name: "orders", Config: "in: {td_authentication_id: Demo Shopify store, target: orders, from_date: 2020-01-01, to_date: now, incremental: true}",
	})
	p.start("edit", "1")
	p.open("settings")
	p.open("placement")
	p.sees("merges the input's rows")
}
