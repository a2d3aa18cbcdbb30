package tdapi

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/labstack/echo/v4"

	"sluice/connectors"
	"sluice/db/catalog"
	"sluice/handlers/httpio"
	"sluice/jobs/load"
	"sluice/jobs/source/config"
	"sluice/jobs/source/runner"
)

// Guessed is a config with its parser filled in.
type Guessed struct {
	Config json.RawMessage `json:"config"`
	// Schema is what the sample would be stored as. It stays out of the config,
	// where it would force later values into its types and leave new fields out.
	Schema   []httpio.PreviewColumn `json:"schema"`
	Warnings []string               `json:"warnings,omitempty"`
}

func (h *Handlers) preview(c echo.Context, p *httpio.Params) error {
	given := p.Config()
	if err := p.Err(); err != nil {
		return err
	}
	_, sample, err := h.sample(c, given)
	return httpio.Reply(c, httpio.PreviewOf(sample), err)
}

// guess answers with the request's own config, so it holds the credentials
// that were sent and none that are stored.
func (h *Handlers) guess(c echo.Context, p *httpio.Params) error {
	given := p.Config()
	if err := p.Err(); err != nil {
		return err
	}
	job, sample, err := h.sample(c, given)
	if err != nil {
		return err
	}
	spec, err := runner.SpecOf(job.Work)
	if err != nil {
		return err
	}
	// A config that names an authentication may leave its type out.
	given.In.Type = spec.Config.In.Type
	connector, err := h.Runner.Connectors.Find(given.In.Type)
	if err != nil {
		return err
	}
	options, _ := connector.Spec().Source.Resolve(given.In.Options) // the preview has checked them
	if connector.Spec().For(options).ReadsFiles && sample.Parser.Type != "" {
		given.In.Parser = sample.Parser
	}
	// The working directory came beside the config, and does not belong in it.
	if p.Has("directory") && given.In.Options[connectors.Folder] == p.String("directory") {
		delete(given.In.Options, connectors.Folder)
	}
	return ok(c, Guessed{Config: given.JSON(), Schema: httpio.PreviewOf(sample).Schema, Warnings: given.Warnings})
}

// sample runs a preview job and waits for it.
func (h *Handlers) sample(c echo.Context, given config.Config) (catalog.Job, load.Sample, error) {
	ctx, actor := httpio.Caller(c)
	job, err := h.Runner.Preview(ctx, actor, runner.PreviewOrder{Config: given, InferTime: true})
	if err != nil {
		return job, load.Sample{}, err
	}
	_, err = h.History.Await(ctx, actor, job.ID)
	if ctx.Err() != nil {
		_, err := h.History.Kill(context.WithoutCancel(ctx), actor, job.ID)
		return job, load.Sample{}, errors.Join(ctx.Err(), err)
	}
	if err != nil {
		return job, load.Sample{}, err
	}
	sample, err := h.Runner.Sample(ctx, actor, job.ID)
	return job, sample, err
}
