package web

import (
	"sluice/handlers/api"
	"sluice/handlers/console/workbench"
	"sluice/jobs/table"
)

func (w *wiring) wireTables() {
	w.tables = &table.Service{Warehouse: w.warehouse}
	(&workbench.Handlers{Tables: w.tables, Sources: w.sources, Clock: w.Clock}).Register(w.console)
	(&api.Tables{Tables: w.tables}).Register(w.api)
}
