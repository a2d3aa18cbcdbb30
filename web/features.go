package web

import (
	"context"
	"log/slog"
	"time"

	"sluice/connectors/remote"
	"sluice/db/secret"
	"sluice/db/storage"
	"sluice/handlers/console"
	"sluice/jobs/bulk"
	"sluice/jobs/export/delivery"
	"sluice/jobs/export/destination"
	"sluice/jobs/export/download"
	"sluice/jobs/export/link"
	"sluice/jobs/health"
	"sluice/jobs/health/alert"
	"sluice/jobs/health/check"
	"sluice/jobs/health/monitor"
	"sluice/jobs/history"
	"sluice/jobs/kind"
	"sluice/jobs/load"
	"sluice/jobs/maintenance/backup"
	"sluice/jobs/maintenance/cleanup"
	"sluice/jobs/maintenance/proxy"
	"sluice/jobs/maintenance/secretkey"
	"sluice/jobs/query"
	"sluice/jobs/query/chart"
	"sluice/jobs/query/declared"
	"sluice/jobs/query/derived"
	"sluice/jobs/query/interactive"
	"sluice/jobs/query/lineage"
	"sluice/jobs/query/starter"
	"sluice/jobs/schedule"
	"sluice/jobs/setup"
	"sluice/jobs/source"
	"sluice/jobs/source/authentication"
	"sluice/jobs/source/runner"
	"sluice/jobs/source/spool"
	"sluice/jobs/source/tableset"
	"sluice/jobs/table"
	"sluice/jobs/table/erase"
	"sluice/jobs/table/undo"
	"sluice/jobs/table/warehouses"
	"sluice/jobs/team"
	"sluice/jobs/team/access"
	"sluice/jobs/team/audit"
	"sluice/jobs/team/sso"
	"sluice/jobs/workflow"
)

// features are the services of jobs. Nothing outside this package sees them together.
type features struct {
	*App
	Config

	alerts       *alert.Service
	audit        *audit.Service
	backups      *backup.Service
	bulk         *bulk.Service
	checks       *check.Service
	charts       *chart.Service
	starters     *starter.Service
	health       *health.Service
	links        *link.Service
	deliveries   *delivery.Service
	destinations *destination.Service
	downloads    *download.Service
	erase        *erase.Service
	interactive  *interactive.Service
	lineage      *lineage.Service
	history      *history.Service
	team         *team.Service
	proxy        *proxy.Service
	queries      *query.Service
	setup        *setup.Service
	sources      *source.Service
	sso          *sso.Service
	cleanup      *cleanup.Service
	tables       *table.Service
	runner       *runner.Service
	undo         *undo.Service
	uploads      *spool.Uploads
	warehouses   *warehouses.Service
	workflows    *workflow.Service
}

// assemble builds the features on the stores and the handlers on the features, and
// then puts right what the last process left unfinished.
func (a *App) assemble(ctx context.Context, config Config) error {
	box, err := secretkey.Open(ctx, a.catalog, config.Dir, config.SecretKey)
	if err != nil {
		return err
	}
	f := &features{App: a, Config: config}
	f.build(box)
	if err := f.proxy.Start(ctx); err != nil {
		return err
	}
	a.Handler = f.router()

	if err := f.bulk.RemoveStrays(ctx); err != nil {
		slog.Error("remove stray parts", "error", err)
	}
	if err := f.storage.RecoverMoves(ctx); err != nil {
		slog.Error("finish moving a table", "error", err)
	}
	if err := f.queue.Recover(ctx); err != nil {
		return err
	}
	return f.cleanup.Sweep(ctx, time.Time{})
}

