package tdapi

import (
	"cmp"
	"math"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/handlers/httpio"
	"sluice/jobs/query"
)

// scheduleBasics is all that the reply to a deletion holds.
type scheduleBasics struct {
	Name      string  `json:"name"`
	Cron      *string `json:"cron"`
	Timezone  string  `json:"timezone"`
	Delay     int64   `json:"delay"`
	CreatedAt Time    `json:"created_at"`
	Type      string  `json:"type"`
	Query     string  `json:"query"`
	Database  string  `json:"database"`
	UserName  string  `json:"user_name"`
}

// Schedule is a saved query, which need not have a cron line.
type Schedule struct {
	scheduleBasics
	Priority   int    `json:"priority"`
	RetryLimit int    `json:"retry_limit"`
	Result     string `json:"result"`
}

type ListedSchedule struct {
	Schedule
	NextTime Time `json:"next_time"`
}

type ScheduleList struct {
	Schedules []ListedSchedule `json:"schedules"`
}

// SavedSchedule is the reply to a creation or a change. Start is its next run.
type SavedSchedule struct {
	Schedule
	ID    int64 `json:"id"`
	Start Time  `json:"start"`
}

type ScheduledJob struct {
	Job
	ScheduledAt Time `json:"scheduled_at"`
}

type ScheduleHistory struct {
	History []ScheduledJob `json:"history"`
	Count   int            `json:"count"`
	From    int64          `json:"from"`
	To      int64          `json:"to"`
}

// ScheduleRun has a number for its id, unlike every other job.
type ScheduleRun struct {
	JobID       int64  `json:"job_id"`
	Type        string `json:"type"`
	ScheduledAt Time   `json:"scheduled_at"`
}

type ScheduleRuns struct {
	Jobs []ScheduleRun `json:"jobs"`
}

func scheduleOf(saved query.Saved) Schedule {
	// Clients need a time of creation, which Sluice does not keep.
	basics := scheduleBasics{
		Name: saved.Name, Timezone: cmp.Or(saved.Schedule.Timezone, "UTC"), Delay: int64(saved.Schedule.Delay.Seconds()),
		CreatedAt: Time{time.Unix(0, 0)}, Type: cmp.Or(saved.Engine, "presto"), Query: saved.SQL, Database: saved.Database,
	}
	if saved.Schedule.Cron != "" {
		basics.Cron = &saved.Schedule.Cron
	}
	return Schedule{scheduleBasics: basics, Priority: saved.Priority, RetryLimit: saved.RetryLimit, Result: saved.ResultURL()}
}

func (h *Handlers) namedQuery(c echo.Context) (query.Saved, error) {
	ctx, actor := httpio.Caller(c)
	return h.Queries.ByName(ctx, actor, httpio.PathText(c, "schedule"))
}

func (h *Handlers) listSchedules(c echo.Context) error {
	all, err := h.Queries.List(httpio.Caller(c))
	list := ScheduleList{Schedules: []ListedSchedule{}}
	for _, saved := range all {
		list.Schedules = append(list.Schedules, ListedSchedule{Schedule: scheduleOf(saved), NextTime: Time{saved.DueAt}})
	}
	return httpio.Reply(c, list, err)
}

func (h *Handlers) createSchedule(c echo.Context, p *httpio.Params) error {
	if p.String("database") == "" {
		return fault.Field("database", "this is required")
	}
	return h.saveSchedule(c, p, query.Saved{Name: httpio.PathText(c, "schedule")})
}

func (h *Handlers) updateSchedule(c echo.Context, p *httpio.Params) error {
	saved, err := h.namedQuery(c)
	if err != nil {
		return err
	}
	return h.saveSchedule(c, p, saved)
}

