package activity

import (
	"github.com/labstack/echo/v4"

	"sluice/handlers/console/queries"
	"sluice/handlers/httpio"
	"sluice/jobs/query/chart"
	"sluice/jobs/team/access"
	view "sluice/views/pages/activity"
)

// Tour is the part of the home page that shows what the demo has loaded.
type Tour struct {
	Database string
	Charts   *chart.Service
	// Filled is closed once the first loads are over.
	Filled <-chan struct{}
}

// show returns nil if there is no tour, or nothing left of it.
func (t *Tour) show(c echo.Context) (*view.Tour, error) {
	ctx, actor := httpio.Caller(c)
	if t == nil || !actor.Can(access.Read, access.Database(t.Database)) {
		return nil, nil //nolint:nilnil // there is no tour
	}
	loading := true
	select {
	case <-t.Filled:
		loading = false
	default:
	}
	// The store is loaded long before the messages, so its charts do not wait for them.
	pinned, err := queries.PinnedIn(ctx, actor, t.Charts, t.Database)
	if len(pinned) == 0 && !loading {
		return nil, err
	}
	return &view.Tour{Loading: loading, Database: t.Database, Charts: pinned}, err
}
