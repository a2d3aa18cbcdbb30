package web_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"

	"sluice/cmd/client"
	batch "sluice/connectors/batch/fake"
	"sluice/connectors/option"
	shopify "sluice/connectors/shopify/fake"
	"sluice/jobs/setup"
	"sluice/web"
	"sluice/web/webtest"
)

func decoded[T any](t *testing.T, page webtest.Page) (reply T) {
	t.Helper()
	if err := json.Unmarshal([]byte(page.Expect(t, http.StatusOK).Body), &reply); err != nil {
		t.Fatal(err)
	}
	return reply
}

func exportOf(t *testing.T, server *webtest.Server, key string) setup.Exported {
	t.Helper()
	return decoded[setup.Exported](t, server.Call(t, key, "GET /api/setup", nil))
}

// filesOf leaves out the schemas, as a command does.
func filesOf(exported setup.Exported) setup.Files {
	files := maps.Clone(exported.Files)
	maps.DeleteFunc(files, func(name, _ string) bool { return strings.HasPrefix(name, ".") })
	return files
}

func expectSameFiles(t *testing.T, got, want setup.Exported) {
	t.Helper()
	if !maps.Equal(got.Files, want.Files) {
		t.Errorf("the export is\n%v\nwant\n%v", filesOf(got), filesOf(want))
	}
}

// misfit holds a file of an export against the schema that its first line names.
func misfit(t *testing.T, exported setup.Exported, name, text string) error {
	t.Helper()
	schemaPath := path.Join(path.Dir(name), regexp.MustCompile(`\$schema=(.*)`).FindStringSubmatch(text)[1])
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(exported.Files[schemaPath]))
	compiler := jsonschema.NewCompiler()
	var value any
	if err := errors.Join(err, compiler.AddResource("urn:schema", document), yaml.Unmarshal([]byte(text), &value)); err != nil {
		t.Fatal(err)
	}
	return compiler.MustCompile("urn:schema").Validate(value)
}

