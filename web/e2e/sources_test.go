//go:build unix

package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"

	"sluice/connectors/conformance"
	"sluice/connectors/conformance/store"
	"sluice/connectors/relational/testserver"
	"sluice/web"
	"sluice/web/webtest"
	"sluice/web/webtest/browser"
	"sluice/web/webtest/prereq"
)

// sourceWalk is one source's way from its catalog card to a table.
type sourceWalk struct {
	card string
	// signIn and describe fill in the authentication and the source.
	signIn, describe func(*browser.Tab)
	// add gives the server the order of that id.
	add func(id int)
}

// fill takes pairs of a label and its text.
func fill(tab *browser.Tab, pairs ...string) {
	for i := 0; i < len(pairs); i += 2 {
		tab.Fill(pairs[i], pairs[i+1])
	}
}

// dropInto names each file to sort before the last.
func dropInto(t *testing.T, folder string) func(int) {
	return func(id int) {
		conformance.WriteFile(t, filepath.Join(folder, fmt.Sprint(9-id, ".csv")), fmt.Sprintf("id,item\n%d,mug\n", id))
	}
}

func s3Walk(t *testing.T) sourceWalk {
	s := store.S3(t, prereq.Program(t, "rclone"))
	return sourceWalk{"Amazon S3", func(tab *browser.Tab) {
		fill(tab, "Endpoint", s.Options["endpoint"], "Access Key ID", s.Options["access_key_id"], "Secret Access Key", s.Options["secret_access_key"])
	}, func(tab *browser.Tab) {
		fill(tab, "Bucket", "exports", "Path Prefix", "orders/")
	}, dropInto(t, filepath.Join(s.Dir, "exports/orders"))}
}

func sftpWalk(t *testing.T) sourceWalk {
	s := store.SSH(t, prereq.Program(t, "sshd", "/usr/sbin/sshd"))
	return sourceWalk{"SFTP", func(tab *browser.Tab) {
		tab.Choose("Sign In With", "Private key")
		fill(tab, "Host", s.Options["host"], "Port", s.Options["port"], "User", s.Options["user"],
			"Private Key", strings.ReplaceAll(s.Options["secret_key"], "\n", " "))
		tab.Press(kb.Enter)
		tab.WaitText("The server shows")
		picture(t, tab, "unpinned")
		tab.Fill("Host Key Fingerprint", regexp.MustCompile(`SHA256:\S{43}`).FindString(tab.Text("main")))
	}, func(tab *browser.Tab) {
		tab.Fill("Path Prefix", "orders/")
	}, dropInto(t, filepath.Join(s.Dir, "orders"))}
}

func httpWalk(t *testing.T) sourceWalk {
	var orders atomic.Int64
	at := time.Now().Add(-time.Hour).Format(time.RFC3339)
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var page int64
		_, _ = fmt.Sscan(r.FormValue("page"), &page)
		switch {
		case r.Header.Get("Authorization") != "Bearer t0ken":
			w.WriteHeader(http.StatusUnauthorized)
		case page <= orders.Load():
			fmt.Fprintf(w, `{"data":[{"id":%d,"item":"mug","updated_at":%q}]}`, page, at)
		default:
			fmt.Fprint(w, `{"data":[]}`)
		}
	}))
	t.Cleanup(api.Close)
	return sourceWalk{"HTTP", func(tab *browser.Tab) {
		tab.Choose("Sign In With", "Bearer token")
		fill(tab, "Base URL", api.URL, "Token", "t0ken")
	}, func(tab *browser.Tab) {
		tab.Choose("Read", "A JSON API")
		tab.Choose("Paging", "Page number")
		tab.Click("Incremental Loading")
		fill(tab, "Path", "/orders", "Records", "data", "First Page", "1", "Key", "id", "Time Field", "updated_at")
	}, func(id int) { orders.Store(int64(id)) }}
}

func databaseWalk(t *testing.T, card string, s *testserver.Server) sourceWalk {
	sql := s.Connect(t)
	sql("CREATE TABLE orders (id int PRIMARY KEY, item text, total decimal(8,2), placed date)")
	return sourceWalk{card, func(tab *browser.Tab) {
		fill(tab, "Host", s.Login["host"], "Port", s.Login["port"], "Database", s.Login["database"], "User", s.Login["user"], "Password", s.Login["password"])
	}, func(tab *browser.Tab) {
		tab.Fill("Table", "orders")
		tab.Click("Incremental Loading")
	}, func(id int) { sql(fmt.Sprintf("INSERT INTO orders VALUES (%d, 'mug', 8.50, '2026-09-21')", id)) }}
}

func picture(t *testing.T, tab *browser.Tab, step string) {
	if *screenshots != "" {
		tab.Screenshot(filepath.Join(*screenshots, filepath.Base(t.Name())+" "+step+".png"))
	}
}

func TestEachSourceGoesFromItsCardToASecondRun(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(*testing.T) sourceWalk{
		"s3": s3Walk, "sftp": sftpWalk, "http": httpWalk,
		"postgresql": func(t *testing.T) sourceWalk { return databaseWalk(t, "PostgreSQL", testserver.PostgreSQL(t)) },
		"mysql":      func(t *testing.T) sourceWalk { return databaseWalk(t, "MySQL", testserver.MariaDB(t)) },
	} {
		t.Run(name, func(t *testing.T) { start(t).walk(t) })
	}
}

func (w sourceWalk) walk(t *testing.T) {
	w.add(1)
	w.add(2)
	tab := browser.Admin(t, webtest.Start(t, web.Config{}))
	tab.Click("Catalog")
	tab.Click(w.card)
	tab.Click("Create Authentication")
	w.signIn(tab)
	picture(t, tab, "1 authentication")
	tab.Press(kb.Enter)
	tab.WaitText("Connected to " + w.card)
	tab.Fill("Name", "Ours")
	tab.Click("Done")
	tab.WaitPath("/authentications")
	tab.Click("New Source")
	nextTo(tab, "source")
	w.describe(tab)
	picture(t, tab, "2 source")
	nextTo(tab, "settings")
	tab.WaitText("item")
	picture(t, tab, "3 settings")
	nextTo(tab, "preview")
	tab.Click("Generate Preview")
	tab.WaitText("mug")
	picture(t, tab, "4 preview")
	nextTo(tab, "placement")
	picture(t, tab, "5 placement")
	createAndRun(tab)
	tab.WaitText("now has 2")

	w.add(3)
	tab.Open("/sources/1")
	picture(t, tab, "6 saved")
	tab.Click("Run Now")
	tab.WaitText("Started job")
	tab.Open("/jobs/" + regexp.MustCompile(`Started job (\d+)`).FindStringSubmatch(tab.Text("body"))[1])
	tab.WaitText("now has 3")
}
