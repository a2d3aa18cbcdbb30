package settings

import (
	"slices"

	"github.com/labstack/echo/v4"

	"sluice/handlers/console/credentials"
	"sluice/handlers/console/respond"
	"sluice/handlers/httpio"
	"sluice/jobs/health/alert"
	"sluice/views/kit"
	view "sluice/views/pages/settings"
)

func (h *Handlers) channels(c echo.Context) ([]view.Channel, error) {
	ctx, actor := httpio.Caller(c)
	channels := make([]view.Channel, len(alert.Channels))
	for i, channel := range alert.Channels {
		saved, err := h.Alerts.Settings(ctx, actor, channel.Type)
		if err != nil {
			return nil, err
		}
		channels[i] = view.Channel{
			Type: channel.Type, Name: channel.Name, Form: credentials.Form(channel.Options, channel.Type+".", saved.Values),
			SetUp: saved.Values != nil, LastError: saved.LastError, LastSent: saved.LastSentAt,
		}
	}
	return channels, nil
}

func (h *Handlers) showAlerts(c echo.Context) error {
	channels, err := h.channels(c)
	if err != nil {
		return err
	}
	return respond.Page(c, view.Alerts(channels))
}

func (h *Handlers) saveChannel(c echo.Context) error {
	channels, err := h.channels(c)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(channels, func(channel view.Channel) bool { return channel.Type == c.Param("type") })
	if i < 0 {
		return echo.ErrNotFound
	}
	ctx, actor := httpio.Caller(c)
	form := &channels[i].Form
	credentials.Read(form, c.Request().PostForm)
	if err := h.Alerts.Save(ctx, actor, channels[i].Type, form.Values); err != nil {
		form.Errors = kit.ErrorsOf(err, form.Prefix)
		return respond.Form(c, err, view.Alerts(channels))
	}
	return respond.Done(c, view.AlertsPath, channels[i].Name+" alerts are on. Send a test to check them.", nil)
}

func (h *Handlers) testChannel(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	return respond.Done(c, view.AlertsPath, "The test message was sent.", h.Alerts.Test(ctx, actor, c.Param("type")))
}

func (h *Handlers) removeChannel(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	return respond.Done(c, view.AlertsPath, "Those alerts are off.", h.Alerts.Remove(ctx, actor, c.Param("type")))
}
