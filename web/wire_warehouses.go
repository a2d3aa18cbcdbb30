package web

import (
	"sluice/connectors/remote"
	"sluice/handlers/api"
	settings "sluice/handlers/console/warehouses"
	"sluice/jobs/warehouses"
)

func (w *wiring) wireWarehouses() {
	w.warehouses = &warehouses.Service{
		Catalog: w.catalog, Warehouse: w.warehouse, Box: w.box, Clock: w.Clock, TempDir: w.Dir.Temp(),
		HTTP: remote.NewHTTPClient(remote.Dialer{AllowPrivate: true}.DialContext),
	}
	w.warehouse.Cluster = w.warehouses.Cluster

	(&settings.Handlers{Warehouses: w.warehouses}).Register(w.console)
	(&api.Warehouses{Warehouses: w.warehouses}).Register(w.api)
}
