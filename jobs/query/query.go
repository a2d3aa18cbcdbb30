// Package query runs users' SQL as jobs, keeps the results, and writes them to
// tables or destinations. A statement that writes is a query and an ordinary
// commit. A saved query can run on a schedule, or when its tables change.
package query

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/jonboulle/clockwork"

	"sluice/db/catalog"
	"sluice/db/datadir"
	"sluice/db/fault"
	"sluice/db/storage"
	"sluice/jobs"
	"sluice/jobs/export/destination"
	"sluice/jobs/kind"
	"sluice/jobs/load"
	"sluice/jobs/schedule"
	"sluice/jobs/team/access"
)

const (
	workers     = 2
	maxSQLBytes = 1 << 20
)

type Service struct {
	Catalog      *catalog.Catalog
	Storage      *storage.Storage
	Loader       *load.Loader
	Kinds        *kind.Registry
	Queue        *jobs.Queue
	Accounts     *access.Accounts
	Scheduler    *schedule.Scheduler
	Destinations *destination.Service
	Dir          datadir.Dir
	Clock        clockwork.Clock
	// CatchUp waits for the rebuilds that some tables, or those that feed them, are owed.
	CatchUp func(ctx context.Context, run *jobs.Run, reads func() []storage.Place) error
	// Breaks names what reads a table, for someone who drops it.
	Breaks func(ctx context.Context, actor access.Actor, place storage.Place) ([]string, error)
}

// Spec is a query's text.
type Spec struct {
	SQL string `json:"sql"`
	// Engine "hive" has the SQL read by Hive's rules.
	Engine string `json:"engine,omitempty"`
	// The rest is what a client asked for and expects to be told again. None of it changes how the query runs.
	Priority   int `json:"priority,omitempty"`
	RetryLimit int `json:"retry_limit,omitempty"`
}

// Order is a query to run.
type Order struct {
	Spec
	Database string `json:"-"`
	// Into, if set, is the table that receives the result.
	Into *Destination `json:"into,omitempty"`
	// Export, if set, is the place outside Sluice that receives the result. It cannot go with Into.
	Export *destination.Destination `json:"export,omitempty"`
	// Timezone is that of the date in an exported file's name; the default is UTC.
	Timezone string `json:"timezone,omitempty"`
	// LoadID, if set, has at most 40 letters and digits. Of the orders that share it, one is exported,
	// and each goes on after the last statement that another has committed.
	LoadID    string `json:"-"`
	DomainKey string `json:"-"`
	// ScheduledAt is "now" to the TD functions; the default is when the job is issued.
	ScheduledAt time.Time `json:"-"`
	// After is the run of the same saved query that this one waits for.
	After int64 `json:"after,omitempty"`
	// SavedID is the saved query in whose editor the order was tried. That is no run of its schedule.
	SavedID int64 `json:"saved_id,omitempty"`
	// Early lets an order be saved before its database and its tables exist.
	Early bool `json:"-"`
	// Backfill says that the schedule has already run for a later time.
	Backfill bool `json:"backfill,omitempty"`
	// DryRun has the statements that write only say what they would do.
	DryRun bool `json:"dry_run,omitempty"`
	// Writes are worked out from the SQL when the job is made.
	Writes []Write `json:"writes,omitempty"`
	// Notes open the job's log.
	Notes []string `json:"notes,omitempty"`
}

// OrderOf returns the order that would run a job's query again.
func OrderOf(work catalog.Work) Order {
	order := stored(work)
	order.Notes, order.After, order.Backfill = nil, 0, false
	return order
}

// SpecOf returns a query job's spec.
func SpecOf(work catalog.Work) Spec { return stored(work).Spec }

func stored(work catalog.Work) Order {
	order := Order{Database: work.Database, ScheduledAt: work.ScheduledAt}
	_ = json.Unmarshal(work.Spec, &order) // prepare wrote it
	return order
}

// Issue queues a query. Mistakes in its SQL fail the job, not this call.
func (s *Service) Issue(ctx context.Context, actor access.Actor, order Order) (catalog.Job, error) {
	if err := s.check(ctx, actor, order); err != nil {
		return catalog.Job{}, err
	}
	return s.Queue.Submit(ctx, order.work(actor.Principal), nil)
}

// IssueFor queues a query as an unattended run of a schedule, whose health and alerts follow it.
func (s *Service) IssueFor(ctx context.Context, actor access.Actor, order Order, scheduleID int64) (catalog.Job, error) {
	if err := s.check(ctx, actor, order); err != nil {
		return catalog.Job{}, err
	}
	work := order.work(actor.Principal)
	work.ScheduleID, work.ScheduledAt = scheduleID, s.Clock.Now()
	return s.Queue.Submit(ctx, work, nil)
}

func (s *Service) check(ctx context.Context, actor access.Actor, order Order) error {
	if err := actor.May(access.Read, access.Database(order.Database)); err != nil {
		return err
	}
	if order.Into != nil {
		if err := actor.May(access.Create, access.Database(order.Into.Database)); err != nil {
			return err
		}
	}
	for _, write := range order.writes() {
		if err := actor.May(access.Write, access.Database(write.place(order.Database).Database)); err != nil {
			return err
		}
	}
	if order.Into != nil && order.Export != nil {
		return fault.Field("result", "a result goes to a table here or to a destination, not to both")
	}
	if err := s.Destinations.MayUse(ctx, actor, order.Export); err != nil {
		return err
	}
	if _, err := s.Storage.Database(ctx, order.Database); err != nil && (!order.Early || fault.KindOf(err) != fault.NotFound) {
		return err
	}
	var problem error
	if strings.TrimSpace(order.SQL) == "" || len(order.SQL) > maxSQLBytes {
		problem = fault.Field("query", "must hold SQL of at most 1 MiB")
	}
	return errors.Join(problem, order.Into.check())
}

// allows asks about the order's own database and the one that it writes to.
func (o Order) allows(actor access.Actor, action access.Action) error {
	err := actor.May(action, access.Database(o.Database))
	if err == nil && o.Into != nil {
		err = actor.May(action, access.Database(o.Into.Database))
	}
	return err
}

func (o Order) work(owner catalog.Principal) catalog.Work {
	work := catalog.Work{
		Kind: catalog.QueryJob, Title: title(o.SQL), Owner: owner, Database: o.Database,
		DomainKey: o.DomainKey, ScheduledAt: o.ScheduledAt, After: o.After,
	}
	if o.DryRun {
		work.Title = "Dry run: " + work.Title
	}
	o.Writes = o.writes()
	work.Spec, _ = json.Marshal(o) // plain values
	if len(o.Writes) == 1 && o.Writes[0].Database == "" {
		work.Table = o.Writes[0].Table
	}
	if o.Export != nil || len(o.Writes) > 0 || o.Into != nil {
		work.LoadID = cmp.Or(o.LoadID, rand.Text())
	}
	if o.Into != nil && o.Into.Database == o.Database {
		work.Table = o.Into.Table
	}
	return work
}

func title(sql string) string {
	const longest = 80
	line := []rune(strings.Join(strings.Fields(sql), " "))
	if len(line) > longest {
		return string(line[:longest]) + "…"
	}
	return string(line)
}
