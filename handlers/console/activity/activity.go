// Package activity serves what is going on: the home page and the jobs.
package activity

import (
	"github.com/jonboulle/clockwork"
	"github.com/labstack/echo/v4"

	"sluice/jobs/history"
	"sluice/jobs/query"
	"sluice/jobs/source"
)

type Handlers struct {
	History *history.Service
	Sources *source.Service
	Queries *query.Service
	Clock   clockwork.Clock
}

// Register adds the routes.
func (h *Handlers) Register(signedIn *echo.Group) {
	signedIn.GET("/", h.showHome)
	signedIn.GET("/jobs", h.listJobs)
	signedIn.GET("/jobs/:id", h.showJob)
	signedIn.GET("/jobs/:id/rejects.csv", h.downloadRejects)
	signedIn.POST("/jobs/:id/cancel", h.cancel)
	signedIn.POST("/jobs/:id/again", h.runAgain)
}
