package web

import (
	"context"
	"log/slog"
	"time"

	"sluice/connectors/remote"
	"sluice/db/secret"
	"sluice/handlers/console"
	"sluice/jobs/alert"
	"sluice/jobs/audit"
	"sluice/jobs/authentication"
	"sluice/jobs/backup"
	"sluice/jobs/bulk"
	"sluice/jobs/download"
	"sluice/jobs/erase"
	"sluice/jobs/history"
	"sluice/jobs/monitor"
	"sluice/jobs/people"
	"sluice/jobs/query"
	"sluice/jobs/schedule"
	"sluice/jobs/source"
	"sluice/jobs/spool"
	"sluice/jobs/sso"
	"sluice/jobs/sweep"
	"sluice/jobs/table"
	"sluice/jobs/transfer"
	"sluice/jobs/undo"
	"sluice/jobs/warehouses"
	"sluice/jobs/workflow"
)

// features are the services of jobs. Nothing outside this package sees them together.
type features struct {
	*App
	Config

	alerts     *alert.Service
	audit      *audit.Service
	backups    *backup.Service
	bulk       *bulk.Service
	downloads  *download.Service
	erase      *erase.Service
	history    *history.Service
	people     *people.Service
	queries    *query.Service
	sources    *source.Service
	sso        *sso.Service
	sweeper    *sweep.Service
	tables     *table.Service
	transfers  *transfer.Service
	undo       *undo.Service
	uploads    *spool.Uploads
	warehouses *warehouses.Service
	workflows  *workflow.Service
}

// wire builds the features on the stores and the handlers on the features, and
// then puts right what the last process left unfinished.
func (a *App) wire(ctx context.Context, config Config) error {
	box, err := secret.Load(config.Dir.SecretKey(), config.SecretKey)
	if err != nil {
		return err
	}
	f := &features{App: a, Config: config}
	f.build(box)
	a.Handler = f.router()

	if err := f.bulk.RemoveStrays(ctx); err != nil {
		slog.Error("remove stray parts", "error", err)
	}
	if err := f.queue.Recover(ctx); err != nil {
		return err
	}
	return f.sweeper.Sweep(ctx, time.Time{})
}

// build makes each feature after those that it needs.
func (f *features) build(box *secret.Box) {
	scheduler := schedule.New(f.Clock, f.queue)
	f.monitor = monitor.New(f.catalog, f.queue, f.Clock)
	f.history = &history.Service{Catalog: f.catalog, Queue: f.queue}
	f.sweeper = &sweep.Service{Catalog: f.catalog, Dir: f.Dir, Clock: f.Clock}
	f.warehouses = &warehouses.Service{
		Catalog: f.catalog, Warehouse: f.warehouse, Box: box, Clock: f.Clock, TempDir: f.Dir.Temp(),
		HTTP: remote.NewHTTPClient(remote.Dialer{AllowPrivate: true}.DialContext),
	}

	f.uploads = &spool.Uploads{Dir: f.Dir.Uploads(), Catalog: f.catalog, Clock: f.Clock}
	f.authentications = &authentication.Service{Catalog: f.catalog, Connectors: f.Connectors, Box: box, Clock: f.Clock, DataDir: string(f.Dir)}
	f.transfers = &transfer.Service{
		Catalog: f.catalog, Warehouse: f.warehouse, Queue: f.queue, Connectors: f.Connectors,
		Accounts: f.Accounts, Authentications: f.authentications, Uploads: f.uploads, Dir: f.Dir, Clock: f.Clock,
	}
	f.sources = &source.Service{
		Catalog: f.catalog, Warehouse: f.warehouse, Queue: f.queue, Transfers: f.transfers, Scheduler: scheduler, Clock: f.Clock,
	}
	f.bulk = &bulk.Service{Catalog: f.catalog, Warehouse: f.warehouse, Queue: f.queue, Accounts: f.Accounts, Dir: f.Dir, Clock: f.Clock}

	f.tables = &table.Service{Warehouse: f.warehouse, Catalog: f.catalog, Clock: f.Clock}
	f.undo = &undo.Service{Catalog: f.catalog, Warehouse: f.warehouse, Tables: f.tables, Sources: f.sources, Clock: f.Clock}
	f.erase = &erase.Service{Catalog: f.catalog, Tables: f.tables, Dir: f.Dir}
	f.queries = &query.Service{
		Catalog: f.catalog, Warehouse: f.warehouse, Queue: f.queue, Accounts: f.Accounts, Scheduler: scheduler, Dir: f.Dir, Clock: f.Clock,
	}
	f.downloads = &download.Service{Tables: f.tables, Queries: f.queries, Dir: f.Dir}
	f.workflows = &workflow.Service{
		Catalog: f.catalog, Queue: f.queue, Scheduler: scheduler, Accounts: f.Accounts, Box: box, Clock: f.Clock,
		Transfers: f.transfers, Sources: f.sources, Queries: f.queries, Tables: f.tables,
	}

	f.people = &people.Service{Catalog: f.catalog, Warehouse: f.warehouse, Accounts: f.Accounts, Queue: f.queue, Clock: f.Clock}
	f.sso = &sso.Service{Catalog: f.catalog, Accounts: f.Accounts, Box: box, Clock: f.Clock, RedirectURL: f.BaseURL + console.CallbackPath}
	f.audit = &audit.Service{Catalog: f.catalog, Clock: f.Clock}
	f.alerts = &alert.Service{Catalog: f.catalog, Queue: f.queue, Box: box, Clock: f.Clock, BaseURL: f.BaseURL}
	f.backups = &backup.Service{
		Catalog: f.catalog, Warehouse: f.warehouse, Queue: f.queue, Scheduler: scheduler, Accounts: f.Accounts,
		Dir: f.Dir, Clock: f.Clock, SecretKey: f.SecretKey, Version: f.Version,
	}

	f.warehouse.Cluster, f.warehouse.UndoPeriod = f.warehouses.Cluster, f.undo.Period
	scheduler.Add(f.sources.Book())
	f.transfers.Register()
	f.queries.Register()
	f.bulk.Register()
	f.workflows.Register()
	f.backups.Register()
	f.background = append(f.background, scheduler.Run, f.sweeper.Run, f.tables.RunExpiry, f.alerts.Run)
}
