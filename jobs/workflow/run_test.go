package workflow_test

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"sluice/cmd/client"
	shopify "sluice/connectors/shopify/fake"
	"sluice/db/catalog"
	"sluice/db/datadir"
	"sluice/web"
)

const loadProducts = "+load: {td_load>: shop.yml, table: products}\n"

func TestACursorBelongsToItsTableAndWhatIsRead(t *testing.T) {
	s, store := withShop(t)
	files := store.files("+a: {td_load>: shop.yml, table: '${into}'}\n+b: {td_load>: shop.yml, table: two}", "  incremental: true")
	s.ends(s.begin(files, texts{"into": "one"}), catalog.Success)
	store.addProduct()
	s.push(files)
	s.ends(s.begin(nil, texts{"into": "one"}), catalog.Success)
	s.selects("SELECT id FROM one UNION ALL SELECT id FROM two", "1 2 1 2")
	s.ends(s.begin(nil, texts{"into": "two"}), catalog.Success)
	s.selects("SELECT id FROM two", "1 2")

	s.must(s.call(http.MethodDelete, "/api/projects/p", nil))
	s.setToken()
	s.ends(s.begin(files, texts{"into": "one"}), catalog.Success)
	s.selects("SELECT id FROM one", "1 2")
}

func TestAnIncrementalTaskAsksBeforeItReplaces(t *testing.T) {
	s, store := withShop(t)
	files := store.files(loadProducts, "  incremental: true\nout: {mode: replace}")
	s.ends(s.begin(files, nil), catalog.Success)
	store.addProduct()
	id := s.begin(files, nil)
	s.ends(id, catalog.Failed)
	s.refused(errors.New(s.run(id).Tasks[1].Error), "would take the place of all 1 row")
	s.selects("SELECT id FROM products", "1")
	s.ends(s.begin(store.files(loadProducts, "  incremental: true\nout: {mode: replace, force: true}"), nil), catalog.Success)
	s.selects("SELECT id FROM products", "2")
}

func TestASnapshotIsAHistoryOnlyIfItsModeSaysSo(t *testing.T) {
	s := start(t, web.Config{})
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `[{"n":1}]`) }))
	defer service.Close()
	files := texts{"w.dig": "+a: {td_load>: api.yml, database: db, table: t}", "api.yml": "in: {type: http, content: api, endpoint: '" + service.URL + "'}"}
	s.ends(s.begin(files, nil), catalog.Success)
	s.ends(s.begin(files, nil), catalog.Failed)
	files["api.yml"] += "\nout: {mode: append}"
	s.ends(s.begin(files, nil), catalog.Success)
	s.selects("SELECT n FROM t", "1 1")
}

func TestSecretsGoOnlyWhereTheyBelong(t *testing.T) {
	s, store := withShop(t)
	const computed = "+q: {td>: , query: SELECT 1 AS u, store_last_results: true}\n+l: {td_load>: shop.yml, table: t, url: '${td.last_results.u}'}"
	for want, files := range map[string]texts{
		"shop.yml, line 9: ${secret:...} can fill only":  store.files(loadProducts, "  client_id: ${secret:token}"),
		"shop.yml, line 4: ${secret:...} can fill only":  store.files("+l: {td_load>: shop.yml, table: t, url: 'http://127.0.0.1/${secret:token}'}", ""),
		"shop.yml, line 10: ${secret:...} can fill only": store.files(loadProducts, "out:\n  time_column: ${secret:token}"),
		"w.dig, line 2: ${secret:...} can fill only":     store.files("+q: {td>: , query: SELECT '${secret:token}'}", ""),
		"has no secret absent":                           store.files(loadProducts, "  password: ${secret:absent}"),
		"cannot come from a query's result":              store.files(computed, ""),
	} {
		_, err := s.try(files, nil)
		s.refused(err, want)
	}

	// A variable is one value, whatever it holds.
	files := store.files("+say: {echo>: '${v}'}\n"+loadProducts, "  incremental: ${flag}")
	_, err := s.try(files, texts{"v": "", "flag": "true\n  endpoint: " + store.url})
	s.refused(err, "shop.yml, line 9: in.incremental:")
	if log := s.ends(s.begin(files, texts{"v": "${secret:token}", "flag": "false"}), catalog.Success); !strings.Contains(log, "${secret:token}") {
		t.Errorf("log: %s", log)
	}

	other := openShop(t)
	_, err = s.try(other.files(loadProducts, ""), nil)
	s.refused(err, "to move it, set it again")
	s.setToken()
	s.ends(s.begin(other.files(loadProducts, ""), nil), catalog.Success)

	// One written into a file or given as a variable is encrypted too.
	files["shop.yml"] = strings.Replace(files["shop.yml"], "${secret:token}", shopify.AccessToken, 1)
	s.push(files)
	s.ends(s.begin(nil, texts{"v": "", "flag": "false", "spare": shopify.AccessToken}), catalog.Success)
	data := os.DirFS(string(s.server.Config.Dir))
	s.server.Stop()
	s.must(fs.WalkDir(data, ".", func(name string, _ fs.DirEntry, err error) error {
		if content, _ := fs.ReadFile(data, name); bytes.Contains(content, []byte(shopify.AccessToken)) {
			t.Errorf("%s holds the secret", name)
		}
		return err
	}))
}

