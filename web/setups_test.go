package web_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/url"
	"slices"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"

	"sluice/cmd/client"
	batch "sluice/connectors/batch/fake"
	"sluice/connectors/option"
	shopify "sluice/connectors/shopify/fake"
	"sluice/db/catalog"
	"sluice/handlers/api"
	"sluice/handlers/tdapi"
	"sluice/web"
	"sluice/web/webtest"
)

// service is a kind of system, of which the test opens two accounts.
type service struct {
	// open returns an account's server, its credentials and a way to add the record with a number.
	open func(now func() time.Time) (http.Handler, option.Values, func(n int64, at time.Time))
	in   option.Values
	// number is the SQL for a row's number, and modes are the out blocks to choose from.
	number string
	modes  []client.Params
}

var services = map[string]service{
	"shopify": {
		open: func(now func() time.Time) (http.Handler, option.Values, func(int64, time.Time)) {
			store := shopify.New(now)
			return store, option.Values{"store_name": shopify.Name, "access_token": shopify.AccessToken}, func(n int64, at time.Time) {
				store.Add(shopify.Record{"id": shopify.ID("Product", n), "createdAt": at})
			}
		},
		in:     option.Values{"target": "products", "from_date": "2027-02-01", "to_date": "now"},
		number: "id",
		modes:  []client.Params{{}, {"mode": "append"}, {"mode": "append"}, {"mode": "replace"}, {"mode": "merge", "merge_keys": "id"}},
	},
	"batch": {
		open: func(now func() time.Time) (http.Handler, option.Values, func(int64, time.Time)) {
			events := batch.New(now)
			return events, batch.Credentials(), func(n int64, at time.Time) { events.AddEvents(click(fmt.Sprint(n), at)) }
		},
		in:     option.Values{"profile_source": "EVENTS", "start_date": "2027-02-01"},
		number: "custom_id",
		modes:  []client.Params{{}, {"mode": "append"}, {"mode": "replace"}},
	},
}

type account struct {
	form    url.Values
	add     func(n int64, at time.Time)
	records []string
}

// setUp is what a person has arranged. Each way in is given it just before a run.
type setUp struct {
	name, project, table string
	// authentication is an id, and mode an index of the service's modes.
	authentication, mode int
	incremental          bool
}

// tinkerer edits a set-up at random, and knows what each table should hold.
type tinkerer struct {
	*sluice
	service
	setUp
	admin    *webtest.Visitor
	random   *rand.Rand
	accounts [2]*account
	// opens has the account of each authentication, by its id.
	opens map[int]*account
	// source is the name of the saved source that follows the set-up, or "" if the next one is a copy.
	source string
	count  int64
	// due has the records that each table must hold. A record is false if a replace
	// took it away on purpose, so that only a reading from the start brings it back.
	due map[string]map[string]bool
}

// TestEditsToASetUpNeverLoseOrDoubleARow renames, copies and redirects one set-up
// between runs as a saved source, as a workflow's task and as a one-off.
func TestEditsToASetUpNeverLoseOrDoubleARow(t *testing.T) {
	for name := range services {
		for seed := range uint64(2) {
			t.Run(fmt.Sprint(name, seed), func(t *testing.T) {
				t.Parallel()
				k := newTinkerer(t, name, seed)
				for range 24 {
					k.addRecords()
					k.edit()
					k.runAndCompare()
				}
			})
		}
	}
}

func TestASourceThatReturnsToATableKeepsNoCursorOfAnotherAccount(t *testing.T) {
	k := newTinkerer(t, "shopify", 0)
	for _, step := range []struct {
		table          string
		authentication int
	}{{"t0", 1}, {"t1", 1}, {"t1", 2}, {"t0", 2}} {
		k.clock.Advance(3 * time.Hour)
		k.table, k.authentication = step.table, step.authentication
		k.runSource()
	}
	k.expectRows("SELECT id FROM t0 UNION ALL SELECT id FROM t1 ORDER BY 1", "1", "1", "2", "2")
}

