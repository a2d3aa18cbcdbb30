package workbench

import (
	"cmp"
	"fmt"

	"github.com/labstack/echo/v4"

	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/handlers/console/queries"
	"sluice/handlers/console/respond"
	"sluice/handlers/httpio"
	"sluice/views/kit"
	"sluice/views/pages"
	"sluice/views/pages/workbench"
)

func (h *Handlers) listDatabases(c echo.Context) error { return h.databasesPage(c, refusal{}) }

func (h *Handlers) databasesPage(c echo.Context, refused refusal) error {
	ctx, actor := httpio.Caller(c)
	databases, listErr := h.Tables.Databases(ctx, actor)
	warehouses, namesErr := h.Warehouses.Names(ctx, actor)
	if err := cmp.Or(listErr, namesErr); err != nil {
		return err
	}
	list := workbench.DatabaseList{Warehouses: warehouses, Form: refused.Form}
	for _, db := range databases {
		list.Databases = append(list.Databases, workbench.Database{
			Name: db.Name, Warehouse: db.Cluster, Tables: db.Tables, Rows: db.Rows, Bytes: db.Bytes, UpdatedAt: db.UpdatedAt, Problem: db.Problem,
		})
	}
	return refused.show(c, workbench.Databases(list))
}

func (h *Handlers) createDatabase(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	name := c.FormValue("name")
	var err error
	if warehouse := c.FormValue("warehouse"); warehouse != "" {
		err = h.Warehouses.CreateDatabase(ctx, actor, name, warehouse)
	} else {
		err = h.Tables.CreateDatabase(ctx, actor, name)
	}
	if err != nil {
		return h.databasesPage(c, refuse(c, "name", err))
	}
	return respond.Done(c, pages.DatabasePath(name), "Database created.", nil)
}

func (h *Handlers) contents(c echo.Context, refused refusal) (workbench.Contents, error) {
	ctx, actor := httpio.Caller(c)
	db := workbench.Contents{Name: c.Param("db"), Form: refused.Form}
	var sourcesErr error
	db.Sources, sourcesErr = h.sources(c, placeOf(c))
	tables, tablesErr := h.Tables.Tables(ctx, actor, db.Name)
	for _, table := range tables {
		db.Tables = append(db.Tables, tableOf(db.Name, table, db.Sources))
	}
	deleted, deletedErr := h.Undo.Deleted(ctx, actor, db.Name)
	for _, r := range deleted {
		db.Deleted = append(db.Deleted, workbench.DeletedTable{Name: r.Table, EntryID: r.ID, Rows: r.RowsBefore, Bytes: r.KeptBytes, At: r.At, Until: r.Until})
	}
	return db, cmp.Or(sourcesErr, tablesErr, deletedErr)
}

func (h *Handlers) showDatabase(c echo.Context) error { return h.databasePage(c, refusal{}) }

func (h *Handlers) databasePage(c echo.Context, refused refusal) error {
	db, err := h.contents(c, refused)
	if err != nil {
		return err
	}
	if err := h.addStates(c, db.Tables); err != nil {
		return err
	}
	if err := h.addTroubles(c, db.Name, db.Tables); err != nil {
		return err
	}
	ctx, actor := httpio.Caller(c)
	db.Charts, err = queries.PinnedIn(ctx, actor, h.Charts, db.Name)
	if err != nil {
		return err
	}
	return refused.show(c, workbench.DatabasePage(db))
}

// addTroubles marks the tables whose checks or source need attention.
func (h *Handlers) addTroubles(c echo.Context, database string, tables []workbench.Table) error {
	ctx, actor := httpio.Caller(c)
	troubles, err := h.Health.OfTables(ctx, actor, database)
	for i, table := range tables {
		// A derived table has a badge of its own.
		if item, found := troubles[table.Name]; found && item.Kind != catalog.DerivedSubject {
			tables[i].Trouble = kit.Link{Label: fmt.Sprint(item.Kind, " ", item.State), Href: item.Path}
		}
	}
	return err
}

func (h *Handlers) createTable(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	at := workbench.Place{Database: c.Param("db"), Name: c.FormValue("name")}
	if err := h.Tables.CreateTable(ctx, actor, at.Database, at.Name, c.FormValue("timezone")); err != nil {
		return h.databasePage(c, refuse(c, "name", err))
	}
	return respond.Done(c, at.Rows(nil), "Table created.", nil)
}

func (h *Handlers) databaseSettings(c echo.Context) error {
	return h.databaseSettingsPage(c, refusal{})
}

func (h *Handlers) databaseSettingsPage(c echo.Context, refused refusal) error {
	db, err := h.contents(c, refused)
	// A database that cannot be opened can still be deleted.
	if fault.KindOf(err) == fault.Conflict {
		db.Problem = err.Error()
	} else if err != nil {
		return err
	}
	db.Breaks, err = h.breaks(c, "")
	if err != nil {
		return err
	}
	return refused.show(c, workbench.DatabaseSettings(db))
}

func (h *Handlers) renameDatabase(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	name := c.FormValue("name")
	if err := h.Tables.RenameDatabase(ctx, actor, c.Param("db"), name); err != nil {
		return h.databaseSettingsPage(c, refuse(c, "name", err))
	}
	return respond.Done(c, pages.DatabasePath(name), "Database renamed.", nil)
}

func (h *Handlers) deleteDatabase(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	return respond.Done(c, workbench.Root, "Database deleted.", h.Tables.DeleteDatabase(ctx, actor, c.Param("db")))
}
