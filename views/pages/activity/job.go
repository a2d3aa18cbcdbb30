package activity

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/a-h/templ"

	"sluice/db/record"
	"sluice/views/kit"
	"sluice/views/pages"
	"sluice/views/pages/queries"
)

// Job is a job with all that its page shows.
type Job struct {
	JobRow
	Owner                     string
	SourceID, RetryID         int64
	Attempt                   int
	Scheduled, Started, Ended time.Time
	// WaitUntil is when a wait ends, if that is known.
	WaitUntil time.Time
	// Done is a part of Total, which is 0 when it is not known.
	Done, Total int64
	Failure     Failure
	// Repeatable says that the person can run the job again, and Cancellable that they can stop it.
	Repeatable, Cancellable bool
	// Writes names the table that the job writes to, in whichever database, or is empty.
	Writes string
	// Undoable says that the job changed a table that the person may change back.
	Undoable bool
	// Flags are the log's warnings.
	Flags  []Flag
	Phases []kit.Phase
	Log    []kit.LogLine
	// LogOmitted counts the lines before those in Log.
	LogOmitted int
	Rejects    []record.Reject

	// ParentID is the job that this one is a part of, or 0.
	ParentID int64
	// Parts is nil unless the job's work is done by other jobs.
	Parts *Parts

	// Result is the URL of the table or destination that receives the result, if any.
	Result string
	// Load and Query are nil for jobs of other kinds.
	Load  *Load
	Query *Query
}

// Parts is the jobs of a run's tables, those that failed or have yet to end first.
type Parts struct {
	Jobs []JobRow
	// Omitted counts those that are not among Jobs.
	Omitted int
}

// Failure is a job's error, with the buttons of its remedies.
type Failure struct {
	Text    string
	Actions []kit.Action
	// Saved has the labels of the buttons that also change the saved source.
	Saved []string
}

// Flag is a warning, with links to its remedies.
type Flag struct {
	Text    string
	Actions []kit.Action
}

// Load is what a load job was to do, and did.
type Load struct {
	// Config is YAML, with secrets masked.
	Config                string
	Mode                  record.Mode
	Window                *record.Range
	Cursor                record.Cursor
	RowsBefore, RowsAfter int64
	Added, Widened        []record.Column
}

// Query is a query job's SQL and first rows.
type Query struct {
	SQL string
	// SavedID is that of the saved query that ran, or 0.
	SavedID int64
	Rows    record.Grid
	// Failure says why the rows cannot be shown.
	Failure string
}

func (j Job) page() kit.Page {
	return kit.Page{
		Title: fmt.Sprint("Job ", j.ID), Summary: j.Title, Badge: jobStatus(j.JobRow), Actions: j.actions(),
		Crumbs: []kit.Link{pages.Workbench, {Label: "Jobs", Href: "/jobs"}},
	}
}

// actions are the buttons at the top of the page.
func (j Job) actions() (actions []kit.Action) {
	if !j.Finished && j.Cancellable {
		actions = append(actions, kit.Action{Label: "Cancel Job", Icon: kit.IconClose, Look: kit.Danger, Post: pages.JobPath(j.ID) + "/cancel"})
	}
	if j.Undoable {
		actions = append(actions, kit.Action{Label: "Undo", Icon: kit.IconUndo, Href: pages.JobPath(j.ID) + "/undo"})
	}
	if j.Query != nil {
		actions = append(actions, kit.Action{Label: "Open in Editor", Icon: kit.IconEdit, Href: queries.RunPath(j.Query.SavedID, j.ID)})
	}
	if j.Repeatable {
		actions = append(actions, j.runAgain())
	}
	if j.Finished && j.Parts != nil {
		actions = append(actions, kit.Action{Label: "View Database", Icon: kit.IconDatabase, Look: kit.Primary, Href: j.Link().Href})
	}
	if j.succeeded() && j.oneTable() {
		actions = append(actions, kit.Action{Label: "View Table", Icon: kit.IconTable, Look: kit.Primary, Href: j.Link().Href})
	}
	return actions
}

func (j Job) downloadRejects() kit.Action {
	return kit.Action{Label: "Download CSV", Icon: kit.IconDownload, Href: pages.JobPath(j.ID) + "/rejects.csv", Attrs: templ.Attributes{"download": true}}
}

func (j Job) runAgain() kit.Action {
	action := kit.Action{Label: "Run Again", Icon: kit.IconPlay, Post: pages.JobPath(j.ID) + "/again"}
	switch {
	case j.Query != nil && j.Writes != "":
		action.Confirm = kit.Confirm{Question: "Run this query again?", Loss: "Its result will be written to " + j.Writes + " again."}
	case j.Load == nil || !j.succeeded() || j.Load.Mode == record.Merge:
	case j.Load.Mode.Replaces():
		action.Confirm = kit.Confirm{Question: "Run this load again?", Loss: "What it reads will replace the rows of " + j.Link().Label + "."}
	default:
		action.Confirm = kit.Confirm{Question: "Run this load again?", Loss: "It appends to " + j.Link().Label + ". Rows that are there already are added again only if the load is forced or keeps a history."}
	}
	return action
}

// waysOut are the buttons beside the job's error.
func (j Job) waysOut() []kit.Action {
	actions := slices.Clone(j.Failure.Actions)
	if j.RetryID != 0 {
		actions = append(actions, kit.Action{Label: fmt.Sprint("View the Retry, Job ", j.RetryID), Href: pages.JobPath(j.RetryID)})
	}
	return actions
}

func (j Job) accounting() []kit.Stat {
	rejected := kit.Stat{Label: "Rejected", Value: kit.Count(j.Counts.Rejected), Note: "Invalid, and set aside"}
	if j.Counts.Rejected > 0 {
		rejected.Tone = kit.Warning
	}
	loaded := kit.Stat{Label: "Loaded", Value: kit.Count(j.Counts.Loaded), Note: "Written to the table"}
	if j.Counts.Compared() {
		loaded.Note = j.Counts.Fates()
	}
	return []kit.Stat{
		{Label: "Read", Value: kit.Count(j.Counts.Read), Note: "Rows from the source"}, loaded, rejected,
		{Label: "Skipped", Value: kit.Count(j.Counts.Skipped), Note: cmp.Or(j.Counts.WhySkipped(), "Seen before, or not data")},
	}
}

func firstOf(shown int, total int64) string {
	if int64(shown) >= total {
		return kit.Plural(int64(shown), "row")
	}
	return fmt.Sprintf("The first %d of %s", shown, kit.Plural(total, "row"))
}

// caption is the line under a job's title in a list.
func (j JobRow) caption() string {
	return strings.TrimSuffix(fmt.Sprintf("#%d · %s · %s", j.ID, j.Kind, cmp.Or(kit.Sentence(j.Note), j.Link().Label)), " · ")
}
