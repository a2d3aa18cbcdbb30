package api

import (
	"context"

	"github.com/labstack/echo/v4"

	"sluice/handlers/httpio"
	"sluice/handlers/route"
	"sluice/jobs/health"
	"sluice/jobs/setup"
	"sluice/jobs/team/access"
)

// Setup serves the whole set-up as files, and starts it again after a restore.
type Setup struct {
	Setup  *setup.Service
	Health *health.Service
}

// Register adds the routes.
func (h *Setup) Register(api *route.Group) {
	api.GET("/setup", h.export, route.Editor.Export("export the set-up"))
	api.POST("/setup/plan", withOrder(h.Setup.Plan), route.Editor.Unlogged().ReceivesFile())
	api.POST("/setup/apply", withOrder(h.Setup.Apply), route.Editor.Change("apply a set-up").ReceivesFile())
	api.POST("/schedules/resume", h.resume, route.Admin.Change("resume the schedules that a restore paused"))
}

func (h *Setup) export(c echo.Context) error {
	exported, err := h.Setup.Export(httpio.Caller(c))
	return httpio.Reply(c, exported, err)
}

func withOrder(call func(context.Context, access.Actor, setup.Order) (setup.Plan, error)) echo.HandlerFunc {
	return httpio.WithParams(func(c echo.Context, p *httpio.Params) error {
		const texts, names = "a JSON object whose values are strings", "a list of names"
		order := setup.Order{Directory: p.String("directory"), Prune: p.Bool("prune")}
		p.Decode("files", &order.Files, texts)
		p.Decode("environment", &order.Environment, texts)
		p.Decode("keep_cursor", &order.KeepCursor, names)
		p.Decode("reset_cursor", &order.ResetCursor, names)
		p.Decode("confirm", &order.Confirm, names)
		if err := p.Err(); err != nil {
			return err
		}
		ctx, actor := httpio.Caller(c)
		plan, err := call(ctx, actor, order)
		return httpio.Reply(c, plan, err)
	})
}

// Resumed has the title of each thing that runs again.
type Resumed struct {
	Resumed []string `json:"resumed"`
}

func (h *Setup) resume(c echo.Context) error {
	items, err := h.Health.ResumeHalted(httpio.Caller(c))
	reply := Resumed{Resumed: make([]string, len(items))}
	for i, item := range items {
		reply.Resumed[i] = item.Title
	}
	return httpio.Reply(c, reply, err)
}
