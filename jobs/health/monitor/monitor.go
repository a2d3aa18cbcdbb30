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
	"sluice/jobs/kind"
	"sluice/jobs/team/access"
)

func init() { metrics.ExposeMetadata(true) }

var secondsBuckets = []float64{0.005, 0.025, 0.1, 0.25, 1, 2.5, 10, 60}

type Service struct {
	catalog  *catalog.Catalog
	queue    *jobs.Queue
	kinds    *kind.Registry
	clock    clockwork.Clock
	requests *metrics.Set
}

func New(store *catalog.Catalog, queue *jobs.Queue, kinds *kind.Registry, clock clockwork.Clock) *Service {
	return &Service{catalog: store, queue: queue, kinds: kinds, clock: clock, requests: metrics.NewSet()}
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
	if err := cmp.Or(s.measureJobs(ctx, now), s.measureSchedules(ctx, now), s.measureBackups(ctx, now), s.measureAlerts(ctx, now)); err != nil {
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
		case total.Status == catalog.Success && s.kinds.Named(total.Kind).LoadsRows:
			loaded.AddInt64(total.Loaded)
		}
	}
	return err
}

func (s *Service) measureSchedules(ctx context.Context, set *metrics.Set) error {
	totals, err := s.catalog.ScheduleTotals(ctx, s.clock.Now())
	var sources catalog.ScheduleTotal
	for _, total := range totals {
		setScheduleGauges(set, "sluice_schedules", fmt.Sprintf("{kind=%q}", total.Subject), total)
		if total.Subject == catalog.SourceSubject {
			sources = total
		}
	}
	setScheduleGauges(set, "sluice_sources", "", sources)
	return err
}

func setScheduleGauges(set *metrics.Set, name, labels string, total catalog.ScheduleTotal) {
	for ending, count := range map[string]int64{"": total.All, "_failing": total.Failing, "_stale": total.Stale, "_flagged": total.Flagged, "_paused": total.Paused} {
		set.NewGauge(name+ending+labels, nil).Set(float64(count))
	}
}

func (s *Service) measureBackups(ctx context.Context, set *metrics.Set) error {
	plan, err := s.catalog.BackupPlan(ctx)
	last := set.NewGauge("sluice_last_backup_timestamp_seconds", nil)
	if !plan.LastSuccessAt.IsZero() {
		last.Set(float64(plan.LastSuccessAt.Unix()))
	}
	return err
}

func (s *Service) measureAlerts(ctx context.Context, set *metrics.Set) error {
	failing, err := s.catalog.FailingAlertChannels(ctx)
	set.NewGauge("sluice_alert_channels_failing", nil).Set(float64(len(failing)))
	return err
}
