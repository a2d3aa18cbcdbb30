package web

import "sluice/jobs/query"

func (w *wiring) wireQueries() {
	w.queries = &query.Service{Catalog: w.catalog, Warehouse: w.warehouse, Queue: w.queue, Accounts: w.Accounts, Dir: w.Dir}
	w.queries.Register()
}
