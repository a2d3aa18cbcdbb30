// Package history shows people the jobs that they may see, and cancels or repeats them.
package history

import (
	"context"

	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/db/storage"
	"sluice/jobs"
	"sluice/jobs/kind"
	"sluice/jobs/team/access"
)

type Service struct {
	Catalog *catalog.Catalog
	Kinds   *kind.Registry
	Queue   *jobs.Queue
}

// Job is a job with what it is doing at this moment.
type Job struct {
	catalog.Job
	Progress jobs.Progress
	// OwnerName is the email of whoever the job acts as.
	OwnerName string
	// Label names its kind to people.
	Label string

	kinds *kind.Registry
}

// Describe asks the job's kind what there is to show of it.
func (j Job) Describe() (kind.Description, error) { return j.kinds.Describe(j.Job) }

// Target returns the table that the job writes, or nil.
func (j Job) Target() *kind.Target { return j.kinds.Target(j.Job) }

// HasRows reports whether the job's counts tell of rows. A backup has none of its own, and a statement that writes gives only a count.
func (j Job) HasRows() bool {
	if j.Status != catalog.Success || j.Database == "" && j.Counts.Read == 0 {
		return false
	}
	description, err := j.Describe()
	return err == nil && (description.Query == nil || !description.Query.OnlyCounts)
}

// Undone reports whether all that the job changed has been taken back.
func (j Job) Undone(ctx context.Context) bool { return j.nextToUndo(ctx).State == storage.Undone }

func (j Job) nextToUndo(ctx context.Context) kind.Commit {
	if !j.Status.Finished() {
		return kind.Commit{}
	}
	// A database that cannot be read must not hide its jobs.
	commit, _ := j.kinds.NextToUndo(ctx, j.Job)
	return commit
}

// Offers are what an actor may do with a job.
type Offers struct {
	Cancel, RunAgain, Undo bool
}

func (s *Service) Offers(ctx context.Context, actor access.Actor, job Job) Offers {
	offers := Offers{Cancel: s.Kinds.MayCancel(actor, job.Job) == nil}
	its := s.Kinds.Named(job.Kind)
	if its.RunAgain != nil && job.Status.Finished() {
		offers.RunAgain = its.MayRunAgain(ctx, actor, job.Job)
	}
	if commit := job.nextToUndo(ctx); s.Kinds.CanUndo(ctx, commit) {
		offers.Undo = actor.Can(access.Write, access.Database(commit.Database))
	}
	return offers
}

// List leaves scratch jobs out, unless the filter names their kind.
func (s *Service) List(ctx context.Context, actor access.Actor, filter catalog.JobFilter) ([]Job, error) {
	if err := actor.May(access.Read, access.Object{}); err != nil {
		return nil, err
	}
	filter.Except = s.Kinds.Scratch()
	// A list shows a run of many tables once, and its page shows them.
	filter.NoParts = filter.ParentID == 0 && filter.IDs == nil
	found, err := s.visible(ctx, actor, filter)
	if err != nil {
		return nil, err
	}
	return s.describe(ctx, found...)
}

func (s *Service) Get(ctx context.Context, actor access.Actor, id int64) (Job, error) {
	job, err := s.Catalog.Job(ctx, id)
	return s.show(ctx, actor, job, err)
}

func (s *Service) ByDomainKey(ctx context.Context, actor access.Actor, key string) (Job, error) {
	job, err := s.Catalog.JobByDomainKey(ctx, key)
	return s.show(ctx, actor, job, err)
}

// Await returns a job once it has ended, or as it stands when ctx ends.
func (s *Service) Await(ctx context.Context, actor access.Actor, id int64) (Job, error) {
	if job, err := s.Get(context.WithoutCancel(ctx), actor, id); err != nil {
		return job, err
	}
	job, err := s.Queue.Await(ctx, id)
	return s.show(context.WithoutCancel(ctx), actor, job, err)
}

// Log returns a job's lines after the one with a given id.
func (s *Service) Log(ctx context.Context, actor access.Actor, id, after int64) ([]catalog.LogLine, error) {
	if _, err := s.Get(ctx, actor, id); err != nil {
		return nil, err
	}
	return s.Catalog.Log(ctx, id, after)
}

// Kill cancels a job and returns the status that it had.
func (s *Service) Kill(ctx context.Context, actor access.Actor, id int64) (catalog.Status, error) {
	job, err := s.Get(ctx, actor, id)
	if err == nil {
		err = s.Kinds.MayCancel(actor, job.Job)
	}
	if err != nil {
		return "", err
	}
	return s.Queue.Kill(ctx, id)
}

// RunAgain repeats a job, if its kind can.
func (s *Service) RunAgain(ctx context.Context, actor access.Actor, id int64, again kind.Again) (catalog.Job, error) {
	job, err := s.Get(ctx, actor, id)
	if err != nil {
		return catalog.Job{}, err
	}
	repeat := s.Kinds.Named(job.Kind).RunAgain
	if repeat == nil {
		return catalog.Job{}, fault.New(fault.Invalid, "job %d cannot be run again in this way", id)
	}
	return repeat(ctx, actor, job.Job, again)
}

func (s *Service) show(ctx context.Context, actor access.Actor, job catalog.Job, err error) (Job, error) {
	if err == nil {
		err = s.Kinds.MayRead(ctx, actor, job)
	}
	if err != nil {
		return Job{}, err
	}
	described, err := s.describe(ctx, job)
	if err != nil {
		return Job{}, err
	}
	return described[0], nil
}

func (s *Service) describe(ctx context.Context, found ...catalog.Job) ([]Job, error) {
	names := map[int64]string{}
	described := make([]Job, len(found))
	for i, job := range found {
		if names[job.Owner.UserID] == "" {
			user, err := s.Catalog.User(ctx, job.Owner.UserID)
			if err != nil {
				return nil, err
			}
			names[user.ID] = user.Email
		}
		described[i] = Job{
			Job: job, Progress: s.Queue.Progress(job.ID), OwnerName: names[job.Owner.UserID],
			Label: s.Kinds.Named(job.Kind).Label, kinds: s.Kinds,
		}
	}
	return described, nil
}
