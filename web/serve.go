package web

import (
	"context"
	"errors"
	"net"
	"net/http"
	"runtime/debug"
	"sync"
	"time"
)

// shutdownGrace is how long requests may take to finish once Sluice is stopping.
const shutdownGrace = 3 * time.Second

// Serve answers requests and runs jobs, schedules and alerts until ctx ends.
func (a *App) Serve(ctx context.Context, listeners ...net.Listener) error {
	ctx, stop := context.WithCancel(ctx)
	var background sync.WaitGroup
	defer background.Wait()
	defer stop()

	if a.demo {
		if err := a.startDemo(ctx); err != nil {
			return err
		}
	}
	logJobs, err := a.monitor.JobLogger(ctx)
	if err != nil {
		return err
	}
	// It outlasts ctx, to log the jobs that stopping interrupts.
	logging, stopLogging := context.WithCancel(context.WithoutCancel(ctx))
	defer stopLogging()
	background.Go(func() { logJobs(logging) })
	// The runtime would keep a load's buffers for minutes.
	background.Go(func() { whenAtRest(ctx, a.queue.Changed, debug.FreeOSMemory) })
	a.queue.Start()
	for _, run := range a.background {
		background.Go(func() { run(ctx) })
	}
	// Bodies have no time limit, since an upload or a download may take hours.
	server := &http.Server{Handler: a.Handler, ReadHeaderTimeout: 20 * time.Second, IdleTimeout: 2 * time.Minute}
	failed := make(chan error, len(listeners))
	for _, listener := range listeners {
		go func() { failed <- server.Serve(listener) }()
	}
	select {
	case err := <-failed:
		return errors.Join(err, server.Close())
	case <-ctx.Done():
	}

	// Jobs stop first, which also answers the requests that are waiting on them.
	a.queue.Stop()
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
	defer cancel()
	if server.Shutdown(grace) != nil {
		return server.Close()
	}
	return nil
}
