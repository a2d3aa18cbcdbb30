//go:build linux

package faults

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"

	"sluice/cmd/client"
	"sluice/connectors"
	"sluice/connectors/all"
	"sluice/connectors/format"
	"sluice/connectors/option"
	"sluice/handlers/api"
	"sluice/web"
	"sluice/web/webtest"
)

// inProcess serves from this process, for what the binary cannot be given: a clock or a connector.
func inProcess(t *testing.T, config web.Config) *site {
	server, s := webtest.Start(t, config), newSite(t)
	s.data = string(server.Config.Dir)
	s.reach(server.URL, server.OwnerKey)
	return s
}

// replaceFails runs a load that must fail and leave a table as it was. hurry is called while it runs.
func (s *site) replaceFails(in option.Values, hurry func(), pattern string) {
	s.Helper()
	held := newDice(1, 1).rows(5)
	must(s, s.upload(s.Context(), "held.csv", held.csv(), "db", "it", client.Params{"mode": "replace"}))
	id, err := s.issue(s.Context(), "/api/loads", client.Params{
		"database": "db", "table": "it", "config": client.Params{"in": in, "out": client.Params{"mode": "replace"}},
	})
	must(s, err)
	eventually(s, func() error {
		hurry()
		job, err := client.Get[api.Job](s.Context(), s.api, "/api/jobs/"+id)
		if err == nil && !job.Status.Finished() {
			err = fmt.Errorf("the job is still %s", job.Status)
		}
		return err
	})
	s.refused(s.await(s.Context(), id), pattern)
	if got := s.value(s.database("db"), digestSQL+"it"); got != held.digest() {
		s.Errorf("the table has %s, want %s", got, held.digest())
	}
	must(s, s.upload(s.Context(), "next.csv", held.csv(), "db", "next", client.Params{"mode": "replace"}))
	eventually(s, s.strays)
}

func TestSourceThatLiesAboutItsLength(t *testing.T) {
	t.Parallel()
	content := newDice(2, 2).rows(3000).csv()
	packed := gzipped(content)
	for name, c := range map[string]struct{ head, body, want string }{
		"sends less":          {fmt.Sprint("Content-Length: ", len(content)+10), content, "cut off"},
		"declares a petabyte": {fmt.Sprint("Content-Length: ", 1<<50), content, "cut off|limit|space"},
		"has no last chunk":   {"Transfer-Encoding: chunked", fmt.Sprintf("%x\r\n%s\r\n", len(content), content), "cut off"},
		"declares too little": {fmt.Sprint("Content-Length: ", len(packed)/2), packed, "cut off"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			clock := clockwork.NewFakeClock()
			s := inProcess(t, web.Config{Clock: clock})
			url := s.serve(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
					fmt.Fprintf(conn, "HTTP/1.1 200 OK\r\n%s\r\n\r\n%s", c.head, c.body)
					_ = conn.Close()
				}
			}))
			s.replaceFails(option.Values{"type": "http", "endpoint": url + "/rows.csv"}, func() { clock.Advance(5 * time.Second) }, c.want)
		})
	}
}

// TestOnlySilenceTimesOut in connectors/remote covers the timeout, on a controlled clock.
func TestSourceThatStalls(t *testing.T) {
	t.Parallel()
	s := newSite(t).stock()
	input, stalled := s.rows(100), make(chan struct{}, 2)
	var requests atomic.Int64
	url := s.serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, input.csv())
		if requests.Add(1) <= int64(cap(stalled)) {
			_ = http.NewResponseController(w).Flush()
			stalled <- struct{}{}
			<-r.Context().Done()
		}
	}))
	defer s.stop(syscall.SIGKILL)
	s.start()
	s.saveSource("hurt", "it", "", option.Values{"type": "http", "endpoint": url + "/rows.csv"}, client.Params{"mode": "replace"})
	stall := func() string {
		id, err := s.issue(t.Context(), "/v3/bulk_loads/it/jobs", nil)
		must(t, err)
		<-stalled
		s.whole("hurt")
		return id
	}
	id := stall()
	s.run("job:kill", id)
	s.refused(s.await(t.Context(), id), "killed")

	id = stall()
	s.stop(syscall.SIGKILL)
	s.start()
	s.refused(s.await(t.Context(), id), "interrupted")
	must(t, s.acknowledge("hurt", "replace", input, s.complete(t.Context(), "/v3/bulk_loads/it/jobs", nil)))
	s.recovered()
}

// panicking is a connector with a bug, in its fetch or in the file that it hands over.
type panicking struct{ after int64 }

func (panicking) Spec() connectors.Spec {
	return connectors.Spec{Type: "panicking", ReadsFiles: true}
}
func (panicking) Test(context.Context, *connectors.Run) error { return nil }

func (p panicking) Fetch(context.Context, *connectors.Run) (connectors.Result, error) {
	if p.after < 0 {
		panic("a bug")
	}
	content := newDice(3, 3).rows(100_000).csv()
	return connectors.Result{Files: []format.File{{Name: "rows.csv", Size: int64(len(content)), Open: func() (format.Content, error) {
		return panickingFile{strings.NewReader(content), p.after}, nil
	}}}}, nil
}

type panickingFile struct {
	*strings.Reader
	after int64
}

func (panickingFile) Close() error { return nil }

func (f panickingFile) Read(p []byte) (int, error) {
	if f.Size()-int64(f.Len()) >= f.after {
		panic("a bug")
	}
	return f.Reader.Read(p)
}

func TestPanicInAConnector(t *testing.T) {
	t.Parallel()
	for name, after := range map[string]int64{"fetch": -1, "first read": 0, "later read": 1 << 20} {
		t.Run(name, func(t *testing.T) {
			s := inProcess(t, web.Config{Connectors: append(all.New(), panicking{after})})
			s.replaceFails(option.Values{"type": "panicking"}, func() {}, `a fault of its own \(a bug`)
		})
	}
}
