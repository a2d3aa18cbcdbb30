//go:build linux

package faults

import (
	"archive/zip"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	fake "sluice/connectors/shopify/fake"
	"sluice/web/webtest"
)

var newFixture = flag.String("write-fixture", "", "write testdata/NAME.zip with this build")

// A fixture of a released version is never rewritten.
func TestEveryFixtureOpensWhole(t *testing.T) {
	t.Parallel()
	if *newFixture != "" {
		writeFixture(t, filepath.Join("testdata", *newFixture+".zip"))
	}
	fixtures, err := filepath.Glob(filepath.Join("testdata", "*.zip"))
	if err != nil || len(fixtures) == 0 {
		t.Fatalf("no fixtures: %v", err)
	}
	for _, fixture := range fixtures {
		t.Run(filepath.Base(fixture), func(t *testing.T) {
			e := openEra(unpack(t, fixture), fixtureTime)
			e.checkWaitingAlert()
			e.clock.Advance(10 * time.Minute)
			e.checkPeople()
			e.checkTables()
			e.checkJobs()
			e.checkUndo()
			e.checkImports()
			e.checkOpenSessions()
			e.checkRenames()
			e.checkAudit()
			e.checkFailedLoad()
			e.checkSourcesAndWorkflows()
			e.checkSavedQuery()
			e.checkBackupPlan()
			e.server.Stop()
			e.checkFiles()
			e.checkRowCounts("shop")
			must(t, e.strays())
		})
		t.Run("the backup in "+filepath.Base(fixture), func(t *testing.T) {
			s := unpack(t, fixture)
			archives, err := filepath.Glob(filepath.Join(s.data, "backups", "*.tar.gz"))
			if err != nil || len(archives) != 1 {
				t.Fatalf("the archives are %q: %v", archives, err)
			}
			s.run("restore", archives[0])
			e := openEra(s, fixtureTime.Add(10*time.Minute))
			e.checkPeople()
			e.checkTables()
			e.checkUndo()
			e.checkRenames()
			e.checkAudit()
			e.expect(e.remote("connector:show", "inline"), "0 3 * * *", "Europe/Paris")
			must(t, e.complete(t.Context(), "/v3/bulk_loads/saved/jobs", nil))
			e.selects("SELECT count(*) FROM saved", "2")
			e.server.Stop()
			e.checkFiles()
		})
	}
}

func unpack(t *testing.T, fixture string) *site {
	s := newSite(t)
	archive, err := zip.OpenReader(fixture)
	must(t, err)
	defer archive.Close()
	must(t, os.CopyFS(s.data, archive))
	return s
}

func (e era) expect(got string, wants ...string) {
	e.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			e.Errorf("%q is missing from:\n%s", want, got)
		}
	}
}

func (e era) selects(query, want string) {
	e.Helper()
	if got := e.remote("query", "-d", "shop", "-w", "-f", "tsv", query); got != want {
		e.Errorf("%s:\n got %q\nwant %q", query, got, want)
	}
}

func (e era) checkPeople() {
	e.server.Admin(e)
	key, err := os.ReadFile(filepath.Join(e.data, keyFile))
	must(e, err)
	e.expect(e.run("-e", e.url, "-k", string(key), "user:list", "-f", "csv"), "viewer@example.com,viewer", ",admin")
}

func (e era) checkTables() {
	const stored = "9100000000000000001\t8.5\ttrue\t0420\t2026-09-21 23:13:20.5+09:00\t2026-09-21\t{\"a\":[1]}\tnull\t1790000000"
	e.selects("SELECT * FROM types", stored)
	e.expect(e.remote("table:show", "shop", "types"), "id:long", "price:double")
	// The table's types and zone shape a later load.
	e.remote("load", e.write("more.csv", "id,price,sold,code,seen,day,tags\n2,3,false,7,2026-09-22 09:00:00,2026-09-22,[]\n"), "shop.types", "--time-column", "seen")
	e.selects("SELECT price, sold, typeof(code), seen, time FROM types WHERE id = 2", "3.0\tfalse\tvarchar\t2026-09-22 09:00:00+09:00\t1790035200")
	_, err := e.try(e.Context(), "-e", e.url, "-k", e.key, "load", e.write("bad.csv", "id,day\n3,soon\n"), "shop.types")
	e.refused(err, "date")
	_, err = e.try(e.Context(), "-e", e.url, "-k", e.key, "load", e.write("types.jsonl", everyType), "shop.types")
	e.refused(err, "--force")
}

