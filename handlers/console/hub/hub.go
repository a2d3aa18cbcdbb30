// Package hub serves the Integrations Hub: the catalog, authentications and sources.
package hub

import (
	"context"

	"github.com/jonboulle/clockwork"

	"sluice/connectors"
	"sluice/connectors/option"
	"sluice/handlers/httpio"
	"sluice/handlers/route"
	"sluice/jobs/history"
	"sluice/jobs/source"
	"sluice/jobs/source/authentication"
	"sluice/jobs/source/spool"
	"sluice/jobs/team/access"
)

type Handlers struct {
	Connectors      connectors.Registry
	Authentications *authentication.Service
	Sources         *source.Service
	History         *history.Service
	Uploads         *spool.Uploads
	Clock           clockwork.Clock
	// DemoKeys returns the credentials of a connector's made-up service, if one is running.
	DemoKeys func(connector string) option.Values
}

// Register adds the routes.
func (h *Handlers) Register(signedIn *route.Group) {
	signedIn.GET("/catalog", h.showCatalog, route.Editor)
	signedIn.GET("/catalog/:type", h.showConnector, route.Editor)
	signedIn.POST(httpio.ConsoleUploadPath, httpio.ReceiveUpload(h.Uploads), route.Editor.Run("upload the file {name}").ReceivesFile())

	authentications := route.Editor.NamedBy(h.authenticationName)
	signedIn.GET("/authentications", h.listAuthentications, route.Editor)
	// The id of one that is not saved yet is "new".
	signedIn.GET("/authentications/:id", h.showAuthentication, route.Editor)
	signedIn.POST("/authentications/:id", h.submitAuthentication, route.Editor.Change("save the authentication {name}").With("type"))
	signedIn.POST("/authentications/:id/check", h.checkAuthentication, route.Editor.Unlogged())
	signedIn.POST("/authentications/:id/test", h.testAuthentication, authentications.Run("test the authentication {name}"))
	signedIn.POST("/authentications/:id/share", h.shareAuthentication,
		authentications.Change("change who may use the authentication {name}").With("shared"))
	signedIn.POST("/authentications/:id/delete", h.deleteAuthentication, authentications.Change("delete the authentication {name}"))

	sources := route.Editor.NamedBy(h.sourceName)
	signedIn.GET("/sources", h.listSources, route.Viewer)
	signedIn.GET("/sources/:id", h.showSource, route.Viewer.LinkedIf(route.ByID("id", h.Sources.Get)))
	signedIn.POST("/sources/:id/run", h.runSource, sources.Run("run the source {name}"))
	signedIn.POST("/sources/:id/pause", h.setPaused(true, "Paused. It will not run on its schedule until you resume it."),
		sources.Change("pause the source {name}"))
	signedIn.POST("/sources/:id/resume", h.setPaused(false, "Resumed."), sources.Change("resume the source {name}"))
	signedIn.POST("/sources/:id/delete", h.deleteSource, sources.Change("delete the source {name}"))
	signedIn.POST("/sources/:id/reset", h.resetCursor, sources.Change("reset the cursor of the source {name}"))
	signedIn.GET("/sources/:id/backfill", h.showBackfill, route.Editor)
	signedIn.POST("/sources/:id/backfill", h.backfill, sources.Run("backfill the source {name} from {from} to {to}"))
	signedIn.GET("/sources/:id/upload", h.showUpload, route.Editor)
	signedIn.POST("/sources/:id/upload", h.runWithUploads, sources.Run("load new files with the source {name}"))
}

func (h *Handlers) authenticationName(ctx context.Context, actor access.Actor, id int64) string {
	saved, err := h.Authentications.Get(ctx, actor, id)
	if err != nil {
		return ""
	}
	return saved.Name
}

func (h *Handlers) sourceName(ctx context.Context, actor access.Actor, id int64) string {
	saved, err := h.Sources.Get(ctx, actor, id)
	if err != nil {
		return ""
	}
	return saved.Name
}
