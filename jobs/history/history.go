// Package history shows people the jobs that they may see, and cancels them.
package history

import (
	"context"

	"sluice/db/catalog"
	"sluice/jobs"
	"sluice/jobs/team/access"
)

type Service struct {
	Catalog *catalog.Catalog
	Queue   *jobs.Queue
}

// Job is a job with what it is doing at this moment.
type Job struct {
	catalog.Job
	Progress jobs.Progress
	// OwnerName is the email of whoever the job acts as.
	OwnerName string
}

func (s *Service) List(ctx context.Context, actor access.Actor, filter catalog.JobFilter) ([]Job, error) {
	if err := actor.May(access.Read, access.Object{}); err != nil {
		return nil, err
	}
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
		err = MayKill(actor, job.Job)
	}
	if err != nil {
		return "", err
	}
	return s.Queue.Kill(ctx, id)
}

// MayKill lets an editor cancel any job that they see, and a viewer their own queries.
func MayKill(actor access.Actor, job catalog.Job) error {
	if job.Kind == catalog.QueryJob && actor.Can(access.Use, access.OwnedBy(job.Owner.UserID)) {
		return nil
	}
	return actor.May(access.Write, access.Database(job.Database))
}

func (s *Service) show(ctx context.Context, actor access.Actor, job catalog.Job, err error) (Job, error) {
	if err == nil {
		err = s.mayRead(ctx, actor, job)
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
		described[i] = Job{Job: job, Progress: s.Queue.Progress(job.ID), OwnerName: names[job.Owner.UserID]}
	}
	return described, nil
}
