package e2e

import (
	"strings"
	"testing"

	"sluice/cmd/client"
	"sluice/web"
	"sluice/web/webtest"
	"sluice/web/webtest/browser"
)

func TestALongNameWidensNeitherPageNorList(t *testing.T) {
	t.Parallel()
	server := webtest.Start(t, web.Config{})
	call := server.OwnerCaller(t)
	name := strings.Repeat("long_name_", 6)
	server.SaveCSVSource(t, name, "0 0 29 2 *", name+"\na\n")
	server.RunSource(t, name)
	call("POST /v3/database/create/"+name, nil)
	call("POST /v3/bulk_import/create/"+name+"/shop/"+name, nil)
	call("PUT /api/projects/"+name, client.Params{"files": map[string]string{name + ".dig": "+greet:\n  echo>: hello\n"}})
	server.Await(t, call("POST /api/projects/"+name+"/workflows/"+name+"/start", nil).Field(t, "job_id"))

	tab, table := browser.Admin(t, server), "/databases/shop/"+name
	for _, path := range []string{
		"/", "/catalog", "/authentications/new?type=batch", "/sources", "/sources/1", "/jobs", "/jobs/1", "/jobs/2", "/imports", "/imports/" + name,
		"/databases", "/databases/shop", table, table + "/schema", table + "/loads", "/workflows", "/workflows/projects/" + name,
		"/team/access", "/team/audit", "/settings/alerts",
	} {
		tab.Open(path)
		for _, width := range []int64{390, 1280} {
			tab.SetWidth(width)
			if browser.Eval[bool](tab, `[...document.querySelectorAll("html, .scroller:has(.list)")].some((box) => box.scrollWidth > box.clientWidth)`) {
				t.Errorf("%s is wider than %d pixels", path, width)
			}
		}
	}
}

func TestTheCardsOfBackupsAreEquallyWide(t *testing.T) {
	t.Parallel()
	tab := browser.Admin(t, webtest.Start(t, web.Config{}))
	tab.Open("/settings/backups")
	tab.Click("On")
	tab.WaitText("Next runs")
	if widths := browser.Eval[[]int](tab, `[...new Set([...document.querySelectorAll(".card")].map((card) => card.offsetWidth))]`); len(widths) != 1 {
		t.Error("the cards have the widths", widths)
	}
}
