package tdapi

import (
	"cmp"
	"encoding/json"
	"math"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/db/record"
	"sluice/handlers/httpio"
	"sluice/jobs/history"
	"sluice/jobs/kind"
)

// LongestJobList is the most jobs that one reply holds.
const LongestJobList = 1000

type JobStatus struct {
	JobID      string         `json:"job_id"`
	Status     catalog.Status `json:"status"`
	CreatedAt  Time           `json:"created_at"`
	UpdatedAt  Time           `json:"updated_at"`
	StartAt    Time           `json:"start_at"`
	EndAt      Time           `json:"end_at"`
	Duration   *int64         `json:"duration"`
	CPUTime    *float64       `json:"cpu_time"`
	ResultSize *int64         `json:"result_size"`
	NumRecords *int64         `json:"num_records"`
}

type Job struct {
	JobStatus
	Type     string `json:"type"`
	Database string `json:"database"`
	// Query is SQL as a string, or a load's config as an object.
	Query      json.RawMessage `json:"query"`
	UserName   string          `json:"user_name"`
	URL        string          `json:"url"`
	Result     string          `json:"result"`
	Priority   int             `json:"priority"`
	RetryLimit int             `json:"retry_limit"`
	// HiveResultSchema is JSON text: a list of [name, type].
	HiveResultSchema *string `json:"hive_result_schema"`
	Debug            *Debug  `json:"debug,omitempty"`
}

// Debug holds a job's log and its error. Both only grow.
type Debug struct {
	Cmdout string `json:"cmdout"`
	Stderr string `json:"stderr"`
}

type JobList struct {
	Jobs  []Job `json:"jobs"`
	Count int   `json:"count"`
	From  int64 `json:"from"`
	To    int64 `json:"to"`
}

type Killed struct {
	JobID        string         `json:"job_id"`
	FormerStatus catalog.Status `json:"former_status"`
}

// shown returns the status that the clients know for one of Sluice's.
func shown(status catalog.Status) catalog.Status {
	switch status {
	case catalog.Waiting:
		return catalog.Running
	case catalog.Interrupted:
		return catalog.Failed
	default:
		return status
	}
}

func updatedAt(job catalog.Job) time.Time { return cmp.Or(job.EndedAt, job.StartedAt, job.CreatedAt) }

func statusOf(job catalog.Job, description kind.Description) JobStatus {
	status := JobStatus{
		JobID: idText(job.ID), Status: shown(job.Status),
		CreatedAt: Time{job.CreatedAt}, UpdatedAt: Time{updatedAt(job)}, StartAt: Time{job.StartedAt}, EndAt: Time{job.EndedAt},
	}
	if job.Status.Finished() {
		status.Duration = new(int64(job.Duration(job.EndedAt).Seconds()))
	}
	if job.Status == catalog.Success {
		status.NumRecords, status.ResultSize = &job.Counts.Loaded, new(int64)
		if description.Query != nil {
			*status.ResultSize = description.Query.Size
		}
	}
	return status
}

// jobOf makes the reply for a job. A brief one names a load in place of giving
// its config, since the starts of configs all look alike.
func jobOf(c echo.Context, job history.Job, brief bool) (Job, error) {
	description, err := job.Describe()
	if err != nil {
		return Job{}, err
	}
	reply := Job{
		JobStatus: statusOf(job.Job, description), Type: description.Type, Database: job.Database,
		Query: jsonText(description.Text), UserName: job.OwnerName, Result: description.Result,
		URL: c.Scheme() + "://" + c.Request().Host + "/jobs/" + idText(job.ID),
	}
	if description.Load != nil && !brief {
		reply.Query = description.Load.Config
	}
	if query := description.Query; query != nil {
		reply.Query, reply.Priority, reply.RetryLimit = jsonText(query.SQL), query.Priority, query.RetryLimit
		if job.Status == catalog.Success {
			reply.HiveResultSchema = new(resultSchema(resultColumns(query.Columns)))
		}
	}
	return reply, nil
}

func replyWithStatus(c echo.Context, job history.Job) error {
	description, err := job.Describe()
	return httpio.Reply(c, statusOf(job.Job, description), err)
}

func jsonText(text string) json.RawMessage { return record.Value{Kind: record.Text, Text: text}.JSON() }

func (h *Handlers) listJobs(c echo.Context, p *httpio.Params) error {
	list := JobList{Jobs: []Job{}, From: p.IntIn("from", 0, 0, math.MaxInt32)}
	list.To = min(p.Int("to", list.From+19), list.From+LongestJobList-1)
	filter := catalog.JobFilter{Offset: int(list.From), Limit: int(list.To-list.From) + 1}
	if status := catalog.Status(p.String("status")); status != "" {
		filter.Statuses = []catalog.Status{status}
		for _, own := range catalog.Statuses {
			if own != status && shown(own) == status {
				filter.Statuses = append(filter.Statuses, own)
			}
		}
	}
	filter.SlowerThan, filter.Now = time.Duration(p.IntIn("slower_than", 0, 0, math.MaxInt32))*time.Second, h.Clock.Now()
	if err := p.Err(); err != nil {
		return err
	}
	if list.To < list.From {
		return fault.Field("to", "must not be before from")
	}
	ctx, actor := httpio.Caller(c)
	found, err := h.History.List(ctx, actor, filter)
	if err != nil {
		return err
	}
	for _, job := range found {
		reply, err := jobOf(c, job, wantsDetails(c))
		if err != nil {
			return err
		}
		list.Jobs = append(list.Jobs, reply)
	}
	list.Count = len(list.Jobs)
	return ok(c, list)
}

func (h *Handlers) showJob(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	job, err := h.History.Get(ctx, actor, httpio.PathID(c, "job"))
	if err != nil {
		return err
	}
	lines, err := h.History.Log(ctx, actor, job.ID, 0)
	if err != nil {
		return err
	}
	reply, err := jobOf(c, job, false)
	if err != nil {
		return err
	}
	var log strings.Builder
	for _, line := range lines {
		log.WriteString(line.Note().InConfigTerms() + "\n")
	}
	reply.Debug = &Debug{Cmdout: log.String(), Stderr: fault.WordAll(job.Problems, fault.ConfigTerms{})}
	return ok(c, reply)
}

func (h *Handlers) jobStatus(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	job, err := h.History.Get(ctx, actor, httpio.PathID(c, "job"))
	if err != nil {
		return err
	}
	return replyWithStatus(c, job)
}

func (h *Handlers) jobStatusByDomainKey(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	job, err := h.History.ByDomainKey(ctx, actor, httpio.PathText(c, "key"))
	if err != nil {
		return err
	}
	return replyWithStatus(c, job)
}

func (h *Handlers) killJob(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	former, err := h.History.Kill(ctx, actor, httpio.PathID(c, "job"))
	return httpio.Reply(c, Killed{JobID: c.Param("job"), FormerStatus: shown(former)}, err)
}
