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
	"sluice/handlers/console/workbench"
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
	"sluice/web/assets"
)

// wire builds the features on the stores, and the handlers on the features.
func (a *App) wire(ctx context.Context, config Config) error {
	dir, clock, registry := config.Dir, config.Clock, config.Connectors
	box, err := secret.Load(dir.SecretKey(), config.SecretKey)
	if err != nil {
		return err
	}
	uploads := &spool.Uploads{Dir: dir.Uploads(), Catalog: a.catalog, Clock: clock}
	authentications := &authentication.Service{Catalog: a.catalog, Connectors: registry, Box: box, Clock: clock, DataDir: string(dir)}
	transfers := &transfer.Service{
		Catalog: a.catalog, Warehouse: a.warehouse, Queue: a.queue, Connectors: registry,
		Accounts: a.Accounts, Authentications: authentications, Uploads: uploads, Dir: dir, Clock: clock,
	}
	scheduler := schedule.New(clock, a.queue)
	sources := &source.Service{Catalog: a.catalog, Warehouse: a.warehouse, Queue: a.queue, Transfers: transfers, Scheduler: scheduler, Clock: clock}
	queries := &query.Service{Catalog: a.catalog, Warehouse: a.warehouse, Queue: a.queue, Accounts: a.Accounts, Dir: dir}
	tables := &table.Service{Warehouse: a.warehouse}
	jobs := &history.Service{Catalog: a.catalog, Queue: a.queue}
	alerts := &alert.Service{Catalog: a.catalog, Queue: a.queue, Box: box, Clock: clock, BaseURL: config.BaseURL}
	sweeper := &sweep.Service{Catalog: a.catalog, Dir: dir, Clock: clock}

	transfers.Register()
	queries.Register()
	scheduler.Add(sources)
	a.authentications = authentications
	a.background = []func(context.Context){scheduler.Run, alerts.Run, sweeper.Run}

	areas := []console.Area{
		&activity.Handlers{History: jobs, Sources: sources, Queries: queries, Tables: tables, Clock: clock},
		&hub.Handlers{
			Connectors: registry, Authentications: authentications, Sources: sources,
			History: jobs, Tables: tables, Uploads: uploads, Clock: clock,
		},
		&wizard.Handlers{
			Connectors: registry, Authentications: authentications, Sources: sources, Transfers: transfers,
			History: jobs, Tables: tables, Uploads: uploads, Clock: clock,
		},
		&workbench.Handlers{Tables: tables, Sources: sources, Clock: clock},
		&settings.Handlers{Accounts: a.Accounts, Alerts: alerts, Sweeper: sweeper, Clock: clock},
	}
	a.Handler = newRouter(
		&console.Handlers{Accounts: a.Accounts, Areas: areas, Clock: clock, AssetVersion: assets.Version, Demo: config.Demo},
		&tdapi.Handlers{Accounts: a.Accounts, History: jobs, Queries: queries, Sources: sources, Tables: tables, Transfers: transfers, Clock: clock},
		&api.Handlers{Accounts: a.Accounts, History: jobs, Sources: sources, Tables: tables, Transfers: transfers, Uploads: uploads},
	)

	if err := a.queue.Recover(ctx); err != nil {
		return err
	}
	return sweeper.Sweep(ctx, time.Time{})
}
