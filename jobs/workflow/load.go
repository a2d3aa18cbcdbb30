package workflow

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/db/storage"
	"sluice/jobs/source"
	"sluice/jobs/source/runner"
	"sluice/jobs/team/access"
	"sluice/jobs/workflow/dig"
)

// prepareLoad reads a td_load> task: a config in a file or inline, or a saved source.
func (s *session) prepareLoad(ctx context.Context, step *dig.Step) action {
	a := action{leaves: dig.PendingJobResults()}
	given := step.OneOf("config", "name")
	switch {
	case given == nil:
	case given.Key == "config":
		a.do = s.loadConfig(ctx, step, given)
	default:
		switch name := step.Value(given); {
		case name.Pending:
			step.Unread()
		case given.Key == "name" || !dig.IsConfig(name.String()):
			a.do = s.runSource(ctx, step, given, name.String())
		default:
			file, err := dig.ReadYAML(s.folder.Files, given.Place, step.Path(name.String()))
			step.Fail(err)
			if err == nil {
				a.do = s.loadConfig(ctx, step, file)
			}
		}
	}
	return a
}

func (s *session) loadConfig(ctx context.Context, step *dig.Step, root *dig.Node) func(context.Context, *running) error {
	node := step.Param("table")
	if node == nil {
		step.Fail(step.Command.Errorf("%s needs a table; add `table: NAME` to the task, or to `td:` under _export", step.Operator))
		return nil
	}
	into := s.table(step, node)
	s.noteUse(step, Use{Loads: storage.Place{Database: into.database, Table: into.table}})
	// The job finds out whether the cursor is this task's.
	var resumed bool
	if step.Err() == nil {
		var err error
		resumed, err = s.Runner.HasTaskCursor(ctx, into.database, into.table)
		step.FailAt(node, err)
	}
	t := readTemplate(step, root)
	checked := s.checkConfig(ctx, t, resumed)
	if checked.Config.ManyTables() {
		step.Fail(step.Command.Errorf("%s cannot run a config that lists tables; save it as a source, and give that source's name", step.Operator))
	}

	return func(ctx context.Context, task *running) error {
		spec := runner.Spec{
			Config: checked.Config, InferTime: true, Task: true, Notes: append([]string{task.origin()}, checked.Config.Warnings...),
		}
		if checked.Incremental() {
			spec.Source = runner.TaskCursors + strings.ToLower(s.project.Name) + step.Name
		}
		if err := s.bind(ctx, t.secretNames()); err != nil {
			return err
		}
		return task.load(ctx, into, func(key string) (catalog.Job, error) {
			return s.Runner.Submit(ctx, catalog.Work{
				Title: s.project.Name + "/" + step.Name[1:], Owner: s.actor.Principal, Database: into.database, Table: into.table,
				Secrets: checked.Secrets, DomainKey: key, ScheduledAt: s.run.ScheduledAt,
			}, spec, nil)
		})
	}
}

func (s *session) runSource(ctx context.Context, step *dig.Step, node *dig.Node, name string) func(context.Context, *running) error {
	saved, err := s.Sources.ByName(ctx, s.actor, name)
	switch missing := fault.KindOf(err) == fault.NotFound; {
	case missing && s.lacks != nil:
		s.lacks.sources[name], err = true, nil
	case missing:
		err = fmt.Errorf("no saved source is named '%s', and a load config's name ends in .yml or .yaml", name)
	case err == nil:
		err = s.actor.May(access.Write, access.Database(saved.Database))
	}
	step.FailAt(node, err)

	return func(ctx context.Context, task *running) error {
		return task.load(ctx, place{saved.Database, saved.Table}, func(key string) (catalog.Job, error) {
			for {
				job, err := s.Sources.Run(ctx, s.actor, saved.ID, source.RunOrder{ScheduledAt: s.run.SessionTime, DomainKey: key})
				busy, isBusy := errors.AsType[*catalog.BusyError](err)
				if !isBusy {
					return job, err
				}
				task.logf("waits for job %d of the same source", busy.Job.ID)
				if _, err := s.Queue.Await(ctx, busy.Job.ID); err != nil {
					return job, err
				}
			}
		})
	}
}

func (r *running) load(ctx context.Context, into place, issue issuer) error {
	r.state.Changes = true
	_, err := r.child(ctx, into.database, "loads "+into.String(), issue)
	return err
}

// origin opens the log of a task's job.
func (r *running) origin() string {
	return fmt.Sprintf("Task %s of workflow run %d", r.state.Name, r.job.ID)
}
