package webtest

import (
	"bytes"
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
	Name string `json:"name"`
	Cron string `json:"cron"`
	// Config is a load config in YAML.
	Config string `json:"config"`
}

// SaveSource saves a source as the data directory's owner. Ids count from 1.
func (s *Server) SaveSource(t testing.TB, source Source) {
	t.Helper()
	body, err := json.Marshal(struct {
		Source
		Database string `json:"database"`
		Table    string `json:"table"`
	}{source, "shop", source.Name})
	must(t, err)
	s.asOwner(t, http.MethodPost, "/v3/bulk_loads", body)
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
	var issued struct {
		JobID json.Number `json:"job_id"`
	}
	must(t, json.Unmarshal(s.asOwner(t, http.MethodPost, "/v3/bulk_loads/"+url.PathEscape(name)+"/jobs", nil), &issued))
	id, err := issued.JobID.Int64()
	must(t, err)
	return s.AwaitJob(t, id)
}

// AwaitJob returns a job once it has ended.
func (s *Server) AwaitJob(t testing.TB, id int64) (job api.Job) {
	t.Helper()
	must(t, json.Unmarshal(s.asOwner(t, http.MethodGet, fmt.Sprintf("/api/jobs/%d?wait_ms=60000", id), nil), &job))
	return job
}

func (s *Server) asOwner(t testing.TB, method, path string, body []byte) []byte {
	t.Helper()
	return []byte(s.Visitor(t).Do(method, path, http.Header{"Authorization": {"TD1 " + s.OwnerKey}}, bytes.NewReader(body)).Expect(t, http.StatusOK).Body)
}
