package load

import (
	"context"

	"sluice/db/fault"
)

// chunksInRotation bounds a load's memory, and lets each stage run a little ahead.
const chunksInRotation = 6

// pipeline carries chunks from the goroutines that read to the one that writes, and back.
type pipeline struct {
	free chan *chunk
	full chan<- *chunk
}

// flow is a stage whose chunks are used again once they are consumed.
func flow(ctx context.Context, produce func(context.Context, *pipeline) error, consume func(*chunk) error) error {
	free := make(chan *chunk, chunksInRotation)
	for range chunksInRotation {
		free <- &chunk{}
	}
	return stage(ctx, func(ctx context.Context, full chan<- *chunk) error { return produce(ctx, &pipeline{free, full}) }, func(c *chunk) error {
		err := consume(c)
		if err == nil {
			free <- c
		}
		return err
	})
}

// stage runs produce beside the caller, and consume on each chunk that it sends.
// Nothing is left running when it returns.
func stage(ctx context.Context, produce func(context.Context, chan<- *chunk) error, consume func(*chunk) error) error {
	chunks := make(chan *chunk, chunksInRotation)
	ctx, cancel := context.WithCancel(ctx)
	wait := start(func() error {
		defer close(chunks)
		return produce(ctx, chunks)
	})
	defer wait() //nolint:errcheck // after consume has failed, the producer only says that it was stopped
	defer cancel()
	for c := range chunks {
		if err := consume(c); err != nil {
			return err
		}
	}
	return wait()
}

func (p *pipeline) take(ctx context.Context) (*chunk, error) {
	select {
	case c := <-p.free:
		return c, ctx.Err()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// send and giveBack never block, since either channel has room for every chunk.
func (p *pipeline) send(c *chunk)     { p.full <- c }
func (p *pipeline) giveBack(c *chunk) { p.free <- c }

// start runs work on a goroutine, where a panic is an error, and returns how to wait for it.
func start(work func() error) (wait func() error) {
	done := make(chan struct{})
	var err error
	go func() {
		defer close(done)
		defer func() {
			if cause := recover(); cause != nil {
				err = fault.FromPanic(cause)
			}
		}()
		err = work()
	}()
	return func() error {
		<-done
		return err
	}
}
