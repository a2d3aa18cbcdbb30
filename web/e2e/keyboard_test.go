package e2e

import (
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"sluice/web"
	"sluice/web/webtest"
	"sluice/web/webtest/browser"
)

func TestShortcutsCanBeListedAndTurnedOff(t *testing.T) {
	t.Parallel()
	tab := browser.Admin(t, webtest.Start(t, web.Config{}))
	tab.Press("?")
	tab.WaitText("Go to Sources")
	tab.Click("Use keyboard shortcuts")
	tab.Press(kb.Escape)
	tab.WaitGone("Go to Sources")
	tab.Press("gs")
	if path := tab.Path(); path != "/" {
		t.Errorf("with shortcuts off, g s led to %s", path)
	}
}

func TestASourceIsFoundAndOpenedByKeyboard(t *testing.T) {
	t.Parallel()
	server := webtest.Start(t, web.Config{})
	for _, name := range []string{"orders", "stock_east", "stock_west"} {
		server.SaveCSVSource(t, name, "", "sku\na\n")
	}
	tab := browser.Admin(t, server)
	tab.Press(kb.Tab)
	tab.WaitFocus("Skip to content")
	tab.Press("gs")
	tab.WaitPath("/sources")

	// The k in the search is typed, and moves nothing.
	tab.Press("/stock")
	tab.WaitGone("shop.orders")
	tab.Press(kb.Escape + "jj")
	tab.WaitFocus("stock_west")
	tab.Press("k")
	tab.WaitFocus("stock_east")

	// The row keeps the focus while the list updates.
	server.RunSource(t, "stock_east")
	tab.WaitText("Success")
	tab.Press(kb.Enter)
	tab.WaitPath("/sources/2")
}

func TestAMenuIsUsedByKeyboard(t *testing.T) {
	t.Parallel()
	server := webtest.Start(t, web.Config{})
	server.SaveCSVSource(t, "stock", "", "sku\na\n")
	tab := browser.Admin(t, server)
	tab.Open("/sources")
	tab.Press("j" + kb.Tab + kb.Tab + kb.Enter + kb.Tab)
	tab.WaitFocus("Edit")
	tab.Press(kb.Escape)
	tab.WaitFocus("Actions for stock")

	tab.Press(kb.Enter)
	tab.WaitText("Clone")
	tab.Press(kb.Tab, chromedp.ModifierShift)
	tab.WaitGone("Clone")
}
