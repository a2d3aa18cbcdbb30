package tdapi

import (
	"cmp"
	"encoding/json"
	"math"
	"time"

	"github.com/labstack/echo/v4"

	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/db/record"
	"sluice/handlers/httpio"
	"sluice/jobs/source"
	"sluice/jobs/source/config"
)

// Connector is a saved source, by the name that this API has for one.
type Connector struct {
	Name       string          `json:"name"`
	Cron       *string         `json:"cron"`
	Timezone   string          `json:"timezone"`
	Delay      int64           `json:"delay"`
	Database   string          `json:"database"`
	Table      string          `json:"table"`
	TimeColumn *string         `json:"time_column"`
	Config     json.RawMessage `json:"config"`
	ConfigDiff ConfigDiff      `json:"config_diff"`

	// The clients of these routes pass over keys that they do not know.
	Paused   bool     `json:"paused"`
	Warnings []string `json:"warnings,omitempty"`
}

// ConfigDiff is a cursor, shaped like a config.
type ConfigDiff struct {
	In record.Cursor `json:"in,omitempty"`
}

// askAboutCursor is what a client sends as `cursor` if it can put the question
// to its user. For the rest an edit keeps the cursor, as they expect.
const askAboutCursor = "ask"

func (h *Handlers) connectorOf(c echo.Context, saved catalog.Source) (Connector, error) {
	definition, err := source.DefinitionOf(saved)
	if err != nil {
		return Connector{}, err
	}
	ctx, actor := httpio.Caller(c)
	// A source is still listed when its database cannot be read.
	standing, _ := h.Sources.Standing(ctx, actor, saved.ID)
	return Connector{
		Name: saved.Name, Cron: orNull(saved.Cron), Timezone: cmp.Or(saved.Timezone, "UTC"), Delay: int64(saved.Delay.Seconds()),
		Database: saved.Database, Table: saved.Table, TimeColumn: orNull(definition.Config.Out.TimeColumn),
		Config: saved.Config, ConfigDiff: ConfigDiff{In: standing.Cursor}, Paused: saved.Paused,
	}, nil
}

func orNull(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

func (h *Handlers) namedSource(c echo.Context) (catalog.Source, error) {
	ctx, actor := httpio.Caller(c)
	return h.Sources.ByName(ctx, actor, httpio.PathText(c, "name"))
}

func (h *Handlers) replyWithConnector(c echo.Context, saved catalog.Source, warnings []string) error {
	connector, err := h.connectorOf(c, saved)
	connector.Warnings = warnings
	return httpio.Reply(c, connector, err)
}

func (h *Handlers) listConnectors(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	sources, err := h.Sources.List(ctx, actor, catalog.SourceFilter{})
	if err != nil {
		return err
	}
	list := make([]Connector, len(sources))
	for i, summary := range sources {
		if list[i], err = h.connectorOf(c, summary.Source); err != nil {
			return err
		}
	}
	return ok(c, list)
}

func (h *Handlers) showConnector(c echo.Context) error {
	saved, err := h.namedSource(c)
	if err != nil {
		return err
	}
	return h.replyWithConnector(c, saved, nil)
}

func (h *Handlers) createConnector(c echo.Context, p *httpio.Params) error {
	return h.saveConnector(c, p, source.Edit{Definition: source.Definition{InferTime: true}})
}

func (h *Handlers) updateConnector(c echo.Context, p *httpio.Params) error {
	saved, err := h.namedSource(c)
	if err != nil {
		return err
	}
	definition, err := source.DefinitionOf(saved)
	if err != nil {
		return err
	}
	return h.saveConnector(c, p, source.Edit{ID: saved.ID, Definition: definition})
}

func (h *Handlers) saveConnector(c echo.Context, p *httpio.Params, change source.Edit) error {
	if err := applyParams(p, &change); err != nil {
		return err
	}
	ctx, actor := httpio.Caller(c)
	saved, err := h.Sources.Save(ctx, actor, change)
	if err != nil {
		return err
	}
	if change.ID == 0 && saved.Table != config.AllTables {
		if err := h.Tables.EnsureTable(ctx, actor, saved.Database, saved.Table, change.Config.Out.DefaultTimezone); err != nil {
			return err
		}
	}
	return h.replyWithConnector(c, saved, change.Config.Warnings)
}

// applyParams lays the parameters that were sent over a change.
func applyParams(p *httpio.Params, change *source.Edit) error {
	if p.HasConfig() || change.ID == 0 {
		timeColumn := change.Config.Out.TimeColumn
		change.Config = p.Config()
		change.Config.Out.TimeColumn = cmp.Or(change.Config.Out.TimeColumn, timeColumn)
	}
	for name, field := range map[string]*string{
		"name": &change.Name, "database": &change.Database, "table": &change.Table, "time_column": &change.Config.Out.TimeColumn,
		"cron": &change.Schedule.Cron, "timezone": &change.Schedule.Timezone,
	} {
		if p.Has(name) {
			*field = p.String(name)
		}
	}
	change.Schedule.Delay = time.Duration(p.IntIn("delay", int64(change.Schedule.Delay.Seconds()), 0, math.MaxInt32)) * time.Second
	change.ModeConfirmed = p.Bool("force")
	switch choice := source.CursorChoice(p.String("cursor")); choice {
	case "":
		change.Cursor = source.KeepInAccount
	case source.KeepCursor, source.ResetCursor:
		change.Cursor = choice
	case askAboutCursor:
	default:
		return fault.Field("cursor", "must be keep, reset or ask")
	}
	if p.Has("config_diff") {
		var diff ConfigDiff
		p.Decode("config_diff", &diff, "like the Config Diff that connector:show prints")
		change.NewCursor = &diff.In
		if len(diff.In) == 0 && p.String("cursor") == askAboutCursor && change.Table == config.AllTables {
			change.Cursor = source.ResetCursor
		}
		// td has no way to confirm, and a cursor sent by itself is no stale echo of a reply.
		if diff.In != nil && !p.HasConfig() && p.String("cursor") != askAboutCursor {
			change.ModeConfirmed = true
		}
	}
	return p.Err()
}

func (h *Handlers) deleteConnector(c echo.Context) error {
	saved, err := h.namedSource(c)
	if err != nil {
		return err
	}
	connector, err := h.connectorOf(c, saved)
	if err != nil {
		return err
	}
	ctx, actor := httpio.Caller(c)
	err = h.Sources.Delete(ctx, actor, saved.ID)
	return httpio.Reply(c, connector, err)
}
