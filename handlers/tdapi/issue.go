package tdapi

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/labstack/echo/v4"

	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/handlers/wire"
	"sluice/jobs/query"
	"sluice/jobs/transfer"
)

// Issued is the reply to a request that queued a job.
type Issued struct {
	Job      string `json:"job"`
	JobID    string `json:"job_id"`
	Database string `json:"database"`
}

// echoed is what a client says of a query and expects to be told again. None of
// it changes how the query runs, so all of it is kept as the engine's name.
type echoed struct {
	engine               string
	priority, retryLimit int
}

const echoedLayout = "%s priority %d, retry limit %d"

func (e echoed) String() string {
	if e.priority == 0 && e.retryLimit == 0 {
		return e.engine
	}
	return fmt.Sprintf(echoedLayout, e.engine, e.priority, e.retryLimit)
}

func echoedFrom(spec query.Spec) echoed {
	e := echoed{engine: "presto"}
	_, _ = fmt.Sscanf(spec.Engine, echoedLayout, &e.engine, &e.priority, &e.retryLimit) // what is absent keeps its default
	return e
}

func (h *Handlers) issueQuery(c echo.Context) error {
	p, err := wire.ReadParams(c)
	if err != nil {
		return err
	}
	asked := echoed{
		engine: c.Param("engine"), priority: int(p.IntIn("priority", 0, -2, 2)), retryLimit: int(p.IntIn("retry_limit", 0, 0, math.MaxInt32)),
	}
	order := query.Order{
		Spec:     query.Spec{SQL: p.String("query"), Engine: asked.String()},
		Database: c.Param("database"), DomainKey: p.String("domain_key"), ScheduledAt: p.UnixTime("scheduled_time"),
	}
	switch {
	case p.Err() != nil:
		return p.Err()
	case !slices.Contains([]string{"hive", "presto", "trino"}, asked.engine):
		return fault.Field("type", "must be hive, presto or trino")
	}
	if order.Into, err = destinationOf(p.String("result")); err != nil {
		return err
	}
	ctx, actor := wire.Caller(c)
	job, err := h.Queries.Issue(ctx, actor, order)
	return h.issued(c, job, order.DomainKey, err)
}

func (h *Handlers) issueLoad(c echo.Context) error {
	p, err := wire.ReadParams(c)
	if err != nil {
		return err
	}
	order := transfer.Order{
		Config: p.Config(), Database: c.Param("database"), Table: p.String("table"),
		Create: p.Bool("auto_create_table"), InferTime: true, DomainKey: p.String("domain_key"),
	}
	if err := p.Err(); err != nil {
		return err
	}
	ctx, actor := wire.Caller(c)
	job, err := h.Transfers.Issue(ctx, actor, order)
	return h.issued(c, job, order.DomainKey, err)
}

// issued names the new job or, for a repeated domain key, the one that has it.
func (h *Handlers) issued(c echo.Context, job catalog.Job, domainKey string, err error) error {
	if err == nil {
		return ok(c, Issued{Job: idText(job.ID), JobID: idText(job.ID), Database: job.Database})
	}
	ctx, actor := wire.Caller(c)
	if fault.KindOf(err) != fault.Conflict || domainKey == "" {
		return err
	}
	status, failure := wire.FailureOf(c, err)
	if first, err := h.History.ByDomainKey(ctx, actor, domainKey); err == nil {
		failure.Details = &wire.FailureDetails{ConflictsWith: idText(first.ID)}
	}
	return c.JSON(status, failure)
}

func idText(id int64) string { return strconv.FormatInt(id, 10) }