func TestChangingTheAccountOfAWorkflowAsks(t *testing.T) {
	k := newTinkerer(t, "shopify", 0)
	k.runTask()
	form := maps.Clone(k.accounts[1].form)
	form.Set("name", "account 1")
	form.Set("step", "done")
	k.admin.Post("/authentications/1", form).Expect(k, http.StatusUnprocessableEntity, "the workflow task", "p/")
}

func TestATaskWithAnEarlierStartLoadsTheOlderRecords(t *testing.T) {
	for mode := range 2 {
		k := newTinkerer(t, "shopify", 0)
		k.mode = mode
		k.accounts[0].add(7, k.clock.Now().Add(-40*day))
		for _, step := range []struct {
			daysBack time.Duration
			want     []string
		}{{20, []string{"1"}}, {10, []string{"1"}}, {15, []string{"1"}}, {50, []string{"1", "7"}}, {50, []string{"1", "7"}}} {
			k.in = k.in.With(option.Values{"from_date": k.clock.Now().Add(-step.daysBack * day).Format(time.DateOnly)})
			if !k.runTask() {
				t.Fatalf("the run from %d days back was stopped", step.daysBack)
			}
			k.expectRows("SELECT id FROM t0 ORDER BY 1", step.want...)
			k.clock.Advance(time.Hour)
		}
	}
}

func newTinkerer(t *testing.T, connector string, seed uint64) *tinkerer {
	clock := clockwork.NewFakeClockAt(time.Date(2027, 2, 1, 12, 0, 0, 0, time.UTC))
	server := webtest.Start(t, web.Config{Clock: clock})
	k := &tinkerer{
		sluice:  &sluice{T: t, Client: client.New(server.URL, server.OwnerKey), clock: hastyClock{clock}},
		service: services[connector], setUp: setUp{name: "a", project: "p", table: "t0", authentication: 1, mode: 1, incremental: true},
		admin: server.Admin(t), random: rand.New(rand.NewPCG(seed, 16)), opens: map[int]*account{}, due: map[string]map[string]bool{},
	}
	for i := range k.accounts {
		handler, credentials, add := k.open(clock.Now)
		k.accounts[i] = &account{form: url.Values{}, add: add}
		for name, value := range k.serve(handler, credentials) {
			k.accounts[i].form.Set(name, value)
		}
		k.saveAuthentication("new?type="+connector, i+1, k.accounts[i])
		k.addRecord(k.accounts[i])
	}
	return k
}

func (k *tinkerer) saveAuthentication(path string, id int, opens *account) {
	form := maps.Clone(opens.form)
	form.Set("name", fmt.Sprint("account ", id))
	form.Set("step", "done")
	if page := k.admin.Post("/authentications/"+path, form); page.Status != http.StatusOK {
		page.Expect(k, http.StatusUnprocessableEntity, "may open another account")
		form.Set("cursor", "reset")
		k.admin.Post("/authentications/"+path, form).Expect(k, http.StatusOK)
	}
	k.opens[id] = opens
}

func (k *tinkerer) addRecord(to *account) {
	k.count++
	lateness := []time.Duration{time.Second, 30 * time.Minute}[k.random.IntN(2)]
	to.add(k.count, k.clock.Now().Add(-lateness).Truncate(time.Second))
	to.records = append(to.records, fmt.Sprint(k.count))
}

func (k *tinkerer) addRecords() {
	k.clock.Advance([]time.Duration{time.Minute, 3 * time.Hour, 30 * time.Hour}[k.random.IntN(3)])
	for range k.random.IntN(4) {
		k.addRecord(k.accounts[k.random.IntN(2)])
	}
}

func (k *tinkerer) edit() {
	switch k.random.IntN(9) {
	case 0:
		k.name += "r"
	case 1:
		k.name, k.project, k.source = k.name+"c", k.project+"c", ""
	case 2, 3:
		k.mode = k.random.IntN(len(k.modes))
	case 4:
		k.table = fmt.Sprint("t", k.random.IntN(2))
	case 5:
		k.authentication = 3 - k.authentication
	case 6:
		k.saveAuthentication(fmt.Sprint(k.authentication), k.authentication, k.accounts[k.random.IntN(2)])
	case 7:
		k.incremental = !k.incremental
	}
}

