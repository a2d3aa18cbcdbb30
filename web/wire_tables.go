package web

import (
	"sluice/handlers/api"
	"sluice/handlers/console/workbench"
	"sluice/jobs/erase"
	"sluice/jobs/table"
	"sluice/jobs/undo"
)

func (w *wiring) wireTables() {
	w.tables = &table.Service{Warehouse: w.warehouse, Catalog: w.catalog, Clock: w.Clock}
	undoer := &undo.Service{Catalog: w.catalog, Warehouse: w.warehouse, Sources: w.sources, Clock: w.Clock}
	eraser := &erase.Service{Catalog: w.catalog, Warehouse: w.warehouse, Tables: w.tables, Dir: w.Dir}
	w.warehouse.UndoPeriod = undoer.Period
	w.background = append(w.background, w.tables.RunExpiry)

	(&workbench.Handlers{Warehouses: w.warehouses, Tables: w.tables, Sources: w.sources, Undo: undoer, Erase: eraser}).Register(w.console)
	(&api.Tables{Tables: w.tables, Undo: undoer, Erase: eraser}).Register(w.api)
}
