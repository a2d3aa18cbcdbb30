package wizard

import (
	"context"
	"time"

	"github.com/a-h/templ"

	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/db/record"
	"sluice/jobs/load"
	"sluice/jobs/source"
	"sluice/views/kit"
	view "sluice/views/pages/wizard"
)

// patience is how long a request waits for a job, so that a quick one needs no progress bar.
const patience = 1500 * time.Millisecond

// trial is a sample or a preview of the settings as they are now.
type trial struct {
	view.Trial
	found load.Sample
	// remedies are those of its Problem.
	remedies []fault.Remedy
}

// absent reports that no job has been started for these settings, or that its result has expired.
func (t trial) absent() bool { return !t.Running && !t.Done && !t.Cancelled && t.Problem == "" }

// look says how a trial stands, if it was made with the settings of a change.
func (v *visit) look(made source.Trial, change source.Edit) (t trial) {
	t.Cost = v.connector.PreviewCost
	if !made.Shows(change) {
		t.Outdated = made.JobID != 0
		return t
	}
	job, err := v.History.Get(v.ctx, v.actor, made.JobID)
	switch {
	case err != nil:
	case !job.Status.Finished():
		t.Running, t.WaitReason, t.WaitingUntil = true, job.WaitReason, job.WaitUntil
		t.Doing, t.Part, t.Whole = job.Progress.Doing, job.Progress.Done, job.Progress.Total
	case job.Status == catalog.Killed:
		t.Cancelled = true
	default:
		t.found, err = v.Runner.Sample(v.ctx, v.actor, made.JobID)
		t.Done = err == nil
	}
	if err != nil && fault.KindOf(err) != fault.NotFound {
		t.Problem, t.remedies = v.explain(err), fault.RemediesOf(err)
	}
	return t
}

func (v *visit) try(made *source.Trial, change source.Edit) error {
	if err := v.Sources.Try(v.ctx, v.actor, v.draft, made, change); err != nil || v.connector.PreviewCost != "" {
		return err
	}
	ctx, cancel := context.WithTimeout(v.ctx, patience)
	defer cancel()
	_, err := v.History.Await(ctx, v.actor, made.JobID)
	return err
}

// stepsTrial returns the trial that the step's buttons start and stop, and what it is to show.
func (v *visit) stepsTrial() (*source.Trial, source.Edit) {
	if v.step == view.SettingsStep {
		return &v.draft.Sample, v.sampling
	}
	change := v.change
	// Data Placement comes later, so what is still wrong there does not stand in the way.
	out, wrong := &change.Config.Out, v.mistakes[view.PlacementStep]
	if wrong[view.KeysField] != "" {
		out.Mode, out.MergeKeys = record.Append, nil
	}
	if wrong[view.TimeField] != "" {
		out.TimeColumn = ""
	}
	return &v.draft.Preview, change
}

func (v *visit) startTrial() error { return v.try(v.stepsTrial()) }

func (v *visit) stopTrial() error {
	made, _ := v.stepsTrial()
	if _, err := v.History.Kill(v.ctx, v.actor, made.JobID); err != nil {
		return err
	}
	_, err := v.History.Await(v.ctx, v.actor, made.JobID)
	return err
}

func (v *visit) previewPage(frame view.Frame) templ.Component {
	made, change := v.stepsTrial()
	t := v.look(*made, change)
	page := view.Preview{
		Trial: t.Trial, Grid: t.found.Grid, Counts: t.found.Counts, Rejects: t.found.Rejects,
		Partial: t.found.Partial || !v.connector.ReadsFiles, SkipsInvalid: change.Config.SkipsInvalid(),
	}
	grid := &page.Grid
	grid.Rows = grid.Rows[:kit.GridRows(len(grid.Rows), len(grid.Columns))]
	for _, note := range t.found.Notes {
		page.Notes = append(page.Notes, note.Word(v.terms()))
	}
	for _, line := range t.found.Log {
		page.Notes = append(page.Notes, line.Word(v.terms()))
	}
	return view.PreviewPage(frame, page)
}
