package catalog

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"time"

	"sluice/db/fault"
	"sluice/db/record"
)

// WorkflowJob is one run of a workflow. Its tasks' loads and queries are jobs of their own.
const WorkflowJob JobKind = "workflow"

// WorkflowRun is a workflow's job, with what it runs.
type WorkflowRun struct {
	Job
	ProjectID   int64
	Workflow    string
	SessionTime time.Time
	// Scheduled marks a run that the scheduler started.
	Scheduled bool
	// Pushed marks a run of the project's files, rather than of ones sent with it.
	Pushed bool
	// SessionID is the first of a chain of reruns, and RerunID the next, if any.
	SessionID, RerunID int64
}

func (r *WorkflowRun) own() columns {
	return columns{
		{"job_id", &r.ID}, {"project_id", &r.ProjectID}, {"workflow", &r.Workflow}, {"session_time", instant{&r.SessionTime}},
		{"scheduled", &r.Scheduled}, {"pushed", &r.Pushed}, {"session_id", &r.SessionID}, {"rerun_id", &r.RerunID},
	}
}

func (r *WorkflowRun) columns() columns { return slices.Concat(r.Job.columns(), r.own()) }

const (
	workflowRuns = "workflow_runs CROSS JOIN jobs ON jobs.id = job_id"
	// unfinishedRuns starts from the few jobs under way, not from the many runs.
	unfinishedRuns = "jobs CROSS JOIN workflow_runs ON jobs.id = job_id WHERE kind = 'workflow' AND " + unfinished
)

// WorkflowTask is how one task of a run has gone.
type WorkflowTask struct {
	ID, RunID      int64
	Name, Operator string
	// Status is empty until the task starts.
	Status             Status
	StartedAt, EndedAt time.Time
	Tries              int
	Error              string
	TaskOutcome
}

// TaskOutcome is what a task has done, which a retry or a rerun goes on from.
type TaskOutcome struct {
	// JobKey is the domain key of the task's job, stored before that job is.
	JobKey   string `json:"job_key,omitempty"`
	JobID    int64  `json:"job_id,omitempty"`
	Database string `json:"database,omitempty"`
	// Read names the databases whose values may be in the run's log and errors.
	Read []string `json:"read,omitempty"`
	// Changes marks a task that changes data, and so is never done twice.
	Changes bool `json:"changes,omitempty"`
	// Steps names the changes that a td_ddl> has made.
	Steps   []string `json:"steps,omitempty"`
	Records int64    `json:"records,omitempty"`
	// TaskRow is what store_last_results kept, and Rows what a td_for_each> goes through.
	TaskRow
	Rows []TaskRow `json:"rows,omitzero"`
	// Content is the reply that store_content kept.
	Content *string `json:"content,omitempty"`
	// Download is the file that is to hold the job's result.
	Download string `json:"download,omitempty"`
}

// TaskRow is a row of a query's result: the text of each column, and what kind of value it is.
type TaskRow struct {
	Row   map[string]string      `json:"row,omitzero"`
	Kinds map[string]record.Kind `json:"kinds,omitempty"`
}

func (t *WorkflowTask) columns() columns {
	return columns{
		{"id", &t.ID}, {"run_id", &t.RunID}, {"name", &t.Name}, {"operator", &t.Operator}, {"status", &t.Status},
		{"started_at", instant{&t.StartedAt}}, {"ended_at", instant{&t.EndedAt}}, {"tries", &t.Tries},
		{"error", &t.Error}, {"outcome", document{&t.TaskOutcome}},
	}
}

// NewWorkflowRun is all that is stored together when a run is queued.
type NewWorkflowRun struct {
	WorkflowRun
	Bundle Bundle
	Tasks  []WorkflowTask
	// RerunOf is the run that this one goes on from. A run has one rerun at most.
	RerunOf int64
	// Tick is how a scheduled run moves its workflow's due time.
	Tick *Tick
}

// CreateWorkflowRun stores a run. A pushed workflow never starts beside another
// run of itself: that is a fault.Conflict holding a *BusyError.
func (c *Catalog) CreateWorkflowRun(ctx context.Context, run *NewWorkflowRun) error {
	return c.transact(ctx, func(tx *sql.Tx) error {
		if run.Pushed {
			if err := run.joinSchedule(ctx, tx); err != nil {
				return err
			}
		}
		if err := insertJob(ctx, tx, &run.Job, run.Tick); err != nil {
			return err
		}
		if run.RerunOf == 0 {
			run.SessionID = run.ID
		} else if err := run.claim(ctx, tx); err != nil {
			return err
		}
		_, err := insert(ctx, tx, "workflow_runs", slices.Concat(run.own(), run.Bundle.columns()))
		for i := 0; err == nil && i < len(run.Tasks); i++ {
			run.Tasks[i].RunID = run.ID
			_, err = insert(ctx, tx, "workflow_tasks", run.Tasks[i].columns()[1:])
		}
		return err
	})
}

