package workflow_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"sluice/cmd/client"
	shopify "sluice/connectors/shopify/fake"
	"sluice/db/catalog"
	"sluice/handlers/api"
	"sluice/handlers/tdapi"
	"sluice/web"
	"sluice/web/webtest"
)

type texts = map[string]string

// sluice is a server, and a client of its project p, whose workflow is w.
type sluice struct {
	*testing.T
	*client.Client
	server *webtest.Server
}

func start(t *testing.T, config web.Config) *sluice {
	server := webtest.Start(t, config)
	return &sluice{T: t, Client: client.New(server.URL, server.OwnerKey), server: server}
}

func (s *sluice) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *sluice) refused(err error, want string) {
	s.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		s.Errorf("got %v, want %q", err, want)
	}
}

func (s *sluice) call(method, path string, params client.Params) error {
	_, err := client.Call[struct{}](s.Context(), s.Client, method, path, params)
	return err
}

func (s *sluice) push(files texts) {
	s.Helper()
	s.must(s.call(http.MethodPut, "/api/projects/p", client.Params{"files": files}))
}

func (s *sluice) setToken() {
	s.Helper()
	s.must(s.call(http.MethodPut, "/api/projects/p/secrets/token", client.Params{"value": shopify.AccessToken}))
}

// try starts the files, or the pushed workflow if they are nil.
func (s *sluice) try(files, params texts) (int64, error) {
	issued, err := client.Post[api.Issued](s.Context(), s.Client, "/api/projects/p/workflows/w/start", client.Params{"files": files, "params": params})
	return issued.JobID, err
}

func (s *sluice) begin(files, params texts) int64 {
	s.Helper()
	id, err := s.try(files, params)
	s.must(err)
	return id
}

func (s *sluice) rerun(id int64) int64 {
	s.Helper()
	issued, err := client.Post[api.Issued](s.Context(), s.Client, fmt.Sprintf("/api/workflow_runs/%d/rerun", id), nil)
	s.must(err)
	return issued.JobID
}

// ends waits for a job to end in a status, and returns its log.
func (s *sluice) ends(id int64, want catalog.Status) (log string) {
	s.Helper()
	job, err := client.Get[api.Job](s.Context(), s.Client, fmt.Sprintf("/api/jobs/%d?wait_ms=60000", id))
	s.must(err)
	for _, line := range job.Log {
		log += line.Text + "\n"
	}
	if job.Status != want {
		s.Fatalf("job %d is %s, want %s: %s\n%s", id, job.Status, want, job.Error, log)
	}
	return log
}

func (s *sluice) run(id int64) api.WorkflowRun {
	s.Helper()
	run, err := client.Get[api.WorkflowRun](s.Context(), s.Client, fmt.Sprint("/api/workflow_runs/", id))
	s.must(err)
	return run
}

func (s *sluice) hasTasks(id int64, want string) {
	s.Helper()
	var got []string
	for _, task := range s.run(id).Tasks {
		got = append(got, task.Name+"="+string(task.Status))
	}
	if strings.Join(got, " ") != want {
		s.Errorf("run %d has\n%s, want\n%s", id, strings.Join(got, " "), want)
	}
}

// selects checks a query's rows, joined by spaces.
func (s *sluice) selects(sql, want string) {
	s.Helper()
	issued, err := client.Post[tdapi.Issued](s.Context(), s.Client, "/v3/job/issue/presto/db", client.Params{"query": sql})
	s.must(err)
	s.must(s.call(http.MethodGet, "/api/jobs/"+issued.JobID+"?wait_ms=60000", nil))
	body, err := s.Download(s.Context(), "/v3/job/result/"+issued.JobID+"?format=csv")
	s.must(err)
	defer body.Close()
	rows, err := io.ReadAll(body)
	if got := strings.Join(strings.Fields(string(rows)), " "); err != nil || got != want {
		s.Errorf("%s gave %q and %v, want %q", sql, got, err, want)
	}
}

// until polls, since no call waits for the scheduler or for a task to start.
func (s *sluice) until(what string, holds func() bool) {
	s.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); {
		if time.Now().After(deadline) {
			s.Fatal("never saw ", what)
		}
	}
}

// shop is a store whose requests can be held up.
type shop struct {
	*shopify.Store
	url      string
	products int64
	holding  atomic.Bool
	held     chan struct{}
}

func openShop(t *testing.T) *shop {
	s := &shop{Store: shopify.New(time.Now), held: make(chan struct{}, 100)}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !s.holding.Load() {
			s.ServeHTTP(w, r)
			return
		}
		_, _ = io.Copy(io.Discard, r.Body) // only then does the server notice a client that has gone
		s.held <- struct{}{}
		<-r.Context().Done()
	}))
	t.Cleanup(server.Close)
	s.url = server.URL
	s.addProduct()
	return s
}

func (s *shop) addProduct() {
	s.products++
	s.Add(shopify.Record{"id": shopify.ID("Product", s.products), "createdAt": time.Now().Add(-time.Minute).Truncate(time.Second)})
}

// files is a project whose shop.yml reads the store, with more lines for its in block.
func (s *shop) files(workflow, more string) texts {
	return texts{
		"w.dig": "_export: {td: {database: db}, url: '" + s.url + "'}\n" + workflow,
		"shop.yml": "in:\n  type: shopify\n  store_name: " + shopify.Name + "\n  endpoint: ${url}\n  access_token: ${secret:token}\n" +
			"  target: products\n  from_date: 2020-01-01\n  to_date: now\n" + more,
	}
}

func withShop(t *testing.T) (*sluice, *shop) {
	t.Parallel()
	store := openShop(t)
	s := start(t, web.Config{})
	s.setToken()
	return s, store
}
