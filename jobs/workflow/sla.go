package workflow

import (
	"context"
	"errors"
	"time"

	"sluice/db/fault"
	"sluice/jobs"
)

// watchSLA acts if the run is still going at its deadline. The run goes on either
// way. Once its tasks have ended, finish waits for the sla's own and gives the outcome.
func (e *execution) watchSLA(ctx context.Context) (finish func() error) {
	sla := e.workflow.SLA
	if sla == nil {
		return func() error { return nil }
	}
	deadline := sla.Deadline(e.job.Now().In(e.workflow.Zone))
	watching, stop := context.WithCancel(ctx)
	outcome := make(chan error, 1)
	go func() {
		if e.sleepUntil(watching, deadline) != nil {
			outcome <- nil
			return
		}
		outcome <- e.missSLA(ctx, deadline)
	}()
	return func() error {
		stop()
		return <-outcome
	}
}

func (e *execution) missSLA(ctx context.Context, deadline time.Time) (err error) {
	sla := e.workflow.SLA
	late := fault.New(fault.Invalid, "The run had not ended by %s, as its sla asks", deadline.Format("2006-01-02 15:04:05 MST"))
	if sla.Alert {
		e.job.Flagf("%s", late)
	} else {
		e.job.Logf("%s", late.Message())
	}
	if sla.Task != nil {
		root, _ := e.workflow.Root.Enter(e.scope) // A mistake in it fails the run's own tasks.
		_, err = e.task(ctx, sla.Task, root.Scope)
	}
	if sla.Fail {
		return errors.Join(late, err)
	}
	return err
}

func (e *execution) sleepUntil(ctx context.Context, until time.Time) error {
	for e.job.Now().Before(until) && ctx.Err() == nil {
		jobs.SleepUntil(ctx, e.Clock, until, nil)
	}
	return ctx.Err()
}
