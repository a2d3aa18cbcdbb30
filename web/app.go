// Package web builds Sluice from its parts, and starts and stops it.
package web

import (
	"context"
	"errors"
	"net"
	"net/http"

	"github.com/jonboulle/clockwork"

	"sluice/connectors"
	"sluice/connectors/option"
	"sluice/db/catalog"
	"sluice/db/datadir"
	"sluice/db/storage"
	"sluice/jobs"
	"sluice/jobs/health/monitor"
	"sluice/jobs/kind"
	"sluice/jobs/load"
	"sluice/jobs/query/declared"
	"sluice/jobs/query/derived"
	"sluice/jobs/schedule"
	"sluice/jobs/source/authentication"
	"sluice/jobs/team/access"
)

// Config is what Sluice takes from outside.
type Config struct {
	// Dir must be locked by the caller.
	Dir datadir.Dir
	// SecretKey, if set, is used in place of the directory's key file.
	SecretKey  string
	Clock      clockwork.Clock
	Connectors connectors.Registry
	// PasswordCost, if set, is used in place of bcrypt's default cost.
	PasswordCost int
	// BaseURL is where people reach the console, for links. It has no path.
	BaseURL string
	// TrustedProxies are the peers whose X-Forwarded headers count.
	TrustedProxies []*net.IPNet
	// Version is of this build.
	Version string
	// Demo starts the made-up services, and marks every page.
	Demo bool
	// FillDemo also loads them, adds their starters, and shows the result on the home page.
	FillDemo bool
}

// App is Sluice on one data directory. Until Serve it runs only the jobs that
// its own handler is asked for.
type App struct {
	Handler  http.Handler
	Accounts *access.Accounts

	catalog         *catalog.Catalog
	storage         *storage.Storage
	queue           *jobs.Queue
	kinds           *kind.Registry
	scheduler       *schedule.Scheduler
	derived         *derived.Service
	declared        *declared.Service
	loader          *load.Loader
	authentications *authentication.Service
	monitor         *monitor.Service
	demo            bool
	// demoKeys has the credentials of each made-up service, and demoFilled is closed once their first loads are over.
	demoKeys   map[string]option.Values
	demoFilled chan struct{}
	// background is the work that only a server does.
	background []func(context.Context)
}

// Open opens the stores and puts right what the last process left unfinished.
func Open(ctx context.Context, config Config) (*App, error) {
	if err := config.Dir.CheckWhole(); err != nil {
		return nil, err
	}
	store, err := catalog.Open(ctx, config.Dir.Catalog())
	if err != nil {
		return nil, err
	}
	databases, err := storage.Open(config.Dir.Databases(), config.Dir.Temp(), config.Clock.Now)
	if err != nil {
		return nil, errors.Join(err, store.Close())
	}
	app := &App{
		catalog: store, storage: databases, demo: config.Demo, demoKeys: map[string]option.Values{}, demoFilled: make(chan struct{}),
		queue: jobs.New(store, config.Clock), Accounts: access.NewAccounts(store, config.Clock),
	}
	app.Accounts.PasswordCost = config.PasswordCost
	if err := app.assemble(ctx, config); err != nil {
		return nil, errors.Join(err, app.Close())
	}
	return app, nil
}

// Settle does what a server does by itself after tables change: it rebuilds the
// derived tables and runs the saved queries that follow them. It returns their jobs.
func (a *App) Settle(ctx context.Context) ([]catalog.Job, error) { return a.derived.Settle(ctx) }

// MakeViews does the same for the declared views whose tables have come.
func (a *App) MakeViews(ctx context.Context) ([]declared.Outcome, error) {
	return a.declared.Settle(ctx)
}

// Close interrupts the running jobs and closes the stores.
func (a *App) Close() error {
	a.queue.Stop()
	return errors.Join(a.storage.Close(), a.catalog.Close())
}
