package api

import (
	"github.com/labstack/echo/v4"

	"sluice/handlers/wire"
	"sluice/jobs/transfer"
)

// Issued names a job that was queued.
type Issued struct {
	JobID int64 `json:"job_id"`
}

func (h *Handlers) issueLoad(c echo.Context) error {
	p, err := wire.ReadParams(c)
	if err != nil {
		return err
	}
	order := transfer.Order{
		Config: p.Config(), Database: p.String("database"), Table: p.String("table"), Create: true,
		Title: p.String("title"), DomainKey: p.String("domain_key"),
	}
	if err := p.Err(); err != nil {
		return err
	}
	ctx, actor := wire.Caller(c)
	job, err := h.Transfers.Issue(ctx, actor, order)
	return reply(c, Issued{JobID: job.ID}, err)
}

func (h *Handlers) issuePreview(c echo.Context) error {
	return queuePreview(c, h.Transfers, func(p *wire.Params, order *transfer.PreviewOrder) { order.InferTime = p.Bool("infer_time") })
}

// queuePreview starts a preview or a dry run, which adjust tells apart.
func queuePreview(c echo.Context, transfers *transfer.Service, adjust func(*wire.Params, *transfer.PreviewOrder)) error {
	p, err := wire.ReadParams(c)
	if err != nil {
		return err
	}
	order := transfer.PreviewOrder{Config: p.Config(), Database: p.String("database"), Table: p.String("table")}
	adjust(p, &order)
	if err := p.Err(); err != nil {
		return err
	}
	ctx, actor := wire.Caller(c)
	job, err := transfers.Preview(ctx, actor, order)
	return reply(c, Issued{JobID: job.ID}, err)
}

func (h *Handlers) showPreview(c echo.Context) error {
	ctx, actor := wire.Caller(c)
	sample, err := h.Transfers.Sample(ctx, actor, wire.PathID(c, "job"))
	return reply(c, wire.PreviewOf(sample), err)
}
