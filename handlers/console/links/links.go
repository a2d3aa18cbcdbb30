// Package links serves the results that are published for spreadsheets, and their list.
package links

import (
	"io"
	"strings"

	"github.com/labstack/echo/v4"

	"sluice/handlers/console/respond"
	"sluice/handlers/httpio"
	"sluice/handlers/route"
	"sluice/jobs/export/link"
	"sluice/jobs/team/audit"
	view "sluice/views/pages/queries"
)

type Handlers struct {
	Links *link.Service
}

// Register adds the routes. Those of open need no session.
func (h *Handlers) Register(open, signedIn *route.Group) {
	open.GET(view.PublishedPath+":token", h.send, route.Anyone.NotAPage())
	signedIn.GET(view.LinksPath, h.list, route.Editor)
	signedIn.POST("/queries/:id/links", h.publish, route.Editor.Change("publish a link of the query {id}"))
	signedIn.POST(view.LinksPath+"/:id/revoke", h.revoke, route.Editor.Change("revoke link {id}"))
}

// send answers in plain text when it fails, since a spreadsheet shows that in a cell.
func (h *Handlers) send(c echo.Context) error {
	header := c.Response().Header()
	header.Set(echo.HeaderCacheControl, "no-store")
	header.Set("X-Robots-Tag", "noindex")
	token := strings.TrimSuffix(c.Param("token"), ".csv")
	err := h.Links.Send(c.Request().Context(), token, c.RealIP(), func(_, contentType string, _ int64) (io.Writer, func()) {
		header.Set(echo.HeaderContentType, contentType)
		return httpio.Body(c)
	})
	if err == nil || c.Response().Committed {
		return err
	}
	header.Del(echo.HeaderContentType)
	return c.String(httpio.Explain(c, err))
}

func (h *Handlers) list(c echo.Context) error { return h.render(c, "") }

func (h *Handlers) publish(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	saved, err := h.Links.Queries.Find(ctx, actor, httpio.PathID(c, "id"))
	if err != nil {
		return err
	}
	audit.Note(ctx, "name", saved.Name)
	token, err := h.Links.Publish(ctx, actor, saved.ID)
	if err != nil {
		return respond.Done(c, view.Path(saved.ID), "", err)
	}
	return h.render(c, token)
}

func (h *Handlers) revoke(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	return respond.Done(c, view.LinksPath, "The link is revoked.", h.Links.Revoke(ctx, actor, httpio.PathID(c, "id")))
}

func (h *Handlers) render(c echo.Context, newToken string) error {
	links, err := h.Links.List(httpio.Caller(c))
	if err != nil {
		return err
	}
	rows := make([]view.Link, len(links))
	for i, l := range links {
		rows[i] = view.Link{
			ID: l.ID, QueryID: l.QueryID, Query: l.QueryName, Publisher: l.Publisher, Created: l.CreatedAt, LastUsed: l.LastUsedAt, Result: l.ResultAt,
		}
	}
	return respond.Page(c, view.LinksPage(rows, newToken))
}