// joinSchedule makes a run of the pushed files count as one of its workflow's.
// It also waits for runs of files that were sent along, which the schedule does not know.
func (run *NewWorkflowRun) joinSchedule(ctx context.Context, tx *sql.Tx) error {
	if err := refuseBusy(ctx, tx, unfinishedRuns+" AND project_id = ? AND workflow = ?", run.ProjectID, run.Workflow); err != nil {
		return err
	}
	found, err := findWorkflows(ctx, tx, run.ProjectID, run.Workflow)
	if len(found) > 0 {
		run.ScheduleID = found[0].ScheduleID
	}
	return err
}

// claim takes the failed run that a rerun goes on from, which only one can.
func (run *NewWorkflowRun) claim(ctx context.Context, tx *sql.Tx) error {
	claimed, err := change(ctx, tx, `UPDATE workflow_runs SET rerun_id = ?, files = NULL, params = NULL WHERE job_id = ? AND rerun_id = 0`, run.ID, run.RerunOf)
	if err == nil && claimed == 0 {
		return fault.New(fault.Conflict, "this run of '%s' has just been started elsewhere", run.Title)
	}
	return err
}

func (c *Catalog) WorkflowRun(ctx context.Context, id int64) (WorkflowRun, error) {
	return find[WorkflowRun](ctx, c.reads, fmt.Sprint("Workflow run ", id), workflowRuns+" WHERE job_id = ?", id)
}

// WorkflowRunFilter selects runs, newest first. Only Limit is required.
type WorkflowRunFilter struct {
	ProjectID   int64
	Workflow    string
	SessionTime time.Time
	Before      int64
	Limit       int
}

func (c *Catalog) WorkflowRuns(ctx context.Context, f WorkflowRunFilter) ([]WorkflowRun, error) {
	where := &filter{}
	where.addIf(f.ProjectID != 0, "project_id = ?", f.ProjectID)
	where.addIf(f.Workflow != "", "workflow = ?", f.Workflow)
	where.addIf(!f.SessionTime.IsZero(), "session_time = ?", at(f.SessionTime))
	where.addIf(f.Before != 0, "job_id < ?", f.Before)
	return list[WorkflowRun](ctx, c.reads, workflowRuns+where.String()+" ORDER BY job_id DESC LIMIT ?", append(where.args, f.Limit)...)
}

func (c *Catalog) UnfinishedWorkflowRuns(ctx context.Context, projectID int64) ([]WorkflowRun, error) {
	return list[WorkflowRun](ctx, c.reads, unfinishedRuns+" AND project_id = ?", projectID)
}

// LastScheduledSession returns the latest session up to a time that the scheduler has started, or zero.
func (c *Catalog) LastScheduledSession(ctx context.Context, projectID int64, workflow string, upTo time.Time) (session time.Time, err error) {
	err = c.reads.QueryRowContext(ctx, `SELECT max(session_time) FROM workflow_runs
		WHERE scheduled AND project_id = ? AND workflow = ? AND session_time <= ?`, projectID, workflow, at(upTo)).Scan(instant{&session})
	return session, err
}

func (c *Catalog) WorkflowRunBundle(ctx context.Context, id int64) (Bundle, error) {
	return find[Bundle](ctx, c.reads, fmt.Sprint("Workflow run ", id), "workflow_runs WHERE job_id = ?", id)
}

// TrimWorkflowRun drops the files of a run that has ended, unless a rerun would need them.
func (c *Catalog) TrimWorkflowRun(ctx context.Context, job Job) error {
	return c.exec(ctx, `UPDATE workflow_runs SET files = iif(pushed OR ?1, NULL, files), params = iif(?1, NULL, params) WHERE job_id = ?2`,
		job.Status == Success, job.ID)
}

func (c *Catalog) WorkflowTasks(ctx context.Context, runID int64) ([]WorkflowTask, error) {
	return list[WorkflowTask](ctx, c.reads, "workflow_tasks WHERE run_id = ? ORDER BY id", runID)
}

// AddWorkflowTask stores a task that an operator has made during its run, and gives it its ID.
func (c *Catalog) AddWorkflowTask(ctx context.Context, task *WorkflowTask) (err error) {
	task.ID, err = insert(ctx, c.writes, "workflow_tasks", task.columns()[1:])
	return err
}

func (c *Catalog) SaveWorkflowTask(ctx context.Context, task *WorkflowTask) error {
	return update(ctx, c.writes, "workflow_tasks", task.columns()[1:], task.ID)
}

// Loader names a source or a workflow's task, and the database that it loads.
type Loader struct{ Name, Database string }

func (l *Loader) columns() columns { return columns{{"name", &l.Name}, {"database", &l.Database}} }

// TasksReading returns the workflows' tasks whose loads, as far as their jobs are kept, have used an authentication.
func (c *Catalog) TasksReading(ctx context.Context, authenticationID int64) ([]Loader, error) {
	return list[Loader](ctx, c.reads, `(SELECT DISTINCT title AS name, database FROM jobs WHERE kind IN (?, ?) AND source_id = 0 AND parent_id = 0
		AND CASE WHEN json_valid(spec) THEN spec ->> '$.task' AND spec ->> '$.config.in.td_authentication_id' = CAST(? AS TEXT) END) ORDER BY name`,
		LoadJob, TablesJob, authenticationID)
}
