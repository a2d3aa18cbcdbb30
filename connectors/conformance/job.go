package conformance

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/jonboulle/clockwork"

	"sluice/db/fault"
)

// Job records what a run reports. Its Wait moves the clock and returns at once.
type Job struct {
	Clock *clockwork.FakeClock
	// Logs has the flagged lines too.
	Logs  []string
	Flags []string
	// Steps lists what Progress said was going on.
	Steps []string
	Waits []Wait
	// OnWait, if set, is called as each wait starts; a test can cancel in it.
	OnWait func(Wait)

	mu sync.Mutex
}

// Wait is one pause of a run.
type Wait struct {
	Reason string
	For    time.Duration
}

func (j *Job) Now() time.Time { return j.Clock.Now() }

func (j *Job) Logf(format string, args ...any) { j.note(&j.Logs, fmt.Sprintf(format, args...)) }

func (j *Job) Flagf(format string, args ...any) {
	j.Logf(format, args...)
	j.note(&j.Flags, fmt.Sprintf(format, args...))
}

func (j *Job) Log(note fault.Note) { j.Logf("%s", note.InConfigTerms()) }

func (j *Job) Flag(note fault.Note) { j.Flagf("%s", note.InConfigTerms()) }

func (j *Job) Progress(doing string, _, _ int64) { j.note(&j.Steps, doing) }

func (j *Job) note(lines *[]string, line string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	*lines = append(*lines, line)
}

func (j *Job) Wait(ctx context.Context, reason string, until time.Time) error {
	wait := Wait{Reason: reason, For: max(j.Clock.Until(until), 0)}
	j.mu.Lock()
	j.Waits = append(j.Waits, wait)
	j.mu.Unlock()
	if j.OnWait != nil {
		j.OnWait(wait)
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	j.Clock.Advance(max(j.Clock.Until(until), 0))
	return nil
}

// Slots is connectors.Slots in memory.
type Slots struct {
	clock clockwork.Clock
	mu    sync.Mutex
	taken map[string]time.Time
}

func (s *Slots) Take(_ context.Context, key string, spacing time.Duration) (time.Time, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := s.clock.Now()
	if next := s.taken[key].Add(spacing); next.After(now) {
		return next, nil
	}
	s.taken[key] = now
	return time.Time{}, nil
}
