package web

import (
	"sluice/handlers/api"
	"sluice/handlers/console/backups"
	"sluice/jobs/backup"
	"sluice/jobs/monitor"
)

func (w *wiring) wireOperations() {
	service := &backup.Service{
		Catalog: w.catalog, Warehouse: w.warehouse, Queue: w.queue, Scheduler: w.scheduler, Accounts: w.Accounts,
		Dir: w.Dir, Clock: w.Clock, SecretKey: w.SecretKey, Version: w.Version,
	}
	service.Register()
	w.monitor = monitor.New(w.catalog, w.queue, w.Clock)
	(&backups.Handlers{Backups: service}).Register(w.console)
	(&api.Operations{Accounts: w.Accounts, Backups: service, Monitor: w.monitor}).Register(w.root, w.api)

	trustProxies(w.root, w.BaseURL, w.TrustedProxies)
	// Before the routing, so that it sees panics and unknown addresses too.
	w.root.Pre(observe(w.monitor))
	w.root.Use(limitOpenPages())
}
