package workflow

import (
	"context"
	"errors"
	"maps"
	"slices"

	"sluice/db/catalog"
	"sluice/jobs/team/access"
	"sluice/jobs/workflow/dig"
)

// Needs is what sound workflows still lack before they can run.
type Needs struct {
	Secrets         []string `json:"unset_secrets,omitempty"`
	Authentications []string `json:"missing_authentications,omitempty"`
	// Sources and Queries are saved ones.
	Sources []string `json:"missing_sources,omitempty"`
	Queries []string `json:"missing_queries,omitempty"`
	// Variables must be given to each run.
	Variables []string `json:"unset_variables,omitempty"`
	// MailServer says that a mail> names no authentication, and that there is none for email.
	MailServer bool `json:"needs_mail_server,omitempty"`
}

// lacking gathers Needs during a check.
type lacking struct {
	secrets, authentications, sources, queries, variables map[string]bool
	mailServer                                            bool
}

func newLacking() *lacking {
	return &lacking{
		secrets: map[string]bool{}, authentications: map[string]bool{}, sources: map[string]bool{}, queries: map[string]bool{}, variables: map[string]bool{},
	}
}

// Check goes through the order's workflow, or through all those in its files, as a
// push would. It stores and runs nothing, and connects to nothing.
func (s *Service) Check(ctx context.Context, actor access.Actor, order Order) (workflows []string, needs Needs, err error) {
	project, err := s.claim(ctx, actor, order.Project)
	if err != nil {
		return nil, Needs{}, err
	}
	parsed, needs, err := s.checkFolder(ctx, actor, project, order)
	for _, workflow := range parsed {
		workflows = append(workflows, workflow.Name)
	}
	return workflows, needs, err
}

func (s *Service) checkFolder(ctx context.Context, actor access.Actor, project catalog.Project, order Order) ([]*dig.Workflow, Needs, error) {
	parsed, err := order.parse()
	if err != nil {
		return nil, Needs{}, err
	}
	lacks := newLacking()
	var problems []error
	for _, workflow := range parsed {
		session := &session{Service: s, actor: actor, project: project, folder: order.Folder, workflow: workflow, lacks: lacks}
		session.run.SessionTime, _ = workflow.SessionTime("", s.Clock.Now()) // The default cannot be wrong.
		problems = append(problems, session.check(ctx))
	}
	needs := Needs{
		Secrets: slices.Sorted(maps.Keys(lacks.secrets)), Authentications: slices.Sorted(maps.Keys(lacks.authentications)),
		Sources: slices.Sorted(maps.Keys(lacks.sources)), Queries: slices.Sorted(maps.Keys(lacks.queries)),
		Variables: slices.Sorted(maps.Keys(lacks.variables)), MailServer: lacks.mailServer,
	}
	return parsed, needs, errors.Join(problems...)
}

func (o Order) parse() ([]*dig.Workflow, error) {
	if err := o.check(); err != nil {
		return nil, err
	}
	if o.Workflow == "" {
		return dig.ParseAll(o.Files)
	}
	workflow, err := dig.Parse(o.Files, o.Workflow+dig.Extension)
	return []*dig.Workflow{workflow}, err
}

// checker goes through a workflow's tasks without running any.
type checker struct {
	*session
	tasks    int
	problems []error
}

func (s *session) checkTasks(ctx context.Context) error {
	if s.checked == nil {
		s.checked = map[string]bool{}
	}
	c := &checker{session: s}
	c.task(ctx, s.workflow.Root, s.scope)
	if sla := s.workflow.SLA; sla != nil && sla.Task != nil {
		root, _ := s.workflow.Root.Enter(s.scope) // Its mistakes have been noted.
		c.task(ctx, sla.Task, root.Scope)
	}
	return errors.Join(c.problems...)
}

// fail notes a mistake once, however often a loop comes to it.
func (c *checker) fail(err error) {
	const mostShown = 20
	same := func(noted error) bool { return noted.Error() == err.Error() }
	if err != nil && len(c.problems) < mostShown && !slices.ContainsFunc(c.problems, same) {
		c.problems = append(c.problems, err)
	}
}

func (c *checker) task(ctx context.Context, task *dig.Task, outer dig.Scope) (left dig.Results) {
	c.tasks++
	if c.tasks > dig.MaxRunTasks {
		c.fail(errTooManyTasks)
		return left
	}
	step, err := task.Enter(outer)
	c.fail(err)
	var branches []dig.Branch
	if err == nil || task.Operator == "" {
		left = c.prepare(ctx, step).leaves
		if task.Operator == dig.Require {
			c.checkRequired(ctx, step)
		}
		branches = step.Branches(c.folder.Files, nil, true)
		c.fail(step.Done())
	}
	for _, branch := range branches {
		scope := branch.Scope
		if step.Parallel == 0 {
			scope = scope.After(left)
		}
		left = left.Then(c.task(ctx, branch.Task, scope))
	}
	if task.OnError != nil {
		c.task(ctx, task.OnError, step.Scope.AfterError(nil))
	}
	return left
}
