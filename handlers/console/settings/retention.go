package settings

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/labstack/echo/v4"

	"sluice/handlers/console/respond"
	"sluice/handlers/httpio"
	"sluice/jobs/team/access"
	"sluice/views/kit"
	view "sluice/views/pages/settings"
)

func (h *Handlers) showRetention(c echo.Context) error { return h.retentionPage(c, nil) }

func (h *Handlers) retentionPage(c echo.Context, refusal error) error {
	ctx, actor := httpio.Caller(c)
	logDays, logErr := h.Cleanup.RetentionDays(ctx)
	undoDays, undoErr := h.Undo.Days(ctx)
	databases, listErr := h.Tables.Databases(ctx, actor)
	if err := cmp.Or(actor.May(access.Administer, access.Object{}), logErr, undoErr, listErr); err != nil {
		return err
	}
	page := view.Retention{
		Days:   map[string]string{view.RetentionField: strconv.Itoa(logDays), view.UndoField: strconv.Itoa(undoDays)},
		Errors: kit.ErrorsOf(refusal, ""),
	}
	for field := range page.Errors {
		page.Days[field] = c.FormValue(field)
	}
	for _, database := range databases {
		page.UndoBytes += database.KeptBytes
	}
	return respond.Form(c, refusal, view.RetentionPage(page))
}

// saveDays sets a period from a field. The message takes the number of days.
func (h *Handlers) saveDays(field string, set func(context.Context, access.Actor, int) error, message string) echo.HandlerFunc {
	return func(c echo.Context) error {
		days, err := strconv.Atoi(strings.TrimSpace(c.FormValue(field)))
		if err != nil {
			days = -1 // What is no number is out of range too.
		}
		ctx, actor := httpio.Caller(c)
		if err := set(ctx, actor, days); err != nil {
			return h.retentionPage(c, err)
		}
		return respond.Done(c, view.RetentionPath, fmt.Sprintf(message, kit.Plural(int64(days), "day")), nil)
	}
}
