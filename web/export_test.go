package web

import (
	"sluice/db/catalog"
	"sluice/jobs"
	"sluice/jobs/kind"
	"sluice/jobs/load"
	"sluice/jobs/schedule"
)

// Wiring is what features.go hands to a feature.
type Wiring struct {
	Catalog   *catalog.Catalog
	Queue     *jobs.Queue
	Kinds     *kind.Registry
	Scheduler *schedule.Scheduler
	Loader    *load.Loader
}

func (a *App) Wiring() Wiring {
	return Wiring{Catalog: a.catalog, Queue: a.queue, Kinds: a.kinds, Scheduler: a.scheduler, Loader: a.loader}
}
