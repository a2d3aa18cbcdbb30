// Package activity serves what is going on: the home page and the jobs.
package activity

import (
	"github.com/jonboulle/clockwork"

	"sluice/handlers/route"
	"sluice/jobs/health"
	"sluice/jobs/history"
	"sluice/jobs/query"
	"sluice/jobs/source"
)

type Handlers struct {
	Health  *health.Service
	History *history.Service
	Sources *source.Service
	Queries *query.Service
	Clock   clockwork.Clock
	// Tour is nil outside the demo.
	Tour *Tour
}

// Register adds the routes.
func (h *Handlers) Register(signedIn *route.Group) {
	signedIn.GET("/", h.showHome, route.Viewer)
	signedIn.POST("/schedules/resume", h.resumeHalted, route.Admin.Change("resume the schedules that a restore paused"))
	signedIn.GET("/jobs", h.listJobs, route.Viewer)
	signedIn.GET("/jobs/:id", h.showJob, route.Viewer.LinkedIf(route.ByID("id", h.History.Get)))
	signedIn.GET("/jobs/:id/rejects.csv", h.downloadRejects, route.Viewer.Export("download the rejects of job {id}"))
	signedIn.POST("/jobs/:id/cancel", h.cancel, route.Viewer.Change("cancel job {id}"))
	signedIn.POST("/jobs/:id/again", h.runAgain, route.Viewer.Run("rerun job {id}").With("remedy"))
}
