package tdapi

import (
	"time"

	"github.com/labstack/echo/v4"

	"sluice/db/catalog"
	"sluice/handlers/httpio"
	"sluice/jobs/source"
	"sluice/jobs/source/runner"
)

// Run is one job of a saved source. Unlike a Job, it has Unix times.
type Run struct {
	JobID     string         `json:"job_id"`
	Status    catalog.Status `json:"status"`
	Records   int64          `json:"records"`
	Priority  int            `json:"priority"`
	Database  Named          `json:"database"`
	Table     Named          `json:"table"`
	CreatedAt int64          `json:"created_at"`
	UpdatedAt int64          `json:"updated_at"`
	StartAt   *int64         `json:"start_at"`
	EndAt     *int64         `json:"end_at"`
}

type Named struct {
	ID   int64  `json:"id"`
	Name string `json:"name"`
}

func (h *Handlers) connectorHistory(c echo.Context) error {
	saved, err := h.namedSource(c)
	if err != nil {
		return err
	}
	ctx, actor := httpio.Caller(c)
	found, err := h.History.List(ctx, actor, catalog.JobFilter{SourceID: saved.ID, Limit: LongestJobList})
	if err != nil {
		return err
	}
	runs := make([]Run, len(found))
	for i, job := range found {
		runs[i] = Run{
			JobID: idText(job.ID), Status: shown(job.Status), Records: job.Counts.Loaded,
			Database: Named{Name: job.Database}, Table: Named{ID: runner.ReportOf(job.Job).Entry.TableID, Name: job.Table},
			CreatedAt: job.CreatedAt.Unix(), UpdatedAt: updatedAt(job.Job).Unix(), StartAt: unix(job.StartedAt), EndAt: unix(job.EndedAt),
		}
	}
	return ok(c, runs)
}

func unix(t time.Time) *int64 {
	if t.IsZero() {
		return nil
	}
	return new(t.Unix())
}

func (h *Handlers) runConnector(c echo.Context, p *httpio.Params) error {
	saved, err := h.namedSource(c)
	if err != nil {
		return err
	}
	order := source.RunOrder{ScheduledAt: p.UnixTime("scheduled_time"), DomainKey: p.String("domain_key")}
	if err := p.Err(); err != nil {
		return err
	}
	ctx, actor := httpio.Caller(c)
	job, err := h.Sources.Run(ctx, actor, saved.ID, order)
	return h.issued(c, job, order.DomainKey, err)
}
