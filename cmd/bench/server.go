//go:build unix

package main

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"sluice/connectors/option"
	"sluice/views/kit"
)

const (
	clients, sources = 50, 1000
	email, password  = "bench@example.com", "a password for the bench"
)

// server is a running `sluice serve`, and a browser's session with it.
type server struct {
	*bench
	dir, url string
	cmd      *exec.Cmd
	began    time.Time
	browser  *http.Client
}

var loopback = regexp.MustCompile(`http://127\.0\.0\.1:\d+`)

func (b *bench) serve(dir string) *server {
	b.execute(password, b.sluice, "--data", dir, "user:create", email, "--role", "admin", "--password-stdin")
	jar, err := cookiejar.New(nil)
	b.must(err)
	s := &server{bench: b, dir: dir, cmd: b.command(b.sluice, "--data", dir, "serve", "--listen", "127.0.0.1:0")}
	s.browser = &http.Client{Jar: jar, Transport: &http.Transport{MaxIdleConnsPerHost: clients}, Timeout: time.Minute}
	output, err := s.cmd.StdoutPipe()
	b.must(err)
	s.began = time.Now()
	b.must(s.cmd.Start())
	b.Cleanup(func() { _ = s.cmd.Process.Kill() })
	for lines := bufio.NewScanner(output); s.url == ""; s.url = loopback.FindString(lines.Text()) {
		if !lines.Scan() {
			b.Fatal("sluice serve did not start")
		}
	}
	return s
}

func (s *server) stop() usage {
	s.browser.CloseIdleConnections()
	s.must(s.cmd.Process.Signal(os.Interrupt))
	s.must(s.cmd.Wait())
	return used(s.cmd.ProcessState, time.Since(s.began))
}

func (s *server) key() string {
	key, _ := s.cli(s.dir, "apikey:create", "bench")
	return key
}

// visit reads a page, which must be there.
func (s *server) visit(path string, to io.Writer) error {
	reply, err := s.browser.Get(s.url + path)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK || reply.Request.URL.RequestURI() != path {
		return fmt.Errorf("%s: %s, at %s", path, reply.Status, reply.Request.URL)
	}
	_, err = io.Copy(to, reply.Body)
	return err
}

func (s *server) signIn() {
	var page strings.Builder
	s.must(s.visit("/login", &page))
	form := url.Values{"email": {email}, "password": {password}}
	if token := regexp.MustCompile(kit.CSRFField + `" value="(\w+)"`).FindStringSubmatch(page.String()); token != nil {
		form.Set(kit.CSRFField, token[1])
	}
	reply, err := s.browser.PostForm(s.url+"/login", form)
	s.must(err)
	s.must(reply.Body.Close())
}

func (b *bench) startUp() {
	const work = "start to first page, then idle"
	if !b.only.MatchString(work) {
		return
	}
	runs := make([]usage, b.runs)
	for i := range runs {
		s := b.serve(b.scratch())
		b.must(s.visit("/login", io.Discard))
		wall := time.Since(s.began)
		runs[i] = s.stop()
		runs[i].wall = wall
	}
	u := typical(runs)
	b.row(work, "", "sluice serve", seconds(u.wall), "", seconds(u.cpu), megabytes(u.peak))
}

var pages = []string{
	"/", "/jobs", "/jobs?status=error", "/jobs/1", "/sources", "/sources/1", "/catalog", "/databases", "/databases/bench", "/databases/bench/t", "/queries",
}

// console has clients page through a long history while loads go on.
func (b *bench) console(in input) {
	if !b.only.MatchString("console") {
		return
	}
	dir, in := b.scratch(), b.generate(in)
	b.makeHistory(dir, in)
	s := b.serve(dir)
	s.signIn()
	for _, pause := range []time.Duration{time.Second / 2, 0} {
		visits := s.browseWhileLoading(in, pause)
		slices.SortFunc(visits, func(a, b timedVisit) int { return cmp.Compare(a.wait, b.wait) })
		work, median, slow := fmt.Sprintf("console, %d clients, %s between pages", clients, seconds(pause)), visits[len(visits)/2], visits[len(visits)*99/100]
		b.row(work, "", "median", seconds(median.wait), "", "", "")
		b.row(work, "", "99th percentile, at "+slow.page, seconds(slow.wait), "", "", "")
	}
	b.row("console, after signing in", "", "sluice serve", "", "", "", megabytes(s.stop().peak))
}

// makeHistory copies one real source and its job, since running them all would take hours.
func (b *bench) makeHistory(dir string, in input) {
	b.cli(dir, "connector:create", "orders", "@monthly", "bench", "t", b.config(dir, option.Values{"type": "file", "path_prefix": in.path}), "--time-column", timeField)
	b.cli(dir, "connector:run", "orders", "-w")
	catalog := filepath.Join(dir, "catalog.sqlite")
	repeat := func(table string, count int, changes map[string]string) {
		names, _ := b.sql(catalog, "SELECT name FROM pragma_table_info('"+table+"')")
		values := strings.Fields(names)
		for i, name := range values {
			if change, ok := changes[name]; ok {
				values[i] = change
			}
		}
		b.sql(catalog, fmt.Sprintf("INSERT INTO %s SELECT %s FROM %[1]s t, generate_series(2, %[3]d) WHERE t.id = 1", table, strings.Join(values, ","), count))
	}
	jobs := in.rows / 2
	repeat("sources", sources, map[string]string{"id": "value", "key": "key || value", "name": "name || value", "table_name": "table_name || value"})
	repeat("jobs", jobs, map[string]string{
		"id": "value", "load_id": "load_id || value", "source_id": fmt.Sprint("1 + value % ", sources), "status": "iif(value % 97, status, 'error')",
		"created_at": fmt.Sprintf("created_at - (%d - value) * 1000", jobs),
	})
}

type timedVisit struct {
	page string
	wait time.Duration
}

func (s *server) browseWhileLoading(in input, pause time.Duration) []timedVisit {
	browsing, stop := context.WithCancel(s.Context())
	var loads, visitors errgroup.Group
	loads.Go(func() (err error) {
		for err == nil && browsing.Err() == nil {
			err = s.command(s.sluice, "--data", s.dir, "load", in.path, "bench.busy", "--mode", "replace").Run()
		}
		return err
	})
	visits := make([]timedVisit, clients*s.visits)
	for client := range clients {
		visitors.Go(func() error {
			time.Sleep(pause * time.Duration(client) / clients)
			for visit := range s.visits {
				if visit > 0 {
					time.Sleep(pause)
				}
				page, began := pages[(client+visit)%len(pages)], time.Now()
				if err := s.visit(page, io.Discard); err != nil {
					return err
				}
				visits[client*s.visits+visit] = timedVisit{page, time.Since(began)}
			}
			return nil
		})
	}
	err := visitors.Wait()
	stop()
	s.must(loads.Wait())
	s.must(err)
	return visits
}
