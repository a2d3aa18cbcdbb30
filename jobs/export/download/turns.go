package download

import (
	"context"
	"sync"
)

// A download holds a snapshot or a temporary file, so only so many run at once.
// One person's share is small enough to leave room for the others.
const (
	mostAtOnce          = 12
	mostAtOncePerPerson = 3
)

// turns counts the downloads under way. Its zero value is ready to use.
type turns struct {
	mu       sync.Mutex
	total    int
	byPerson map[int64]int
	// freed is closed when a download ends.
	freed chan struct{}
}

// take waits until a person may start a download. Call release when it has ended.
func (t *turns) take(ctx context.Context, userID int64) (release func(), err error) {
	for {
		taken, freed := t.try(userID)
		if taken {
			return func() { t.release(userID) }, nil
		}
		select {
		case <-freed:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

func (t *turns) try(userID int64) (taken bool, freed <-chan struct{}) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.byPerson == nil {
		t.byPerson = map[int64]int{}
		t.freed = make(chan struct{})
	}
	if t.total == mostAtOnce || t.byPerson[userID] == mostAtOncePerPerson {
		return false, t.freed
	}
	t.total++
	t.byPerson[userID]++
	return true, nil
}

func (t *turns) release(userID int64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.total--
	t.byPerson[userID]--
	close(t.freed)
	t.freed = make(chan struct{})
}
