package imports

import (
	"errors"
	"strings"

	"github.com/labstack/echo/v4"

	"sluice/connectors/format"
	"sluice/db/fault"
	"sluice/db/storage/naming"
	"sluice/handlers/console/respond"
	"sluice/handlers/httpio"
	"sluice/views/kit"
	page "sluice/views/pages/imports"
)

func (h *Handlers) create(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	typed := func(field string) string { return strings.TrimSpace(c.FormValue(field)) }
	form := page.NewSession{Name: typed("name"), Database: typed("database"), Table: typed("table")}
	// The names are checked first, so that a refusal leaves no empty database or table behind.
	err := errors.Join(h.Bulk.CheckNewName(ctx, form.Name), checkName("database", form.Database), checkName("table", form.Table))
	if err == nil {
		err = h.Tables.EnsureTable(ctx, actor, form.Database, form.Table, "")
	}
	if err == nil {
		err = h.Bulk.Create(ctx, actor, form.Name, form.Database, form.Table)
	}
	if err != nil {
		form.Errors = kit.ErrorsOf(err, "")
		return h.listPage(c, form, err)
	}
	return respond.Redirect(c, page.Path(form.Name))
}

func checkName(field, name string) error {
	if err := naming.Check(field, name); err != nil {
		return fault.Field(field, "%w", err)
	}
	return nil
}

// addFiles takes the files that the drop zone has uploaded.
func (h *Handlers) addFiles(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	var form page.NewParts
	var files []format.File
	for _, id := range c.Request().PostForm[page.UploadsField] {
		file, err := h.Uploads.File(ctx, actor, id)
		if err != nil {
			return h.sessionPage(c, form, err)
		}
		files = append(files, file)
		form.Uploaded = append(form.Uploaded, kit.Upload{ID: id, Name: file.Name, Size: file.Size})
	}
	notes, err := h.Bulk.AddFiles(ctx, actor, nameOf(c), files)
	if err != nil {
		return h.sessionPage(c, form, err)
	}
	news := "Added " + kit.Plural(int64(len(files)), "file") + "."
	for _, note := range notes {
		news += "\n" + kit.Sentence(note.Text)
	}
	return respond.Done(c, page.Path(nameOf(c)), news, nil)
}
