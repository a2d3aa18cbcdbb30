// Package wizard serves the five steps in which a source is made or edited.
package wizard

import (
	"github.com/jonboulle/clockwork"
	"github.com/labstack/echo/v4"

	"sluice/connectors"
	"sluice/jobs/authentication"
	"sluice/jobs/history"
	"sluice/jobs/source"
	"sluice/jobs/spool"
	"sluice/jobs/table"
	"sluice/jobs/transfer"
)

type Handlers struct {
	Connectors      connectors.Registry
	Authentications *authentication.Service
	Sources         *source.Service
	Transfers       *transfer.Service
	History         *history.Service
	Tables          *table.Service
	Uploads         *spool.Uploads
	Clock           clockwork.Clock
}

// Register adds the routes.
func (h *Handlers) Register(signedIn *echo.Group) {}
