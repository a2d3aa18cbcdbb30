package web

import (
	"context"
	"log/slog"

	"sluice/handlers/console/imports"
	"sluice/handlers/tdapi"
	"sluice/jobs/bulk"
)

func (w *wiring) wireImports() {
	service := &bulk.Service{Catalog: w.catalog, Warehouse: w.warehouse, Queue: w.queue, Accounts: w.Accounts, Dir: w.Dir, Clock: w.Clock}
	service.Register()
	if err := service.RemoveStrays(context.Background()); err != nil {
		slog.Error("remove stray parts", "error", err)
	}
	(&tdapi.Imports{Bulk: service, Clock: w.Clock}).Register(w.v3)
	(&imports.Handlers{Bulk: service}).Register(w.console)
}
