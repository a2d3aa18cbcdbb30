package workbench

import (
	"fmt"

	"github.com/labstack/echo/v4"

	"sluice/db/fault"
	"sluice/db/storage"
	"sluice/handlers/console/respond"
	"sluice/handlers/httpio"
	"sluice/jobs/table/undo"
	"sluice/views/pages"
	"sluice/views/pages/workbench"
)

// change finds the one that the address names, by its entry or by its job.
func (h *Handlers) change(c echo.Context) (undo.EntryRef, error) {
	if c.Param("db") != "" {
		return undo.EntryRef{Database: c.Param("db"), EntryID: httpio.PathID(c, "entry")}, nil
	}
	ctx, actor := httpio.Caller(c)
	return h.Undo.ChangeOf(ctx, actor, httpio.PathID(c, "id"))
}

func (h *Handlers) planUndo(c echo.Context) error { return h.undoPage(c, refusal{}) }

func (h *Handlers) undoPage(c echo.Context, refused refusal) error {
	var plan undo.Plan
	change, err := h.change(c)
	if err == nil {
		ctx, actor := httpio.Caller(c)
		plan, err = h.Undo.Plan(ctx, actor, change)
	}
	if fault.KindOf(err) == fault.Conflict {
		plan.Obstacle = err
	} else if err != nil {
		return err
	}
	page := workbench.Undoing{
		Place: workbench.Place{Database: plan.Database, Name: plan.Table}, Title: "Undo a change to " + plan.Table, Effects: plan.Effects(),
		Restores: plan.Change == storage.Deleted, Action: c.Request().URL.Path, Form: refused.Form,
	}
	switch job := httpio.PathID(c, "id"); {
	case job != 0:
		page.JobID, page.Title, page.Back = job, fmt.Sprint("Undo job ", job), pages.JobPath(job)
	case page.Restores:
		page.Title, page.Back = "Restore "+plan.Table, pages.DatabasePath(plan.Database)
	default:
		page.Back = page.Path("/loads")
	}
	if plan.Obstacle != nil {
		page.Obstacle = plan.Obstacle.Error()
	}
	if plan.Later != nil {
		page.Later = workbench.UndoPath(plan.Database, plan.Later.ID)
	}
	return refused.show(c, workbench.Undo(page))
}

func (h *Handlers) undo(c echo.Context) error {
	var done undo.Result
	change, err := h.change(c)
	if err == nil {
		ctx, actor := httpio.Caller(c)
		done, err = h.Undo.Undo(ctx, actor, change, c.FormValue("name"))
	}
	if err != nil {
		return h.undoPage(c, refuse(c, "name", err))
	}
	at := workbench.Place{Database: done.Database, Name: done.Table}
	next := at.Path("/loads")
	if done.RemovesTable {
		next = pages.DatabasePath(at.Database)
	} else if done.Change == storage.Deleted {
		next = at.Rows(nil)
	}
	return respond.Done(c, next, done.Summary(), nil)
}
