// Package imports serves the pages of bulk import sessions.
package imports

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/labstack/echo/v4"

	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/db/record"
	"sluice/handlers/console/respond"
	"sluice/handlers/httpio"
	"sluice/handlers/route"
	"sluice/jobs/bulk"
	"sluice/jobs/source/spool"
	"sluice/jobs/table"
	"sluice/jobs/team/access"
	"sluice/views/kit"
	page "sluice/views/pages/imports"
)

const (
	shownRejects = 20
	shownPiles   = 20
)

type Handlers struct {
	Bulk    *bulk.Service
	Tables  *table.Service
	Uploads *spool.Uploads
}

// Register adds the routes.
func (h *Handlers) Register(signedIn *route.Group) {
	signedIn.GET("/imports", h.list, route.Viewer)
	signedIn.GET("/imports/:name", h.show, route.Viewer)
	signedIn.POST("/imports", h.create, route.Editor.Change("create the bulk import {name} for {database}.{table}"))
	signedIn.POST("/imports/:name", h.addFiles, route.Editor.Run("upload parts to the bulk import {name}"))
	signedIn.POST("/imports/:name/freeze", move(h.Bulk.Freeze), route.Editor.Change("freeze the bulk import {name}"))
	signedIn.POST("/imports/:name/unfreeze", move(h.Bulk.Unfreeze), route.Editor.Change("unfreeze the bulk import {name}"))
	signedIn.POST("/imports/:name/perform", start(h.Bulk.Perform), route.Editor.Run("perform the bulk import {name}"))
	signedIn.POST("/imports/:name/commit", start(h.Bulk.Commit), route.Editor.Run("commit the bulk import {name}"))
	signedIn.POST("/imports/:name/delete_part", h.deletePart, route.Editor.Change("delete the part {part} of the bulk import {name}"))
	signedIn.POST("/imports/:name/delete", h.delete, route.Editor.Change("delete the bulk import {name}"))
}

func nameOf(c echo.Context) string { return httpio.PathText(c, "name") }

// move needs no message, since the session's page says where it now stands.
func move(change func(context.Context, access.Actor, string) error) echo.HandlerFunc {
	return func(c echo.Context) error {
		ctx, actor := httpio.Caller(c)
		return respond.Done(c, page.Path(nameOf(c)), "", change(ctx, actor, nameOf(c)))
	}
}

func start(queue func(context.Context, access.Actor, string) (catalog.Job, error)) echo.HandlerFunc {
	return move(func(ctx context.Context, actor access.Actor, name string) error {
		_, err := queue(ctx, actor, name)
		return err
	})
}

func (h *Handlers) deletePart(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	return respond.Done(c, page.Path(nameOf(c)), "The part is deleted.", h.Bulk.DeletePart(ctx, actor, nameOf(c), c.FormValue("part")))
}

func (h *Handlers) delete(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	return respond.Done(c, "/imports", fmt.Sprintf("Session '%s' is deleted.", nameOf(c)), h.Bulk.Delete(ctx, actor, nameOf(c)))
}

func (h *Handlers) summary(ctx context.Context, actor access.Actor, s bulk.Session) page.Session {
	shown := page.Session{
		Name: s.Name, Database: s.Database, Table: s.Table, Status: string(s.Status), Frozen: s.Frozen, Undone: s.Undone, CreatedAt: s.CreatedAt,
		MayChange: actor.Can(access.Write, access.Database(s.Database)),
	}
	if s.Outcome != nil {
		shown.Counts, shown.ErrorParts = &s.Outcome.Counts, int64(len(s.Outcome.ErrorParts))
	}
	if s.Status != bulk.Committed {
		_, err := h.Tables.Table(ctx, actor, s.Database, s.Table)
		shown.TableGone = fault.KindOf(err) == fault.NotFound
	}
	return shown
}

func (h *Handlers) list(c echo.Context) error { return h.listPage(c, page.NewSession{}, nil) }

func (h *Handlers) listPage(c echo.Context, form page.NewSession, refusal error) error {
	ctx, actor := httpio.Caller(c)
	sessions, err := h.Bulk.List(ctx, actor)
	if err != nil {
		return err
	}
	var shown []page.Session
	for _, session := range slices.Backward(sessions) {
		shown = append(shown, h.summary(ctx, actor, session))
	}
	jobs, err := h.Bulk.StreamRejects(ctx, actor, shownPiles)
	if err != nil {
		return err
	}
	var piles []page.Pile
	for _, job := range jobs {
		piles = append(piles, page.Pile{JobID: job.ID, Rows: job.Counts.Rejected, Database: job.Database, Table: job.Table, Since: job.CreatedAt})
	}
	return respond.Form(c, refusal, page.List(shown, piles, form))
}

func (h *Handlers) show(c echo.Context) error { return h.sessionPage(c, page.NewParts{}, nil) }

func (h *Handlers) sessionPage(c echo.Context, form page.NewParts, refusal error) error {
	ctx, actor := httpio.Caller(c)
	s, err := h.Bulk.Get(ctx, actor, nameOf(c))
	if err != nil {
		return err
	}
	parts, err := h.Bulk.Parts(ctx, actor, s.Name)
	if err != nil {
		return err
	}
	d := page.Detail{
		Session: h.summary(ctx, actor, s), JobID: s.Job.ID,
		Doing: cmp.Or(s.Job.WaitReason, s.Progress.Doing), Done: s.Progress.Done, Total: s.Progress.Total,
	}
	if s.Status != bulk.Committed {
		d.Failure = s.Job.Error
	}
	var problems map[string]string
	if s.Outcome != nil {
		d.RejectsJobID, problems = s.Outcome.JobID, s.Outcome.ErrorParts
		err = h.Bulk.ErrorRecords(ctx, actor, s.Name, func(reject record.Reject) bool {
			reject.Record = fmt.Sprintf("%.200s", reject.Record)
			d.Rejects = append(d.Rejects, reject)
			return len(d.Rejects) < shownRejects
		})
	}
	if err != nil {
		return err
	}
	for _, part := range parts {
		d.Parts = append(d.Parts, page.Part{Name: part.Name, Size: part.Size, UploadedAt: part.UploadedAt, Problem: problems[part.Name]})
	}
	d.NewParts = form
	d.NewParts.UploadPath = httpio.ConsoleUploadPath
	if refusal != nil {
		d.NewParts.Error = kit.Sentence(refusal.Error())
	}
	return respond.Form(c, refusal, page.Show(d))
}
