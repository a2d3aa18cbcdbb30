package e2e

import (
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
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

func TestTestingOneAlertChannelUsesWhatIsTypedAndKeepsTheOther(t *testing.T) {
	bodies := make(chan string, 1)
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		bodies <- string(body)
	}))
	t.Cleanup(hook.Close)
	tab := browser.Admin(t, webtest.Start(t, web.Config{}))
	tab.Open("/settings/alerts")
	tab.Fill("To", "half typed")
	tab.Choose("Service", "Microsoft Teams")
	tab.Fill("Webhook URL", hook.URL)
	tab.ClickIn("Webhook URL", "Save and Send Test")
	tab.WaitText("The test message was sent")
	tab.WaitText("Last sent just now")
	if body := <-bodies; !strings.Contains(body, "AdaptiveCard") || tab.Value("To") != "half typed" {
		t.Errorf("sent %s, and To holds %q", body, tab.Value("To"))
	}
}
