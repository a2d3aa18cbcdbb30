package authentication

import (
	"context"
	"time"

	"github.com/jonboulle/clockwork"

	"sluice/connectors"
	"sluice/db/fault"
	"sluice/jobs/team/access"
)

const (
	testTimeout = 20 * time.Second
	// longestTestWait lets a test be paced, but not sit through retries: someone is waiting.
	longestTestWait = 1500 * time.Millisecond
)

// Try checks a form's credentials and tests them, without saving anything.
// Errors with a field are mistakes in the form; others come from the test.
func (s *Service) Try(ctx context.Context, actor access.Actor, form Form) error {
	filled, connector, err := s.fill(ctx, actor, form)
	if err != nil {
		return err
	}
	return s.test(ctx, actor, connector, Of(filled))
}

// Test tests a saved authentication and records how it went. That is for its
// owner, since a failure may quote its settings.
func (s *Service) Test(ctx context.Context, actor access.Actor, id int64) error {
	saved, err := s.Own(ctx, actor, id)
	if err != nil {
		return err
	}
	connector, err := s.Connectors.Find(saved.Type)
	if err != nil {
		return err
	}
	outcome, problem := s.test(ctx, actor, connector, Of(saved)), ""
	if outcome != nil {
		problem = outcome.Error()
	}
	if err := s.Catalog.RecordAuthenticationTest(ctx, id, s.Clock.Now(), problem); err != nil {
		return err
	}
	return outcome
}

func (s *Service) test(ctx context.Context, actor access.Actor, connector connectors.Connector, credentials Credentials) error {
	run, done, err := s.Connect(ctx, actor, credentials)
	if err != nil {
		return err
	}
	defer done()
	// A folder is being tested in order to be opened, so it is not open yet.
	if folder := run.Options[connectors.Folder]; folder != "" && credentials.Trusted {
		run.Disk.Folders = append(run.Disk.Folders, folder)
	}
	return WhileWaiting(ctx, s.Clock, func(ctx context.Context, job connectors.Job) error {
		run.Job = job
		return connector.Test(ctx, run)
	})
}

// WhileWaiting calls a connector without a job, for someone who waits for the answer.
func WhileWaiting(ctx context.Context, clock clockwork.Clock, call func(context.Context, connectors.Job) error) error {
	ctx, cancel := context.WithTimeout(ctx, testTimeout)
	defer cancel()
	switch err := call(ctx, impatient{clock}); {
	case err != nil && ctx.Err() != nil:
		return fault.New(fault.Temporary, "there was no answer within %v", testTimeout)
	case err != nil && fault.KindOf(err) == fault.Internal:
		return fault.New(fault.Invalid, "%w", err)
	default:
		return err
	}
}

// impatient stands in for the job that a test does not have.
type impatient struct{ clockwork.Clock }

func (impatient) Logf(string, ...any)           {}
func (impatient) Flagf(string, ...any)          {}
func (impatient) Log(fault.Note)                {}
func (impatient) Flag(fault.Note)               {}
func (impatient) Progress(string, int64, int64) {}

func (i impatient) Wait(ctx context.Context, reason string, until time.Time) error {
	if i.Until(until) > longestTestWait {
		return fault.New(fault.Temporary, "%s", reason)
	}
	select {
	case <-i.After(i.Until(until)):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// slots keeps connectors' time slots in the catalog.
type slots struct{ *Service }

func (s slots) Take(ctx context.Context, key string, spacing time.Duration) (time.Time, error) {
	return s.Catalog.TakeSlot(ctx, key, spacing, s.Clock.Now())
}
