package tableset

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/dustin/go-humanize/english"

	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/db/record"
	"sluice/db/storage"
	"sluice/jobs/source/runner"
)

// Report is what a run of a source of many tables did.
type Report struct {
	// Tables counts those that it set out to load: Changed, Unchanged and Failed.
	Tables    int `json:"tables"`
	Changed   int `json:"changed"`
	Unchanged int `json:"unchanged"`
	Failed    int `json:"failed"`
	// Vanished names the tables that this run was the first to miss.
	Vanished []string `json:"vanished,omitempty"`
	catalog.RunNews
}

// tally gathers the ends of a run's jobs, from several goroutines.
type tally struct {
	mu sync.Mutex
	Report
	counts record.Counts
	failed []*child
	// reading says that the parent is fetching, and shows that as its progress.
	reading bool
}

func (t *tally) setReading(reading bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.reading = reading
}

func (c *child) changedNothing() bool {
	return c.job.Status == catalog.Success && runner.ReportOf(c.job).Entry.State == storage.Idle
}

// leftNoTrace reports whether nothing refers to a table's job, and it has nothing to tell.
func (c *child) leftNoTrace() bool {
	return c.changedNothing() && runner.ReportOf(c.job).Entry.ID == 0 && !c.job.Flagged
}

func (p *parent) count(c *child) {
	t := &p.tally
	t.mu.Lock()
	defer t.mu.Unlock()
	t.counts = t.counts.Plus(c.job.Counts)
	switch {
	case c.job.Status != catalog.Success:
		t.Failed++
		t.failed = append(t.failed, c)
	case c.changedNothing():
		t.Unchanged++
	default:
		t.Changed++
	}
	if !t.reading {
		done := t.Changed + t.Unchanged + t.Failed
		p.run.Progress(fmt.Sprintf("%d of %d tables", done, t.Tables), int64(done), int64(t.Tables))
	}
}

// tell logs a table's job if it changed the table or has a warning.
func (p *parent) tell(c *child) {
	if c.job.Status == catalog.Success && !c.changedNothing() {
		p.run.Logf("%s (job %d): %s", c.Name, c.job.ID, c.job.Counts.Summary())
	}
	if !c.job.Flagged {
		return
	}
	warning := fault.Notef("%s (job %d) has a warning: %s", c.Name, c.job.ID, p.firstWarning(c.job.ID))
	warning.Cause = fault.NewCause(c.Name, c.job.Causes)
	p.run.Flag(warning)
	// A warning that comes with every run is news only once.
	earlier, _ := p.Catalog.Job(context.Background(), c.Known.LastJobID) // One that is gone had none.
	p.tally.mu.Lock()
	defer p.tally.mu.Unlock()
	p.tally.Worse = p.tally.Worse || !earlier.Flagged || runner.ReportOf(c.job).Worse
}

func (p *parent) firstWarning(jobID int64) string {
	lines, _ := p.Catalog.Log(context.Background(), jobID, 0) // Without them, the job's number will do.
	for _, line := range lines {
		if line.Level == catalog.Warning {
			return line.Text
		}
	}
	return "see its log"
}

// conclude reports the run, and fails it if any table failed.
func (p *parent) conclude(ctx context.Context) error {
	t := &p.tally
	rows, err := p.Catalog.SourceTables(ctx, p.run.SourceID)
	if err != nil {
		return err
	}
	for _, row := range rows {
		if row.State != Chosen || row.FailingSince.IsZero() {
			continue
		}
		t.Partial = len(p.spec.Only) > 0
		// Its first failure may have been in an earlier attempt at this run.
		began := slices.ContainsFunc(t.failed, func(c *child) bool { return c.Name == row.Name && c.Known.FailingSince.IsZero() })
		t.Worse = t.Worse || began || p.run.Attempt > 1 && !row.FailingSince.Before(p.run.FirstStartedAt)
	}
	t.Worse = t.Worse || len(t.Vanished) > 0
	report, err := json.Marshal(t.Report)
	if err != nil {
		return err
	}
	p.run.Report(t.counts, report)
	p.run.Logf("Tables: %d changed, %d unchanged, %d failed", t.Changed, t.Unchanged, t.Failed)
	if t.Failed == 0 {
		return nil
	}
	return p.failure()
}

// failure names the first few tables that failed. It is worth another try if one of them is.
func (p *parent) failure() error {
	const mostNamed = 10
	t := &p.tally
	slices.SortFunc(t.failed, func(a, b *child) int { return strings.Compare(a.Name, b.Name) })
	kind := fault.Invalid
	if slices.ContainsFunc(t.failed, (*child).mayPass) {
		kind = fault.Temporary
	}
	summary := fault.New(kind, "%d of %s could not be loaded", t.Failed, english.Plural(t.Tables, "table", ""))
	if slices.ContainsFunc(t.failed, func(c *child) bool { return fault.KindOf(c.refusal) == fault.Unconfirmed }) {
		takeOver := runner.TakeOver
		takeOver.Label = "Take the tables over"
		summary = summary.WithRemedy(takeOver)
	}
	problems := []error{summary}
	for _, c := range t.failed[:min(len(t.failed), mostNamed)] {
		problem := fault.New(kind, "%s (job %d): %s", fault.Subject(c.Name), c.job.ID, c.job.Error).WithCause(c.job.Causes...)
		// A table's remedies change its own settings, so they stay with its job.
		if len(c.job.Remedies()) > 0 {
			problem = problem.WithRemedy(fault.Do("See the ways out", fault.ShowJob, fault.Target{Job: c.job.ID}))
		}
		problems = append(problems, problem)
	}
	if len(t.Vanished) > 0 {
		problems = append(problems, fault.New(kind, "Gone from the source, with their rows kept: %s", strings.Join(t.Vanished, ", ")))
	}
	return errors.Join(problems...)
}

func (c *child) mayPass() bool {
	return fault.KindOf(c.refusal) == fault.Temporary || runner.ReportOf(c.job).MayPass
}
