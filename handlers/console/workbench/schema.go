package workbench

import (
	"slices"

	"github.com/labstack/echo/v4"

	"sluice/db/fault"
	"sluice/db/record"
	"sluice/db/storage"
	"sluice/db/storage/browse"
	"sluice/handlers/console/respond"
	"sluice/handlers/httpio"
	"sluice/views/pages/workbench"
)

func (h *Handlers) columns(c echo.Context) (workbench.Schema, error) {
	shown, err := h.table(c)
	if err != nil {
		return workbench.Schema{}, err
	}
	ctx, actor := httpio.Caller(c)
	indexes, err := h.Tables.Indexes(ctx, actor, shown.Database, shown.Name)
	schema := workbench.Schema{Table: shown}
	for _, column := range shown.Columns {
		i := slices.IndexFunc(indexes, func(index storage.Index) bool { return index.Column == column.Name })
		schema.Profiled = append(schema.Profiled, workbench.Column{Column: column, Indexed: i >= 0, IndexRemovable: i >= 0 && indexes[i].Removable})
	}
	return schema, err
}

func (h *Handlers) schema(c echo.Context) error {
	schema, err := h.columns(c)
	if err != nil {
		return err
	}
	if schema.IsView {
		return respond.Page(c, workbench.SchemaPage(schema))
	}
	ctx, actor := httpio.Caller(c)
	profiles, err := h.Tables.Profiles(ctx, actor, schema.Database, schema.Name)
	if err != nil {
		return err
	}
	schema.Working = profiles.Working
	if profiles.Failure != nil {
		_, schema.Failure = httpio.Explain(c, profiles.Failure)
	}
	for i, column := range schema.Profiled {
		if p, known := profiles.Columns[column.Name]; known {
			schema.Profiled[i].Profile = &workbench.Profile{
				Rows: p.Rows, Nulls: p.Nulls, Distinct: p.Distinct, Least: p.Least, Greatest: p.Greatest, Histogram: bars(p.Histogram), Top: bars(p.Top),
			}
		}
	}
	return respond.Page(c, workbench.SchemaPage(schema))
}

func bars(bins []browse.Bin) []workbench.Bar {
	shown := make([]workbench.Bar, len(bins))
	for i, bin := range bins {
		shown[i] = workbench.Bar{Label: bin.Label, Rows: bin.Rows}
	}
	return shown
}

func (h *Handlers) showColumn(c echo.Context) error { return h.columnPage(c, refusal{}) }

func (h *Handlers) columnPage(c echo.Context, refused refusal) error {
	schema, err := h.columns(c)
	if err != nil {
		return err
	}
	for _, column := range schema.Profiled {
		if column.Name == c.QueryParam("column") {
			column.Breaks, err = h.breaks(c, column.Name)
			if err != nil {
				return err
			}
			return refused.show(c, workbench.ColumnPage(schema.Table, column, refused.Form))
		}
	}
	return fault.New(fault.NotFound, "Table '%s' has no column %q", schema.Place, c.QueryParam("column"))
}

func (h *Handlers) renameColumn(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	at := placeOf(c)
	if err := h.Tables.RenameColumn(ctx, actor, at.Database, at.Name, c.QueryParam("column"), c.FormValue("name")); err != nil {
		return h.columnPage(c, refuse(c, "name", err))
	}
	return respond.Done(c, at.Path("/schema"), "Column renamed.", nil)
}

func (h *Handlers) retypeColumn(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	at := placeOf(c)
	if err := h.Tables.Retype(ctx, actor, at.Database, at.Name, c.QueryParam("column"), record.Type(c.FormValue("type"))); err != nil {
		return h.columnPage(c, refuse(c, "type", err))
	}
	return respond.Done(c, at.Path("/schema"), "Type changed.", nil)
}

func (h *Handlers) addIndex(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	at := placeOf(c)
	return respond.Done(c, at.Path("/schema"), "Index added.", h.Tables.AddIndex(ctx, actor, at.Database, at.Name, c.QueryParam("column")))
}

func (h *Handlers) removeIndex(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	at := placeOf(c)
	return respond.Done(c, at.Path("/schema"), "Index removed.", h.Tables.RemoveIndex(ctx, actor, at.Database, at.Name, c.QueryParam("column")))
}
