// Package workbench serves databases and their tables.
package workbench

import (
	"github.com/jonboulle/clockwork"
	"github.com/labstack/echo/v4"

	"sluice/jobs/source"
	"sluice/jobs/table"
)

type Handlers struct {
	Tables  *table.Service
	Sources *source.Service
	Clock   clockwork.Clock
}

// Register adds the routes.
func (h *Handlers) Register(signedIn *echo.Group) {}
