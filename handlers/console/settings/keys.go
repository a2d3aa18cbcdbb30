package settings

import (
	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"sluice/handlers/console/respond"
	"sluice/handlers/wire"
	"sluice/jobs/access"
	"sluice/views/kit"
	view "sluice/views/pages/settings"
)

func (h *Handlers) keysPage(c echo.Context, page view.Keys) (templ.Component, error) {
	ctx, actor := wire.Caller(c)
	page.MayImport = actor.Can(access.Write, access.Object{})
	keys, err := h.Accounts.Keys(ctx, actor)
	for _, key := range keys {
		page.Keys = append(page.Keys, view.Key{
			ID: key.ID, Name: key.Name, User: key.User, ImportOnly: key.ImportOnly, Created: key.CreatedAt, LastUsed: key.LastUsedAt,
		})
	}
	return view.KeysPage(page), err
}

func (h *Handlers) showKeys(c echo.Context) error {
	page, err := h.keysPage(c, view.Keys{})
	if err != nil {
		return err
	}
	return respond.Page(c, page)
}

func (h *Handlers) createKey(c echo.Context) error {
	ctx, actor := wire.Caller(c)
	order := access.KeyOrder{Name: c.FormValue("name"), ImportOnly: c.FormValue("import_only") == "true"}
	key, refusal := h.Accounts.CreateKey(ctx, actor, order)
	outcome := view.Keys{Created: key}
	if refusal != nil {
		outcome = view.Keys{Name: order.Name, ImportOnly: order.ImportOnly, Errors: kit.ErrorsOf(refusal, "")}
	}
	page, err := h.keysPage(c, outcome)
	switch {
	case err != nil:
		return err
	case refusal != nil:
		return respond.Form(c, refusal, page)
	default:
		return respond.Page(c, page)
	}
}

func (h *Handlers) revokeKey(c echo.Context) error {
	ctx, actor := wire.Caller(c)
	return respond.Done(c, view.KeysPath, "The key was revoked.", h.Accounts.RevokeKey(ctx, actor, wire.PathID(c, "id")))
}