// build makes each feature after those that it needs.
func (f *features) build(box *secret.Box) {
	f.kinds = kind.NewRegistry(f.queue, f.storage)
	f.scheduler = schedule.New(f.catalog, f.Clock, f.queue)
	f.loader = &load.Loader{Storage: f.storage}
	outbound := &remote.Proxy{}
	f.proxy = &proxy.Service{Catalog: f.catalog, Box: box, Proxy: outbound}
	f.monitor = monitor.New(f.catalog, f.queue, f.kinds, f.Clock)
	f.history = &history.Service{Catalog: f.catalog, Kinds: f.kinds, Queue: f.queue}
	f.cleanup = &cleanup.Service{Catalog: f.catalog, Kinds: f.kinds, Dir: f.Dir, Clock: f.Clock}
	f.warehouses = &warehouses.Service{
		Catalog: f.catalog, Storage: f.storage, Box: box, Clock: f.Clock, TempDir: f.Dir.Temp(),
		HTTP: remote.NewHTTPClient(remote.Dialer{AllowPrivate: true}.DialContext),
	}

	f.uploads = &spool.Uploads{Dir: f.Dir.Uploads(), Catalog: f.catalog, Clock: f.Clock}
	f.authentications = &authentication.Service{Catalog: f.catalog, Connectors: f.Connectors, Box: box, Proxy: outbound, Clock: f.Clock, DataDir: string(f.Dir)}
	f.runner = &runner.Service{
		Catalog: f.catalog, Storage: f.storage, Loader: f.loader, Queue: f.queue, Connectors: f.Connectors,
		Accounts: f.Accounts, Authentications: f.authentications, Uploads: f.uploads, Dir: f.Dir, Clock: f.Clock,
	}
	f.sources = &source.Service{
		TableSets: &tableset.Service{Catalog: f.catalog, Queue: f.queue, Runner: f.runner},
		Catalog:   f.catalog, Kinds: f.kinds, Storage: f.storage, Queue: f.queue, Runner: f.runner, Scheduler: f.scheduler, Clock: f.Clock,
	}
	f.bulk = &bulk.Service{Catalog: f.catalog, Kinds: f.kinds, Storage: f.storage, Loader: f.loader, Queue: f.queue, Accounts: f.Accounts, Dir: f.Dir, Clock: f.Clock}

	f.tables = &table.Service{Storage: f.storage, Catalog: f.catalog, Clock: f.Clock}
	f.checks = &check.Service{
		Catalog: f.catalog, Kinds: f.kinds, Storage: f.storage, Tables: f.tables, Loader: f.loader, Scheduler: f.scheduler, Clock: f.Clock,
	}
	f.health = &health.Service{Catalog: f.catalog, Scheduler: f.scheduler, History: f.history, Clock: f.Clock}
	f.undo = &undo.Service{Catalog: f.catalog, Kinds: f.kinds, Storage: f.storage, Tables: f.tables, Sources: f.sources, Clock: f.Clock}
	f.audit = &audit.Service{Catalog: f.catalog, Clock: f.Clock}
	f.destinations = &destination.Service{
		Catalog: f.catalog, Connectors: f.Connectors, Authentications: f.authentications, Accounts: f.Accounts, Audit: f.audit,
		Dir: f.Dir, Clock: f.Clock, BaseURL: f.BaseURL,
	}
	f.queries = &query.Service{
		Destinations: f.destinations,
		Catalog:      f.catalog, Kinds: f.kinds, Storage: f.storage, Loader: f.loader, Queue: f.queue, Accounts: f.Accounts, Scheduler: f.scheduler, Dir: f.Dir, Clock: f.Clock,
	}
	f.deliveries = &delivery.Service{
		Catalog: f.catalog, Kinds: f.kinds, Queue: f.queue, Accounts: f.Accounts, Queries: f.queries, Destinations: f.destinations,
	}
	f.derived = &derived.Service{Catalog: f.catalog, Storage: f.storage, Kinds: f.kinds, Queue: f.queue, Scheduler: f.scheduler, Queries: f.queries, Clock: f.Clock}
	f.lineage = &lineage.Service{Catalog: f.catalog, Storage: f.storage, Sources: f.sources, Queries: f.queries, Derived: f.derived, Checks: f.checks, Clock: f.Clock}
	f.queries.Breaks = func(ctx context.Context, actor access.Actor, place storage.Place) ([]string, error) {
		return f.lineage.Breaks(ctx, actor, place, "")
	}
	f.interactive = interactive.New(f.queries, f.tables, f.Clock)
	f.charts = &chart.Service{Catalog: f.catalog, Storage: f.storage, Queries: f.queries}
	f.starters = &starter.Service{
		Catalog: f.catalog, Storage: f.storage, Queue: f.queue, Sources: f.sources, Queries: f.queries, Charts: f.charts, Checks: f.checks,
	}
	f.erase = &erase.Service{
		Catalog: f.catalog, Storage: f.storage, Box: box, Dir: f.Dir, Clock: f.Clock, Settle: f.derived.Settle, ForgetProfiles: f.tables.ForgetProfiles,
	}
	f.loader.Erased = f.erase.List
	f.downloads = &download.Service{Tables: f.tables, Queries: f.queries, Dir: f.Dir}
	f.links = &link.Service{Catalog: f.catalog, Accounts: f.Accounts, Queries: f.queries, Downloads: f.downloads, Audit: f.audit, Clock: f.Clock}
	f.workflows = &workflow.Service{
		Catalog: f.catalog, Kinds: f.kinds, Queue: f.queue, Scheduler: f.scheduler, Accounts: f.Accounts, Box: box, Clock: f.Clock,
		Runner: f.runner, Sources: f.sources, Queries: f.queries, Tables: f.tables,
		Authentications: f.authentications, Destinations: f.destinations, Deliveries: f.deliveries,
	}
	f.lineage.Workflows = f.workflows

	f.team = &team.Service{AudienceChanged: f.derived.Wake, Catalog: f.catalog, Storage: f.storage, Accounts: f.Accounts, Queue: f.queue, Clock: f.Clock}
	f.sso = &sso.Service{Catalog: f.catalog, Accounts: f.Accounts, Box: box, Proxy: outbound, Clock: f.Clock, RedirectURL: f.BaseURL + console.CallbackPath}
	f.alerts = &alert.Service{Catalog: f.catalog, Queue: f.queue, Scheduler: f.scheduler, Box: box, Proxy: outbound, Clock: f.Clock, BaseURL: f.BaseURL}
	f.backups = &backup.Service{
		Catalog: f.catalog, Kinds: f.kinds, Storage: f.storage, Queue: f.queue, Scheduler: f.scheduler, Accounts: f.Accounts,
		Dir: f.Dir, Clock: f.Clock, SecretKey: f.SecretKey, Version: f.Version,
	}

	f.declared = &declared.Service{Catalog: f.catalog, Storage: f.storage, Queue: f.queue, Accounts: f.Accounts, Scheduler: f.scheduler, Queries: f.queries}
	f.setup = &setup.Service{
		Catalog: f.catalog, Storage: f.storage, Box: box, Connectors: f.Connectors, Scheduler: f.scheduler,
		Authentications: f.authentications, Destinations: f.destinations, Sources: f.sources, Tables: f.tables, Views: f.declared, Checks: f.checks,
		Queries: f.queries, Charts: f.charts, Workflows: f.workflows, Alerts: f.alerts, Backups: f.backups,
	}
	f.storage.Cluster, f.storage.UndoPeriod = f.warehouses.Cluster, f.undo.Period
	f.checks.Register()
	f.sources.Register()
	f.queries.Register()
	f.derived.Register()
	f.declared.Register()
	f.deliveries.Register()
	f.bulk.Register()
	f.workflows.Register()
	f.backups.Register()
	f.background = append(f.background, f.scheduler.Run, f.derived.Run, f.declared.Run, f.interactive.Run, f.checks.Watch, f.cleanup.Run, f.tables.RunExpiry, f.alerts.Run)
	if f.FillDemo {
		f.background = append(f.background, f.fillDemo)
	}
}
