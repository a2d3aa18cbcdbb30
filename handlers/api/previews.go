package api

import (
	"github.com/labstack/echo/v4"

	"sluice/handlers/wire"
	"sluice/jobs/load"
	"sluice/jobs/transfer"
)

// DryRun is what a load would do, and what it would log.
type DryRun struct {
	load.Effect
	Notes []string `json:"notes"`
}

// issuePreview starts a preview or, of the whole input, a dry run.
func (h *Handlers) issuePreview(whole bool) echo.HandlerFunc {
	return wire.WithParams(func(c echo.Context, p *wire.Params) error {
		order := transfer.PreviewOrder{
			Config: p.Config(), Database: p.String("database"), Table: p.String("table"), Whole: whole, InferTime: !whole && p.Bool("infer_time"),
		}
		if err := p.Err(); err != nil {
			return err
		}
		ctx, actor := wire.Caller(c)
		job, err := h.Transfers.Preview(ctx, actor, order)
		return wire.Reply(c, Issued{JobID: job.ID}, err)
	})
}

func (h *Handlers) showPreview(c echo.Context) error {
	ctx, actor := wire.Caller(c)
	sample, err := h.Transfers.Sample(ctx, actor, wire.PathID(c, "job"))
	return wire.Reply(c, wire.PreviewOf(sample), err)
}

func (h *Handlers) showDryRun(c echo.Context) error {
	ctx, actor := wire.Caller(c)
	sample, err := h.Transfers.Sample(ctx, actor, wire.PathID(c, "job"))
	dryRun := DryRun{Effect: sample.Effect, Notes: []string{}}
	for _, note := range sample.Notes {
		dryRun.Notes = append(dryRun.Notes, note.Text)
	}
	dryRun.Notes = append(dryRun.Notes, sample.Log...)
	return wire.Reply(c, dryRun, err)
}
