package workbench

import (
	"net/url"
	"strconv"
	"strings"

	"github.com/labstack/echo/v4"

	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/handlers/console/respond"
	"sluice/handlers/httpio"
	"sluice/handlers/route"
	"sluice/jobs/health/check"
	"sluice/jobs/team/access"
	"sluice/views/kit"
	"sluice/views/pages/workbench"
)

// Checks serves a table's Checks tab.
type Checks struct {
	*Handlers
	Checks *check.Service
}

// Register adds the routes.
func (h *Checks) Register(signedIn *route.Group) {
	const checks = "/databases/:db/:table/checks"
	signedIn.GET(checks, h.show, route.Viewer)
	signedIn.POST(checks, h.add, route.Editor.Change("add a check to {db}.{table}").With("kind", "columns", "warn"))
	signedIn.POST(checks+"/run", h.run, route.Editor.Run("run the checks of {db}.{table}"))
	signedIn.POST(checks+"/:id/warn", h.setWarn, route.Editor.Change("change the check {name}").NamedBy(h.Checks.NameOf).With("warn"))
	signedIn.POST(checks+"/:id/delete", h.delete, route.Editor.Change("delete the check {name}").NamedBy(h.Checks.NameOf))
}

func (h *Checks) show(c echo.Context) error { return h.page(c, refusal{}) }

func (h *Checks) page(c echo.Context, refused refusal) error {
	ctx, actor := httpio.Caller(c)
	table, err := h.table(c)
	if err != nil {
		return err
	}
	db, err := h.Tables.Open(ctx, actor, access.Read, table.Database)
	if err != nil {
		return err
	}
	page := workbench.Checks{Table: table, Form: refused.Form, InTrino: db.InTrino(), MayEdit: actor.Can(access.Write, access.Database(table.Database))}
	if err := h.addChecks(c, &page); err != nil {
		return err
	}
	if page.MayEdit {
		if err := h.addSuggestions(c, &page); err != nil {
			return err
		}
	}
	return refused.show(c, workbench.ChecksPage(page))
}

// addChecks runs only the check whose rows were asked for.
func (h *Checks) addChecks(c echo.Context, page *workbench.Checks) error {
	ctx, actor := httpio.Caller(c)
	checks, err := h.Checks.List(ctx, actor, page.Database, page.Name)
	if err != nil {
		return err
	}
	for _, stored := range checks {
		outdated, err := h.Checks.Outdated(ctx, stored)
		if err != nil {
			return err
		}
		shown := workbench.Check{
			ID: stored.ID, Name: check.Describe(stored.CheckDefinition), SQL: stored.SQL, Problem: stored.Problem, CheckedAt: stored.CheckedAt,
			Failing: stored.Status == catalog.CheckFailing, Outdated: outdated, StoppedJobID: stored.StoppedJobID,
			Stops: check.StopsLoads(stored.CheckDefinition) && !page.InTrino, OfRows: stored.Kind != catalog.FreshCheck,
		}
		page.Checks = append(page.Checks, shown)
		if c.QueryParam("rows") == strconv.FormatInt(stored.ID, 10) && !respond.IsPartial(c) {
			outcome, err := h.Checks.Inspect(ctx, actor, stored.ID)
			if err != nil {
				return err
			}
			page.Inspected, page.Offenders = shown.Name, outcome.Rows
		}
		if c.QueryParam("edit") == strconv.FormatInt(stored.ID, 10) && page.Values == nil {
			page.Values = formOf(stored.CheckDefinition)
			page.Values.Set("replaces", c.QueryParam("edit"))
		}
	}
	return nil
}

func (h *Checks) addSuggestions(c echo.Context, page *workbench.Checks) error {
	ctx, actor := httpio.Caller(c)
	suggestions, working, err := h.Checks.Suggest(ctx, actor, page.Database, page.Name)
	page.Profiling = working
	for _, s := range suggestions {
		page.Suggestions = append(page.Suggestions, workbench.SuggestedCheck{
			Name: check.Describe(s.Definition), Why: s.Why, Stops: check.StopsLoads(s.Definition), Fields: formOf(s.Definition),
		})
	}
	return err
}

// formOf is the inverse of definitionOf.
func formOf(d check.Definition) url.Values {
	return url.Values{
		"kind": {string(d.Kind)}, "columns": {strings.Join(d.Columns, ", ")}, "values": {check.JoinValues(d.Values)},
		"references": {d.References}, "within": {d.Within}, "sql": {d.SQL}, "warn": {strconv.FormatBool(d.Warn)},
	}
}

func definitionOf(c echo.Context) (check.Definition, error) {
	values, err := check.SplitValues(c.FormValue("values"))
	return check.Definition{
		Kind: catalog.CheckKind(c.FormValue("kind")), Columns: strings.Split(c.FormValue("columns"), ","), Values: values,
		References: c.FormValue("references"), Within: c.FormValue("within"), SQL: c.FormValue("sql"), Warn: c.FormValue("warn") == "true",
	}, err
}

func (h *Checks) add(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	at := placeOf(c)
	var added check.Outcome
	d, err := definitionOf(c)
	if err == nil {
		added, err = h.Checks.Add(ctx, actor, at.Database, at.Name, d)
	}
	if err != nil {
		blamed := "kind"
		if d.Kind == catalog.SQLCheck {
			blamed = "sql"
		}
		return h.page(c, refuse(c, blamed, err))
	}
	if replaced, _ := strconv.ParseInt(c.FormValue("replaces"), 10, 64); replaced != 0 && replaced != added.ID {
		if err := h.Checks.Delete(ctx, actor, replaced); err != nil && fault.KindOf(err) != fault.NotFound {
			return err
		}
	}
	if len(added.Rows.Rows) > 0 {
		return respond.Done(c, at.CheckRows(added.ID), "The check is saved. Some rows fail it already.", nil)
	}
	return respond.Done(c, at.Path("/checks"), "The check is saved.", nil)
}

func (h *Checks) run(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	at := placeOf(c)
	outcomes, err := h.Checks.Run(ctx, actor, at.Database, at.Name)
	return respond.Done(c, at.Path("/checks"), "Ran "+kit.Plural(int64(len(outcomes)), "check")+".", err)
}

func (h *Checks) setWarn(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	stored, err := h.Checks.Find(ctx, actor, access.Write, httpio.PathID(c, "id"))
	if err != nil {
		return err
	}
	stored.Warn = c.FormValue("warn") == "true"
	_, err = h.Checks.Declare(ctx, actor, stored.Database, stored.Table, stored.CheckDefinition)
	return respond.Done(c, placeOf(c).Path("/checks"), "Saved.", err)
}

func (h *Checks) delete(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	return respond.Done(c, placeOf(c).Path("/checks"), "Check deleted.", h.Checks.Delete(ctx, actor, httpio.PathID(c, "id")))
}
