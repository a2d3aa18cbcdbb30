package api

import (
	"cmp"

	"github.com/labstack/echo/v4"

	"sluice/db/record"
	"sluice/handlers/wire"
	"sluice/jobs/query"
)

// Queries serves the queries that write to a table.
type Queries struct {
	Queries *query.Service
}

// Register adds the routes.
func (h *Queries) Register(api *echo.Group) { api.POST("/queries", h.issueQuery) }

func (h *Queries) issueQuery(c echo.Context) error {
	p, err := wire.ReadParams(c)
	if err != nil {
		return err
	}
	order := query.Order{
		Spec: query.Spec{SQL: p.String("query")}, Database: p.String("database"),
		DomainKey: p.String("domain_key"), ScheduledAt: p.UnixTime("scheduled_time"),
	}
	if p.Has("into_table") {
		order.Into = &query.Destination{
			Database: cmp.Or(p.String("into_database"), order.Database), Table: p.String("into_table"),
			Mode: record.Mode(p.String("mode")), MergeKeys: query.SplitKeys(p.String("merge_keys")),
		}
	}
	if err := p.Err(); err != nil {
		return err
	}
	ctx, actor := wire.Caller(c)
	job, err := h.Queries.Issue(ctx, actor, order)
	return reply(c, Issued{JobID: job.ID}, err)
}
