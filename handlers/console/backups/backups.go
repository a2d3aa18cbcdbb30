// Package backups serves the page on which admins plan, start and download backups.
package backups

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"sluice/db/fault"
	"sluice/handlers/console/respond"
	"sluice/handlers/httpio"
	"sluice/handlers/route"
	"sluice/jobs/maintenance/backup"
	"sluice/jobs/schedule"
	"sluice/views/kit"
	view "sluice/views/pages/backups"
)

type Handlers struct {
	Backups *backup.Service
}

// Register adds the routes.
func (h *Handlers) Register(signedIn *route.Group) {
	signedIn.GET(view.Path, h.show, route.Admin)
	signedIn.POST(view.Path, h.save,
		route.Admin.Change("change the backup settings").With(kit.CronField, kit.ScheduleZoneField, view.KeepField, view.FolderField))
	signedIn.POST(view.StartPath, h.start, route.Admin.Run("start a backup"))
	signedIn.GET(view.Path+"/:name", h.download, route.Admin.Export("download the backup {name}"))
}

func (h *Handlers) page(c echo.Context) (view.Page, error) {
	state, err := h.Backups.State(httpio.Caller(c))
	page := view.Page{
		DefaultFolder: state.DefaultFolder, Unreadable: state.Unreadable, Paused: state.Paused, Next: state.NextAt,
		Last: view.Job{
			ID: state.Last.ID, Busy: state.Last.ID != 0 && !state.Last.Status.Finished(), Error: state.Last.Error,
			Doing: cmp.Or(state.Progress.Doing, "Backing up"), Done: state.Progress.Done, Total: state.Progress.Total,
		},
		Form: view.Form{Cron: state.Cron, Zone: state.Timezone, Keep: strconv.Itoa(state.Keep), Folder: state.Folder},
	}
	if state.Cron != "" {
		page.Schedule = state.Words()
	}
	for _, file := range state.Files {
		page.Files = append(page.Files, view.File{Name: file.Name, Size: file.Size, Created: file.CreatedAt})
	}
	return page, err
}

func (h *Handlers) show(c echo.Context) error {
	page, err := h.page(c)
	if err != nil {
		return err
	}
	return respond.Page(c, view.Backups(page))
}

func (h *Handlers) save(c echo.Context) error {
	page, err := h.page(c)
	if err != nil {
		return err
	}
	typed := func(name string) string { return strings.TrimSpace(c.FormValue(name)) }
	form := view.Form{Cron: typed(kit.CronField), Zone: typed(kit.ScheduleZoneField), Keep: typed(view.KeepField), Folder: typed(view.FolderField)}
	keep, _ := strconv.Atoi(form.Keep) // what is no number is out of range too
	ctx, actor := httpio.Caller(c)
	if err := h.Backups.Save(ctx, actor, backup.Plan{Plan: schedule.Plan{Cron: form.Cron, Timezone: form.Zone}, Folder: form.Folder, Keep: keep}); err != nil {
		form.Errors = kit.ErrorsOf(err, "")
		page.Form = form
		return respond.Form(c, err, view.Backups(page))
	}
	return respond.Done(c, view.Path, "The backup settings were saved.", nil)
}

func (h *Handlers) start(c echo.Context) error {
	_, err := h.Backups.Start(httpio.Caller(c))
	if fault.KindOf(err) == fault.Forbidden {
		return err // the page would be refused too
	}
	return respond.Done(c, view.Path, "", err)
}

func (h *Handlers) download(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	name := httpio.PathText(c, "name")
	file, err := h.Backups.Open(ctx, actor, name)
	if err != nil {
		return err
	}
	defer file.Close()
	respond.Download(c, name, "application/gzip")
	http.ServeContent(c.Response(), c.Request(), name, time.Time{}, file)
	return nil
}
