package settings

import (
	"strconv"
	"strings"

	"github.com/labstack/echo/v4"

	"sluice/handlers/console/respond"
	"sluice/handlers/httpio"
	"sluice/jobs/team/access"
	"sluice/views/kit"
	view "sluice/views/pages/settings"
)

func (h *Handlers) showRetention(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	if err := actor.May(access.Administer, access.Object{}); err != nil {
		return err
	}
	days, err := h.Cleanup.RetentionDays(ctx)
	if err != nil {
		return err
	}
	return respond.Page(c, view.Retention(strconv.Itoa(days), nil))
}

func (h *Handlers) saveRetention(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	typed := c.FormValue(view.RetentionField)
	days, _ := strconv.Atoi(strings.TrimSpace(typed)) // what is no number is out of range too
	if err := h.Cleanup.SetRetentionDays(ctx, actor, days); err != nil {
		return respond.Form(c, err, view.Retention(typed, kit.ErrorsOf(err, "")))
	}
	return respond.Done(c, view.RetentionPath, "Logs and results are now kept for "+kit.Plural(int64(days), "day")+".", nil)
}
