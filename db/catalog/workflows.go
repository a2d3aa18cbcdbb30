package catalog

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"time"
)

// Project is a folder of workflows, with its secrets and its runs.
type Project struct {
	ID      int64
	Name    string
	OwnerID int64
	// The rest is zero until the first push. Runs act as PushedBy.
	Bundle
	PushedBy Principal
	PushedAt time.Time
}

// Bundle is what a workflow runs from. Files and Params are sealed, since
// either may hold a password.
type Bundle struct {
	Files, Params []byte
	// Directory is the project's folder, if that is on this machine.
	Directory string
}

func (b *Bundle) columns() columns {
	return columns{{"files", &b.Files}, {"params", &b.Params}, {"directory", &b.Directory}}
}

func (p *Project) columns() columns {
	return slices.Concat(columns{
		{"id", &p.ID}, {"name", &p.Name}, {"owner_id", &p.OwnerID}, {"pushed_by", nullable[int64]{&p.PushedBy.UserID}},
		{"pushed_locally", &p.PushedBy.Local}, {"pushed_at", instant{&p.PushedAt}},
	}, p.Bundle.columns())
}

// Workflow is one of a pushed project's workflows, and where its schedule stands.
type Workflow struct {
	Scheduled
	ProjectID int64
}

func (w *Workflow) definition() columns {
	return append(w.Timing.columns(), column{"project_id", &w.ProjectID}, column{"name", &w.Name})
}

func (w *Workflow) columns() columns { return append(w.definition(), column{"id", &w.ID}) }

// ProjectSecret is a value that ${secret:name} stands for.
type ProjectSecret struct {
	ProjectID int64
	Name      string
	Sealed    []byte
	// Address is where the secret was first sent, and so the only place that it may go.
	Address string
	SetAt   time.Time
}

func (s *ProjectSecret) columns() columns {
	return columns{{"project_id", &s.ProjectID}, {"name", &s.Name}, {"sealed", &s.Sealed}, {"address", &s.Address}, {"set_at", instant{&s.SetAt}}}
}

// EnsureProject returns the project of a name, which it makes for an owner if there is none.
func (c *Catalog) EnsureProject(ctx context.Context, name string, ownerID int64) (Project, error) {
	cs := (&Project{Name: name, OwnerID: ownerID}).columns()[1:]
	if err := c.exec(ctx, "INSERT OR IGNORE"+cs.into("workflow_projects"), cs.fields()...); err != nil {
		return Project{}, err
	}
	return c.ProjectByName(ctx, name)
}

func (c *Catalog) Project(ctx context.Context, id int64) (Project, error) {
	return find[Project](ctx, c.reads, fmt.Sprint("Project ", id), "workflow_projects WHERE id = ?", id)
}

func (c *Catalog) ProjectByName(ctx context.Context, name string) (Project, error) {
	return find[Project](ctx, c.reads, fmt.Sprintf("Project '%s'", name), "workflow_projects WHERE name = ?", name)
}

func (c *Catalog) Projects(ctx context.Context) ([]Project, error) {
	return list[Project](ctx, c.reads, "workflow_projects ORDER BY name")
}

// DeleteProject removes a project with its secrets, schedules and runs. Their jobs stay.
func (c *Catalog) DeleteProject(ctx context.Context, id int64) error {
	return c.exec(ctx, `DELETE FROM workflow_projects WHERE id = ?`, id)
}

// PushProject replaces a project's files and workflows. A workflow stays paused,
// and one whose schedule is unchanged still owes the runs that it has missed.
func (c *Catalog) PushProject(ctx context.Context, project Project, workflows []Workflow) error {
	return c.transact(ctx, func(tx *sql.Tx) error {
		names := make([]string, len(workflows))
		for i, w := range workflows {
			names[i], w.ProjectID = w.Name, project.ID
			cs := w.definition()
			if _, err := tx.ExecContext(ctx, "INSERT"+cs.into("workflows")+`
				ON CONFLICT (project_id, name) DO UPDATE SET cron = excluded.cron, timezone = excluded.timezone, delay = excluded.delay,
				due_at = CASE WHEN paused THEN NULL
					WHEN (cron, timezone, delay) = (excluded.cron, excluded.timezone, excluded.delay)
					THEN coalesce(min(due_at, excluded.due_at), excluded.due_at)
					ELSE excluded.due_at END`, cs.fields()...); err != nil {
				return err
			}
		}
		if _, err := tx.ExecContext(ctx, `DELETE FROM workflows WHERE project_id = ? AND name NOT IN (SELECT value FROM json_each(?))`,
			project.ID, document{names}); err != nil {
			return err
		}
		return update(ctx, tx, "workflow_projects", project.columns()[1:], project.ID)
	})
}

func (c *Catalog) Workflows(ctx context.Context, projectID int64) ([]Workflow, error) {
	return list[Workflow](ctx, c.reads, "workflows WHERE project_id = ? ORDER BY name", projectID)
}

func (c *Catalog) Workflow(ctx context.Context, id int64) (Workflow, error) {
	return find[Workflow](ctx, c.reads, fmt.Sprint("Workflow ", id), "workflows WHERE id = ?", id)
}

func (c *Catalog) WorkflowByName(ctx context.Context, project Project, name string) (Workflow, error) {
	return find[Workflow](ctx, c.reads, fmt.Sprintf("Workflow '%s' of project '%s'", name, project.Name),
		"workflows WHERE project_id = ? AND name = ?", project.ID, name)
}

// PauseWorkflow stops or resumes a schedule.
func (c *Catalog) PauseWorkflow(ctx context.Context, id int64, paused bool, dueAt time.Time) error {
	return c.exec(ctx, `UPDATE workflows SET paused = ?1, due_at = iif(?1, NULL, ?2) WHERE id = ?3 AND paused != ?1`, paused, at(dueAt), id)
}

func (c *Catalog) ProjectSecrets(ctx context.Context, projectID int64) ([]ProjectSecret, error) {
	return list[ProjectSecret](ctx, c.reads, "workflow_secrets WHERE project_id = ? ORDER BY name", projectID)
}

func (c *Catalog) SetProjectSecret(ctx context.Context, secret ProjectSecret) error {
	return c.replace(ctx, "workflow_secrets", secret.columns())
}

// BindProjectSecret gives a secret its address, unless it has one or has been set again.
func (c *Catalog) BindProjectSecret(ctx context.Context, secret ProjectSecret) error {
	return c.exec(ctx, `UPDATE workflow_secrets SET address = ? WHERE project_id = ? AND name = ? AND sealed = ? AND address = ''`,
		secret.Address, secret.ProjectID, secret.Name, secret.Sealed)
}

func (c *Catalog) DeleteProjectSecret(ctx context.Context, project Project, name string) error {
	const which = "workflow_secrets WHERE project_id = ? AND name = ?"
	if _, err := find[ProjectSecret](ctx, c.reads, fmt.Sprintf("Secret '%s' of project '%s'", name, project.Name), which, project.ID, name); err != nil {
		return err
	}
	return c.exec(ctx, "DELETE FROM "+which, project.ID, name)
}
