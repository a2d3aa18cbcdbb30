package e2e

import (
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"sluice/web"
	"sluice/web/webtest"
	"sluice/web/webtest/browser"
)

func TestReloadingNeitherShowsNorRemakesAKey(t *testing.T) {
	t.Parallel()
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
	t.Parallel()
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
	t.Parallel()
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

	tab.Click("Turn Off")
	tab.WaitText("Turn off Webhook alerts?")
	tab.Click("Turn Off")
	tab.WaitText("These alerts are off")
	if got := tab.Value("To"); got != "half typed" || strings.Contains(tab.Text("main"), "Turn Off") {
		t.Errorf("To holds %q on the page %s", got, tab.Text("main"))
	}
}

func TestBackupsAreScheduledAsSourcesAreAndOutliveTheirFolder(t *testing.T) {
	t.Parallel()
	tab := browser.Admin(t, webtest.Start(t, web.Config{}))
	tab.Open("/settings/backups")
	tab.Click("On")
	tab.Fill("Delay", "1h 30m 5s")
	tab.WaitText(", 01:30:05 UTC")
	first, second := t.TempDir(), t.TempDir()
	for _, folder := range []string{first, second} {
		tab.Click("Back Up Now")
		tab.WaitGone("No backups yet")
		tab.Fill("Folder", folder)
		tab.Click("On")
		tab.Click("Save")
		tab.WaitText("No backups yet")
	}
	tab.WaitText(filepath.Join("backups", "sluice-"))
	tab.WaitText(filepath.Join(first, "sluice-"))
	const download = `Promise.all([...document.querySelectorAll("a[download]")].map(async (a) => (await fetch(a.href)).status))`
	if got := browser.Eval[[]int](tab, download); !slices.Equal(got, []int{200, 200}) {
		t.Errorf("the downloads answer %v", got)
	}
}
