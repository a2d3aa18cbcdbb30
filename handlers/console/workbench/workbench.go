// Package workbench serves databases and their tables.
package workbench

import (
	"context"
	"errors"
	"strconv"
	"strings"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"sluice/connectors/file"
	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/db/storage"
	"sluice/handlers/console/respond"
	"sluice/handlers/httpio"
	"sluice/handlers/route"
	"sluice/jobs/health"
	"sluice/jobs/query/chart"
	"sluice/jobs/query/derived"
	"sluice/jobs/query/lineage"
	"sluice/jobs/source"
	"sluice/jobs/table"
	"sluice/jobs/table/erase"
	"sluice/jobs/table/undo"
	"sluice/jobs/table/warehouses"
	"sluice/jobs/team/access"
	"sluice/views/kit"
	"sluice/views/pages/workbench"
)

type Handlers struct {
	Tables     *table.Service
	Sources    *source.Service
	Undo       *undo.Service
	Health     *health.Service
	Charts     *chart.Service
	Erase      *erase.Service
	Warehouses *warehouses.Service
	Derived    *derived.Service
	Lineage    *lineage.Service
}

// Register adds the routes.
func (h *Handlers) Register(signedIn *route.Group) {
	signedIn.GET("/databases", h.listDatabases, route.Viewer)
	signedIn.POST("/databases", h.createDatabase, route.Editor.Change("create the database {name}").With("warehouse"))

	const database = "/databases/:db"
	signedIn.GET(database, h.showDatabase, route.Viewer.LinkedIf(h.findDatabase))
	signedIn.POST(database, h.createTable, route.Editor.Change("create the table {db}.{name}"))
	signedIn.GET(database+"/-/settings", h.databaseSettings, route.Editor)
	signedIn.POST(database+"/-/rename", h.renameDatabase, route.Editor.Change("rename the database {db} to {name}"))
	signedIn.POST(database+"/-/delete", h.deleteDatabase, route.Editor.Change("delete the database {db}"))
	signedIn.GET(database+"/-/undo/:entry", h.planUndo, route.Editor)
	signedIn.POST(database+"/-/undo/:entry", h.undo, route.Editor.Undo("undo change {entry} in the database {db}"))
	signedIn.GET("/jobs/:id/undo", h.planUndo, route.Editor)
	signedIn.POST("/jobs/:id/undo", h.undo, route.Editor.Undo("undo job {id}"))

	const table = database + "/:table"
	signedIn.GET(table, h.browse, route.Viewer.LinkedIf(h.findTable))
	signedIn.GET(table+"/timeline", h.timeline, route.Viewer.NotAPage())
	signedIn.GET(table+"/loads", h.loads, route.Viewer)
	signedIn.GET(table+"/lineage", h.showLineage, route.Viewer)
	signedIn.POST(table+"/rebuild", h.rebuild, route.Editor.Run("rebuild the derived table {db}.{table}"))
	signedIn.GET(table+"/schema", h.schema, route.Viewer)
	signedIn.GET(table+"/column", h.showColumn, route.Editor)
	signedIn.POST(table+"/column/rename", h.renameColumn, route.Editor.Change("rename the column {db}.{table}.{column} to {name}"))
	signedIn.POST(table+"/column/retype", h.retypeColumn, route.Editor.Change("change the type of the column {db}.{table}.{column} to {type}"))
	signedIn.POST(table+"/column/index", h.addIndex, route.Editor.Change("index the column {db}.{table}.{column}"))
	signedIn.POST(table+"/column/unindex", h.removeIndex, route.Editor.Change("remove the index of the column {db}.{table}.{column}"))
	signedIn.GET(table+"/settings", h.tableSettings, route.Editor)
	signedIn.POST(table+"/settings", h.configureTable, route.Editor.Change("change the settings of the table {db}.{table}"))
	signedIn.POST(table+"/rename", h.renameTable, route.Editor.Change("rename the table {db}.{table} to {name}"))
	signedIn.POST(table+"/delete", h.deleteTable, route.Editor.Change("delete the table {db}.{table}"))
	h.registerErasing(signedIn)
}

func (h *Handlers) findDatabase(ctx context.Context, actor access.Actor, param func(string) string) error {
	_, err := h.Tables.Open(ctx, actor, access.Read, param("db"))
	return err
}

func (h *Handlers) findTable(ctx context.Context, actor access.Actor, param func(string) string) error {
	db, err := h.Tables.Open(ctx, actor, access.Read, param("db"))
	if err == nil {
		_, err = db.Table(ctx, param("table"))
	}
	return err
}

func placeOf(c echo.Context) workbench.Place {
	return workbench.Place{Database: c.Param("db"), Name: c.Param("table")}
}

// table describes the request's table.
func (h *Handlers) table(c echo.Context) (workbench.Table, error) {
	ctx, actor := httpio.Caller(c)
	at := placeOf(c)
	stored, err := h.Tables.Table(ctx, actor, at.Database, at.Name)
	if err != nil {
		return workbench.Table{}, err
	}
	sources, err := h.sources(c, at)
	if err != nil {
		return workbench.Table{}, err
	}
	shown := []workbench.Table{tableOf(at.Database, stored, sources)}
	err = errors.Join(h.addStates(c, shown), h.addTroubles(c, at.Database, shown))
	return shown[0], err
}

// sources returns those that write to a table, or with no name to a database.
func (h *Handlers) sources(c echo.Context, at workbench.Place) ([]workbench.Source, error) {
	ctx, actor := httpio.Caller(c)
	saved, err := h.Sources.Labels(ctx, actor, catalog.SourceFilter{Database: at.Database, Table: at.Name})
	sources := make([]workbench.Source, len(saved))
	for i, s := range saved {
		sources[i] = workbench.Source{ID: s.ID, Key: s.Key, Name: s.Name, Table: s.Table, TakesUploads: s.Type == file.UploadType}
	}
	return sources, err
}

func tableOf(database string, t storage.Table, sources []workbench.Source) workbench.Table {
	shown := workbench.Table{
		Place: workbench.Place{Database: database, Name: t.Name}, Columns: t.Columns, Timezone: t.Timezone,
		RowCount: t.Rows, Bytes: t.Bytes, LastImport: t.LastImport, UpdatedAt: t.UpdatedAt,
		Derivation: workbench.Derivation{IsView: t.IsView(), IsDerived: t.IsDerived()},
		ExpireDays: t.Settings.ExpireDays, FixedSchema: t.Settings.FixedSchema,
	}
	for _, source := range sources {
		if source.Table == t.Name {
			shown.Sources = append(shown.Sources, source)
		}
	}
	return shown
}

// refusal is a form that was sent, and why it was refused. The zero refusal shows a fresh form.
type refusal struct {
	workbench.Form
	err error
}

// refuse blames a field for an error that names none.
func refuse(c echo.Context, field string, err error) refusal {
	problems := kit.ErrorsOf(err, "")
	if problem, ok := errors.AsType[*fault.Error](err); ok && problem.Field == "" {
		problems = kit.Errors{field: problems[""]}
	}
	return refusal{workbench.Form{Values: c.Request().Form, Errors: problems}, err}
}

func (r refusal) show(c echo.Context, page templ.Component) error {
	return respond.Form(c, r.err, page)
}

// days reads a field, and gives a number that every setting refuses for what is none.
func days(c echo.Context, field string) int {
	n, err := strconv.Atoi(strings.TrimSpace(c.FormValue(field)))
	if err != nil {
		return -1
	}
	return n
}
