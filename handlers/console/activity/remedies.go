package activity

import (
	"context"
	"fmt"
	"net/url"
	"slices"

	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/handlers/console/terms"
	"sluice/jobs/source/runner"
	"sluice/jobs/team/access"
	"sluice/views/kit"
	"sluice/views/pages"
	view "sluice/views/pages/activity"
)

// jobTerms words a job's error and log with the remedies that this person can take.
type jobTerms struct {
	terms.Form
	repeatable, mayWrite bool
	// sourceID is the saved source that the person can edit, or 0. No form changes a one-off load.
	sourceID int64
	// canUndo tells of the job that a remedy would undo.
	canUndo func(jobID int64) bool
}

func (h *Handlers) termsOf(ctx context.Context, actor access.Actor, job catalog.Job, repeatable bool) jobTerms {
	t := jobTerms{repeatable: repeatable, mayWrite: actor.Can(access.Write, access.Database(job.Database))}
	t.canUndo = func(jobID int64) bool {
		other, err := h.History.Get(ctx, actor, jobID)
		return err == nil && h.History.Offers(ctx, actor, other).Undo
	}
	if repeatable {
		t.sourceID = job.SourceID
	}
	// A job without a connector has no settings of one to label.
	if spec, err := runner.SpecOf(job.Work); err == nil {
		if connector, err := h.Sources.Runner.Connectors.Find(spec.Config.In.Type); err == nil {
			t.Connector = connector.Spec()
		}
	}
	return t
}

func (t jobTerms) Remedy(remedy fault.Remedy) string {
	if t.sourceID == 0 {
		return ""
	}
	return t.Form.Remedy(remedy)
}

// links leads to the pages on which remedies are taken.
func (t jobTerms) links(remedies []fault.Remedy) []kit.Action {
	links := t.actions(remedies)
	if slices.ContainsFunc(remedies, func(r fault.Remedy) bool { return t.Remedy(r) != "" }) {
		links = append(links, t.editSource())
	}
	return links
}

// actions are for those who may change the job's database.
func (t jobTerms) actions(remedies []fault.Remedy) []kit.Action {
	if !t.mayWrite {
		return nil
	}
	return terms.Links(slices.DeleteFunc(slices.Clone(remedies), func(r fault.Remedy) bool { return r.Action == fault.UndoJob && !t.canUndo(r.Target.Job) }))
}

func (t jobTerms) editSource() kit.Action {
	return view.StartWizard("Edit Source", kit.IconEdit, "edit", fmt.Sprint(t.sourceID))
}

// failure makes a button of each remedy that can run the job again, and words the others.
func (t jobTerms) failure(job catalog.Job) view.Failure {
	var failure view.Failure
	problems, namesSetting := slices.Clone(job.Problems), false
	for i, problem := range problems {
		problems[i].Remedies = slices.DeleteFunc(slices.Clone(problem.Remedies), fault.Remedy.Automatic)
		namesSetting = namesSetting || problem.Field != "" || slices.ContainsFunc(problem.Remedies, func(r fault.Remedy) bool { return len(r.Settings) > 0 })
	}
	failure.Text = fault.WordAll(problems, t)

	for i, remedy := range fault.Automatic(job.Remedies()) {
		if !t.repeatable {
			break
		}
		button := kit.Action{Label: remedy.Label, Post: pages.JobPath(job.ID) + "/again", Fields: url.Values{"remedy": {fmt.Sprint(i + 1)}}}
		if i == 0 {
			button.Look = kit.Primary
		}
		failure.Actions = append(failure.Actions, button)
		if t.sourceID != 0 && !remedy.Once {
			failure.Saved = append(failure.Saved, remedy.Label)
		}
	}
	failure.Actions = append(failure.Actions, t.actions(job.Remedies())...)
	if t.sourceID != 0 && namesSetting {
		failure.Actions = append(failure.Actions, t.editSource())
	}
	return failure
}
