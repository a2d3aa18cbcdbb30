package webtest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"sluice/handlers/api"
)

// Source is a source to save. It loads into the table of its name in the database "shop".
type Source struct {
	Name string
	Cron string
	// Config is a load config in YAML.
	Config string
}

// SaveSource saves a source as the data directory's owner. Ids count from 1.
func (s *Server) SaveSource(t testing.TB, source Source) {
	t.Helper()
	body := Object{"name": source.Name, "cron": source.Cron, "config": source.Config, "database": "shop", "table": source.Name}
	s.Call(t, s.OwnerKey, "POST /v3/bulk_loads", body).Expect(t, http.StatusOK)
}

// SaveCSVSource saves a source that reads a new file, and returns the file's path.
func (s *Server) SaveCSVSource(t testing.TB, name, cron, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name+".csv")
	must(t, os.WriteFile(path, []byte(content), 0o600))
	s.SaveSource(t, Source{Name: name, Cron: cron, Config: fmt.Sprintf("in: {type: file, path_prefix: %q}", path)})
	return path
}

// RunSource runs a source, and returns its job once that has ended.
func (s *Server) RunSource(t testing.TB, name string) api.Job {
	t.Helper()
	return jobOf(t, s.Await(t, s.Call(t, s.OwnerKey, "POST /v3/bulk_loads/"+url.PathEscape(name)+"/jobs", nil).Field(t, "job_id")))
}

// AwaitJob returns a job once it has ended.
func (s *Server) AwaitJob(t testing.TB, id int64) api.Job {
	t.Helper()
	return jobOf(t, s.Await(t, fmt.Sprint(id)))
}

func jobOf(t testing.TB, page Page) (job api.Job) {
	t.Helper()
	must(t, json.Unmarshal([]byte(page.Body), &job))
	return job
}