func TestARunThatIsCutOffGoesOnWithoutRepeating(t *testing.T) {
	const flow = "_error: {echo>: failed}\n+make: {td_ddl>: , create_tables: [log]}\n" +
		"+note: {td>: , query: SELECT 7 AS n, insert_into: log, store_last_results: true}\n" +
		loadProducts + "+after: {echo>: 'n is ${td.last_results.n}'}"
	for name, c := range map[string]struct {
		status catalog.Status
		cut    func(s *sluice, id int64) *sluice
	}{
		"cancel": {catalog.Killed, func(s *sluice, id int64) *sluice {
			s.must(s.call(http.MethodPost, fmt.Sprint("/v3/job/kill/", id), nil))
			return s
		}},
		"stop": {catalog.Interrupted, func(s *sluice, _ int64) *sluice {
			s.server.Stop()
			return start(s.T, s.server.Config)
		}},
		"crash": {catalog.Interrupted, func(s *sluice, _ int64) *sluice {
			// A copy of the directory is what a process that died now would leave.
			copied := s.TempDir() + "/data"
			s.must(os.CopyFS(copied, os.DirFS(string(s.server.Config.Dir))))
			dir, err := datadir.Open(copied)
			s.must(err)
			return start(s.T, web.Config{Dir: dir})
		}},
	} {
		t.Run(name, func(t *testing.T) {
			s, store := withShop(t)
			store.holding.Store(true)
			s.push(store.files(flow, ""))
			id := s.begin(nil, nil)
			<-store.held
			s.until("the load's job", func() bool { return s.run(id).Tasks[3].JobID != 0 })
			_, err := s.try(nil, nil)
			s.refused(err, "already has job")

			s = c.cut(s, id)
			s.ends(id, c.status)
			s.ends(s.run(id).Tasks[3].JobID, c.status)
			s.hasTasks(id, fmt.Sprintf("+w=%s +w+make=success +w+note=success +w+load=%[1]s +w+after= +w^error=", c.status))

			store.holding.Store(false)
			if log := s.ends(s.rerun(id), catalog.Success); !strings.Contains(log, "n is 7") {
				t.Errorf("log: %s", log)
			}
			s.selects("SELECT n FROM log UNION ALL SELECT id FROM products", "7 1")
		})
	}
}

// Sluice may die after a job's commit, before the task has noted even the job.
func TestACommitThatItsTaskNeverSawIsNotRepeated(t *testing.T) {
	s, store := withShop(t)
	id := s.begin(store.files(loadProducts+"+fail: {td>: , query: SELECT * FROM absent}", ""), nil)
	s.ends(id, catalog.Failed)
	s.server.Stop()

	stored, err := catalog.Open(t.Context(), s.server.Config.Dir.Catalog())
	s.must(err)
	tasks, err := stored.WorkflowTasks(t.Context(), id)
	s.must(err)
	job, err := stored.Job(t.Context(), tasks[1].JobID)
	s.must(err)
	job.Status, tasks[1].Status, tasks[1].JobID = catalog.Interrupted, catalog.Running, 0
	s.must(stored.SaveJob(t.Context(), &job))
	s.must(stored.SaveWorkflowTask(t.Context(), &tasks[1]))
	s.must(stored.Close())

	s = start(t, s.server.Config)
	again := s.rerun(id)
	s.ends(again, catalog.Failed)
	s.hasTasks(again, "+w=error +w+load=success +w+fail=error")
	s.selects("SELECT id FROM products", "1")
}

func TestAGroupStartsOverButKeepsItsChanges(t *testing.T) {
	s, store := withShop(t)
	id := s.begin(store.files(`
+group:
  _retry: 2
  _error: {td>: , query: "SELECT instr('${error.message}', 'absent') > 0 AS n", insert_into: errors}
  +say: {echo>: hello}
  +empty: {td_ddl>: , empty_tables: [products]}
  +both:
    _parallel: true
    +fail: {td_ddl>: , create_tables: [a], rename_tables: [{from: a, to: b}, {from: absent, to: c}]}
    `+loadProducts+`+never: {echo>: never}`, ""), nil)
	log := s.ends(id, catalog.Failed)
	if strings.Count(log, "hello") != 3 || strings.Count(log, "rename table db.a ") != 1 {
		t.Errorf("log: %s", log)
	}
	s.hasTasks(id, "+w=error +w+group=error +w+group+say=success +w+group+empty=success +w+group+both=error "+
		"+w+group+both+fail=error +w+group+both+load=success +w+group^error=success +w+never=")
	s.selects("SELECT id FROM products UNION ALL SELECT CAST(n AS bigint) FROM errors", "1 1")
}

func TestWaitingRunsHoldNoWorker(t *testing.T) {
	s, _ := withShop(t)
	for range 3 {
		store := openShop(t)
		store.holding.Store(true)
		s.setToken()
		defer s.server.Stop() // before the store, which waits for its requests
		s.begin(store.files(loadProducts, ""), nil)
		<-store.held
	}
	s.ends(s.begin(texts{"w.dig": "echo>: hello"}, nil), catalog.Success)
}

func TestASavedSourceRunsByName(t *testing.T) {
	s, store := withShop(t)
	config := strings.NewReplacer("${url}", store.url, "${secret:token}", shopify.AccessToken).Replace(store.files("", "  incremental: true")["shop.yml"])
	s.must(s.call(http.MethodPost, "/v3/bulk_loads", client.Params{"name": "saved", "database": "db", "table": "t", "config": config}))
	s.ends(s.begin(texts{"w.dig": "_parallel: true\n+a: {td_load>: saved}\n+b: {td_load>: , name: saved}"}, nil), catalog.Success)
	s.selects("SELECT id FROM t", "1")
	_, err := s.try(texts{"w.dig": "td_load>: other"}, nil)
	s.refused(err, "line 1: no saved source is named 'other'")
}
