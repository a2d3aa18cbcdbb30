package api

import (
	"cmp"

	"github.com/labstack/echo/v4"

	"sluice/db/fault"
	"sluice/db/record"
	"sluice/handlers/httpio"
	"sluice/jobs/query"
	"sluice/jobs/source/runner"
)

// Issued names a job that was queued.
type Issued struct {
	JobID int64 `json:"job_id"`
}

func (h *Handlers) issueLoad(c echo.Context, p *httpio.Params) error {
	order := runner.Order{
		Config: p.Config(), Database: p.String("database"), Table: p.String("table"), Create: true,
		Title: p.String("title"), DomainKey: p.String("domain_key"),
	}
	if err := p.Err(); err != nil {
		return err
	}
	ctx, actor := httpio.Caller(c)
	job, err := h.Runner.Issue(ctx, actor, order)
	return httpio.Reply(c, Issued{JobID: job.ID}, err)
}

func (h *Handlers) issueQuery(c echo.Context, p *httpio.Params) error {
	order := query.Order{
		Spec: query.Spec{SQL: p.String("query")}, Database: p.String("database"),
		DomainKey: p.String("domain_key"), ScheduledAt: p.UnixTime("scheduled_time"),
	}
	resultURL := p.String("result")
	if p.Has("into_table") {
		order.Into = &query.Destination{
			Database: cmp.Or(p.String("into_database"), order.Database), Table: p.String("into_table"),
			Mode: record.Mode(p.String("mode")), MergeKeys: query.SplitKeys(p.String("merge_keys")),
		}
	}
	if err := p.Err(); err != nil {
		return err
	}
	ctx, actor := httpio.Caller(c)
	if resultURL != "" && order.Into != nil {
		return fault.Field("result", "cannot go with into_table")
	}
	if resultURL != "" {
		if err := h.Queries.SetResult(ctx, actor, &order, resultURL); err != nil {
			return err
		}
	}
	job, err := h.Queries.Issue(ctx, actor, order)
	return httpio.Reply(c, Issued{JobID: job.ID}, err)
}
