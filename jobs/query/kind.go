package query

import (
	"cmp"
	"context"

	"sluice/db/catalog"
	"sluice/db/record"
	"sluice/db/storage"
	"sluice/jobs"
	"sluice/jobs/kind"
	"sluice/jobs/team/access"
)

// Register adds queries to the kinds of job, and the saved ones to the scheduler.
func (s *Service) Register() {
	s.Kinds.Add(kind.Kind{
		Name: catalog.QueryJob, Label: "Query",
		Handler: jobs.Handler{Workers: workers, Run: s.run, Retried: true, Recover: s.recover},
		Target:  targetOf, Committed: s.reportCommit, Describe: describe,
		Databases: otherDatabases, MayRead: mayRead, OwnerCancels: true,
		RunAgain: s.runAgain, MayRunAgain: s.mayRunAgain,
	})
	s.Scheduler.Add(s.Subject())
}

// targetOf returns the job's last commit, which leads to the earlier ones.
func targetOf(job catalog.Job) (target *kind.Target) {
	order := stored(job.Work)
	for _, write := range order.Writes {
		place := write.place(job.Database)
		target = &kind.Target{Database: place.Database, Table: place.Table, LoadID: write.loadID(job.LoadID), Earlier: target}
	}
	if into := order.Into; into != nil {
		target = &kind.Target{Database: into.Database, Table: into.Table, Mode: into.Mode, MergeKeys: into.MergeKeys, Earlier: target}
	}
	return target
}

// endsInCommit reports whether a job has done all its work once its last commit is in the ledger.
func (o Order) endsInCommit() bool {
	return o.Into != nil || o.endsInWrite()
}

func (o Order) endsInWrite() bool { return len(o.Writes) > 0 && o.Writes[len(o.Writes)-1].Last }

func (s *Service) reportCommit(_ context.Context, job *catalog.Job, entry storage.Entry) error {
	report := ReportOf(*job)
	if stored(job.Work).Into == nil {
		err := s.storeCount(job.ID, &report, entry.Counts.Loaded+entry.Counts.Deleted)
		job.Report, job.Counts = report.encode(), record.Counts{Read: 1, Loaded: 1}
		return err
	}
	report.Entry = &entry
	job.Report = report.encode()
	// A query's counts are those of its result, even where a merge loaded fewer.
	job.Counts = record.Counts{Read: entry.Counts.Read, Loaded: entry.Counts.Read}
	return nil
}

func describe(job catalog.Job) (kind.Description, error) {
	order, report := stored(job.Work), ReportOf(job)
	return kind.Description{
		Result: order.ResultURL(),
		Type:   cmp.Or(order.Engine, "presto"),
		Query: &kind.Query{
			SQL: order.SQL, Priority: order.Priority, RetryLimit: order.RetryLimit,
			Columns: report.Columns, Size: report.Size, OnlyCounts: order.endsInWrite(),
		},
	}, nil
}

// otherDatabases returns those that a query read or wrote besides its own.
func otherDatabases(job catalog.Job) []string {
	databases := ReportOf(job).Others
	for target := targetOf(job); target != nil; target = target.Earlier {
		databases = append(databases, target.Database)
	}
	return databases
}

// mayRead hides a query that has not run to its end from those who are shut
// out of some database, since nobody knows yet which databases its text names.
func mayRead(_ context.Context, actor access.Actor, job catalog.Job) error {
	if job.Status == catalog.Success || len(actor.Closed) == 0 {
		return nil
	}
	return kind.MustOwn(actor, job)
}

func (s *Service) runAgain(ctx context.Context, actor access.Actor, job catalog.Job, _ kind.Again) (catalog.Job, error) {
	return s.Issue(ctx, actor, OrderOf(job.Work))
}

func (s *Service) mayRunAgain(ctx context.Context, actor access.Actor, job catalog.Job) bool {
	return s.MayRun(ctx, actor, OrderOf(job.Work))
}

// MayRun is for pages, which offer only what can be done.
func (s *Service) MayRun(ctx context.Context, actor access.Actor, order Order) bool {
	return s.check(ctx, actor, order) == nil
}
