package api

import (
	"github.com/labstack/echo/v4"

	"sluice/handlers/wire"
	"sluice/jobs/load"
	"sluice/jobs/transfer"
)

// DryRuns serves what loads would do.
type DryRuns struct {
	Transfers *transfer.Service
}

// DryRun is what a load would do, and what it would log.
type DryRun struct {
	load.Effect
	Notes []string `json:"notes"`
}

// Register adds the routes.
func (h *DryRuns) Register(api *echo.Group) {
	api.POST("/dry-runs", h.issue)
	api.GET("/dry-runs/:job", h.show)
}

func (h *DryRuns) issue(c echo.Context) error {
	return queuePreview(c, h.Transfers, func(_ *wire.Params, order *transfer.PreviewOrder) { order.Whole = true })
}

func (h *DryRuns) show(c echo.Context) error {
	ctx, actor := wire.Caller(c)
	sample, err := h.Transfers.Sample(ctx, actor, wire.PathID(c, "job"))
	dryRun := DryRun{Effect: sample.Effect, Notes: []string{}}
	for _, note := range sample.Notes {
		dryRun.Notes = append(dryRun.Notes, note.Text)
	}
	dryRun.Notes = append(dryRun.Notes, sample.Log...)
	return reply(c, dryRun, err)
}
