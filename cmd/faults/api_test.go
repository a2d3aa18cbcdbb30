//go:build linux

package faults

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"

	"sluice/cmd/client"
	"sluice/connectors/option"
	shopify "sluice/connectors/shopify/fake"
	"sluice/db/catalog"
	"sluice/handlers/api"
	"sluice/handlers/httpio"
)

var errJobFailed = errors.New("the job failed")

func (s *site) post(ctx context.Context, path string, params client.Params) error {
	_, err := client.Post[struct{}](ctx, s.api, path, params)
	return err
}

func (s *site) put(ctx context.Context, path, body string) error {
	_, err := client.Send[struct{}](ctx, s.api, http.MethodPut, path, strings.NewReader(body))
	return err
}

func (s *site) get(ctx context.Context, path string) (string, error) {
	body, err := s.api.Download(ctx, path)
	if err != nil {
		return "", err
	}
	defer body.Close()
	text, err := io.ReadAll(body)
	return strings.TrimSpace(string(text)), err
}

// issue queues a job; /v3 quotes some ids and /api none.
func (s *site) issue(ctx context.Context, path string, params client.Params) (string, error) {
	issued, err := client.Post[struct {
		ID json.Number `json:"job_id"`
	}](ctx, s.api, path, params)
	return string(issued.ID), err
}

// await returns nil once a job has succeeded.
func (s *site) await(ctx context.Context, id string) error {
	job, err := client.Get[api.Job](ctx, s.api, "/api/jobs/"+id+"?wait_ms=60000")
	if err == nil && job.Status != catalog.Success {
		return fmt.Errorf("%w: job %s is %s: %s", errJobFailed, id, job.Status, job.Error)
	}
	return err
}

func (s *site) complete(ctx context.Context, path string, params client.Params) error {
	id, err := s.issue(ctx, path, params)
	if err != nil {
		return err
	}
	return s.await(ctx, id)
}

// upload sends a file and loads it, as the console does.
func (s *site) upload(ctx context.Context, name, content, database, table string, out client.Params) error {
	sent, err := client.Send[httpio.Upload](ctx, s.api, http.MethodPost, "/api/uploads?name="+name, strings.NewReader(content))
	if err != nil {
		return err
	}
	config := client.Params{"in": client.Params{"type": "upload", "uploads": sent.ID}}
	if out != nil {
		config["out"] = out
	}
	return s.complete(ctx, "/api/loads", client.Params{"config": config, "database": database, "table": table})
}

// saveSource saves one that loads into the table of its name.
func (s *site) saveSource(database, name, cron string, in option.Values, out client.Params) {
	s.Helper()
	must(s, s.post(s.Context(), "/v3/bulk_loads", client.Params{
		"name": name, "cron": cron, "database": database, "table": name, "config": client.Params{"in": in, "out": out},
	}))
}

func (s *site) serve(service http.Handler) string {
	server := httptest.NewServer(service)
	s.Cleanup(server.Close)
	return server.URL
}

// newShop returns a store that never throttles, and the options that read its new products.
func (s *site) newShop(now func() time.Time) (*shopify.Store, option.Values) {
	store := shopify.New(now)
	store.Configure(func(c *shopify.Settings) { c.Capacity, c.RestoreRate = 1e9, 1e9 })
	return store, option.Values{
		"type": "shopify", "endpoint": s.serve(store), "store_name": shopify.Name, "access_token": shopify.AccessToken,
		"target": "products", "from_date": now().AddDate(0, 0, -2).Format(time.DateOnly), "to_date": "now", "incremental": "true",
	}
}
