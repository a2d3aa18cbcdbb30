package e2e

import (
	"regexp"
	"testing"

	"sluice/web"
	"sluice/web/webtest"
	"sluice/web/webtest/browser"
)

func TestReloadingNeitherShowsNorRemakesAKey(t *testing.T) {
	tab := browser.Admin(t, webtest.Start(t, web.Config{}))
	tab.Open("/settings")
	tab.Fill("Name", "Nightly script")
	tab.Click("Create Key")
	tab.WaitText("Copy your new key")
	key := tab.Text(".notice code")
	if !regexp.MustCompile(`^1/[0-9a-f]{40}$`).MatchString(key) {
		t.Fatalf("key = %q", key)
	}
	tab.Reload()
	tab.WaitGone(key)
	tab.Click("Revoke")
	tab.Click("Revoke")
	tab.WaitText("No API keys yet")
}

func TestAnAlertPasswordSurvivesAMistake(t *testing.T) {
	tab := browser.Admin(t, webtest.Start(t, web.Config{}))
	tab.Open("/settings/alerts")
	tab.Fill("SMTP server", "127.0.0.1")
	tab.Fill("User name", "sluice")
	tab.Fill("Password", "typed once")
	tab.Fill("To", "data@example.com")
	tab.ClickIn("SMTP server", "Save")
	tab.WaitFocus("From")
	tab.Fill("From", "sluice@example.com")
	tab.ClickIn("SMTP server", "Save")
	tab.WaitText("Remove the saved Password")
}
