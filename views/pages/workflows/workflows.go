// Package workflows has the pages of projects and of their runs.
package workflows

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/a-h/templ"

	"sluice/views/kit"
	"sluice/views/pages"
)

// Path is the list of all projects.
const Path = "/workflows"

func ProjectPath(name string) string { return Path + "/projects/" + url.PathEscape(name) }
func RunPath(id int64) string        { return fmt.Sprintf("%s/runs/%d", Path, id) }

func crumbs(more ...kit.Link) []kit.Link {
	return append([]kit.Link{pages.Workbench, {Label: "Workflows", Href: Path}}, more...)
}

// Project is a folder of workflows. PushedAt is zero if it has only secrets and runs.
type Project struct {
	Name       string
	PushedAt   time.Time
	Workflows  []Workflow
	Manageable bool
}

// Workflow is a pushed workflow. Its LastRun's ID is 0 if it has had none.
type Workflow struct {
	Name, Schedule    string
	Scheduled, Paused bool
	NextRunAt         time.Time
	LastRun           RunRow
}

func (p Project) action(w Workflow, label, verb string, icon kit.Icon) kit.Action {
	return kit.Action{Label: label, Icon: icon, Post: ProjectPath(p.Name) + "/workflows/" + url.PathEscape(w.Name) + "/" + verb, Withheld: !p.Manageable}
}

// actions are the buttons in a workflow's row.
func (p Project) actions(w Workflow) (actions []kit.Action) {
	switch {
	case w.Paused:
		actions = append(actions, p.action(w, "Resume Schedule", "resume", kit.IconClock))
	case w.Scheduled:
		actions = append(actions, p.action(w, "Pause Schedule", "pause", kit.IconPause))
	}
	return append(actions, p.action(w, "Run Now", "start", kit.IconPlay))
}

// RunRow is a run in a list.
type RunRow struct {
	ID int64
	// Title is the project and the workflow; Trigger says what started it.
	Title, Trigger, Status string
	Finished, Flagged      bool
	SessionTime, CreatedAt time.Time
	Took                   time.Duration
}

// Runs is one page of runs.
type Runs struct {
	Rows  []RunRow
	Pager templ.Component
}

func (r Runs) underWay() bool {
	return slices.ContainsFunc(r.Rows, func(row RunRow) bool { return !row.Finished })
}

// Secret is what may be shown of one.
type Secret struct {
	Key string
	// Address is the one place that it may go, or empty until its first use.
	Address string
	SetAt   time.Time
}

// SecretForm is the form that sets a secret. It never holds the value.
type SecretForm struct {
	Key    string
	Errors kit.Errors
}

// Run is a run with its task tree.
type Run struct {
	RunRow
	Project, Workflow, Error, Owner string
	// FirstID is the run that began the session, and RerunID the one after this.
	FirstID, RerunID       int64
	Manageable, Rerunnable bool
	Tasks                  []Task
	Log                    []kit.LogLine
	// Remedies lead to the pages on which the error can be mended.
	Remedies []kit.Action
}

// Task is a task under its full name. Status is empty until it starts.
type Task struct {
	Name, Operator, Status string
	// Note is its error, or what its job is doing or waiting for.
	Note    string
	Kept    bool
	Tries   int
	JobID   int64
	Records int64
	Took    time.Duration
}

// parts splits a full name before its last + or ^.
func (t Task) parts() (parent, own string) {
	i := strings.LastIndexAny(t.Name, "+^")
	return t.Name[:i], strings.Replace(t.Name[i:], "^", "_", 1)
}

// tree groups the tasks by their parents' names. The root's is empty.
func (r Run) tree() map[string][]Task {
	children := map[string][]Task{}
	for _, task := range r.Tasks {
		parent, _ := task.parts()
		children[parent] = append(children[parent], task)
	}
	return children
}

func (t Task) details() string {
	var details []string
	if t.JobID != 0 && t.Status == "success" {
		details = append(details, kit.Plural(t.Records, "row"))
	}
	if t.Tries > 1 {
		details = append(details, fmt.Sprintf("try %d", t.Tries))
	}
	if t.Kept {
		details = append(details, "from an earlier run")
	} else if t.Status != "" {
		details = append(details, kit.Duration(t.Took))
	}
	return strings.Join(details, " · ")
}
