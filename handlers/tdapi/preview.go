package tdapi

import (
	"github.com/labstack/echo/v4"

	"sluice/handlers/wire"
	"sluice/jobs/load"
	"sluice/jobs/transfer"
)

func (h *Handlers) preview(c echo.Context) error {
	p, err := wire.ReadParams(c)
	if err != nil {
		return err
	}
	sample, err := h.sample(c, p)
	if err != nil {
		return err
	}
	return ok(c, wire.PreviewOf(sample))
}

// sample runs a preview job and waits for it.
func (h *Handlers) sample(c echo.Context, p *wire.Params) (load.Sample, error) {
	order := transfer.PreviewOrder{Config: p.Config(), InferTime: true}
	if err := p.Err(); err != nil {
		return load.Sample{}, err
	}
	ctx, actor := wire.Caller(c)
	job, err := h.Transfers.Preview(ctx, actor, order)
	if err != nil {
		return load.Sample{}, err
	}
	if _, err := h.History.Await(ctx, actor, job.ID); err != nil {
		return load.Sample{}, err
	}
	return h.Transfers.Sample(ctx, actor, job.ID)
}
