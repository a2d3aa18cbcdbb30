package tdapi

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/labstack/echo/v4"

	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/handlers/httpio"
	"sluice/jobs/export/delivery"
	"sluice/jobs/query"
	"sluice/jobs/source/runner"
)

// Issued is the reply to a request that queued a job.
type Issued struct {
	Job      string `json:"job"`
	JobID    string `json:"job_id"`
	Database string `json:"database"`
}

func (h *Handlers) issueQuery(c echo.Context, p *httpio.Params) error {
	order := query.Order{
		Spec: query.Spec{
			SQL: p.String("query"), Engine: c.Param("engine"),
			Priority: int(p.IntIn("priority", 0, -2, 2)), RetryLimit: int(p.IntIn("retry_limit", 0, 0, math.MaxInt32)),
		},
		Database: c.Param("database"), DomainKey: p.String("domain_key"), ScheduledAt: p.UnixTime("scheduled_time"),
	}
	if err := cmp.Or(p.Err(), checkEngine(order.Engine)); err != nil {
		return err
	}
	ctx, actor := httpio.Caller(c)
	if err := h.Queries.SetResult(ctx, actor, &order, p.String("result")); err != nil {
		return err
	}
	job, err := h.Queries.Issue(ctx, actor, order)
	return h.issued(c, job, order.DomainKey, err)
}

func checkEngine(engine string) error {
	if !slices.Contains([]string{"hive", "presto", "trino"}, engine) {
		return fault.Field("type", "must be hive, presto or trino")
	}
	return nil
}

func (h *Handlers) exportResult(c echo.Context, p *httpio.Params) error {
	order := delivery.Order{QueryJobID: httpio.PathID(c, "job"), DomainKey: p.String("domain_key")}
	resultURL := p.String("result")
	if err := p.Err(); err != nil {
		return err
	}
	ctx, actor := httpio.Caller(c)
	to, err := h.Destinations.FromURL(ctx, actor, resultURL, nil)
	if err != nil {
		return err
	}
	order.To = to
	job, err := h.Deliveries.Issue(ctx, actor, order)
	return h.issued(c, job, order.DomainKey, err)
}

func (h *Handlers) issueLoad(c echo.Context, p *httpio.Params) error {
	order := runner.Order{
		Config: p.Config(), Database: c.Param("database"), Table: p.String("table"),
		Create: p.Bool("auto_create_table"), InferTime: true, DomainKey: p.String("domain_key"),
	}
	if err := p.Err(); err != nil {
		return err
	}
	ctx, actor := httpio.Caller(c)
	job, err := h.Runner.Issue(ctx, actor, order)
	return h.issued(c, job, order.DomainKey, err)
}

// issued names the new job or, for a repeated domain key, the one that has it.
func (h *Handlers) issued(c echo.Context, job catalog.Job, domainKey string, err error) error {
	if err == nil {
		return ok(c, Issued{Job: idText(job.ID), JobID: idText(job.ID), Database: job.Database})
	}
	ctx, actor := httpio.Caller(c)
	if fault.KindOf(err) != fault.Conflict || domainKey == "" {
		return err
	}
	status, failure := httpio.FailureOf(c, err)
	if first, err := h.History.ByDomainKey(ctx, actor, domainKey); err == nil {
		failure.Details = &httpio.FailureDetails{ConflictsWith: idText(first.ID)}
	}
	return c.JSON(status, failure)
}

func idText(id int64) string { return strconv.FormatInt(id, 10) }
