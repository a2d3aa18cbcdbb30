package queries

import (
	"context"
	"fmt"
	"time"

	"github.com/labstack/echo/v4"

	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/db/storage"
	"sluice/handlers/console/respond"
	"sluice/handlers/httpio"
	"sluice/jobs/query"
	"sluice/views/kit"
	"sluice/views/pages"
	view "sluice/views/pages/queries"
)

// keepPatience is how long a new derived table is waited for, before its job is shown instead.
const keepPatience = 10 * time.Second

// try runs what the editor has. If any of it writes, it only finds out what that would do.
func (h *Handlers) try(c echo.Context, typed query.Saved) (catalog.Job, error) {
	ctx, actor := httpio.Caller(c)
	order := query.Order{Spec: typed.Spec, Database: typed.Database, SavedID: typed.ID}
	order.DryRun = order.Changes()
	return h.Queries.Issue(ctx, actor, order)
}

// apply carries out the dry run that the editor shows, once however often it is asked.
func (h *Handlers) apply(c echo.Context, typed query.Order) (catalog.Job, error) {
	ctx, actor := httpio.Caller(c)
	shown, err := h.History.Get(ctx, actor, jobOf(c))
	if err != nil {
		return catalog.Job{}, err
	}
	order := query.OrderOf(shown.Work)
	if !order.DryRun || order.SQL != typed.SQL || order.Database != typed.Database {
		return catalog.Job{}, fault.New(fault.Conflict, "The SQL has changed since its effect was shown, so nothing was done. Run it again")
	}
	order.DryRun, order.DomainKey = false, fmt.Sprint("apply-", shown.ID)
	job, err := h.Queries.Issue(ctx, actor, order)
	if fault.KindOf(err) == fault.Conflict {
		if earlier, lookup := h.History.ByDomainKey(ctx, actor, order.DomainKey); lookup == nil {
			return earlier.Job, nil
		}
	}
	return job, err
}

// showEffects adds what a job's statements did or would do, and says what its rows are.
func showEffects(shown *view.Result, job catalog.Job) {
	order, effects := query.OrderOf(job.Work), query.ReportOf(job).Effects
	shown.DryRun, shown.Keepable = order.DryRun, !order.DryRun && len(order.Writes) == 0 && order.Engine != view.Hive
	for _, effect := range effects {
		line := view.Effect{Sentence: effect.Sentence(!order.DryRun), Loses: effect.Loses()}
		if effect.Action != query.Drop {
			line.Path = pages.TablePath(effect.Place.Database, effect.Place.Table)
		}
		shown.Effects = append(shown.Effects, line)
	}
	switch last := order.LastAction(); {
	case last == "":
		shown.NoRows = order.DryRun && len(query.ReportOf(job).Columns) == 0
	case !order.DryRun || len(query.ReportOf(job).Columns) == 0:
		shown.NoRows = true
	case last == query.Delete:
		shown.Heading = "Rows that would be deleted"
	case last == query.CreateView:
		shown.Heading = "Rows that the view would give"
	default:
		shown.Heading = "Rows that would be written"
	}
}

// definition returns the statement that gives a view or a derived table its present query.
func (h *Handlers) definition(c echo.Context, database, name string) (string, error) {
	ctx, actor := httpio.Caller(c)
	table, err := h.Tables.Table(ctx, actor, database, name)
	if err != nil {
		return "", err
	}
	sql := query.VisibleSQL(actor, database, table)
	if sql == "" {
		return "", fault.New(fault.NotFound, "'%s.%s' has no query to edit", database, name)
	}
	return query.Definition{Place: storage.Place{Database: database, Table: name}, SQL: sql, Materialized: table.IsDerived(), OrReplace: true}.Statement(), nil
}

func (h *Handlers) keeping(c echo.Context) (view.Keeping, error) {
	ctx, actor := httpio.Caller(c)
	job, err := h.History.Get(ctx, actor, httpio.PathID(c, "id"))
	if err == nil && job.Kind != catalog.QueryJob {
		err = fault.New(fault.NotFound, "job %d is not a query", job.ID)
	}
	return view.Keeping{JobID: job.ID, Database: job.Database, SQL: query.SpecOf(job.Work).SQL, Kind: "derived"}, err
}

func (h *Handlers) askToKeep(c echo.Context) error {
	keeping, err := h.keeping(c)
	if err != nil {
		return err
	}
	return respond.Page(c, view.KeepPage(keeping))
}

func (h *Handlers) keep(c echo.Context) error {
	keeping, err := h.keeping(c)
	if err != nil {
		return err
	}
	keeping.Name, keeping.Kind = c.FormValue(view.NameField), c.FormValue(view.KindField)
	ctx, actor := httpio.Caller(c)
	place := storage.Place{Database: keeping.Database, Table: keeping.Name}
	job, err := h.Queries.Define(ctx, actor, query.Definition{Place: place, SQL: keeping.SQL, Materialized: keeping.Kind != view.KeptAsView})
	if err != nil {
		_, keeping.Failure = httpio.Explain(c, err)
		return respond.Form(c, err, view.KeepPage(keeping))
	}
	waiting, cancel := context.WithTimeout(ctx, keepPatience)
	defer cancel()
	ended, err := h.History.Await(waiting, actor, job.ID)
	switch {
	case err != nil || !ended.Status.Finished():
		return respond.Redirect(c, view.RunPath(0, job.ID))
	case ended.Status == catalog.Success:
		return respond.Done(c, pages.TablePath(place.Database, place.Table), "Kept as "+place.String()+".", nil)
	}
	keeping.Failure = kit.Sentence(ended.Error)
	return respond.Form(c, fault.New(fault.Invalid, "%s", ended.Error), view.KeepPage(keeping))
}
