package web

import (
	"context"
	"time"

	"sluice/db/secret"
	"sluice/handlers/api"
	"sluice/handlers/console"
	"sluice/handlers/console/activity"
	"sluice/handlers/console/hub"
	"sluice/handlers/console/settings"
	"sluice/handlers/console/wizard"
	"sluice/handlers/tdapi"
	"sluice/jobs/alert"
	"sluice/jobs/authentication"
	"sluice/jobs/history"
	"sluice/jobs/query"
	"sluice/jobs/schedule"
	"sluice/jobs/source"
	"sluice/jobs/spool"
	"sluice/jobs/sweep"
	"sluice/jobs/table"
	"sluice/jobs/transfer"
	"sluice/jobs/warehouses"
	"sluice/web/assets"
)

// wiring is the features while they are being built. Each takes what it needs
// of those before it, and nothing outside this package sees them together.
type wiring struct {
	*App
	Config
	routes

	warehouses *warehouses.Service
	box        *secret.Box
	pages      *console.Handlers
	scheduler  *schedule.Scheduler
	history    *history.Service
	sweeper    *sweep.Service
	uploads    *spool.Uploads
	transfers  *transfer.Service
	sources    *source.Service
	tables     *table.Service
	queries    *query.Service
}

// wire builds the features on the stores, and the handlers on the features.
func (a *App) wire(ctx context.Context, config Config) (err error) {
	w := &wiring{App: a, Config: config}
	if w.box, err = secret.Load(w.Dir.SecretKey(), w.SecretKey); err != nil {
		return err
	}
	w.pages = &console.Handlers{Accounts: w.Accounts, Clock: w.Clock, AssetVersion: assets.Version, Demo: w.Demo}
	w.Handler, w.routes = newRouter(w.pages)
	w.wireWarehouses()
	w.wireLoads()
	w.wireTables()
	w.wireQueries()
	w.wireImports()
	w.wireWorkflows()
	w.wireHub()
	w.wirePeople()
	w.wireOperations()

	if err := w.queue.Recover(ctx); err != nil {
		return err
	}
	return w.sweeper.Sweep(ctx, time.Time{})
}

func (w *wiring) wireLoads() {
	w.scheduler = schedule.New(w.Clock, w.queue)
	w.history = &history.Service{Catalog: w.catalog, Queue: w.queue}
	w.sweeper = &sweep.Service{Catalog: w.catalog, Dir: w.Dir, Clock: w.Clock}
	w.uploads = &spool.Uploads{Dir: w.Dir.Uploads(), Catalog: w.catalog, Clock: w.Clock}
	w.authentications = &authentication.Service{Catalog: w.catalog, Connectors: w.Connectors, Box: w.box, Clock: w.Clock, DataDir: string(w.Dir)}
	w.transfers = &transfer.Service{
		Catalog: w.catalog, Warehouse: w.warehouse, Queue: w.queue, Connectors: w.Connectors,
		Accounts: w.Accounts, Authentications: w.authentications, Uploads: w.uploads, Dir: w.Dir, Clock: w.Clock,
	}
	w.sources = &source.Service{
		Catalog: w.catalog, Warehouse: w.warehouse, Queue: w.queue, Transfers: w.transfers, Scheduler: w.scheduler, Clock: w.Clock,
	}
	w.transfers.Register()
	w.scheduler.Add(w.sources)
	w.background = append(w.background, w.scheduler.Run, w.sweeper.Run)
}

func (w *wiring) wireHub() {
	alerts := &alert.Service{Catalog: w.catalog, Queue: w.queue, Box: w.box, Clock: w.Clock, BaseURL: w.BaseURL}
	w.background = append(w.background, alerts.Run)

	(&activity.Handlers{History: w.history, Sources: w.sources, Queries: w.queries, Tables: w.tables, Clock: w.Clock}).Register(w.console)
	(&hub.Handlers{
		Connectors: w.Connectors, Authentications: w.authentications, Sources: w.sources,
		History: w.history, Tables: w.tables, Uploads: w.uploads, Clock: w.Clock,
	}).Register(w.console)
	(&wizard.Handlers{
		Connectors: w.Connectors, Authentications: w.authentications, Sources: w.sources, Transfers: w.transfers,
		History: w.history, Tables: w.tables, Uploads: w.uploads, Clock: w.Clock,
	}).Register(w.console)
	(&settings.Handlers{Accounts: w.Accounts, Alerts: alerts, Sweeper: w.sweeper, Clock: w.Clock}).Register(w.console)
	(&tdapi.Handlers{
		History: w.history, Queries: w.queries, Sources: w.sources, Tables: w.tables, Transfers: w.transfers, Clock: w.Clock,
	}).Register(w.v3)
	(&api.Handlers{History: w.history, Queries: w.queries, Sources: w.sources, Transfers: w.transfers, Uploads: w.uploads}).Register(w.api)
}
