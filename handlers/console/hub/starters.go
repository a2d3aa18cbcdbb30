package hub

import (
	"cmp"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"sluice/handlers/console/respond"
	"sluice/handlers/httpio"
	"sluice/handlers/route"
	"sluice/jobs/query/starter"
	"sluice/views/kit"
	"sluice/views/pages"
	view "sluice/views/pages/hub"
)

// Starters serves the ready-made views and checks of a source.
type Starters struct {
	*Handlers
	Starters *starter.Service
}

// Register adds the routes.
func (h *Starters) Register(signedIn *route.Group) {
	signedIn.GET("/sources/:id/starters", h.show, route.Editor)
	signedIn.POST("/sources/:id/starters", h.add, route.Editor.Change("add starter views and checks for the source {name}").NamedBy(h.sourceName))
}

func (h *Starters) show(c echo.Context) error { return h.page(c, nil) }

// page keeps what was ticked and typed, if a form was refused.
func (h *Starters) page(c echo.Context, refusal error) error {
	ctx, actor := httpio.Caller(c)
	saved, starters, err := h.Starters.List(ctx, actor, httpio.PathID(c, "id"))
	if err != nil {
		return err
	}
	page := view.Starters{SourceID: saved.ID, Source: saved.Name, Database: saved.Database}
	for _, s := range starters {
		shown := view.Starter{
			Name: s.Name, Title: s.Title, Table: s.Table, SQL: cmp.Or(c.FormValue(view.StarterSQL+s.Name), s.SQL), Added: s.Added, Obstacle: s.Obstacle,
			Ticked: refusal == nil || slices.Contains(c.Request().Form[view.StarterField], s.Name),
		}
		if s.Table == "" {
			page.Views = append(page.Views, shown)
		} else {
			page.Checks = append(page.Checks, shown)
		}
	}
	return respond.Status(c, respond.Outcome(c, refusal, &page.Failure), view.StartersPage(page))
}

func (h *Starters) add(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	saved, err := h.Sources.Get(ctx, actor, httpio.PathID(c, "id"))
	if err != nil {
		return err
	}
	form, err := c.FormParams()
	if err != nil {
		return err
	}
	chosen := map[string]string{}
	for _, name := range form[view.StarterField] {
		chosen[name] = strings.ReplaceAll(form.Get(view.StarterSQL+name), "\r\n", "\n")
	}
	added, err := h.Starters.Add(ctx, actor, saved.ID, chosen)
	if err != nil {
		return h.page(c, err)
	}
	return respond.Done(c, pages.DatabasePath(saved.Database), "Added "+kit.Plural(int64(len(added)), "starter")+".", nil)
}