func expectFitSchemas(t *testing.T, exported setup.Exported) {
	t.Helper()
	for name, text := range filesOf(exported) {
		if strings.HasPrefix(text, "# yaml-language-server") {
			if err := misfit(t, exported, name, text); err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
}

func TestTheDemosSetUpMovesToAnEmptyDirectory(t *testing.T) {
	t.Parallel()
	demo := shop{t, webtest.Start(t, web.Config{Demo: true, FillDemo: true})}
	select {
	case <-demo.App.DemoFilled():
	case <-time.After(3 * time.Minute):
		t.Fatal("the demo was not filled")
	}
	exported := exportOf(t, demo.Server, demo.OwnerKey)
	expectFitSchemas(t, exported)
	order := setup.Order{Files: filesOf(exported), Environment: option.Environment{"DEMO_SHOPIFY_STORE_CLIENT_SECRET": shopify.ClientSecret}}
	for name, value := range batch.Credentials() {
		order.Environment["DEMO_BATCH_PROJECT_"+strings.ToUpper(name)] = value
	}
	for _, variable := range exported.Variables {
		if secret := order.Environment[variable]; strings.Contains(fmt.Sprint(order.Files), secret) {
			t.Errorf("the files have the value of %s, %q", variable, secret)
		}
	}

	moved := shop{t, webtest.Start(t, web.Config{})}
	applied := decoded[setup.Plan](t, moved.Call(t, moved.OwnerKey, "POST /api/setup/apply", order))
	if len(applied.Changes) != exported.Things || exported.Things < 20 {
		t.Fatalf("%d things made the plan %+v", exported.Things, applied)
	}
	expectSameFiles(t, exportOf(t, moved.Server, moved.OwnerKey), exported)

	for _, source := range []string{"Pottery messages", "Pottery store"} {
		// Its schedule may have started it.
		moved.Call(t, moved.OwnerKey, "POST "+client.Path("/api/sources/%s/pause", source), nil)
		for _, job := range regexp.MustCompile(`id="job-(\d+)"`).FindAllStringSubmatch(moved.Admin(t).Get("/jobs?status=unfinished").Body, -1) {
			moved.Await(t, job[1])
		}
		if job := moved.RunSource(t, source); job.Status != "success" {
			t.Fatalf("%s: %s", source, job.Error)
		}
		moved.Call(t, moved.OwnerKey, "POST "+client.Path("/api/sources/%s/resume", source), nil)
	}
	if _, err := moved.App.MakeViews(t.Context()); err != nil {
		t.Fatal(err)
	}
	expectSameTables(moved, demo)
	expectSameFiles(t, exportOf(t, moved.Server, moved.OwnerKey), exported)
	moved.Call(t, moved.OwnerKey, "POST /api/setup/plan", order).Expect(t, http.StatusOK, `"changes":[]`, "!is made once")
	moved.Call(t, moved.OwnerKey, "POST /api/checks/run", nil).Expect(t, http.StatusOK, `"passing"`, `!"failing"`, `!"waiting"`)
}

// expectSameTables allows for what the made-up services have gained between the two loads.
func expectSameTables(got, want shop) {
	got.Helper()
	type table struct {
		Name, Schema string
		Count        int64
	}
	tablesOf := func(s shop) []table {
		return decoded[struct{ Tables []table }](s.T, s.Call(s, s.OwnerKey, "GET /v3/table/list/pottery", nil)).Tables
	}
	same := func(a, b table) bool {
		return a.Name == b.Name && a.Schema == b.Schema && max(a.Count-b.Count, b.Count-a.Count) <= 10+b.Count/100
	}
	if loaded, wanted := tablesOf(got), tablesOf(want); len(wanted) < 10 || !slices.EqualFunc(loaded, wanted, same) {
		got.Errorf("the tables are\n%v\nwant\n%v", loaded, wanted)
	}
	const past = "SELECT * FROM net_revenue_by_month ORDER BY 1 LIMIT 3"
	if revenue, wanted := rows[json.RawMessage](got, past), rows[json.RawMessage](want, past); len(wanted) != 3 || fmt.Sprintf("%s", revenue) != fmt.Sprintf("%s", wanted) {
		got.Errorf("the revenue is %s, want %s", revenue, wanted)
	}
}

func (s *sluice) apply(order setup.Order) (setup.Plan, error) {
	body, _ := json.Marshal(order)
	return client.Send[setup.Plan](s.Context(), s.Client, http.MethodPost, "/api/setup/apply", strings.NewReader(string(body)))
}

func (s *sluice) applied(order setup.Order) setup.Plan {
	s.Helper()
	plan, err := s.apply(order)
	s.must(err)
	return plan
}

// products is a set-up that reads a fake store with one product.
func products(s *sluice) setup.Order {
	store := shopify.New(s.clock.Now)
	store.Add(shopify.Record{"id": shopify.ID("Product", 1), "createdAt": s.clock.Now().Add(-time.Minute)})
	address := s.serve(store, nil)["endpoint"]
	return setup.Order{Environment: option.Environment{"TOKEN": shopify.AccessToken}, Files: setup.Files{
		"authentications/store.yml": fmt.Sprintf("type: shopify\noptions: {store_name: %s, access_token: '${env:TOKEN}', endpoint: %q}", shopify.Name, address),
		"sources/it.yml":            "database: db\ntable: it\nin: {td_authentication_id: store, target: products, incremental: true, from_date: 2020-01-01, to_date: now}",
	}}
}

func TestACursorSurvivesASetUpUnlessItsQuestionIsAnsweredOtherwise(t *testing.T) {
	s := open(t)
	order := products(s)
	s.applied(order)
	s.succeeded(s.run())
	cursor := func() string {
		return regexp.MustCompile(`"config_diff":\{.*?\}`).FindString(s.get("/v3/bulk_loads/it"))
	}
	first := cursor()
	if !strings.Contains(first, "2027") {
		t.Fatalf("the cursor is %s", first)
	}
	expect := func(when string, kept bool) {
		t.Helper()
		if now := cursor(); (now == first) != kept {
			t.Fatalf("%s the cursor is %s", when, now)
		}
	}

	order.ResetCursor = []string{setup.Every}
	order.Files["sources/it.yml"] += "\nschedule: {cron: '@daily'}"
	s.applied(order)
	expect("after an answer to no question", true)

	order.Files["sources/it.yml"] = strings.Replace(order.Files["sources/it.yml"], "2020-01-01", "2021-01-01", 1)
	order.Files["queries/late.yml"], order.Files["queries/late.sql"] = "database: other\nchart: {kind: pie}", "SELECT 1"
	_, err := s.apply(order)
	s.refused(err, "queries/late.yml, line 2: chart")
	expect("after a mistake in a later file", true)

	order.Files["queries/late.yml"], order.ResetCursor = "database: other", []string{"another"}
	_, err = s.apply(order)
	s.refused(err, "sources/it.yml: this changes what the source reads")
	if stored := s.get("/api/setup") + s.get("/v3/database/list"); strings.Contains(stored, "2021-01-01") || strings.Contains(stored, `"other"`) {
		t.Error("an order with an open question has changed something")
	}

	order.KeepCursor, order.ResetCursor = []string{"it"}, []string{setup.Every}
	s.applied(order)
	expect("after it was kept by name", true)

	order.Files["sources/it.yml"] = strings.Replace(order.Files["sources/it.yml"], "2021-01-01", "2022-01-01", 1)
	order.KeepCursor = nil
	s.applied(order)
	expect("after it was reset", false)
}

func TestADeclaredViewOutlastsARestartAndSaysWhenItCannotBeMade(t *testing.T) {
	s := open(t)
	order := products(s)
	order.Files["views/db/ids.sql"], order.Files["views/db/broken.sql"] = "SELECT id FROM it", "SELECT nothing FROM it"
	order.Files["queries/follow.yml"], order.Files["queries/follow.sql"] = "database: db\non_change: true\ninto: {table: copied}", "SELECT id FROM ids"
	s.applied(order)
	s.restart()
	s.succeeded(s.run())
	s.expectRows("SELECT count(*) FROM ids", "1")
	if failing := s.get("/metrics"); !regexp.MustCompile(`failing\{[^}]*"view"[^}]*\} 1`).MatchString(failing) {
		t.Errorf("no view is failing in\n%s", failing)
	}
	_, err := s.apply(order)
	s.refused(err, "views/db/broken.sql, line 1:8")

	order.Files["views/db/broken.sql"] = "SELECT * FROM loop"
	order.Files["views/db/loop.sql"] = "SELECT * FROM broken"
	_, err = s.apply(order)
	s.refused(err, "would read itself")

	order.Files["views/db/broken.sql"] = "SELECT id FROM it"
	order.Files["derived/db/unlucky.sql"] = "SELECT 1 / (count(*) - 1) AS n FROM it"
	if plan := s.applied(order); len(plan.Failures) != 1 || !strings.Contains(plan.Failures[0], "db.unlucky") {
		t.Errorf("the plan is %+v", plan)
	}
	s.expectRows("SELECT count(*) FROM loop", "1")
}

func TestASetUpIsExportedAndAppliedWithinAnEditorsRights(t *testing.T) {
	t.Parallel()
	server := webtest.Start(t, web.Config{})
	server.Member(t, "editor@example.com", "editor")
	editor := server.Key(t, "editor@example.com", false)
	const database = "type: postgresql\noptions: {host: 127.0.0.1, database: app, user: reader, password: hunter2}\n"
	owners := setup.Files{
		"authentications/private.yml": database,
		"authentications/common.yml":  database + "shared: true",
		"sources/private.yml":         "database: db\ntable: a\nin: {td_authentication_id: private, table: a}\nout: {mode: replace}",
		"workflows/night/a.dig":       "+a:\n  echo>: a\n",
		"alerts/webhook.yml":          "url: http://127.0.0.1:9/hunter2",
	}
	server.Call(t, server.OwnerKey, "POST /api/setup/apply", setup.Order{Files: owners}).Expect(t, http.StatusOK)
	before := exportOf(t, server, server.OwnerKey)
	expectFitSchemas(t, before)
	mistyped := strings.Replace(before.Files["authentications/common.yml"], "host:", "hots:", 1)
	if misfit(t, before, "authentications/common.yml", mistyped) == nil {
		t.Error("the schema takes an unknown option")
	}
	if hers := exportOf(t, server, editor); hers.Things != 0 || len(hers.Notes) != 3 {
		t.Errorf("the editor's export is %v, %v", filesOf(hers), hers.Notes)
	}

	for name, text := range owners {
		changed := setup.Files{name: strings.Replace(text, "a\n", "b\n", 1)}
		page := server.Call(t, editor, "POST /api/setup/apply", setup.Order{Files: changed})
		page.Expect(t, http.StatusUnprocessableEntity, "!hunter2")
	}
	own := setup.Files{"sources/own.yml": "database: db\ntable: b\nin: {td_authentication_id: common, table: b}\nout: {mode: replace}"}
	server.Call(t, editor, "POST /api/setup/apply", setup.Order{Files: own, Prune: true}).Expect(t, http.StatusOK, `"add"`, `!"remove"`)
	after := exportOf(t, server, server.OwnerKey)
	delete(after.Files, "sources/own.yml")
	expectSameFiles(t, after, before)

	const shown = "type: postgresql\n  td_authentication_id: common\n"
	text := regexp.MustCompile(`<[^>]*>`).ReplaceAllString(server.Admin(t).Get("/sources/2").Body, "")
	if !strings.Contains(text, shown) {
		t.Errorf("the source's page lacks %q:\n%s", shown, text)
	}
}

func TestAnExportHasNoSecretAndNoTwoThingsShareAFileOrAVariable(t *testing.T) {
	s := open(t)
	const database = "type: postgresql\noptions: {host: 127.0.0.1, database: app, user: reader, password: hunter2}\n"
	const load = "in:\n  type: postgresql\n  host: 127.0.0.1\n  database: app\n  user: reader\n  password: hunter2\n  table: a\nout: {mode: replace}\n"
	s.applied(setup.Order{Files: setup.Files{
		"authentications/1.yml": database + "name: a b", "authentications/2.yml": database + "name: a/b", "authentications/3.yml": database + "name: 東京",
		"destinations/4.yml":   database + "name: CON\ndefaults: {table: out}",
		"sources/inline.yml":   "database: db\ntable: a\n" + load,
		"sources/uploaded.yml": "database: db\ntable: b\nin: {type: upload, parser: {type: csv, quote: '', header: false}}",
		"queries/q.yml":        "database: db\nexport: {type: postgresql, options: {host: 127.0.0.1, database: app, user: u, password: hunter2, table: t}}",
		"queries/q.sql":        "SELECT 1",
		"workflows/tidy.yml":   "params: {pin: hunter2}\nsecrets: {key: hunter2}", "workflows/tidy/a.dig": "+a:\n  echo>: a\n",
		"workflows/leaky/a.dig": "+a:\n  td_load>: a.yml\n  database: db\n  table: c\n", "workflows/leaky/a.yml": load,
	}})
	exported, err := client.Get[setup.Exported](t.Context(), s.Client, "/api/setup")
	s.must(err)
	expectFitSchemas(t, exported)
	if all := fmt.Sprint(filesOf(exported), exported.Notes); strings.Contains(all, "hunter2") || !strings.Contains(all, "a.yml, line 6 has a password") {
		t.Errorf("the export is %s", all)
	}
	order := setup.Order{Files: filesOf(exported), Environment: option.Environment{}, Prune: true}
	for _, variable := range exported.Variables {
		order.Environment[variable] = "hunter2"
	}
	if len(order.Environment) != 8 || len(order.Files) != 10 {
		t.Errorf("the variables are %v, in %v", exported.Variables, slices.Sorted(maps.Keys(order.Files)))
	}
	if plan := s.applied(order); len(plan.Changes) > 0 {
		t.Errorf("its own export changes %+v", plan.Changes)
	}
	other := open(t)
	other.applied(order)
	again, err := client.Get[setup.Exported](t.Context(), other.Client, "/api/setup")
	s.must(err)
	expectSameFiles(t, again, exported)
}

func TestALoadConfigTakesSecretsOnlyFromTheEnvironmentThatIsSentWithIt(t *testing.T) {
	t.Setenv("TOKEN", shopify.AccessToken)
	s := open(t)
	store := shopify.New(s.clock.Now)
	store.Add(shopify.Record{"id": shopify.ID("Product", 1), "createdAt": s.clock.Now().Add(-time.Minute)})
	in := s.serve(store, option.Values{
		"type": "shopify", "store_name": shopify.Name, "access_token": "${env:TOKEN}", "target": "products", "from_date": "2020-01-01", "to_date": "now",
	})
	sent := option.Environment{"TOKEN": os.Getenv("TOKEN")}
	guess := func(in option.Values, environment option.Environment) (json.RawMessage, error) {
		return client.Post[json.RawMessage](t.Context(), s.Client, "/v3/bulk_loads/guess", client.Params{"in": in, "environment": environment})
	}
	_, err := guess(in, nil)
	s.refused(err, "only a command can fill in")
	_, err = guess(in, option.Environment{})
	s.refused(err, "in.access_token: names the environment variable TOKEN, which is not set")
	_, err = guess(in.With(option.Values{"access_token": "${TOKEN}"}), sent)
	s.refused(err, "is written ${env:NAME}")
	_, err = guess(in.With(option.Values{"target": "${env:TOKEN}"}), sent)
	s.refused(err, "in.target: cannot come from the environment")
	guessed, err := guess(in, sent)
	s.must(err)
	if !strings.Contains(string(guessed), "${env:TOKEN}") || strings.Contains(string(guessed), shopify.AccessToken) {
		t.Errorf("the guess is %s", guessed)
	}
	_, err = client.Post[json.RawMessage](t.Context(), s.Client, "/v3/bulk_loads",
		client.Params{"name": "it", "database": "db", "table": "it", "in": in, "environment": sent})
	s.must(err)
	s.succeeded(s.run())
	s.expectRows("SELECT count(*) FROM it", "1")
}
