package api

import (
	"github.com/labstack/echo/v4"

	"sluice/db/fault"
	"sluice/handlers/httpio"
	"sluice/jobs/load"
	"sluice/jobs/source/runner"
)

// DryRun is what a load would do, and what it would log.
type DryRun struct {
	load.Effect
	Log []fault.Note `json:"log"`
	// Notes is Log in words.
	Notes []string `json:"notes"`
}

// issuePreview starts a preview or, of the whole input, a dry run.
func (h *Handlers) issuePreview(whole bool) echo.HandlerFunc {
	return httpio.WithParams(func(c echo.Context, p *httpio.Params) error {
		order := runner.PreviewOrder{
			Config: p.Config(), Database: p.String("database"), Table: p.String("table"), Whole: whole, InferTime: !whole && p.Bool("infer_time"),
		}
		if err := p.Err(); err != nil {
			return err
		}
		ctx, actor := httpio.Caller(c)
		job, err := h.Runner.Preview(ctx, actor, order)
		return httpio.Reply(c, Issued{JobID: job.ID}, err)
	})
}

func (h *Handlers) showPreview(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	sample, err := h.Runner.Sample(ctx, actor, httpio.PathID(c, "job"))
	return httpio.Reply(c, httpio.PreviewOf(sample), err)
}

func (h *Handlers) showDryRun(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	sample, err := h.Runner.Sample(ctx, actor, httpio.PathID(c, "job"))
	dryRun := DryRun{Effect: sample.Effect, Log: []fault.Note{}, Notes: []string{}}
	for _, note := range sample.Notes {
		dryRun.Log = append(dryRun.Log, note.Note)
	}
	dryRun.Log = append(dryRun.Log, sample.Log...)
	for _, line := range dryRun.Log {
		dryRun.Notes = append(dryRun.Notes, line.InConfigTerms())
	}
	return httpio.Reply(c, dryRun, err)
}
