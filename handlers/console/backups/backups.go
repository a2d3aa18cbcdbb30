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
	"sluice/handlers/console/planform"
	"sluice/handlers/console/respond"
	"sluice/handlers/httpio"
	"sluice/handlers/route"
	"sluice/jobs/maintenance/backup"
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
		route.Admin.Change("change the backup settings").With(kit.ScheduleZoneField, view.KeepField, view.FolderField))
	signedIn.POST(view.PreviewPath, h.preview, route.Admin.Unlogged())
	signedIn.POST(view.StartPath, h.start, route.Admin.Run("start a backup"))
	signedIn.GET(view.Path+"/:name", h.download, route.Admin.Export("download the backup {name}"))
}

func (h *Handlers) page(c echo.Context) (view.Page, error) {
	state, err := h.Backups.State(httpio.Caller(c))
	page := view.Page{
		DefaultFolder: state.DefaultFolder, Unreadable: state.Unreadable, Paused: state.Paused,
		Last: view.Job{
			ID: state.Last.ID, Busy: state.Last.ID != 0 && !state.Last.Status.Finished(), Error: state.Last.Error,
			Doing: cmp.Or(state.Progress.Doing, "Backing up"), Done: state.Progress.Done, Total: state.Progress.Total,
		},
		Files: filesOf(state.Files), Earlier: filesOf(state.Earlier),
		Values: planform.Values(state.Plan.Plan, "@daily"), Schedule: planform.Outlook(state.Plan.Plan, h.Backups.Clock.Now()),
	}
	page.Values[kit.RepeatField] = strconv.FormatBool(state.Cron != "")
	page.Values[view.KeepField] = strconv.Itoa(state.Keep)
	page.Values[view.FolderField] = state.Folder
	return page, err
}

func filesOf(files []backup.File) (shown []view.File) {
	for _, file := range files {
		shown = append(shown, view.File{Name: file.Name, Folder: file.Folder, Size: file.Size, Created: file.CreatedAt})
	}
	return shown
}

func (h *Handlers) show(c echo.Context) error {
	page, err := h.page(c)
	if err != nil {
		return err
	}
	return respond.Page(c, view.Backups(page))
}

// read lays the form over the page, and returns the plan that it asks for.
func (h *Handlers) read(c echo.Context, page *view.Page) (plan backup.Plan, err error) {
	for name := range page.Values {
		if sent := c.Request().PostForm[name]; sent != nil {
			page.Values[name] = strings.TrimSpace(sent[0])
		}
	}
	plan.Folder = page.Values[view.FolderField]
	plan.Keep, _ = strconv.Atoi(page.Values[view.KeepField]) // what is no number is out of range too
	if page.Values[kit.RepeatField] == "true" {
		plan.Plan, err = planform.Plan(page.Values)
	}
	page.Schedule = kit.Schedule{}
	if err != nil {
		return plan, err
	}
	page.Schedule = planform.Outlook(plan.Plan, h.Backups.Clock.Now())
	return plan, plan.Check()
}

func (h *Handlers) preview(c echo.Context) error {
	page, err := h.page(c)
	if err != nil {
		return err
	}
	_, mistake := h.read(c, &page)
	page.Errors = kit.ErrorsOf(mistake, "")
	return respond.Page(c, view.Backups(page))
}

func (h *Handlers) save(c echo.Context) error {
	page, err := h.page(c)
	if err != nil {
		return err
	}
	plan, err := h.read(c, &page)
	if ctx, actor := httpio.Caller(c); err == nil {
		err = h.Backups.Save(ctx, actor, plan)
	}
	if err != nil {
		page.Errors = kit.ErrorsOf(err, "")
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
