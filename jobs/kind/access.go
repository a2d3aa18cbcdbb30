package kind

import (
	"context"
	"fmt"

	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/jobs/team/access"
)

// MayRead decides who sees a job, and so its log and its rejects. To anyone else it does not exist.
func (r *Registry) MayRead(ctx context.Context, actor access.Actor, job catalog.Job) error {
	kind := r.Named(job.Kind)
	err := r.MayReadDatabases(actor, job)
	if err == nil && actor.ImportOnly {
		err = mayImport(actor, kind, job)
	}
	if err == nil && kind.MayRead != nil {
		err = kind.MayRead(ctx, actor, job)
	}
	return access.Hide(err, fmt.Sprint("Job ", job.ID))
}

// MayReadDatabases refuses whoever may not read every database that a job touched.
func (r *Registry) MayReadDatabases(actor access.Actor, job catalog.Job) error {
	databases := []string{job.Database}
	if others := r.Named(job.Kind).Databases; others != nil {
		databases = append(databases, others(job)...)
	}
	for _, database := range databases {
		if err := actor.May(access.Read, access.Database(database)); err != nil {
			return err
		}
	}
	return nil
}

func mayImport(actor access.Actor, kind Kind, job catalog.Job) error {
	if !kind.Imports {
		return fault.New(fault.NotFound, "not an import")
	}
	return MustOwn(actor, job)
}

// MustOwn hides a job from all but its owner and the admins.
func MustOwn(actor access.Actor, job catalog.Job) error {
	if !actor.Can(access.Use, access.OwnedBy(job.Owner.UserID)) {
		return fault.New(fault.NotFound, "not the actor's job")
	}
	return nil
}

// MayCancel lets an editor cancel any job that they see.
func (r *Registry) MayCancel(actor access.Actor, job catalog.Job) error {
	if r.Named(job.Kind).OwnerCancels && MustOwn(actor, job) == nil {
		return nil
	}
	return actor.May(access.Write, access.Database(job.Database))
}
