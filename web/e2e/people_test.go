package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"sluice/web"
	"sluice/web/webtest"
	"sluice/web/webtest/browser"
)

// invite has an admin make a link, and returns the tab of whoever has followed it.
func invite(t *testing.T, server *webtest.Server, admin *browser.Tab, email, role string) *browser.Tab {
	admin.Fill("Email", email)
	admin.Click(role)
	admin.Click("Invite")
	admin.WaitText("Send this link to " + email)
	tab := browser.New(t, server.URL)
	tab.Open(strings.TrimPrefix(admin.Text("#team pre"), server.URL))
	tab.Fill("Password", "a password of my own")
	tab.Click("Continue")
	tab.WaitPath("/")
	return tab
}

// offered lists the words on a page's links and buttons, folded away or not.
func offered(tab *browser.Tab, path string) string {
	tab.Open(path)
	return browser.Eval[string](tab, `[...document.querySelectorAll("nav a, main a, main button")].map(e => e.textContent.trim()).join("|")`)
}

func TestAnAdminInvitesAnEditorAndAViewer(t *testing.T) {
	t.Parallel()
	server := webtest.Start(t, web.Config{})
	admin := browser.Admin(t, server)
	admin.Click("Team")
	editor, viewer := invite(t, server, admin, "editor@example.com", "Editor"), invite(t, server, admin, "viewer@example.com", "Viewer")

	file := filepath.Join(t.TempDir(), "orders.csv")
	if err := os.WriteFile(file, []byte("id,product\n1,Lamp\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	uploadInWizard(editor, file)
	editor.WaitText("product")
	nextTo(editor, "preview")
	nextTo(editor, "placement")
	createAndRun(editor)
	job := editor.Path()

	viewer.Open("/databases/uploads/orders")
	viewer.WaitText("Lamp")
	viewer.Click("Query")
	viewer.Click("Run")
	viewer.WaitText("Lamp")

	writes := regexp.MustCompile(`(?i)(^|\|)(Catalog|Authentications|New Source|Run Now|Run Again|Edit[^|]*|Clone|Delete[^|]*|Undo[^|]*|Upload [^|]*|Rename[^|]*|Erase[^|]*|Create (Database|Table))(\||$)`)
	settings := regexp.MustCompile(`(^|\|)(Team|Alerts|Retention|Backups)(\||$)`)
	for _, path := range []string{
		"/", "/sources", "/sources/1", job, "/databases", "/databases/uploads", "/databases/uploads/orders",
		"/databases/uploads/orders/schema", "/databases/uploads/orders/loads", "/settings",
	} {
		if offers := offered(viewer, path); writes.MatchString(offers) || settings.MatchString(offers) {
			t.Errorf("%s offers the viewer %s", path, offers)
		}
		if offers := offered(editor, path); !writes.MatchString(offers) || settings.MatchString(offers) {
			t.Errorf("%s offers the editor %s", path, offers)
		}
	}
	viewer.Open("/databases")
	viewer.WaitGone("New database")
	viewer.Open("/databases/uploads")
	viewer.WaitGone("New table")
	viewer.Open("/catalog")
	viewer.WaitText("is a viewer")
	editor.Open("/team")
	editor.WaitText("is not allowed")

	admin.Click("Database Access")
	admin.Click("uploads")
	admin.Click("Restricted")
	admin.Click("editor@example.com (editor)")
	admin.Click("Save")
	admin.WaitText("Admins, editor@example.com")
	viewer.Open("/databases/uploads/orders")
	viewer.WaitText("does not exist")
	editor.Open("/databases/uploads/orders")
	editor.WaitText("Lamp")

	admin.Click("People")
	admin.Click("Actions for editor@example.com")
	admin.ClickIn("editor@example.com", "Disable")
	admin.WaitText("Disable editor@example.com?")
	admin.Click("Disable")
	admin.WaitText("is disabled")
	editor.Reload()
	editor.WaitPath("/login")

	admin.Click("Audit Log")
	admin.WaitText("Disable editor@example.com")
	admin.Fill("Search the log", "editor@ save source")
	admin.WaitGone("Disable editor@example.com")
	admin.WaitText("database uploads")
}
