package people

import (
	"slices"

	"github.com/labstack/echo/v4"

	"sluice/handlers/console/respond"
	"sluice/handlers/httpio"
	view "sluice/views/pages/people"
)

func (h *Handlers) audiences(c echo.Context) ([]view.Audience, error) {
	found, err := h.Team.Audiences(httpio.Caller(c))
	audiences := make([]view.Audience, len(found))
	for i, audience := range found {
		audiences[i] = view.Audience(audience)
	}
	return audiences, err
}

func (h *Handlers) listAudiences(c echo.Context) error {
	audiences, err := h.audiences(c)
	if err != nil {
		return err
	}
	return respond.Page(c, view.Audiences(audiences))
}

func (h *Handlers) showAudience(c echo.Context) error {
	audiences, err := h.audiences(c)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(audiences, func(a view.Audience) bool { return a.Database == c.Param("database") })
	if i < 0 {
		return echo.ErrNotFound
	}
	members, err := h.members(c)
	if err != nil {
		return err
	}
	return respond.Page(c, view.AudiencePage(audiences[i], members))
}

func (h *Handlers) saveAudience(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	database := c.Param("database")
	if c.FormValue("restricted") == "false" {
		return respond.Done(c, view.AccessPath, "Everyone can see "+database+".", h.Team.Open(ctx, actor, database))
	}
	return respond.Done(c, view.AccessPath, "Access to "+database+" is restricted.", h.Team.Restrict(ctx, actor, database, c.Request().PostForm["members"]))
}
