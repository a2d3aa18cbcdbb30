// Package settings serves the settings: API keys, the password, alerts and retention.
package settings

import (
	"github.com/jonboulle/clockwork"
	"github.com/labstack/echo/v4"

	"sluice/jobs/health/alert"
	"sluice/jobs/maintenance/cleanup"
	"sluice/jobs/team/access"
	view "sluice/views/pages/settings"
)

type Handlers struct {
	Accounts *access.Accounts
	Alerts   *alert.Service
	Cleanup  *cleanup.Service
	Clock    clockwork.Clock
}

// Register adds the routes.
func (h *Handlers) Register(signedIn *echo.Group) {
	signedIn.GET(view.KeysPath, h.showKeys)
	signedIn.POST(view.KeysPath, h.createKey)
	signedIn.POST("/settings/keys/:id/revoke", h.revokeKey)

	signedIn.GET(view.PasswordPath, h.showPassword)
	signedIn.POST(view.PasswordPath, h.changePassword)

	signedIn.GET(view.AlertsPath, h.showAlerts)
	signedIn.POST(view.AlertsPath+"/:type", h.saveChannel)
	signedIn.POST(view.AlertsPath+"/:type/test", h.testChannel)
	signedIn.POST(view.AlertsPath+"/:type/remove", h.removeChannel)

	signedIn.GET(view.RetentionPath, h.showRetention)
	signedIn.POST(view.RetentionPath, h.saveRetention)
}
