package hub

import (
	"fmt"

	"github.com/labstack/echo/v4"

	"sluice/db/catalog"
	"sluice/handlers/console/respond"
	"sluice/handlers/httpio"
	"sluice/jobs/source/authentication"
	"sluice/jobs/team/access"
	view "sluice/views/pages/hub"
)

const authenticationsPath = "/authentications"

func (h *Handlers) listAuthentications(c echo.Context) error {
	list, connectors := view.AuthenticationList{Search: c.QueryParam("q")}, h.connectorsByType()
	var err error
	list.Found, err = h.authentications(c, func(saved catalog.Authentication) bool {
		return matches(list.Search, saved.Name, connectors[saved.Type].Name, fmt.Sprint(saved.ID))
	})
	status := respond.Outcome(c, err, &list.Failure)
	return respond.Status(c, status, view.Authentications(list))
}

func (h *Handlers) authentications(c echo.Context, wanted func(catalog.Authentication) bool) (rows []view.Authentication, err error) {
	ctx, actor := httpio.Caller(c)
	all, err := h.Authentications.List(ctx, actor)
	if err != nil {
		return nil, err
	}
	connectors := h.connectorsByType()
	for _, saved := range all {
		if !wanted(saved) {
			continue
		}
		row := view.Authentication{ID: saved.ID, Name: saved.Name, Connector: connectors[saved.Type], Shared: saved.Shared}
		owner := access.OwnedBy(saved.OwnerID)
		row.Usable, row.Deletable = actor.Can(access.Connect, authentication.Object(saved)), actor.Can(access.Use, owner)
		row.Own = actor.Can(access.Connect, owner)
		if row.Own {
			row.TestedAt, row.TestError = saved.TestedAt, saved.TestError
		}
		if row.Sources, err = h.Sources.Count(ctx, actor, catalog.SourceFilter{AuthenticationID: saved.ID}); err != nil {
			return nil, err
		}
		rows = append(rows, row)
	}
	return rows, nil
}

func (h *Handlers) testAuthentication(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	err := h.Authentications.Test(ctx, actor, httpio.PathID(c, "id"))
	return respond.Done(c, respond.Back(c, authenticationsPath), "The connection works.", err)
}

func (h *Handlers) shareAuthentication(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	shared, outcome := c.FormValue("shared") == "true", "It is private again."
	if shared {
		outcome = "Every editor can now use it. None can read or change it."
	}
	return respond.Done(c, respond.Back(c, authenticationsPath), outcome, h.Authentications.Share(ctx, actor, httpio.PathID(c, "id"), shared))
}

func (h *Handlers) deleteAuthentication(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	err := h.Sources.DeleteAuthentication(ctx, actor, httpio.PathID(c, "id"))
	return respond.Done(c, respond.Back(c, authenticationsPath), "The authentication was deleted.", err)
}
