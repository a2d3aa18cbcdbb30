package api

import (
	"context"
	"time"

	"github.com/labstack/echo/v4"

	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/db/record"
	"sluice/handlers/httpio"
	"sluice/jobs"
	"sluice/jobs/export/encode"
)

const longestWait = time.Minute

// Job is how a job stands, with Sluice's own states and its newest log lines.
type Job struct {
	ID         int64           `json:"id"`
	Kind       catalog.JobKind `json:"kind"`
	Status     catalog.Status  `json:"status"`
	Progress   jobs.Progress   `json:"progress"`
	WaitReason string          `json:"wait_reason,omitempty"`
	WaitUntil  time.Time       `json:"wait_until,omitzero"`
	Counts     record.Counts   `json:"counts"`
	Flagged    bool            `json:"flagged"`
	Error      string          `json:"error,omitempty"`
	Problems   []fault.Note    `json:"problems,omitempty"`
	RetryID    int64           `json:"retry_id,omitempty"`
	Log        []LogLine       `json:"log"`
}

type LogLine struct {
	ID    int64         `json:"id"`
	At    time.Time     `json:"at"`
	Level catalog.Level `json:"level"`
	fault.Note
}

// followJob answers as soon as the job ends, or after wait_ms.
func (h *Handlers) followJob(c echo.Context, p *httpio.Params) error {
	wait, after := min(max(p.Int("wait_ms", 0), 0), longestWait.Milliseconds()), p.Int("after", 0)
	if err := p.Err(); err != nil {
		return err
	}
	ctx, actor := httpio.Caller(c)
	waiting, cancel := context.WithTimeout(ctx, time.Duration(wait)*time.Millisecond)
	defer cancel()
	job, err := h.History.Await(waiting, actor, httpio.PathID(c, "job"))
	if err != nil {
		return err
	}
	// The log is read second, so that a finished job's is complete.
	lines, err := h.History.Log(ctx, actor, job.ID, after)
	log := make([]LogLine, len(lines))
	for i, line := range lines {
		log[i] = LogLine{ID: line.ID, At: line.At, Level: line.Level, Note: line.Note()}
	}
	return httpio.Reply(c, Job{
		ID: job.ID, Kind: job.Kind, Status: job.Status, Progress: job.Progress, WaitReason: job.WaitReason, WaitUntil: job.WaitUntil,
		Counts: job.Counts, Flagged: job.Flagged, Error: job.Error, Problems: job.Problems, RetryID: job.RetryID, Log: log,
	}, err)
}

func (h *Handlers) rerunJob(c echo.Context, p *httpio.Params) error {
	choice := 0
	if p.Bool("remedy") {
		choice = int(p.Int("choice", 1))
	}
	if err := p.Err(); err != nil {
		return err
	}
	ctx, actor := httpio.Caller(c)
	job, err := h.Sources.RunAgain(ctx, actor, httpio.PathID(c, "job"), choice)
	return httpio.Reply(c, Issued{JobID: job.ID}, err)
}

func (h *Handlers) jobRejects(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	c.Response().Header().Set(echo.HeaderContentType, "text/csv; charset=utf-8")
	return h.History.ExportRejects(ctx, actor, httpio.PathID(c, "job"), encode.Delimited(c.Response(), ','))
}
