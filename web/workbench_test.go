package web_test

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"sluice/cmd/client"
	batch "sluice/connectors/batch/fake"
	"sluice/db/catalog"
	"sluice/handlers/api"
	"sluice/jobs/table/erase"
)

func (s *sluice) undo(job api.Job) (api.Undone, error) {
	return client.Post[api.Undone](s.Context(), s.Client, fmt.Sprintf("/api/jobs/%d/undo", job.ID), nil)
}

func TestAnUndoneRunIsReadAgainExactlyOnce(t *testing.T) {
	s := open(t)
	service := batch.New(s.clock.Now)
	s.save(s.batchEvents(service), nil)
	var runs []api.Job
	for _, who := range []string{"a", "b", "c"} {
		service.AddEvents(click(who, s.clock.Now()))
		s.clock.Advance(20 * time.Minute)
		runs = append(runs, s.succeeded(s.run()))
	}
	_, err := s.undo(runs[1])
	s.refused(err, fmt.Sprint("First undo job ", runs[2].ID))
	for _, run := range []api.Job{runs[2], runs[1]} {
		undone, err := s.undo(run)
		s.must(err)
		if undone.Paused != "it" {
			t.Errorf("paused %q", undone.Paused)
		}
	}
	s.restart()
	const everyone = "SELECT custom_id FROM it ORDER BY 1"
	before := s.query(everyone)
	s.succeeded(s.run())
	if after := s.query(everyone); fmt.Sprint(before, after) != "[a] [a b c]" {
		t.Errorf("undo left %v, and the next run %v", before, after)
	}
}

// holders lists the files of the data directory whose bytes include a text.
func (s *sluice) holders(text string) (names []string) {
	s.must(fs.WalkDir(os.DirFS(string(s.dir)), ".", func(name string, entry fs.DirEntry, err error) error {
		// Closing the shared-memory file, which has no rows, would drop SQLite's locks.
		if err != nil || entry.IsDir() || strings.HasSuffix(name, "-shm") || strings.HasSuffix(name, "-wal") {
			return err
		}
		// A checkpoint may be moving pages out of a file's log, so that is read first.
		path := filepath.Join(string(s.dir), name)
		logged, _ := os.ReadFile(path + "-wal") // most files have none
		data, err := os.ReadFile(path)
		if bytes.Contains(append(logged, data...), []byte(text)) {
			names = append(names, name)
		}
		return err
	}))
	return names
}

func TestEraseLeavesNoTraceInTheFiles(t *testing.T) {
	const email, phone = "ann.marked@example.com", "tel-0100-marked"
	s, path := open(t), filepath.Join(t.TempDir(), "people.csv")
	in := client.Params{"type": "file", "path_prefix": path}
	load := func(out client.Params, ann string) api.Job {
		var text strings.Builder
		text.WriteString("id,email,phone\n")
		for i := 1; i < 3000; i++ {
			fmt.Fprintf(&text, "%d,p%[1]d@example.com,tel-%[1]d\n", i)
			if i == 20 {
				text.WriteString(ann + "\n")
			}
		}
		s.must(os.WriteFile(path, []byte(text.String()), 0o600))
		return s.issue("/api/loads", client.Params{"database": "db", "table": "people", "in": in, "out": out})
	}
	s.succeeded(load(nil, "0,"+email+","+phone+"1"))
	s.succeeded(load(client.Params{"mode": "replace"}, "0,"+email+","+phone+"2"))
	merged := s.succeeded(load(client.Params{"mode": "merge", "merge_keys": []string{"id"}}, "0,"+email+","+phone+"3"))
	s.succeeded(s.issue("/api/previews", client.Params{"in": in}))
	if failed := load(nil, email+",x,y"); failed.Status != catalog.Failed || !strings.Contains(failed.Error, email) {
		t.Fatalf("the load should fail on the address: %+v", failed)
	}
	rejected := s.succeeded(load(client.Params{"mode": "append", "stop_on_invalid_record": false}, "zero,"+email+","+phone+"4"))
	result := s.succeeded(s.issue("/v3/job/issue/presto/db", client.Params{"query": "SELECT phone FROM people WHERE email = '" + email + "'"}))
	s.succeeded(s.issue("/v3/job/issue/presto/db", client.Params{"query": "SELECT 1 WHERE instr('to " + email + ", cc', 'x') > 0 -- " + email}))
	unrelated := s.succeeded(s.issue("/v3/job/issue/presto/db", client.Params{"query": "SELECT 1"}))
	s.must(os.MkdirAll(s.dir.Backups(), 0o700))
	s.must(os.WriteFile(filepath.Join(s.dir.Backups(), "monday.tar"), nil, 0o600))
	if held := s.holders(email); len(held) < 3 {
		t.Fatalf("the database, the catalog and the preview should hold the address: %v", held)
	}

	for _, confirm := range []bool{false, true} {
		report, err := client.Post[erase.Report](s.Context(), s.Client, "/api/tables/db/people/erase",
			client.Params{"column": "email", "value": email, "confirm": confirm})
		s.must(err)
		if fmt.Sprint(report.Rows, report.KeptRows, report.Rejects, report.Results, report.Elsewhere) != "1 2 1 3 [what stands beside the value in the errors and logs of job 5 the backup monday.tar]" {
			t.Errorf("got %+v", report)
		}
	}
	if held := slices.Concat(s.holders(email), s.holders(phone)); len(held) > 0 {
		t.Errorf("still in %v", held)
	}
	_, err := s.Download(s.Context(), fmt.Sprintf("/v3/job/result/%d?format=csv", result.ID))
	s.refused(err, "removed when a person was erased")
	s.get(fmt.Sprintf("/v3/job/result/%d?format=csv", unrelated.ID))
	for _, job := range []api.Job{rejected, merged} {
		_, err := s.undo(job)
		s.must(err)
	}
	if left := s.query("SELECT count(*), min(id) FROM people"); fmt.Sprint(left) != "[2999,1]" {
		t.Errorf("undo left %v", left)
	}
}
