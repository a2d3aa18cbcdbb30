package api

import (
	"github.com/labstack/echo/v4"

	"sluice/handlers/httpio"
	"sluice/handlers/route"
	"sluice/jobs/query/starter"
	"sluice/jobs/source"
)

// Starters serves the ready-made views and checks of a source.
type Starters struct {
	Sources  *source.Service
	Starters *starter.Service
}

// Register adds the routes.
func (h *Starters) Register(api *route.Group) {
	api.GET("/sources/:name/starters", h.list, route.Viewer)
	api.POST("/sources/:name/starters", h.add, route.Editor.Change("add starter views and checks for the source {name}"))
}

// StarterList is a source's starters.
type StarterList struct {
	Starters []starter.Starter `json:"starters"`
}

func (h *Starters) list(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	saved, err := h.Sources.ByName(ctx, actor, httpio.PathText(c, "name"))
	if err != nil {
		return err
	}
	_, starters, err := h.Starters.List(ctx, actor, saved.ID)
	return httpio.Reply(c, StarterList{starters}, err)
}

func (h *Starters) add(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	saved, err := h.Sources.ByName(ctx, actor, httpio.PathText(c, "name"))
	if err == nil {
		_, err = h.Starters.Add(ctx, actor, saved.ID, nil)
	}
	if err != nil {
		return err
	}
	return h.list(c)
}
