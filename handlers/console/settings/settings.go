// Package settings serves the settings: API keys, alerts and retention.
package settings

import (
	"github.com/jonboulle/clockwork"
	"github.com/labstack/echo/v4"

	"sluice/jobs/access"
	"sluice/jobs/alert"
	"sluice/jobs/sweep"
)

type Handlers struct {
	Accounts *access.Accounts
	Alerts   *alert.Service
	Sweeper  *sweep.Service
	Clock    clockwork.Clock
}

// Register adds the routes.
func (h *Handlers) Register(signedIn *echo.Group) {}
