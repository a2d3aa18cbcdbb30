// Package delivery is the kind of job that sends the stored result of an earlier query to a destination.
package delivery

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"

	"sluice/db/catalog"
	"sluice/db/record"
	"sluice/jobs"
	"sluice/jobs/export/destination"
	"sluice/jobs/kind"
	"sluice/jobs/query"
	"sluice/jobs/team/access"
)

// Job is the name of the kind, which Treasure Data's clients know.
const Job catalog.JobKind = "result_export"

const workers = 2

type Service struct {
	Catalog      *catalog.Catalog
	Kinds        *kind.Registry
	Queue        *jobs.Queue
	Accounts     *access.Accounts
	Queries      *query.Service
	Destinations *destination.Service
}

// Order is a result to send.
type Order struct {
	// QueryJobID is a query that has succeeded.
	QueryJobID int64                    `json:"query_job_id"`
	To         *destination.Destination `json:"export"`
	DomainKey  string                   `json:"-"`
	// LoadID, if set, has only letters and digits. Of the orders that share it, one is delivered.
	LoadID string `json:"-"`
}

// spec is what a job stores.
type spec struct {
	Order
	// Others are the databases that the query read besides its own.
	Others   []string `json:"others,omitempty"`
	Timezone string   `json:"timezone,omitempty"`
}

func specOf(work catalog.Work) spec {
	var stored spec
	_ = json.Unmarshal(work.Spec, &stored) // Issue wrote it.
	return stored
}

// Register adds deliveries to the kinds of job.
func (s *Service) Register() {
	s.Kinds.Add(kind.Kind{
		Name: Job, Label: "Export",
		Handler:   jobs.Handler{Workers: workers, Run: s.run, Recover: s.recover},
		Describe:  describe,
		Databases: func(job catalog.Job) []string { return specOf(job.Work).Others },
		RunAgain: func(ctx context.Context, actor access.Actor, job catalog.Job, _ kind.Again) (catalog.Job, error) {
			return s.Issue(ctx, actor, specOf(job.Work).Order)
		},
		MayRunAgain: func(ctx context.Context, actor access.Actor, job catalog.Job) bool {
			return s.Destinations.MayUse(ctx, actor, specOf(job.Work).To) == nil
		},
	})
}

func describe(job catalog.Job) (kind.Description, error) {
	stored := specOf(job.Work)
	return kind.Description{Text: fmt.Sprintf("The result of job %d", stored.QueryJobID), Result: stored.To.URL}, nil
}

// Issue queues a delivery. The actor must have the right to read the result.
func (s *Service) Issue(ctx context.Context, actor access.Actor, order Order) (catalog.Job, error) {
	result, err := s.Queries.Result(ctx, actor, order.QueryJobID)
	if err != nil {
		return catalog.Job{}, err
	}
	defer result.Close()
	if err := s.Destinations.MayUse(ctx, actor, order.To); err != nil {
		return catalog.Job{}, err
	}
	queried, err := s.Catalog.Job(ctx, order.QueryJobID)
	if err != nil {
		return catalog.Job{}, err
	}
	work := catalog.Work{
		Kind: Job, Title: queried.Title, Owner: actor.Principal, Database: queried.Database,
		LoadID: cmp.Or(order.LoadID, rand.Text()), DomainKey: order.DomainKey, ScheduledAt: queried.ScheduledAt,
	}
	work.Spec, err = json.Marshal(spec{Order: order, Others: result.Others, Timezone: query.OrderOf(queried.Work).Timezone})
	if err != nil {
		return catalog.Job{}, err
	}
	return s.Queue.Submit(ctx, work, nil)
}

func (s *Service) run(ctx context.Context, run *jobs.Run) error {
	stored := specOf(run.Work)
	actor, err := s.Accounts.ByPrincipal(ctx, run.Owner)
	if err != nil {
		return err
	}
	result, err := s.Queries.Result(ctx, actor, stored.QueryJobID)
	if err != nil {
		return err
	}
	defer result.Close()
	rows, err := result.ForExport(stored.Timezone)
	if err != nil {
		return err
	}
	// The counts are stored before the delivery, for a job that is cut off just after it.
	run.Report(record.Counts{Read: result.Rows, Loaded: result.Rows}, nil)
	if err := s.Destinations.Deliver(ctx, run, actor, stored.To, rows); err != nil {
		run.Report(record.Counts{}, nil)
		return err
	}
	return nil
}

func (s *Service) recover(ctx context.Context, job *catalog.Job) (bool, error) {
	return s.Destinations.Recover(ctx, job, specOf(job.Work).To)
}