func (e era) checkJobs() {
	e.expect(e.remote("job:show", "2", "-v"), "success")
	e.expect(e.remote("job:rejects", "2"), "ragged")
	e.expect(e.remote("job:show", "5", "-f", "csv"), "tile")
	log, err := e.get(e.Context(), "/api/jobs/2")
	must(e, err)
	e.expect(log, `"loaded":2`, `"rejected":1`, `"text":`)
}

func (e era) checkUndo() {
	const names = "SELECT group_concat(name, ' ' ORDER BY id) FROM stock"
	e.selects(names, "tile")
	e.remote("job:undo", "4")
	e.selects(names, "mug vase bowl")
	e.remote("job:undo", "3")
	e.selects(names, "mug jug")
	e.remote("table:restore", "attic", "gone")
	e.selects("SELECT name FROM attic.gone", "tile")
}

func (e era) checkImports() {
	must(e, e.put(e.Context(), "/v3/table/import_with_id/shop/logs/chunk/msgpack.gz", rows{{1, 10}}.part()))
	e.remote("import:commit", "october", "-w")
	e.selects(digestSQL+"logs", rows{{1, 10}, {2, 20}}.digest())
}

// Each needs its secret, its cursor and the rows that it remembers. The schedules start two of them.
func (e era) checkSourcesAndWorkflows() {
	e.expect(e.remote("connector:show", "inline"), "0 3 * * *", "Europe/Paris", fixtureTime.Format(time.RFC3339))
	e.expect(e.remote("workflow", "list", "-f", "csv"), "flow,daily", "success")
	e.store.Add(fake.Record{"id": fake.ID("Product", 3), "createdAt": e.clock.Now().Add(-time.Minute)})
	must(e, e.complete(e.Context(), "/v3/bulk_loads/saved/jobs", nil))
	e.clock.Advance(20 * time.Hour)
	for _, table := range []string{"saved", "inline", "flowed"} {
		e.eventuallyHolds(e.database("shop"), `SELECT group_concat(id, ' ' ORDER BY id) FROM `+table, "1 2 3")
	}
	// The task has gone on from the cursor that it kept under its name, which now outlasts that name.
	in := "{" + store + ", access_token: '${secret:token}', " + products + "}"
	renamed := e.write("renamed.dig", "+other: {td_load>: , database: shop, table: flowed, config: {in: "+in+"}}")
	e.remote("workflow", "run", renamed, "--project", "flow")
	cursors := e.value(e.database("shop"), `SELECT count(DISTINCT source) FROM _sluice_ledger WHERE source GLOB 'workflow:*'`)
	if cursors != "1" {
		e.Errorf("the workflows keep %s cursors", cursors)
	}
	e.eventuallyHolds(e.database("shop"), `SELECT group_concat(id, ' ' ORDER BY id) FROM flowed`, "1 2 3")
	unwatched := e.value(e.catalog(), `SELECT subject FROM schedules WHERE cron != '' AND stale_at IS NULL`)
	if unwatched != "" {
		e.Errorf("these would never turn stale: %s", unwatched)
	}
}

// jobOf returns the id of a table's first job that has a status.
func (e era) jobOf(table, status string) string {
	return e.value(e.catalog(), `SELECT min(id) FROM jobs WHERE table_name = ? AND status = ?`, table, status)
}

