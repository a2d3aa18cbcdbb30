package workflow

import (
	"context"

	"sluice/db/catalog"
	"sluice/db/storage"
	"sluice/jobs/query"
	"sluice/jobs/team/access"
	"sluice/jobs/workflow/dig"
)

// Use is a task of a pushed workflow that runs a query of its own, or loads a table.
type Use struct {
	Project  string
	Workflow catalog.Workflow
	Task     string
	// Order is zero for a load, and Loads for a query.
	Order query.Order
	Loads storage.Place
}

// Uses returns such tasks as a check finds them, so names that only a run can work out are missing.
func (s *Service) Uses(ctx context.Context, actor access.Actor) (all []Use, _ error) {
	if err := actor.May(access.Read, access.Object{}); err != nil {
		return nil, err
	}
	projects, err := s.Catalog.Projects(ctx)
	if err != nil {
		return nil, err
	}
	for _, project := range projects {
		workflows, err := s.Catalog.Workflows(ctx, project.ID)
		if err != nil {
			return nil, err
		}
		for _, workflow := range workflows {
			all = append(all, s.usesOf(ctx, project, workflow)...)
		}
	}
	return all, nil
}

// usesOf goes as far as it can in a workflow with a mistake, which its runs report.
func (s *Service) usesOf(ctx context.Context, project catalog.Project, workflow catalog.Workflow) (uses []Use) {
	session, err := s.pushed(ctx, project, workflow.Name)
	if err != nil {
		return nil
	}
	session.run.SessionTime, _ = session.workflow.SessionTime("", s.Clock.Now()) // The default cannot be wrong.
	session.lacks = newLacking()
	session.used = func(use Use) {
		use.Project, use.Workflow = project.Name, workflow
		uses = append(uses, use)
	}
	_ = session.check(ctx)
	return uses
}

func (s *session) noteUse(step *dig.Step, use Use) {
	if s.used != nil {
		use.Task = step.Name
		s.used(use)
	}
}
