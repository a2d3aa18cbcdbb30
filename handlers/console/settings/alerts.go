package settings

import (
	"slices"

	"github.com/labstack/echo/v4"

	"sluice/db/catalog"
	"sluice/handlers/console/credentials"
	"sluice/handlers/console/respond"
	"sluice/handlers/httpio"
	"sluice/handlers/route"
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
			SetUp: saved.Values != nil, LastError: saved.LastError, Failing: saved.Failing, LastSent: saved.LastSentAt,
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

	news := kit.Flash{Tone: kit.Success, Text: channels[i].Name + " alerts are on."}
	if c.FormValue(view.TestField) != "" {
		route.LogAs(c, catalog.AuditChange, "save and test the alert channel {type}")
		news.Text = "Saved. The test message was sent."
		if err := h.Alerts.Test(ctx, actor, channels[i].Type); err != nil {
			_, cause := httpio.Explain(c, err)
			news = kit.Flash{Tone: kit.Error, Text: "Saved, but the test failed: " + cause}
		}
	}
	return h.showNews(c, news)
}

// showNews puts what came of a request on its channel's card. It does not redirect, so
// that a script can replace that card and leave what is typed in the others.
func (h *Handlers) showNews(c echo.Context, news kit.Flash) error {
	channels, err := h.channels(c)
	if err != nil {
		return err
	}
	for i, channel := range channels {
		if channel.Type == c.Param("type") {
			channels[i].News = news
		}
	}
	return respond.Page(c, view.Alerts(channels))
}

func (h *Handlers) removeChannel(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	if err := h.Alerts.Remove(ctx, actor, c.Param("type")); err != nil {
		return respond.Done(c, view.AlertsPath, "", err)
	}
	return h.showNews(c, kit.Flash{Tone: kit.Success, Text: "These alerts are off."})
}
