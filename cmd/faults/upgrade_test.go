//go:build linux

package faults

import (
	"archive/zip"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	fake "sluice/connectors/shopify/fake"
)

var update = flag.Bool("update", false, "write testdata/newest.zip with this build")

// A fixture of a released version is never rewritten.
func TestEveryFixtureOpensWhole(t *testing.T) {
	t.Parallel()
	if *update {
		writeFixture(t, filepath.Join("testdata", "newest.zip"))
	}
	fixtures, err := filepath.Glob(filepath.Join("testdata", "*.zip"))
	if err != nil || len(fixtures) == 0 {
		t.Fatalf("no fixtures: %v", err)
	}
	for _, fixture := range fixtures {
		t.Run(filepath.Base(fixture), func(t *testing.T) {
			s := newSite(t)
			archive, err := zip.OpenReader(fixture)
			must(t, err)
			defer archive.Close()
			must(t, os.CopyFS(s.data, archive))
			e := openEra(s, fixtureTime.Add(10*time.Minute))
			e.checkPeople()
			e.checkTables()
			e.checkJobs()
			e.checkUndo()
			e.checkImports()
			e.checkSourcesAndWorkflows()
			e.server.Stop()
			e.checkFiles()
			e.checkRowCounts("shop")
			must(t, e.strays())
		})
	}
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
	const stored = "9100000000000000001\t8.5\t1\t0420\t2026-09-21 23:13:20.5+09:00\t2026-09-21\t{\"a\":[1]}\tnull\t1790000000"
	e.selects("SELECT * FROM types", stored)
	e.expect(e.remote("table:show", "shop", "types"), "id:long", "price:double")
	// The table's types and zone shape a later load.
	e.remote("load", e.write("more.csv", "id,price,sold,code,seen,day,tags\n2,3,false,7,2026-09-22 09:00:00,2026-09-22,[]\n"), "shop.types", "--time-column", "seen")
	e.selects("SELECT price, sold, typeof(code), seen, time FROM types WHERE id = 2", "3.0\t0\ttext\t2026-09-22 09:00:00+09:00\t1790035200")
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
		eventually(e, func() error {
			e.clock.Advance(time.Second)
			if ids := e.value(e.database("shop"), `SELECT group_concat(id, ' ' ORDER BY id) FROM `+table); ids != "1 2 3" {
				return fmt.Errorf("%s has the products %s", table, ids)
			}
			return nil
		})
	}
}
