// Package settings serves the settings: API keys, how tools connect, the password, alerts and retention.
package settings

import (
	"context"

	"github.com/jonboulle/clockwork"

	"sluice/handlers/route"
	"sluice/jobs/health/alert"
	"sluice/jobs/maintenance/cleanup"
	"sluice/jobs/maintenance/proxy"
	"sluice/jobs/table"
	"sluice/jobs/table/undo"
	"sluice/jobs/team/access"
	view "sluice/views/pages/settings"
)

type Handlers struct {
	Accounts *access.Accounts
	Alerts   *alert.Service
	Cleanup  *cleanup.Service
	Proxy    *proxy.Service
	Tables   *table.Service
	Undo     *undo.Service
	Clock    clockwork.Clock
}

// Register adds the routes.
func (h *Handlers) Register(signedIn *route.Group) {
	signedIn.GET(view.KeysPath, h.showKeys, route.Viewer)
	signedIn.POST(view.KeysPath, h.createKey, route.Viewer.Change("create the API key {name}").With("import_only"))
	signedIn.POST("/settings/keys/:id/revoke", h.revokeKey, route.Viewer.Change("revoke the API key {name}").NamedBy(h.keyName))

	signedIn.GET(view.ConnectPath, h.showConnect, route.Viewer)
	signedIn.POST(view.ConnectPath, h.createToolKey, route.Viewer.Change("create the API key {name}"))

	signedIn.GET(view.PasswordPath, h.showPassword, route.Viewer)
	signedIn.POST(view.PasswordPath, h.changePassword, route.Viewer.Change("change their own password"))

	signedIn.GET(view.AlertsPath, h.showAlerts, route.Admin)
	signedIn.POST(view.AlertsPath+"/:type", h.saveChannel, route.Admin.Change("save the alert channel {type}"))
	signedIn.POST(view.AlertsPath+"/:type/remove", h.removeChannel, route.Admin.Change("turn off the alert channel {type}"))

	signedIn.GET(view.ProxyPath, h.showProxy, route.Admin)
	signedIn.POST(view.ProxyPath, h.saveProxy, route.Admin.Change("save the outbound proxy"))
	signedIn.POST(view.ProxyPath+"/off", h.turnOffProxy, route.Admin.Change("turn off the outbound proxy"))

	signedIn.GET(view.RetentionPath, h.showRetention, route.Admin)
	signedIn.POST(view.RetentionPath, h.saveDays(view.RetentionField, h.Cleanup.SetRetentionDays, "Logs and results are now kept for %s."),
		route.Admin.Change("change how long logs and results are kept").With(view.RetentionField))
	signedIn.POST(view.UndoPath, h.saveDays(view.UndoField, h.Undo.SetDays, "Changes can now be undone for %s."),
		route.Admin.Change("change how long changes can be undone").With(view.UndoField))
}

func (h *Handlers) keyName(ctx context.Context, actor access.Actor, id int64) string {
	keys, _ := h.Accounts.Keys(ctx, actor) // without a name, the entry gives the id
	for _, key := range keys {
		if key.ID == id {
			return key.Name
		}
	}
	return ""
}