// The stored webhook is replaced before its next try is due, since its server is gone.
func (e era) checkWaitingAlert() {
	admin := e.server.Admin(e)
	admin.Get("/settings/alerts").Expect(e, http.StatusOK, "503")
	received := make(chan string, 100)
	hook := e.serve(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // a short body fails the check below
		received <- string(body)
	}))
	admin.Post("/settings/alerts/webhook", url.Values{"webhook.url": {hook}}).Expect(e, http.StatusOK, "alerts are on")
	eventually(e, func() error {
		if len(received) == 0 {
			e.clock.Advance(time.Second)
			return errors.New("the waiting alert was not sent")
		}
		return nil
	})
	e.expect(<-received, `"event":"failed"`, "broken")
}

func (e era) checkOpenSessions() {
	e.remote("import:freeze", "uploaded")
	e.remote("import:perform", "uploaded", "-w")
	for _, name := range []string{"uploaded", "performed"} {
		e.remote("import:commit", name, "-w")
		e.selects("SELECT id, code, price, sold, day, seen, time FROM "+name+" ORDER BY id",
			"1\t0420\t8.5\ttrue\t2026-01-31\t2026-09-21 14:13:20\t1790000000\n2\t7\tnull\tfalse\t2026-02-01\t2026-09-22 09:00:00\t1790067600")
	}
}

func (e era) checkRenames() {
	e.selects("SELECT side FROM crm.blue", "right")
	e.remote("job:undo", e.jobOf("green", "success"))
	e.selects("SELECT side FROM crm.green", "left")

	// The renamed column still takes the field that it was made for.
	e.remote("load", e.write("people.csv", "email,town\ncy@example.com,Graz\n"), "crm.people")
	e.selects("SELECT city FROM crm.people ORDER BY email", "Oslo\nBern\nGraz")

	// Erasing finds the rejects of a job that knew the table by its former name.
	job := e.jobOf("leads", "success")
	e.expect(e.remote("job:rejects", job), "ann@example.com")
	e.remote("table:erase", "crm", "people", "--where", "email=ann@example.com", "-f")
	if rejects := e.remote("job:rejects", job); strings.Contains(rejects, "ann@example.com") {
		e.Errorf("an erased address is still among the rejects:\n%s", rejects)
	}
}

func (e era) checkAudit() {
	entries, err := e.get(e.Context(), "/api/audit?limit=1000")
	must(e, err)
	e.expect(entries, webtest.AdminEmail, "viewer@example.com", "leads")
}

func (e era) checkFailedLoad() {
	page := "/jobs/" + e.jobOf("ragged", "error")
	admin := e.server.Admin(e)
	admin.Get(page).Expect(e, http.StatusOK, "ragged.csv", "Skip invalid rows")
	admin.Post(page+"/again", url.Values{"remedy": {"1"}})
	must(e, e.await(e.Context(), e.newestJob()))
	e.selects("SELECT name FROM ragged ORDER BY id", "mug\njug")
}

// The clock has passed the query's tick by now.
func (e era) checkSavedQuery() {
	e.eventuallyHolds(e.database("shop"), `SELECT group_concat(kinds || ' at ' || time, ', ' ORDER BY time) FROM tally`, "1 at 1801483200, 2 at 1801510200")
	first := e.value(e.catalog(), `SELECT min(id) FROM jobs WHERE title = 'Daily tally'`)
	e.server.Admin(e).Get("/queries/1").Expect(e, http.StatusOK, "Daily tally", "30 4 * * *", "Asia/Tokyo", "5m", "job="+first)
}

// The clock has passed the plan's tick by now.
func (e era) checkBackupPlan() {
	e.eventuallyHolds(e.catalog(), `SELECT count(*) FROM jobs WHERE kind = 'backup' AND status = 'success'`, "2")
	e.server.Admin(e).Get("/settings/backups").Expect(e, http.StatusOK, "0 2 * * *", `value="3"`, "20270201", "20270202")
}

func (e era) eventuallyHolds(file, query, want string) {
	e.Helper()
	eventually(e, func() error {
		got := e.value(file, query)
		if got != want {
			e.clock.Advance(time.Second)
			return fmt.Errorf("%s:\n got %q\nwant %q", query, got, want)
		}
		return nil
	})
}
