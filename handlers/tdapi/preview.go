package tdapi

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/labstack/echo/v4"

	"sluice/connectors"
	"sluice/handlers/wire"
	"sluice/jobs/config"
	"sluice/jobs/load"
	"sluice/jobs/transfer"
)

// Guessed is a config with its parser filled in.
type Guessed struct {
	Config json.RawMessage `json:"config"`
	// Schema is what the sample would be stored as. It stays out of the config,
	// where it would force later values into its types and leave new fields out.
	Schema   []wire.PreviewColumn `json:"schema"`
	Warnings []string             `json:"warnings,omitempty"`
}

func (h *Handlers) preview(c echo.Context) error {
	_, given, err := readConfig(c)
	if err != nil {
		return err
	}
	sample, err := h.sample(c, given)
	if err != nil {
		return err
	}
	return ok(c, wire.PreviewOf(sample))
}

// guess answers with the request's own config, so it holds the credentials
// that were sent and none that are stored.
func (h *Handlers) guess(c echo.Context) error {
	p, given, err := readConfig(c)
	if err != nil {
		return err
	}
	ctx, actor := wire.Caller(c)
	checked, err := h.Transfers.Check(ctx, actor, given, transfer.Checked{}, false)
	if err != nil {
		return err
	}
	sample, err := h.sample(c, given)
	if err != nil {
		return err
	}
	given.In.Type = checked.Connector.Type
	if checked.Connector.For(checked.Options).ReadsFiles && sample.Parser.Type != "" {
		given.In.Parser = sample.Parser
	}
	// The working directory came beside the config, and does not belong in it.
	if p.Has("directory") && given.In.Options[connectors.Folder] == p.String("directory") {
		delete(given.In.Options, connectors.Folder)
	}
	return ok(c, Guessed{Config: given.JSON(), Schema: wire.PreviewOf(sample).Schema, Warnings: given.Warnings})
}

func readConfig(c echo.Context) (*wire.Params, config.Config, error) {
	p, err := wire.ReadParams(c)
	if err != nil {
		return nil, config.Config{}, err
	}
	given := p.Config()
	return p, given, p.Err()
}

// sample runs a preview job and waits for it.
func (h *Handlers) sample(c echo.Context, given config.Config) (load.Sample, error) {
	ctx, actor := wire.Caller(c)
	job, err := h.Transfers.Preview(ctx, actor, transfer.PreviewOrder{Config: given, InferTime: true})
	if err != nil {
		return load.Sample{}, err
	}
	if _, err := h.History.Await(ctx, actor, job.ID); ctx.Err() != nil {
		_, err := h.History.Kill(context.WithoutCancel(ctx), actor, job.ID)
		return load.Sample{}, errors.Join(ctx.Err(), err)
	} else if err != nil {
		return load.Sample{}, err
	}
	return h.Transfers.Sample(ctx, actor, job.ID)
}
