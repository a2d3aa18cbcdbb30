package web

import (
	"cmp"

	"sluice/handlers/api"
	"sluice/handlers/console"
	team "sluice/handlers/console/people"
	"sluice/handlers/trail"
	"sluice/handlers/wire"
	"sluice/jobs/audit"
	"sluice/jobs/people"
	"sluice/jobs/sso"
)

// usualURL stands in for the address of a server that is not running.
const usualURL = "http://127.0.0.1:8765"

func (w *wiring) wirePeople() {
	members := &people.Service{Catalog: w.catalog, Warehouse: w.warehouse, Accounts: w.Accounts, Queue: w.queue, Clock: w.Clock}
	signOn := &sso.Service{Catalog: w.catalog, Accounts: w.Accounts, Box: w.box, Clock: w.Clock, RedirectURL: w.BaseURL + console.CallbackPath}
	log := &audit.Service{Catalog: w.catalog, Clock: w.Clock}
	joinURL := func(token string) string { return cmp.Or(w.BaseURL, usualURL) + console.JoinPath(token) }

	w.root.Use(wire.MarkImports, trail.Record(log))
	(&console.Entrance{Handlers: w.pages, SSO: signOn}).Register(w.root, w.console)
	(&team.Handlers{Team: members, SSO: signOn, Audit: log, JoinURL: joinURL}).Register(w.console)
	(&api.People{Accounts: w.Accounts, Team: members, Audit: log, JoinURL: joinURL}).Register(w.api)
}
