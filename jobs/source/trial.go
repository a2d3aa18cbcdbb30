package source

import (
	"context"
	"crypto/sha256"
	"fmt"

	"sluice/db/fault"
	"sluice/jobs/source/runner"
	"sluice/jobs/team/access"
)

// Trial is a preview job, with a digest of the settings that it was given.
type Trial struct {
	JobID  int64  `json:"job_id"`
	Digest string `json:"digest"`
}

// Shows reports whether the trial was made with the settings of a change.
func (t Trial) Shows(change Edit) bool { return t.Digest == digest(change) }

func digest(change Edit) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(change.Config.JSON(), "%q %q", change.Database, change.Table)))
}

// Try replaces one of a draft's trials with a preview of a change. Records are
// fetched once for a draft, and again only when what it reads changes.
func (s *Service) Try(ctx context.Context, actor access.Actor, draft *Draft, trial *Trial, change Edit) error {
	previous, err := s.previous(ctx, actor, change)
	if err != nil {
		return err
	}
	order := runner.PreviewOrder{Config: change.Config, Previous: previous.secrets(), InferTime: change.InferTime, Session: draft.ID}
	if runner.CheckPlacement(actor, change.Database, change.Table) == nil {
		order.Database, order.Table = change.Database, change.Table
	}
	job, err := s.Runner.Preview(context.WithoutCancel(ctx), actor, order)
	if err == nil && job.ID != trial.JobID {
		err = s.stop(ctx, *trial)
	}
	if err != nil {
		return err
	}
	*trial = Trial{JobID: job.ID, Digest: digest(change)}
	return s.SaveDraft(ctx, actor, draft)
}

// stop cancels the trials that are still under way.
func (s *Service) stop(ctx context.Context, trials ...Trial) error {
	for _, trial := range trials {
		if _, err := s.Queue.Kill(ctx, trial.JobID); err != nil && fault.KindOf(err) != fault.NotFound {
			return err
		}
	}
	return nil
}
