package web

import (
	"sluice/handlers/console/queries"
	downloading "sluice/handlers/download"
	"sluice/jobs/download"
	"sluice/jobs/query"
)

func (w *wiring) wireQueries() {
	w.queries = &query.Service{
		Catalog: w.catalog, Warehouse: w.warehouse, Queue: w.queue, Accounts: w.Accounts, Scheduler: w.scheduler, Dir: w.Dir, Clock: w.Clock,
	}
	w.queries.Register()
	(&queries.Handlers{Queries: w.queries, History: w.history, Tables: w.tables, Clock: w.Clock}).Register(w.console)

	downloads := &download.Service{Tables: w.tables, Queries: w.queries, Dir: w.Dir}
	(&downloading.Handlers{Downloads: downloads, ForSpreadsheets: true}).Register(w.console)
	(&downloading.Handlers{Downloads: downloads}).Register(w.api)
}
