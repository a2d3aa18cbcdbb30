// Package turns limits how much work of one kind runs at once, so that one person's leaves room for the others'.
package turns

import (
	"context"
	"sync"

	"golang.org/x/sync/semaphore"
)

// Limit is how many turns may be held at once.
type Limit struct {
	Total, PerPerson int64
}

// Queue gives out turns in the order in which they were asked for. Its zero value is ready to use.
type Queue struct {
	mu       sync.Mutex
	total    *semaphore.Weighted
	byPerson map[int64]*semaphore.Weighted
}

// Take waits for a person's turn. Call release when the work has ended. A queue must always be given the same limit.
func (q *Queue) Take(ctx context.Context, limit Limit, userID int64) (release func(), err error) {
	own, total := q.semaphores(limit, userID)
	if err := own.Acquire(ctx, 1); err != nil {
		return nil, context.Cause(ctx)
	}
	if err := total.Acquire(ctx, 1); err != nil {
		own.Release(1)
		return nil, context.Cause(ctx)
	}
	return func() {
		total.Release(1)
		own.Release(1)
	}, nil
}

func (q *Queue) semaphores(limit Limit, userID int64) (own, total *semaphore.Weighted) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.total == nil {
		q.total = semaphore.NewWeighted(limit.Total)
		q.byPerson = map[int64]*semaphore.Weighted{}
	}
	if q.byPerson[userID] == nil {
		q.byPerson[userID] = semaphore.NewWeighted(limit.PerPerson)
	}
	return q.byPerson[userID], q.total
}
