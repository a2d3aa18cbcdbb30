package e2e

import (
	"testing"

	"github.com/chromedp/chromedp/kb"

	"sluice/web"
	"sluice/web/webtest"
	"sluice/web/webtest/browser"
)

func TestShortcutsCanBeListedAndTurnedOff(t *testing.T) {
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
