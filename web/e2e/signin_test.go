package e2e

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"sluice/web"
	"sluice/web/webtest"
	"sluice/web/webtest/browser"
)

// expireSignIn sets the password anew, which ends every session.
func expireSignIn(t *testing.T, server *webtest.Server) {
	reset := webtest.Object{"email": webtest.AdminEmail, "password": webtest.AdminPassword}
	server.Call(t, server.OwnerKey, "POST /api/users/reset_password", reset).Expect(t, http.StatusOK)
}

func signInAgain(tab *browser.Tab) {
	tab.WaitText("Your sign-in has expired")
	tab.Fill("Email", webtest.AdminEmail)
	tab.Fill("Password", webtest.AdminPassword)
	tab.Click("Sign in")
	tab.WaitText("What you typed is back")
}

func TestAnExpiredSignInLeadsBackWithTheInputKept(t *testing.T) {
	t.Parallel()
	server := webtest.Start(t, web.Config{})
	server.Call(t, server.OwnerKey, "POST /v3/database/create/shop", nil).Expect(t, http.StatusOK)
	tab := browser.Admin(t, server)
	// One form is sent by the browser, one by a script and one by htmx.
	for _, test := range []struct{ path, label, typed, button string }{
		{"/settings/retention", "Days to keep", "12", "Save"},
		{"/settings", "Name", "Nightly script", "Create Key"},
		{"/queries/new", "SQL", "SELECT 'unsaved'", "Run"},
	} {
		tab.Open(test.path)
		tab.Fill(test.label, test.typed)
		expireSignIn(t, server)
		tab.Click(test.button)
		signInAgain(tab)
		if tab.Path() != test.path || tab.Value(test.label) != test.typed {
			t.Errorf("%s holds %q", tab.Path(), tab.Value(test.label))
		}
	}
	tab.Open("/settings/retention")
	if days := tab.Value("Days to keep"); days != "30" {
		t.Errorf("a later visit shows %s days", days)
	}
}

func TestGivingUpTheAdminRoleAsksFirst(t *testing.T) {
	t.Parallel()
	server := webtest.Start(t, web.Config{})
	tab := browser.Admin(t, server)
	server.Member(t, "other@example.com", "admin")
	tab.Open("/team")
	tab.Click("Actions for " + webtest.AdminEmail)
	tab.Click("Make Editor")
	tab.WaitText("Give up your admin role?")
	tab.Click("Make Editor")
	tab.WaitText("is now editor")
}

func TestALongEmailFitsAPhone(t *testing.T) {
	t.Parallel()
	server := webtest.Start(t, web.Config{})
	server.Call(t, server.OwnerKey, "POST /v3/database/create/shop", nil).Expect(t, http.StatusOK)
	tab := browser.Admin(t, server)
	email := strings.Repeat("long", 15) + "@" + strings.Repeat("domain", 6) + ".example.com"
	server.Member(t, email, "editor").Post("/settings", url.Values{"name": {"laptop"}})
	server.Call(t, server.OwnerKey, "POST /api/databases/shop/access", webtest.Object{"restricted": true, "members": []string{email}}).Expect(t, http.StatusOK)
	tab.SetWidth(390)
	// Text can run out of a box that fits, so each text is measured itself.
	const overflowing = `[...document.querySelectorAll("main *")].filter((part) => [...part.childNodes].some((node) => {
		const range = new Range();
		range.selectNode(node);
		return node.nodeType === Node.TEXT_NODE && node.data.includes("longlong") && range.getBoundingClientRect().right > 390;
	})).map((part) => part.tagName + "." + part.className)`
	for _, path := range []string{"/team", "/team/access", "/team/access/shop", "/team/audit", "/settings"} {
		tab.Open(path)
		if parts := browser.Eval[[]string](tab, overflowing); len(parts) > 0 {
			t.Errorf("%s: %v run off the screen", path, parts)
		}
	}
}
