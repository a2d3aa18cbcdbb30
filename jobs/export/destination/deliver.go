package destination

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"sluice/connectors"
	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/db/record"
	"sluice/jobs"
	"sluice/jobs/export/encode"
	"sluice/jobs/export/turns"
	"sluice/jobs/source/authentication"
	"sluice/jobs/team/access"
)

// atOnce bounds the deliveries under way, and so their memory.
var atOnce = turns.Limit{Total: 6, PerPerson: 3}

// Result is the rows to deliver.
type Result struct {
	Columns []record.Column
	Rows    int64
	// Each passes all the rows to a writer, and can be called again.
	Each func(encode.Writer) error
	// Zone is that of the date in a file's name. It is UTC if nil.
	Zone *time.Location
}

// Deliver sends a result as a part of a job, at most once for the job's load id.
// The actor must have the right to read the result.
func (s *Service) Deliver(ctx context.Context, job *jobs.Run, actor access.Actor, d *Destination, result Result) error {
	job.Phase("Export")
	release, err := s.takeTurn(ctx, job)
	if err != nil {
		return err
	}
	defer release()
	writer, run, done, err := s.connect(ctx, actor, d)
	if err != nil {
		return err
	}
	defer done()
	run.Job = job
	concealer := d.conceal(writer, run)
	return concealer.Failure(s.send(ctx, job, actor, d, result, writer, run))
}

// conceal hides those of a destination's own options that came from a workflow's secrets.
func (d *Destination) conceal(writer connectors.Writer, run *connectors.Run) *authentication.Concealer {
	return authentication.Conceal(writer.Spec(), *cmp.Or(d.Credentials, &authentication.Credentials{}), run)
}

func (s *Service) send(ctx context.Context, job *jobs.Run, actor access.Actor, d *Destination, result Result, writer connectors.Writer, run *connectors.Run) error {
	if result.Rows == 0 && run.Options.Bool(connectors.OnlyWithRows.Name) {
		job.Logf("The result has no rows, so nothing was sent")
		return nil
	}
	delivered, err := s.settle(ctx, writer, *run, job.LoadID)
	if delivered {
		job.Logf("An earlier attempt had already delivered this result")
		return nil
	}
	if err != nil {
		return err
	}

	files := &temporaryFiles{folder: s.Dir.Temp()}
	defer files.remove()
	place, err := writer.Write(ctx, run, s.delivery(ctx, job, result, files))
	// A cancelled job must still record what became of its delivery.
	ctx = context.WithoutCancel(ctx)
	if err != nil {
		err = s.afterFailure(ctx, job, writer, *run, err)
	}
	s.audit(ctx, job.ID, actor, d, result.Rows, err)
	if err != nil {
		return err
	}
	run.Logf("Rows: %s sent to %s", humanize.Comma(result.Rows), cmp.Or(place, d.URL))
	if err := s.Catalog.SetDeliveryState(ctx, job.LoadID, catalog.Delivered, s.Clock.Now()); err != nil {
		job.Logf("The delivery is complete, but could not be recorded: %v", err)
	}
	return nil
}

// takeTurn swaps the job's worker for a place among the deliveries, so that a slow server holds up no query.
func (s *Service) takeTurn(ctx context.Context, job *jobs.Run) (release func(), err error) {
	job.ReleaseWorker()
	job.Progress("Waiting for other exports", 0, 0)
	release, err = s.sending.Take(ctx, atOnce, job.Owner.UserID)
	if err != nil {
		return nil, err
	}
	job.Progress("Connecting", 0, 0)
	return release, nil
}

func (s *Service) delivery(ctx context.Context, job *jobs.Run, result Result, files *temporaryFiles) connectors.Delivery {
	each := func(write encode.Writer) error {
		var sent int64
		return result.Each(func(batch *record.Batch) error {
			if err := ctx.Err(); err != nil {
				return err
			}
			sent += int64(batch.Len())
			job.Progress(humanize.Comma(sent)+" rows exported", sent, result.Rows)
			return write(batch)
		})
	}
	delivery := connectors.Delivery{
		ID: job.LoadID, Title: job.Title, Columns: result.Columns, Rows: result.Rows,
		Time: cmp.Or(job.ScheduledAt, job.FirstStartedAt).In(cmp.Or(result.Zone, time.UTC)),
		Each: func(write func(*record.Batch) error) error { return each(write) },
		File: files.maker(Result{Columns: result.Columns, Rows: result.Rows, Each: each}),
		Committing: func() error {
			return s.Catalog.SetDeliveryState(ctx, job.LoadID, catalog.Committing, s.Clock.Now())
		},
	}
	if s.BaseURL != "" {
		delivery.Link = fmt.Sprint(strings.TrimRight(s.BaseURL, "/"), "/jobs/", job.ID)
	}
	return delivery
}

