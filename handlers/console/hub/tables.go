package hub

import (
	"slices"

	"github.com/labstack/echo/v4"

	"sluice/connectors"
	"sluice/db/catalog"
	"sluice/handlers/httpio"
	"sluice/jobs/source"
	"sluice/views/kit"
	view "sluice/views/pages/hub"
)

const tablesPerPage = 100

func needsAttention(t source.Table) bool {
	return t.Health() == source.TableFailing || t.State == catalog.TableVanished || t.State == catalog.TableChosen && t.LastJob.Flagged
}

// sourceTables lists the tables that need attention first, and those that are not read last.
func (h *Handlers) sourceTables(c echo.Context, id int64) (*view.SourceTables, error) {
	ctx, actor := httpio.Caller(c)
	tables, err := h.Sources.Tables(ctx, actor, id)
	if err != nil {
		return nil, err
	}
	list := &view.SourceTables{Search: c.QueryParam("q"), Show: c.QueryParam("show"), All: len(tables)}
	tables = slices.DeleteFunc(tables, func(t source.Table) bool {
		return !matches(list.Search, t.Name, t.Table) || list.Show == view.ShowTroubled && !needsAttention(t)
	})
	rank := func(t source.Table) int {
		switch {
		case needsAttention(t):
			return 0
		case t.State == catalog.TableChosen:
			return 1
		}
		return 2
	}
	slices.SortStableFunc(tables, func(a, b source.Table) int { return rank(a) - rank(b) })

	paging, total := kit.Paging{Address: c.Request().URL, Size: tablesPerPage}, len(tables)
	last := slices.IndexFunc(tables, func(t source.Table) bool { return t.Name == paging.After() })
	tables, list.Pager = kit.Cut(paging, tables[last+1:], total, func(t source.Table) string { return t.Name })
	for _, t := range tables {
		row := view.SourceTable{
			Name: t.Name, Health: string(t.Health()), Method: t.Method, Why: t.Why, Rows: t.Rows, LastSuccess: t.LastSuccessAt,
			LastJobID: t.LastJob.ID, Flagged: t.LastJob.Flagged, Error: t.LastJob.Error, Runs: t.State == catalog.TableChosen,
		}
		row.Resumes = row.Runs && t.Method == string(connectors.Changes)
		if t.Exists {
			row.Table = t.Table
		}
		list.Found = append(list.Found, row)
	}
	return list, nil
}
