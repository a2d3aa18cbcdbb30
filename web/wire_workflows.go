package web

import (
	"sluice/handlers/api"
	"sluice/handlers/console/workflows"
	"sluice/jobs/workflow"
)

func (w *wiring) wireWorkflows() {
	service := &workflow.Service{
		Catalog: w.catalog, Queue: w.queue, Scheduler: w.scheduler, Accounts: w.Accounts, Box: w.box, Clock: w.Clock,
		Transfers: w.transfers, Sources: w.sources, Queries: w.queries, Tables: w.tables,
	}
	service.Register()
	(&workflows.Handlers{Workflows: service, History: w.history, Clock: w.Clock}).Register(w.console)
	(&api.Workflows{Workflows: service}).Register(w.api)
}
