package web

import (
	"cmp"

	"sluice/connectors/option"
	"sluice/handlers/api"
	"sluice/handlers/console"
	"sluice/handlers/console/activity"
	"sluice/handlers/console/backups"
	"sluice/handlers/console/hub"
	"sluice/handlers/console/imports"
	"sluice/handlers/console/links"
	"sluice/handlers/console/people"
	"sluice/handlers/console/queries"
	"sluice/handlers/console/settings"
	"sluice/handlers/console/warehouses"
	"sluice/handlers/console/wizard"
	"sluice/handlers/console/workbench"
	"sluice/handlers/console/workflows"
	"sluice/handlers/download"
	"sluice/handlers/route"
	"sluice/handlers/tdapi"
)

func (f *features) addConsole(pages *console.Handlers) {
	signedIn := pages.Register()
	(&console.Entrance{Handlers: pages, SSO: f.sso}).Register(signedIn)
	(&activity.Handlers{Tour: f.tour(), Health: f.health, History: f.history, Sources: f.sources, Queries: f.queries, Clock: f.Clock}).Register(signedIn)
	sources := &hub.Handlers{
		Connectors: f.Connectors, Authentications: f.authentications, Sources: f.sources,
		History: f.history, Uploads: f.uploads, Clock: f.Clock,
		DemoKeys: func(connector string) option.Values { return f.demoKeys[connector] },
	}
	sources.Register(signedIn)
	(&hub.Starters{Handlers: sources, Starters: f.starters}).Register(signedIn)
	(&wizard.Handlers{
		Connectors: f.Connectors, Authentications: f.authentications, Sources: f.sources, Runner: f.runner,
		History: f.history, Tables: f.tables, Uploads: f.uploads, Clock: f.Clock,
	}).Register(signedIn)
	(&imports.Handlers{Bulk: f.bulk, Tables: f.tables, Uploads: f.uploads}).Register(signedIn)
	tables := &workbench.Handlers{
		Health: f.health, Charts: f.charts, Derived: f.derived, Lineage: f.lineage,
		Warehouses: f.warehouses, Tables: f.tables, Sources: f.sources, Undo: f.undo, Erase: f.erase,
	}
	tables.Register(signedIn)
	(&workbench.Checks{Handlers: tables, Checks: f.checks}).Register(signedIn)
	(&queries.Handlers{Charts: f.charts, Queries: f.queries, History: f.history, Tables: f.tables, Clock: f.Clock}).Register(signedIn)
	(&links.Handlers{Links: f.links}).Register(pages.Router.Group(route.Console, ""), signedIn)
	(&workflows.Handlers{Workflows: f.workflows, History: f.history, Clock: f.Clock}).Register(signedIn)
	(&download.Handlers{Downloads: f.downloads, ForSpreadsheets: true}).Register(signedIn)
	(&people.Handlers{Team: f.team, SSO: f.sso, Audit: f.audit, JoinURL: f.joinURL}).Register(signedIn)
	(&settings.Handlers{
		Accounts: f.Accounts, Alerts: f.alerts, Cleanup: f.cleanup, Proxy: f.proxy, Tables: f.tables, Undo: f.undo, Clock: f.Clock,
	}).Register(signedIn)
	(&warehouses.Handlers{Warehouses: f.warehouses}).Register(signedIn)
	(&backups.Handlers{Backups: f.backups}).Register(signedIn)
}

func (f *features) addV3(root *route.Router) {
	v3 := tdapi.Mount(root, f.Accounts)
	(&tdapi.Handlers{
		History: f.history, Queries: f.queries, Sources: f.sources, Tables: f.tables, Runner: f.runner, Clock: f.Clock,
		Destinations: f.destinations, Deliveries: f.deliveries, Team: f.team,
	}).Register(v3)
	(&tdapi.Imports{Bulk: f.bulk, Clock: f.Clock}).Register(v3)
}

func (f *features) addAPI(root *route.Router) {
	group := api.Mount(root, f.Accounts)
	(&api.Handlers{History: f.history, Queries: f.queries, Sources: f.sources, Runner: f.runner, Uploads: f.uploads}).Register(group)
	(&api.Tables{Tables: f.tables, Undo: f.undo}).Register(group)
	(&api.Erasures{Erase: f.erase}).Register(group)
	(&api.Starters{Sources: f.sources, Starters: f.starters}).Register(group)
	(&api.Setup{Setup: f.setup, Health: f.health}).Register(group)
	(&api.Checks{Checks: f.checks}).Register(group)
	(&api.Lineages{Lineage: f.lineage}).Register(group)
	(&api.Warehouses{Warehouses: f.warehouses}).Register(group)
	(&api.Workflows{Workflows: f.workflows}).Register(group)
	(&api.People{Accounts: f.Accounts, Team: f.team, Audit: f.audit, JoinURL: f.joinURL}).Register(group)
	(&api.Operations{Accounts: f.Accounts, Backups: f.backups, Monitor: f.monitor}).Register(root, group)
	(&download.Handlers{Downloads: f.downloads}).Register(group)
}

// usualURL stands in for the address of a server that is not running.
const usualURL = "http://127.0.0.1:8765"

func (f *features) joinURL(token string) string {
	return cmp.Or(f.BaseURL, usualURL) + console.JoinPath(token)
}
