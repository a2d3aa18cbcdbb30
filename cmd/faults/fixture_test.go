//go:build linux

package faults

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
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

	e.storeRenames(admin)
	e.storeOpenSessions()
	e.storeSavedQuery(admin)
	e.storeFailedLoad()
	e.storeBackup(admin)
	e.storeWaitingAlert(admin)
	e.server.Stop()

	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	must(t, archive.AddFS(os.DirFS(e.data)))
	must(t, archive.Close())
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, packed.Bytes(), 0o644))
}

// storeRenames leaves tables whose earlier jobs know them by other names.
func (e era) storeRenames(admin *webtest.Visitor) {
	e.remote("load", e.write("people.csv", "email,town\nann@example.com,Oslo\nbob@example.com,Bern\nann@example.com\n"), "crm.leads", "--skip-invalid")
	e.remote("table:rename", "crm", "leads", "people")
	admin.Post("/databases/crm/people/column/rename?column=town", url.Values{"name": {"city"}}).Expect(e, http.StatusOK, "Column renamed")
	e.remote("load", e.write("left.csv", "side\nleft\n"), "crm.blue")
	e.remote("load", e.write("right.csv", "side\nright\n"), "crm.green")
	e.remote("table:swap", "crm", "blue", "green")
}

// storeOpenSessions leaves two sessions whose parts the command made, one of them performed.
func (e era) storeOpenSessions() {
	visits := e.write("visits.csv", "id,code,price,sold,day,seen\n1,0420,8.50,true,31/01/2026,2026-09-21 14:13:20\n2,7,,false,01/02/2026,2026-09-22 09:00:00\n")
	for _, name := range []string{"uploaded", "performed"} {
		e.remote("import:create", name, "shop", name)
		e.remote("import:upload", name, visits, "--time-column", "seen", "-o", e.path(name))
	}
	e.remote("import:freeze", "performed")
	e.remote("import:perform", "performed", "-w")
}

func (e era) storeSavedQuery(admin *webtest.Visitor) {
	admin.Post("/queries/new", url.Values{
		"name": {"Daily tally"}, "database": {"shop"}, "query": {"SELECT count(*) AS kinds FROM types"},
		"writes": {"true"}, "into_database": {"shop"}, "into_table": {"tally"}, "mode": {"append"},
		"frequency": {"custom"}, "cron": {"30 4 * * *"}, "timezone": {"Asia/Tokyo"}, "delay": {"5m"},
	}).Expect(e, http.StatusOK, "Saved Daily tally")
	admin.Post("/queries/1/run", nil)
	must(e, e.await(e.Context(), e.newestJob()))
}

func (e era) storeFailedLoad() {
	_, err := e.try(e.Context(), "-e", e.url, "-k", e.key, "load", e.write("ragged.csv", "id,name\n1,mug\n2,jug\nragged\n"), "shop.ragged")
	e.refused(err, "--skip-invalid")
}

func (e era) storeBackup(admin *webtest.Visitor) {
	admin.Post("/settings/backups", url.Values{"cron": {"0 2 * * *"}, "timezone": {"UTC"}, "keep": {"3"}}).Expect(e, http.StatusOK, "were saved")
	admin.Post("/settings/backups/start", nil)
	must(e, e.await(e.Context(), e.newestJob()))
}

// storeWaitingAlert leaves a failed source, and its alert that the webhook did not take.
func (e era) storeWaitingAlert(admin *webtest.Visitor) {
	down := e.serve(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }))
	admin.Post("/settings/alerts/webhook", url.Values{"webhook.url": {down}}).Expect(e, http.StatusOK, "alerts are on")
	e.remote("connector:create", "broken", "", "shop", "broken", e.write("broken.yml", "in: {"+store+", access_token: shpat_wrong, "+products+"}"))
	e.refused(e.complete(e.Context(), "/v3/bulk_loads/broken/jobs", nil), "")
	eventually(e, func() error {
		if e.value(e.catalog(), `SELECT failures FROM alert_channels`) == "0" {
			return errors.New("the alert has not been tried")
		}
		return nil
	})
}

func (e era) newestJob() string { return e.value(e.catalog(), `SELECT max(id) FROM jobs`) }
