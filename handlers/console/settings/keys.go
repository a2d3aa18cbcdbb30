package settings

import (
	"github.com/labstack/echo/v4"

	"sluice/handlers/console/respond"
	"sluice/handlers/httpio"
	"sluice/jobs/team/access"
	"sluice/views/kit"
	view "sluice/views/pages/settings"
)

func (h *Handlers) keysPage(c echo.Context, page view.Keys, refusal error) error {
	ctx, actor := httpio.Caller(c)
	page.MayImport = actor.Can(access.Write, access.Object{})
	keys, err := h.Accounts.Keys(ctx, actor)
	if err != nil {
		return err
	}
	for _, key := range keys {
		page.Keys = append(page.Keys, view.Key{
			ID: key.ID, Name: key.Name, User: key.User, ImportOnly: key.ImportOnly, Created: key.CreatedAt, LastUsed: key.LastUsedAt,
		})
	}
	return respond.Form(c, refusal, view.KeysPage(page))
}

func (h *Handlers) showKeys(c echo.Context) error { return h.keysPage(c, view.Keys{}, nil) }

func (h *Handlers) createKey(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	order := access.KeyOrder{Name: c.FormValue("name"), ImportOnly: c.FormValue("import_only") == "true"}
	key, err := h.Accounts.CreateKey(ctx, actor, order)
	if err != nil {
		return h.keysPage(c, view.Keys{Name: order.Name, ImportOnly: order.ImportOnly, Errors: kit.ErrorsOf(err, "")}, err)
	}
	return h.keysPage(c, view.Keys{Created: key}, nil)
}

func (h *Handlers) revokeKey(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	return respond.Done(c, view.KeysPath, "The key was revoked.", h.Accounts.RevokeKey(ctx, actor, httpio.PathID(c, "id")))
}
