// Package hub serves the Integrations Hub: the catalog, authentications and sources.
package hub

import (
	"github.com/jonboulle/clockwork"
	"github.com/labstack/echo/v4"

	"sluice/connectors"
	"sluice/handlers/httpio"
	"sluice/jobs/history"
	"sluice/jobs/source"
	"sluice/jobs/source/authentication"
	"sluice/jobs/source/spool"
)

type Handlers struct {
	Connectors      connectors.Registry
	Authentications *authentication.Service
	Sources         *source.Service
	History         *history.Service
	Uploads         *spool.Uploads
	Clock           clockwork.Clock
}

// Register adds the routes.
func (h *Handlers) Register(signedIn *echo.Group) {
	signedIn.GET("/catalog", h.showCatalog)
	signedIn.GET("/catalog/:type", h.showConnector)
	signedIn.POST(httpio.ConsoleUploadPath, httpio.ReceiveUpload(h.Uploads))

	signedIn.GET("/authentications", h.listAuthentications)
	// The id of one that is not saved yet is "new".
	signedIn.GET("/authentications/:id", h.showAuthentication)
	signedIn.POST("/authentications/:id", h.submitAuthentication)
	signedIn.POST("/authentications/:id/check", h.checkAuthentication)
	signedIn.POST("/authentications/:id/test", h.testAuthentication)
	signedIn.POST("/authentications/:id/share", h.shareAuthentication)
	signedIn.POST("/authentications/:id/delete", h.deleteAuthentication)

	signedIn.GET("/sources", h.listSources)
	signedIn.GET("/sources/:id", h.showSource)
	signedIn.POST("/sources/:id/run", h.runSource)
	signedIn.POST("/sources/:id/pause", h.setPaused(true, "Paused. It will not run on its schedule until you resume it."))
	signedIn.POST("/sources/:id/resume", h.setPaused(false, "Resumed."))
	signedIn.POST("/sources/:id/delete", h.deleteSource)
	signedIn.POST("/sources/:id/reset", h.resetCursor)
	signedIn.GET("/sources/:id/backfill", h.showBackfill)
	signedIn.POST("/sources/:id/backfill", h.backfill)
	signedIn.GET("/sources/:id/upload", h.showUpload)
	signedIn.POST("/sources/:id/upload", h.runWithUploads)
}