func (k *tinkerer) config() client.Params {
	in := k.in.With(option.Values{"td_authentication_id": fmt.Sprint(k.authentication), "incremental": fmt.Sprint(k.incremental)})
	return client.Params{"in": in, "out": k.modes[k.mode]}
}

func (k *tinkerer) placed() client.Params {
	params := k.config()
	params["database"], params["table"] = "db", k.table
	return params
}

// runSource answers questions as a careful person would: never to lose rows, and to start over in another account.
func (k *tinkerer) runSource() bool {
	method, path, params := http.MethodPut, "/v3/bulk_loads/"+k.source, k.placed()
	if k.source == "" {
		method, path = http.MethodPost, "/v3/bulk_loads"
	}
	params["name"] = k.name
	_, err := client.Call[tdapi.Connector](k.Context(), k.Client, method, path, params)
	if err != nil && !k.replaces() {
		params["cursor"], params["force"] = "reset", true
		_, err = client.Call[tdapi.Connector](k.Context(), k.Client, method, path, params)
	}
	if client.HasStatus(err, http.StatusUnprocessableEntity) {
		return false
	}
	k.must(err)
	k.source = k.name
	return k.succeeds("/v3/bulk_loads/"+k.source+"/jobs", nil)
}

func (k *tinkerer) runTask() bool {
	config, err := json.Marshal(k.config())
	k.must(err)
	files := map[string]string{"w.dig": fmt.Sprintf("+%s: {td_load>: load.yml, database: db, table: %s}", k.name, k.table), "load.yml": string(config)}
	return k.succeeds("/api/projects/"+k.project+"/workflows/w/start", client.Params{"files": files})
}

func (k *tinkerer) runOnce() bool { return k.succeeds("/api/loads", k.placed()) }

// succeeds runs a job, and moves the clock through its waits.
func (k *tinkerer) succeeds(path string, params client.Params) bool {
	issued, err := client.Post[struct {
		JobID json.Number `json:"job_id"`
	}](k.Context(), k.Client, path, params)
	k.must(err)
	for {
		job, err := client.Get[api.Job](k.Context(), k.Client, fmt.Sprintf("/api/jobs/%s?wait_ms=10", issued.JobID))
		k.must(err)
		if job.Status.Finished() {
			k.Logf("%s with %+v: %s %s", path, k.setUp, job.Status, job.Error)
			return job.Status == catalog.Success
		}
		k.clock.Advance(time.Second)
	}
}

func (k *tinkerer) replaces() bool { return k.modes[k.mode]["mode"] == "replace" }

func (k *tinkerer) runAndCompare() {
	ways := []func() bool{k.runSource, k.runSource, k.runTask, k.runTask, k.runOnce}
	read := k.opens[k.authentication].records
	switch succeeded := ways[k.random.IntN(len(ways))](); {
	case succeeded:
		k.expectLoaded(read)
	case !k.replaces():
		k.Fatalf("%+v was stopped, and nothing about it is doubtful", k.setUp)
	}
	if k.due[k.table] == nil {
		return
	}
	held := map[string]bool{}
	for _, number := range k.query("SELECT " + k.number + " FROM " + k.table) {
		if _, known := k.due[k.table][number]; held[number] || !known {
			k.Fatalf("after %+v, record %s is there twice or comes from nowhere", k.setUp, number)
		}
		held[number] = true
	}
	for number, due := range k.due[k.table] {
		mayComeBack := !due && slices.Contains(read, number) && !k.replaces()
		if held[number] != due && !mayComeBack {
			k.Fatalf("after %+v, record %s is held: %t, want %t", k.setUp, number, held[number], due)
		}
		k.due[k.table][number] = held[number]
	}
}

func (k *tinkerer) expectLoaded(read []string) {
	if k.due[k.table] == nil {
		k.due[k.table] = map[string]bool{}
	}
	due := k.due[k.table]
	if k.replaces() {
		for number := range due {
			due[number] = false
		}
	}
	for _, number := range read {
		if _, known := due[number]; !known || k.replaces() || !k.incremental {
			due[number] = true
		}
	}
}
