package web_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"

	"sluice/cmd/client"
	"sluice/connectors/all"
	"sluice/connectors/option"
	"sluice/db/catalog"
	"sluice/db/datadir"
	"sluice/handlers/api"
	"sluice/handlers/tdapi"
	"sluice/web"
)

// hastyClock jumps to the end of every wait. Without a server only jobs set timers.
type hastyClock struct{ *clockwork.FakeClock }

func (c hastyClock) NewTimer(d time.Duration) clockwork.Timer {
	defer c.Advance(max(d, 0))
	return c.FakeClock.NewTimer(d)
}

// sluice is the product as a command sees it, on a controlled clock.
type sluice struct {
	*testing.T
	*client.Client
	clock hastyClock
	dir   datadir.Dir
	close func() error
}

func open(t *testing.T) *sluice {
	dir, err := datadir.Open(t.TempDir())
	s := &sluice{T: t, dir: dir, clock: hastyClock{clockwork.NewFakeClockAt(time.Date(2027, 2, 1, 12, 0, 0, 0, time.UTC))}}
	s.must(err)
	s.restart()
	t.Cleanup(func() { s.must(s.close()) })
	return s
}

func (s *sluice) restart() {
	if s.close != nil {
		s.must(s.close())
	}
	app, err := web.Open(s.Context(), web.Config{Dir: s.dir, Clock: s.clock, Connectors: all.New()})
	s.must(err)
	c, stop := client.InMemory(app.Handler, app.Accounts.OwnerToken())
	s.Client, s.close = c, func() error { return errors.Join(stop(), app.Close()) }
}

func (s *sluice) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

// serve starts a fake service and returns the in block that reads it.
func (s *sluice) serve(service http.Handler, in option.Values) option.Values {
	server := httptest.NewServer(service)
	s.Cleanup(server.Close)
	return in.With(option.Values{"endpoint": server.URL})
}

// save creates the source "it", which loads into db.it.
func (s *sluice) save(in option.Values, out client.Params) {
	s.Helper()
	_, err := client.Post[tdapi.Connector](s.Context(), s.Client, "/v3/bulk_loads",
		client.Params{"name": "it", "database": "db", "table": "it", "in": in, "out": out})
	s.must(err)
}

func (s *sluice) update(params client.Params) error {
	_, err := client.Call[tdapi.Connector](s.Context(), s.Client, http.MethodPut, "/v3/bulk_loads/it", params)
	return err
}

// issue posts to a route that queues a job, and returns the job once it has ended.
func (s *sluice) issue(path string, params client.Params) api.Job {
	s.Helper()
	issued, err := client.Post[struct {
		JobID json.Number `json:"job_id"`
	}](s.Context(), s.Client, path, params)
	s.must(err)
	return s.await(issued.JobID.String())
}

func (s *sluice) await(id string) api.Job {
	s.Helper()
	job, err := client.Get[api.Job](s.Context(), s.Client, "/api/jobs/"+id+"?wait_ms=60000")
	s.must(err)
	return job
}

func (s *sluice) run() api.Job { return s.issue("/v3/bulk_loads/it/jobs", nil) }

func (s *sluice) succeeded(job api.Job) api.Job {
	s.Helper()
	if job.Status != catalog.Success {
		s.Fatalf("job %d is %s: %s", job.ID, job.Status, job.Error)
	}
	return job
}

func (s *sluice) stopped(job api.Job, want string) {
	s.Helper()
	if job.Status != catalog.Failed || !strings.Contains(job.Error, want) {
		s.Errorf("job %d is %s with %q, want it stopped with %q", job.ID, job.Status, job.Error, want)
	}
}

func (s *sluice) get(path string) string {
	s.Helper()
	body, err := s.Download(s.Context(), path)
	s.must(err)
	defer body.Close()
	text, err := io.ReadAll(body)
	s.must(err)
	return string(text)
}

// query returns a result's rows as lines of CSV.
func (s *sluice) query(sql string) []string {
	s.Helper()
	job := s.succeeded(s.issue("/v3/job/issue/presto/db", client.Params{"query": sql}))
	return strings.FieldsFunc(s.get(fmt.Sprintf("/v3/job/result/%d?format=csv", job.ID)), func(r rune) bool { return r == '\n' })
}

func (s *sluice) refused(err error, want string) {
	s.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		s.Errorf("got %v, want a refusal with %q", err, want)
	}
}
