// Package monitor tells an operator how Sluice is doing: its health, its
// metrics, and a log line for each job that ends.
package monitor

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"time"

	"github.com/VictoriaMetrics/metrics"
	"github.com/jonboulle/clockwork"

	"sluice/db/catalog"
	"sluice/jobs"
	"sluice/jobs/team/access"
)

func init() { metrics.ExposeMetadata(true) }

var secondsBuckets = []float64{0.005, 0.025, 0.1, 0.25, 1, 2.5, 10, 60}

type Service struct {
	catalog  *catalog.Catalog
	queue    *jobs.Queue
	clock    clockwork.Clock
	requests *metrics.Set
}

func New(store *catalog.Catalog, queue *jobs.Queue, clock clockwork.Clock) *Service {
	return &Service{catalog: store, queue: queue, clock: clock, requests: metrics.NewSet()}
}

// Check reports whether the catalog can be read. Anyone may ask.
func (s *Service) Check(ctx context.Context) error {
	_, err := s.catalog.NewestJobID(ctx)
	return err
}

// CountRequest records how long a request took. route is a pattern, so there are few.
func (s *Service) CountRequest(route string, status int, took time.Duration) {
	name := fmt.Sprintf(`sluice_request_duration_seconds{route=%q,code="%dxx"}`, route, status/100)
	s.requests.GetOrCreatePrometheusHistogramExt(name, secondsBuckets).Update(took.Seconds())
}

// WriteMetrics writes in Prometheus's text format. The figures name no database,
// source or person, so a viewer's key is enough.
func (s *Service) WriteMetrics(ctx context.Context, actor access.Actor, out io.Writer) error {
	if err := actor.May(access.Read, access.Object{}); err != nil {
		return err
	}
	now := metrics.NewSet()
	if err := cmp.Or(s.measureJobs(ctx, now), s.measureSources(ctx, now), s.measureBackups(ctx, now)); err != nil {
		return err
	}
	now.WritePrometheus(out)
	s.requests.WritePrometheus(out)
	metrics.WriteProcessMetrics(out)
	return nil
}

func (s *Service) measureJobs(ctx context.Context, set *metrics.Set) error {
	totals, err := s.catalog.JobTotals(ctx)
	loaded, depth := set.NewCounter("sluice_rows_loaded_total"), set.NewGauge("sluice_queue_depth", nil)
	for _, total := range totals {
		// Every status is there from a kind's first job on, so that its first failure shows as a rise.
		for _, status := range catalog.Statuses {
			jobs := set.GetOrCreateGauge(fmt.Sprintf(`sluice_jobs{kind=%q,status=%q}`, total.Kind, status), nil)
			if status == total.Status {
				jobs.Set(float64(total.Jobs))
			}
		}
		switch {
		case total.Status == catalog.Queued:
			depth.Add(float64(total.Jobs))
		case total.Status == catalog.Success && (total.Kind == catalog.LoadJob || total.Kind == catalog.CommitJob):
			loaded.AddInt64(total.Loaded)
		}
	}
	return err
}

func (s *Service) measureSources(ctx context.Context, set *metrics.Set) error {
	for name, filter := range map[string]catalog.SourceFilter{
		"sluice_sources": {}, "sluice_sources_failing": {Failing: true},
		"sluice_sources_stale": {StaleAt: s.clock.Now()}, "sluice_sources_paused": {Paused: true},
	} {
		count, err := s.catalog.CountSources(ctx, filter)
		if err != nil {
			return err
		}
		set.NewGauge(name, nil).Set(float64(count))
	}
	return nil
}

func (s *Service) measureBackups(ctx context.Context, set *metrics.Set) error {
	newest, err := s.catalog.Jobs(ctx, catalog.JobFilter{Kind: catalog.BackupJob, Statuses: []catalog.Status{catalog.Success}, Limit: 1})
	last := set.NewGauge("sluice_last_backup_timestamp_seconds", nil)
	if len(newest) > 0 {
		last.Set(float64(newest[0].EndedAt.Unix()))
	}
	return err
}