// saveSchedule changes only what the request names.
func (h *Handlers) saveSchedule(c echo.Context, p *httpio.Params, saved query.Saved) error {
	for name, field := range map[string]*string{
		"name": &saved.Name, "query": &saved.SQL, "database": &saved.Database, "type": &saved.Engine,
		"cron": &saved.Schedule.Cron, "timezone": &saved.Schedule.Timezone,
	} {
		if p.Has(name) {
			*field = p.String(name)
		}
	}
	saved.OnChange = saved.OnChange && saved.Schedule.Cron == ""
	saved.Schedule.Delay = time.Duration(p.IntIn("delay", int64(saved.Schedule.Delay.Seconds()), 0, math.MaxInt32)) * time.Second
	saved.Priority = int(p.IntIn("priority", int64(saved.Priority), -2, 2))
	saved.RetryLimit = int(p.IntIn("retry_limit", int64(saved.RetryLimit), 0, math.MaxInt32))
	if err := cmp.Or(p.Err(), checkEngine(cmp.Or(saved.Engine, "presto"))); err != nil {
		return err
	}
	ctx, actor := httpio.Caller(c)
	if p.Has("result") {
		if err := h.Queries.SetResult(ctx, actor, &saved.Order, p.String("result")); err != nil {
			return err
		}
	}
	id, err := h.Queries.Save(ctx, actor, saved)
	if err != nil {
		return err
	}
	saved, err = h.Queries.Find(ctx, actor, id)
	return httpio.Reply(c, SavedSchedule{Schedule: scheduleOf(saved), ID: id, Start: Time{saved.DueAt}}, err)
}

func (h *Handlers) deleteSchedule(c echo.Context) error {
	saved, err := h.namedQuery(c)
	if err != nil {
		return err
	}
	ctx, actor := httpio.Caller(c)
	return httpio.Reply(c, scheduleOf(saved).scheduleBasics, h.Queries.Delete(ctx, actor, saved.ID))
}

// scheduleHistory lists the runs from one position up to, but without, another.
func (h *Handlers) scheduleHistory(c echo.Context, p *httpio.Params) error {
	saved, err := h.namedQuery(c)
	reply := ScheduleHistory{History: []ScheduledJob{}, From: p.IntIn("from", 0, 0, math.MaxInt32)}
	reply.To = min(p.IntIn("to", reply.From+20, reply.From+1, math.MaxInt64), reply.From+LongestJobList)
	if err := cmp.Or(err, p.Err()); err != nil {
		return err
	}
	ctx, actor := httpio.Caller(c)
	found, err := h.History.List(ctx, actor, catalog.JobFilter{ScheduleID: saved.ScheduleID, Offset: int(reply.From), Limit: int(reply.To - reply.From)})
	if err != nil {
		return err
	}
	for _, job := range found {
		shown, err := jobOf(c, job, false)
		if err != nil {
			return err
		}
		reply.History = append(reply.History, ScheduledJob{Job: shown, ScheduledAt: Time{cmp.Or(job.ScheduledAt, job.CreatedAt)}})
	}
	reply.Count = len(reply.History)
	return ok(c, reply)
}

func (h *Handlers) runSchedule(c echo.Context, p *httpio.Params) error {
	saved, err := h.namedQuery(c)
	count := p.IntIn("num", 1, 1, query.MaxRunsAtOnce)
	first, badTime := scheduledTime(httpio.PathText(c, "time"))
	if err := cmp.Or(err, p.Err(), badTime); err != nil {
		return err
	}
	ctx, actor := httpio.Caller(c)
	queued, err := h.Queries.RunFor(ctx, actor, saved.ID, first, int(count))
	var reply ScheduleRuns
	for _, job := range queued {
		reply.Jobs = append(reply.Jobs, ScheduleRun{JobID: job.ID, Type: scheduleOf(saved).Type, ScheduledAt: Time{job.ScheduledAt}})
	}
	return httpio.Reply(c, reply, err)
}

// scheduledTime reads a Unix time, or a time as the Go client's users print it, escaped as in a query.
func scheduledTime(escaped string) (time.Time, error) {
	if seconds, err := strconv.ParseInt(escaped, 10, 64); err == nil && seconds >= 0 && seconds <= httpio.LatestUnixTime {
		return time.Unix(seconds, 0), nil
	}
	text, _ := url.QueryUnescape(escaped) // What cannot be unescaped is empty, and so no time.
	words := strings.Fields(text)
	for _, layout := range []string{time.RFC3339, time.DateTime + " -0700"} {
		if t, err := time.Parse(layout, strings.Join(words[:min(len(words), 3)], " ")); err == nil {
			return t.Truncate(time.Second), nil
		}
	}
	return time.Time{}, fault.Field("time", "must be a Unix time in seconds, or a time such as 2026-03-04T07:00:00Z")
}
