package e2e

import (
	"bytes"
	"compress/gzip"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/vmihailenco/msgpack/v5"

	"sluice/cmd/client"
	"sluice/web"
	"sluice/web/webtest"
	"sluice/web/webtest/browser"
)

func TestABulkImportIsReviewedAndCommitted(t *testing.T) {
	t.Parallel()
	server := webtest.Start(t, web.Config{})
	tab := browser.Admin(t, server)
	tab.Open("/imports")
	tab.WaitText("No bulk import sessions")

	var part bytes.Buffer
	zipped := gzip.NewWriter(&part)
	_ = msgpack.NewEncoder(zipped).EncodeMulti(map[string]any{"time": 1790000000, "page": "/"}, map[string]any{"page": "<b>cart</b>"})
	_ = zipped.Close()
	send := func(method, path string, body []byte) {
		if _, err := client.Send[struct{}](t.Context(), client.New(server.URL, server.OwnerKey), method, "/v3/"+path, bytes.NewReader(body)); err != nil {
			t.Fatal(err)
		}
	}
	send(http.MethodPost, "database/create/shop", nil)
	send(http.MethodPost, "table/create/shop/logs/log", nil)
	send(http.MethodPost, "bulk_import/create/october%20100%25/shop/logs", nil)
	send(http.MethodPut, "bulk_import/upload_part/october%20100%25/logs_0", part.Bytes())
	send(http.MethodPut, "bulk_import/upload_part/october%20100%25/logs_1", part.Bytes()[:20])

	tab.Reload()
	tab.Click("october 100%")
	tab.Click("From the command line, which has options for columns and times")
	tab.WaitText("sluice -e " + server.URL + " -k YOUR_API_KEY import:upload -- 'october 100%' data.csv")
	tab.Click("Freeze")
	tab.WaitText("takes no more uploads")
	tab.Click("Perform")
	tab.WaitText("A commit adds 1 row to shop.logs, and leaves out the errors below")
	tab.WaitText("<b>cart</b>")
	tab.WaitText("cut off or damaged")
	tab.Click("Commit")
	tab.WaitText("Added 1 row to shop.logs.")
	tab.Click("View Table")
	tab.WaitPath("/databases/shop/logs")
	tab.Open("/imports")
	tab.WaitText("Delete the session")
}

func TestABulkImportIsMadeInTheConsoleAlone(t *testing.T) {
	t.Parallel()
	tab := browser.Admin(t, webtest.Start(t, web.Config{}))
	folder := t.TempDir()
	add := func(name string, content []byte) {
		if err := os.WriteFile(filepath.Join(folder, name), content, 0o600); err != nil {
			t.Fatal(err)
		}
		tab.Attach(filepath.Join(folder, name))
		browser.Eval[bool](tab, `new Promise((done) => { const wait = () => document.querySelector("ul .upload input:enabled") ? done(true) : setTimeout(wait); wait() })`)
		tab.Click("Add to Session")
	}
	tab.Open("/imports")
	tab.Fill("Session name", "october")
	tab.Fill("Database", "shop")
	tab.Fill("Table", "Page Views")
	tab.Click("Create Session")
	tab.WaitFocus("Table")
	tab.Fill("Table", "views")
	tab.Click("Create Session")
	tab.WaitPath("/imports/october")

	add("views.csv", []byte("page,zip\n/,01234\n/cart,98765\n/old,00000\n"))
	tab.WaitText("views_csv_0_msgpack_gz")
	tab.Reload()
	add("views.csv", []byte("page,zip\n/,01234\n/cart,98765\n"))
	tab.WaitText("Added 1 file")
	add("more.msgpack.gz", webtest.Packed(map[string]any{"time": 1790000000, "page": "/help"}))
	tab.WaitText("more_msgpack_gz")
	tab.Click("Perform")
	tab.WaitText("A commit adds 3 rows to shop.views")
	tab.Click("Commit")
	tab.Click("View Table")
	tab.WaitText("01234")
}
