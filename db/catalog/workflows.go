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
	ID        int64
	ProjectID int64
	Name      string
	Timing
	Standing
}

func (w *Workflow) columns() columns {
	return slices.Concat(columns{{"id", &w.ID}, {"project_id", &w.ProjectID}, {"name", &w.Name}}, w.Timing.columns(), w.Standing.columns())
}

var scheduledWorkflows = withSchedules("workflows", WorkflowSubject)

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
			names[i] = w.Name
			if err := pushWorkflow(ctx, tx, project.ID, w); err != nil {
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

func pushWorkflow(ctx context.Context, tx *sql.Tx, projectID int64, pushed Workflow) error {
	found, err := findWorkflows(ctx, tx, projectID, pushed.Name)
	if err != nil {
		return err
	}
	if len(found) == 0 {
		pushed.ID, err = insert(ctx, tx, "workflows", columns{{"project_id", projectID}, {"name", pushed.Name}})
		if err != nil {
			return err
		}
	} else {
		pushed.ID = found[0].ID
		pushed.Timing = timingAfterPush(found[0].Timing, pushed.Timing)
	}
	_, err = setTiming(ctx, tx, WorkflowSubject, pushed.ID, pushed.Timing)
	return err
}

func timingAfterPush(before, pushed Timing) Timing {
	if before.Paused {
		pushed.Paused, pushed.DueAt, pushed.StaleAt = true, time.Time{}, time.Time{}
		return pushed
	}
	unchanged := before.Cron == pushed.Cron && before.Timezone == pushed.Timezone && before.Delay == pushed.Delay
	if !unchanged || before.DueAt.IsZero() || pushed.DueAt.IsZero() || before.DueAt.After(pushed.DueAt) {
		return pushed
	}
	pushed.DueAt = before.DueAt
	if !before.StaleAt.IsZero() {
		pushed.StaleAt = before.StaleAt
	}
	return pushed
}

// findWorkflows returns a project's workflow of a name, or none.
func findWorkflows(ctx context.Context, db executor, projectID int64, name string) ([]Workflow, error) {
	return list[Workflow](ctx, db, scheduledWorkflows+" WHERE project_id = ? AND name = ?", projectID, name)
}

func (c *Catalog) Workflows(ctx context.Context, projectID int64) ([]Workflow, error) {
	return list[Workflow](ctx, c.reads, scheduledWorkflows+" WHERE project_id = ? ORDER BY name", projectID)
}

func (c *Catalog) Workflow(ctx context.Context, id int64) (Workflow, error) {
	return find[Workflow](ctx, c.reads, fmt.Sprint("Workflow ", id), scheduledWorkflows+" WHERE id = ?", id)
}

func (c *Catalog) WorkflowByName(ctx context.Context, project Project, name string) (Workflow, error) {
	return find[Workflow](ctx, c.reads, fmt.Sprintf("Workflow '%s' of project '%s'", name, project.Name),
		scheduledWorkflows+" WHERE project_id = ? AND name = ?", project.ID, name)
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