// afterFailure returns nil if a delivery took effect although its writer failed.
func (s *Service) afterFailure(ctx context.Context, job *jobs.Run, writer connectors.Writer, run connectors.Run, failure error) error {
	if connectors.IsRefused(failure) {
		return errors.Join(failure, s.Catalog.SetDeliveryState(ctx, job.LoadID, catalog.NotDelivered, s.Clock.Now()))
	}
	delivered, doubt := s.settle(ctx, writer, run, job.LoadID)
	switch {
	case delivered:
		return nil
	case doubt != nil:
		// The job's error is replaced if it was cancelled, so the log has the doubt too.
		run.Flagf("%v", doubt)
		return fault.New(fault.KindOf(doubt), "%s. %s", failure.Error(), doubt.Error())
	}
	return failure
}

const inDoubt = "The last step of the export had no clear outcome, so it may have arrived"

// settle reports whether a delivery has taken effect. Its error means that nobody can tell.
func (s *Service) settle(ctx context.Context, writer connectors.Writer, run connectors.Run, loadID string) (delivered bool, err error) {
	state, err := s.Catalog.DeliveryState(ctx, loadID)
	if err != nil || state != catalog.Committing {
		return state == catalog.Delivered, err
	}
	confirmer, confirms := writer.(connectors.Confirmer)
	if !confirms {
		return false, fault.New(fault.Invalid, "%s, and it is not sent again. Look at the destination before you repeat it", inDoubt)
	}
	err = authentication.WhileWaiting(ctx, s.Clock, func(ctx context.Context, job connectors.Job) (err error) {
		run.Job = job
		delivered, err = confirmer.Delivered(ctx, &run, loadID)
		return err
	})
	if err != nil {
		return false, fault.New(fault.KindOf(err), "%s, and the server cannot be asked (%s). Look at the destination before you repeat it", inDoubt, err.Error())
	}
	state = catalog.NotDelivered
	if delivered {
		state = catalog.Delivered
	}
	return delivered, s.Catalog.SetDeliveryState(ctx, loadID, state, s.Clock.Now())
}

// Recover is the jobs.Handler.Recover of a job that delivers to a destination.
func (s *Service) Recover(ctx context.Context, job *catalog.Job, d *Destination) (bool, error) {
	state, err := s.Catalog.DeliveryState(ctx, job.LoadID)
	if err != nil || state != catalog.Committing {
		return state == catalog.Delivered, err
	}
	delivered, doubt := s.ask(ctx, job, d)
	if doubt == nil {
		return delivered, nil
	}
	job.Flagged = true
	line := catalog.LogLine{JobID: job.ID, At: s.Clock.Now(), Level: catalog.Warning, Text: doubt.Error()}
	return false, errors.Join(doubt, s.Catalog.AppendLog(ctx, line))
}

func (s *Service) ask(ctx context.Context, job *catalog.Job, d *Destination) (bool, error) {
	actor, err := s.Accounts.ByPrincipal(ctx, job.Owner)
	if err != nil {
		return false, err
	}
	writer, run, done, err := s.connect(ctx, actor, d)
	if err != nil {
		return false, err
	}
	defer done()
	concealer := d.conceal(writer, run)
	delivered, err := s.settle(ctx, writer, *run, job.LoadID)
	if delivered {
		s.audit(ctx, job.ID, actor, d, job.Counts.Loaded, nil)
	}
	return delivered, concealer.Failure(err)
}

func (s *Service) audit(ctx context.Context, jobID int64, actor access.Actor, d *Destination, rows int64, failure error) {
	entry := catalog.AuditEntry{
		Who: actor.Email, Via: "job", Kind: catalog.AuditExport, Action: "export a result to", Target: d.URL, Outcome: catalog.AuditDone,
		Fields: []catalog.AuditField{{Setting: "job", To: fmt.Sprint(jobID)}, {Setting: "rows", To: fmt.Sprint(rows)}},
	}
	if failure != nil {
		entry.Outcome = catalog.AuditFailed
	}
	s.Audit.Record(ctx, entry)
}
