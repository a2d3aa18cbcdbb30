package bulk

import (
	"maps"
	"slices"
	"time"

	"sluice/db/fault"
	"sluice/jobs/team/access"
)

// longestPoll is well above the 5 seconds that clients pause while they wait for a commit.
const longestPoll = time.Minute

// ForWaitingClient returns sessions as a client must see them that may be waiting for a commit. It takes any other status
// than committing for a success, or waits for ever. So if the actor's commit has just failed, too late for its reply, this fails too.
// A client that waits for another of the sessions would take that error for its own, so until then the failed one stays committing.
func (s *Service) ForWaitingClient(actor access.Actor, sessions ...Session) ([]Session, error) {
	s.withholding.Lock()
	defer s.withholding.Unlock()
	maps.DeleteFunc(s.withheld, func(_ int64, at time.Time) bool { return !s.isRecent(at) })

	anotherIsAwaited := slices.ContainsFunc(sessions, func(session Session) bool { return s.mayBeAwaited(actor, session) })
	shown := slices.Clone(sessions)
	for i, session := range sessions {
		if !s.failedUnseen(actor, session) {
			continue
		}
		job := session.Job
		if !anotherIsAwaited {
			return nil, fault.New(fault.Invalid, "The commit of bulk import session '%s' failed: %w", session.Name, failureOf(job)).WithRemedy(job.Remedies()...)
		}
		if s.withheld == nil {
			s.withheld = map[int64]time.Time{}
		}
		s.withheld[job.ID], shown[i].Status = s.Clock.Now(), Committing
	}
	return shown, nil
}

func (s *Service) mayBeAwaited(actor access.Actor, session Session) bool {
	going := session.Status == Committing || session.Status == Committed && s.isRecent(session.Job.EndedAt)
	return going && session.Job.Owner.UserID == actor.UserID
}

// failedUnseen reports a commit that has failed after its reply, and whose sender may still be waiting for it.
func (s *Service) failedUnseen(actor access.Actor, session Session) bool {
	job := session.Job
	failed := job.ID == session.CommitJobID && session.Status == Ready
	_, withheld := s.withheld[job.ID]
	return failed && job.Promised && job.Owner.UserID == actor.UserID && (withheld || s.isRecent(job.EndedAt))
}

func (s *Service) isRecent(at time.Time) bool { return s.Clock.Since(at) < longestPoll }
