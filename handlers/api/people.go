package api

import (
	"github.com/labstack/echo/v4"

	"sluice/handlers/wire"
	"sluice/jobs/access"
)

// People serves accounts and their keys.
type People struct {
	Accounts *access.Accounts
}

// Register adds the routes.
func (h *People) Register(api *echo.Group) {
	api.POST("/keys", h.createKey)
}

// Key is a new API key. It is never sent again.
type Key struct {
	Key string `json:"key"`
}

func (h *People) createKey(c echo.Context) error {
	p, err := wire.ReadParams(c)
	if err != nil {
		return err
	}
	ctx, actor := wire.Caller(c)
	key, err := h.Accounts.CreateKey(ctx, actor, p.String("name"))
	return reply(c, Key{Key: key}, err)
}
