package hub

import (
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"sluice/connectors"
	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/handlers/console/respond"
	"sluice/handlers/httpio"
	"sluice/jobs/team/access"
	view "sluice/views/pages/hub"
)

func (h *Handlers) showCatalog(c echo.Context) error {
	_, actor := httpio.Caller(c)
	if err := actor.May(access.Write, access.Object{}); err != nil {
		return err
	}
	page := view.Catalog{Search: c.QueryParam("q"), Category: c.QueryParam("category")}
	for _, connector := range h.Connectors {
		spec := connector.Spec()
		if !slices.Contains(page.Categories, spec.Category) {
			page.Categories = append(page.Categories, spec.Category)
		}
		card := connectorOf(spec)
		if (page.Category == "" || page.Category == spec.Category) && matches(page.Search, spec.Name, spec.Type, spec.Category, spec.Summary, card.Directions()) {
			page.Connectors = append(page.Connectors, card)
		}
	}
	return respond.Page(c, view.CatalogPage(page))
}

func (h *Handlers) showConnector(c echo.Context) error {
	spec, err := h.authenticable(c.Param("type"))
	if err != nil {
		return err
	}
	own, err := h.authentications(c, func(saved catalog.Authentication) bool { return saved.Type == spec.Type })
	if err != nil {
		return err
	}
	return respond.Page(c, view.ConnectorPage(connectorOf(spec), own))
}

// authenticable returns a connector that has authentications.
func (h *Handlers) authenticable(connectorType string) (connectors.Spec, error) {
	connector, err := h.Connectors.Find(connectorType)
	if err != nil || len(connector.Spec().Authentication) == 0 {
		return connectors.Spec{}, fault.New(fault.NotFound, "no connector named '%s' has authentications; pick one in the Catalog", connectorType)
	}
	return connector.Spec(), nil
}

// connectorsByType describes each connector once, for the rows of a list.
func (h *Handlers) connectorsByType() map[string]view.Connector {
	byType := map[string]view.Connector{}
	for _, connector := range h.Connectors {
		spec := connector.Spec()
		byType[spec.Type] = connectorOf(spec)
	}
	return byType
}

func connectorOf(spec connectors.Spec) view.Connector {
	return view.Connector{
		Type: spec.Type, Name: spec.Name, Category: spec.Category, Summary: spec.Summary,
		Reads: !spec.WriteOnly, Writes: spec.Destination != nil,
		Setup: spec.Setup, NeedsAuthentication: len(spec.Authentication) > 0, ListsTables: spec.Tables != nil,
	}
}

// matches reports whether every word of a search is somewhere in the texts.
func matches(search string, texts ...string) bool {
	all := strings.ToLower(strings.Join(texts, " "))
	return !slices.ContainsFunc(strings.Fields(strings.ToLower(search)), func(word string) bool { return !strings.Contains(all, word) })
}
