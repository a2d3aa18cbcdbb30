//go:build linux

package faults

import (
	"archive/zip"
	"bytes"
	"context"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"

	"sluice/connectors"
	"sluice/connectors/file"
	"sluice/connectors/option"
	"sluice/connectors/shopify"
	fake "sluice/connectors/shopify/fake"
	"sluice/db/datadir"
	"sluice/web"
	"sluice/web/webtest"
)

// fixtureTime is when every fixture is written, so that nothing in one expires.
var fixtureTime = time.Date(2027, 2, 1, 12, 0, 0, 0, time.UTC)

// keyFile, in a fixture, holds an API key that opens nothing but that fixture.
const keyFile = "apikey.txt"

// relocated sends a connector to this test's store, whatever address a fixture has saved.
type relocated struct {
	connectors.Connector
	endpoint string
}

func (r relocated) Test(ctx context.Context, run *connectors.Run) error {
	run.Options = run.Options.With(option.Values{"endpoint": r.endpoint})
	return r.Connector.Test(ctx, run)
}

func (r relocated) Fetch(ctx context.Context, run *connectors.Run) (connectors.Result, error) {
	run.Options = run.Options.With(option.Values{"endpoint": r.endpoint})
	return r.Connector.Fetch(ctx, run)
}

// era is a server on a fixture's directory, and a store with two products.
type era struct {
	*site
	server *webtest.Server
	clock  *clockwork.FakeClock
	store  *fake.Store
}

func openEra(s *site, at time.Time) era {
	e := era{site: s, clock: clockwork.NewFakeClockAt(at)}
	var in option.Values
	e.store, in = s.newShop(e.clock.Now)
	for id := range int64(2) {
		e.store.Add(fake.Record{"id": fake.ID("Product", id+1), "createdAt": fixtureTime.Add(-time.Minute)})
	}
	dir, err := datadir.Open(s.data)
	must(s, err)
	e.server = webtest.Start(s, web.Config{
		Dir: dir, Clock: e.clock, Connectors: connectors.Registry{file.Upload{}, relocated{shopify.New(), in["endpoint"]}},
	})
	s.reach(e.server.URL, e.server.OwnerKey)
	return e
}

// remote runs a command through the API, so that no path of this machine is stored.
func (e era) remote(args ...string) string {
	e.Helper()
	return e.run(append([]string{"-e", e.url, "-k", e.key}, args...)...)
}

const (
	everyType = `{"id":9100000000000000001,"price":8.5,"sold":true,"code":"0420","seen":"2026-09-21T14:13:20.5Z","day":"2026-09-21","tags":{"a":[1]},"none":null}` + "\n"
	products  = "target: products, from_date: 2027-01-01, to_date: now, incremental: true"
	store     = "type: shopify, store_name: " + fake.Name + ", endpoint: 'https://shop.invalid'"
)

// writeFixture uses each feature that stores something, and packs the directory.
func writeFixture(t *testing.T, path string) {
	e := openEra(newSite(t), fixtureTime)
	admin := e.server.Admin(t)
	admin.Post("/authentications/new?type=shopify", url.Values{
		"step": {"done"}, "name": {"Our store"}, "store_name": {fake.Name}, "access_token": {fake.AccessToken}, "endpoint": {"https://shop.invalid"},
	}).Expect(t, http.StatusOK, "Saved Our store")
	e.remote("user:create", "viewer@example.com", "--role", "viewer")
	e.write("data/"+keyFile, e.remote("apikey:create", "nightly", "--user", webtest.AdminEmail))

	// Jobs 1 to 5.
	e.remote("load", e.write("types.jsonl", everyType), "shop.types", "--timezone", "Asia/Tokyo", "--time-column", "seen")
	e.remote("load", e.write("first.csv", "id,name\n1,mug\n2,jug\nragged\n"), "shop.stock", "--skip-invalid")
	e.remote("load", e.write("second.csv", "id,name\n2,vase\n3,bowl\n"), "shop.stock", "--mode", "merge", "--merge-keys", "id")
	e.remote("load", e.write("third.csv", "id,name\n4,tile\n"), "shop.stock", "--mode", "replace")
	e.remote("query", "-d", "shop", "-w", "SELECT name FROM stock")

	e.remote("load", e.path("third.csv"), "attic.gone")
	e.remote("table:delete", "attic", "gone", "-f")

	e.remote("connector:create", "inline", "0 3 * * *", "shop", "inline", "-t", "Europe/Paris",
		e.write("inline.yml", "in: {"+store+", access_token: "+fake.AccessToken+", "+products+"}"))
	e.remote("connector:create", "saved", "", "shop", "saved", e.write("saved.yml", "in: {td_authentication_id: Our store, "+products+"}"))
	for _, source := range []string{"inline", "saved"} {
		must(t, e.complete(t.Context(), "/v3/bulk_loads/"+source+"/jobs", nil))
	}

	e.remote("import:create", "october", "shop", "logs")
	must(t, e.put(t.Context(), "/v3/table/import_with_id/shop/logs/chunk/msgpack.gz", rows{{1, 10}}.part()))
	must(t, e.put(t.Context(), "/v3/bulk_import/upload_part/october/part", rows{{2, 20}}.part()))
	e.remote("import:freeze", "october")
	e.remote("import:perform", "october", "-w")

	e.write("flow/load.yml", "in:\n  {"+store+", access_token: '${secret:token}', "+products+"}")
	e.write("flow/daily.dig", "schedule:\n  daily>: 07:00:00\n+load:\n  td_load>: load.yml\n  database: shop\n  table: flowed\n")
	e.remote("workflow", "secrets", "--project", "flow", "--set", "token=@"+e.write("token.txt", fake.AccessToken))
	e.remote("workflow", "push", "flow")
	e.remote("workflow", "start", "flow", "daily", "-w")
	e.server.Stop()

	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	must(t, archive.AddFS(os.DirFS(e.data)))
	must(t, archive.Close())
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, packed.Bytes(), 0o644))
}
