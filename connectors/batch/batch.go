// Package batch reads profiles, events and reachability changes from the
// Profile Export API of Batch.com: it orders an export, waits for it, and
// flattens each of its files into the spool.
package batch

import (
	"context"
	"time"

	"sluice/connectors"
	"sluice/connectors/remote"
)

// New returns the connector.
func New() connectors.Connector { return &connector{} }

type connector struct{ limiters remote.Limiters }

func (*connector) Spec() connectors.Spec {
	return connectors.Spec{
		Type:     "batch",
		Name:     "Batch",
		Category: "Marketing",
		Summary:  "Customer profiles, email, SMS and push events, and opt-in history from Batch.com.",
		Setup: []string{
			"In the Batch dashboard, open the settings of the project to import.",
			"Copy the REST API key. It opens every project of your company and can send messages, so share it with care.",
			"Copy the project key, which looks like project_0123abcd.",
		},
		Authentication: authenticationOptions,
		Source:         sourceOptions,
		PreviewCost: "A preview orders a whole export from Batch, which can take minutes. " +
			"With a segment, it uses one of the five exports allowed each hour.",
		CheckSource: checkDates,
		Tables:      tablesSpec(),
		Shape:       shape,
	}
}

// Test lists one export, which creates nothing.
func (c *connector) Test(ctx context.Context, run *connectors.Run) error {
	service := c.api(run)
	// Someone is waiting at a form.
	service.Retry = remote.Retry{Tries: 2, FirstWait: time.Second, LongestWait: time.Second}
	return service.list(ctx)
}

func (c *connector) Fetch(ctx context.Context, run *connectors.Run) (connectors.Result, error) {
	return (&fetch{run: run, api: c.api(run)}).do(ctx)
}
