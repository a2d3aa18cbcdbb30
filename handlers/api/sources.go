package api

import (
	"github.com/labstack/echo/v4"

	"sluice/handlers/httpio"
	"sluice/jobs/source"
)

func (h *Handlers) pauseSource(paused bool) echo.HandlerFunc {
	return func(c echo.Context) error {
		ctx, actor := httpio.Caller(c)
		saved, err := h.Sources.ByName(ctx, actor, httpio.PathText(c, "name"))
		if err != nil {
			return err
		}
		return done(c, h.Sources.SetPaused(ctx, actor, saved.ID, paused))
	}
}

func (h *Handlers) backfillSource(c echo.Context, p *httpio.Params) error {
	order := source.BackfillOrder{From: p.String("from"), To: p.String("to"), Confirmed: p.Bool("force")}
	if err := p.Err(); err != nil {
		return err
	}
	ctx, actor := httpio.Caller(c)
	saved, err := h.Sources.ByName(ctx, actor, httpio.PathText(c, "name"))
	if err != nil {
		return err
	}
	job, err := h.Sources.Backfill(ctx, actor, saved.ID, order)
	return httpio.Reply(c, Issued{JobID: job.ID}, err)
}
