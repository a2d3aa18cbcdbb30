// Package workflow keeps projects of workflows, and runs their tasks as jobs.
package workflow

import (
	"context"
	"errors"
	"maps"
	"sync"

	"github.com/jonboulle/clockwork"

	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/db/secret"
	"sluice/jobs"
	"sluice/jobs/export/delivery"
	"sluice/jobs/export/destination"
	"sluice/jobs/kind"
	"sluice/jobs/query"
	"sluice/jobs/schedule"
	"sluice/jobs/source"
	"sluice/jobs/source/authentication"
	"sluice/jobs/source/runner"
	"sluice/jobs/table"
	"sluice/jobs/team/access"
	"sluice/jobs/workflow/dig"
)

// A run holds a worker only while it is checked.
const workers = 2

type Service struct {
	Catalog         *catalog.Catalog
	Kinds           *kind.Registry
	Queue           *jobs.Queue
	Scheduler       *schedule.Scheduler
	Accounts        *access.Accounts
	Runner          *runner.Service
	Sources         *source.Service
	Queries         *query.Service
	Tables          *table.Service
	Authentications *authentication.Service
	Destinations    *destination.Service
	Deliveries      *delivery.Service
	Box             *secret.Box
	Clock           clockwork.Clock

	// requiring keeps two tasks from starting the same session of a workflow.
	requiring sync.Mutex
}

// Folder is a project's files, with the variables given beside them.
type Folder struct {
	Files  dig.Files
	Params map[string]string
	// Directory is where the files are on this machine, if they are. A file
	// source's relative paths start there.
	Directory string
}

func (f Folder) check() error { return errors.Join(f.Files.Check(), dig.CheckParams(f.Params)) }

// with returns the folder with more variables, which win over its own.
func (f Folder) with(params map[string]string) Folder {
	merged := map[string]string{}
	maps.Copy(merged, f.Params)
	maps.Copy(merged, params)
	f.Params = merged
	return f
}

func (s *Service) seal(f Folder) catalog.Bundle {
	return catalog.Bundle{Files: s.Box.Seal(f.Files), Params: s.Box.Seal(f.Params), Directory: f.Directory}
}

func (s *Service) open(bundle catalog.Bundle) (Folder, error) {
	files, filesErr := s.Box.Open(bundle.Files)
	params, paramsErr := s.Box.Open(bundle.Params)
	if filesErr != nil || paramsErr != nil {
		return Folder{}, fault.New(fault.Invalid, "the project's files were encrypted with another secret key; put that key back, or push the project again")
	}
	return Folder{Files: files, Params: params, Directory: bundle.Directory}, nil
}

// mayManage decides who may push to a project, set its secrets and start its runs.
func mayManage(actor access.Actor, project catalog.Project) error {
	if err := actor.May(access.Write, access.Object{}); err != nil {
		return err
	}
	if !actor.Can(access.Use, access.OwnedBy(project.OwnerID)) {
		return fault.New(fault.Forbidden, "project '%s' belongs to someone else; ask them or an admin", project.Name).
			WithRemedy(fault.Do("Choose another name", fault.RenameProject, fault.Target{}))
	}
	return nil
}

// managed returns a project that the actor may change.
func (s *Service) managed(ctx context.Context, actor access.Actor, name string) (catalog.Project, error) {
	project, err := s.Catalog.ProjectByName(ctx, name)
	if err != nil {
		return project, err
	}
	return project, mayManage(actor, project)
}

// claim is managed, but a missing project is the actor's own, with an ID of 0 until store.
func (s *Service) claim(ctx context.Context, actor access.Actor, name string) (catalog.Project, error) {
	project, err := s.managed(ctx, actor, name)
	if fault.KindOf(err) != fault.NotFound {
		return project, err
	}
	if err := actor.May(access.Write, access.Object{}); err != nil {
		return project, err
	}
	return catalog.Project{Name: name, OwnerID: actor.UserID}, dig.CheckName("project", name)
}

func (s *Service) store(ctx context.Context, actor access.Actor, project catalog.Project) (catalog.Project, error) {
	if project.ID != 0 {
		return project, nil
	}
	project, err := s.Catalog.EnsureProject(ctx, project.Name, actor.UserID)
	if err != nil {
		return project, err
	}
	return project, mayManage(actor, project) // another may have taken the name meanwhile
}

// Push replaces a project's files, if every workflow in them is sound.
func (s *Service) Push(ctx context.Context, actor access.Actor, name string, folder Folder) (Needs, error) {
	project, err := s.claim(ctx, actor, name)
	if err != nil {
		return Needs{}, err
	}
	parsed, needs, err := s.checkFolder(ctx, actor, project, Order{Folder: folder})
	if err != nil {
		return Needs{}, err
	}
	now := s.Clock.Now()
	workflows := make([]catalog.Workflow, len(parsed))
	for i, workflow := range parsed {
		workflows[i] = catalog.Workflow{Name: workflow.Name, Timing: timingOf(workflow.Schedule, now)}
	}
	if project, err = s.store(ctx, actor, project); err != nil {
		return Needs{}, err
	}
	project.Bundle, project.PushedBy, project.PushedAt = s.seal(folder), actor.Principal, now
	defer s.Scheduler.Wake()
	return needs, s.Catalog.PushProject(ctx, project, workflows)
}

// Pushed returns what a project was last pushed with. That may hold
// passwords, so it is for those who may connect with its owner's credentials.
func (s *Service) Pushed(actor access.Actor, project catalog.Project) (Folder, error) {
	if err := actor.May(access.Connect, access.OwnedBy(project.OwnerID)); err != nil {
		return Folder{}, err
	}
	return s.open(project.Bundle)
}

// Delete removes a project with its secrets and runs, and cancels those under
// way. Its tables, their cursors and its jobs stay.
func (s *Service) Delete(ctx context.Context, actor access.Actor, name string) error {
	project, err := s.managed(ctx, actor, name)
	if err != nil {
		return err
	}
	runs, err := s.Catalog.UnfinishedWorkflowRuns(ctx, project.ID)
	if err == nil {
		err = s.Catalog.DeleteProject(ctx, project.ID)
	}
	for i := 0; err == nil && i < len(runs); i++ {
		err = s.Queue.Cancel(ctx, runs[i].ID)
	}
	return err
}
