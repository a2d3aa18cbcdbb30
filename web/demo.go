package web

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"time"

	batch "sluice/connectors/batch/fake"
	"sluice/connectors/option"
	"sluice/connectors/remote"
	shopify "sluice/connectors/shopify/fake"
	"sluice/jobs/source/authentication"
	"sluice/jobs/team/access"
)

// demoService is a made-up service, with the names of its authentication and of its source.
type demoService struct {
	connector, name string
	source, cron    string
	start           func(now func() time.Time) (http.Handler, option.Values)
}

var demoServices = []demoService{
	{"batch", "Demo Batch project", "Pottery messages", "30 */6 * * *", batch.Demo},
	{"shopify", "Demo Shopify store", "Pottery store", "*/10 * * * *", shopify.Demo},
}

// startDemo serves the made-up services on loopback until ctx ends, and points
// an authentication at each. Their ports differ from one start to the next.
func (a *App) startDemo(ctx context.Context) error {
	for _, service := range demoServices {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return err
		}
		handler, values := service.start(a.authentications.Clock.Now)
		server := &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute}
		go func() { _ = server.Serve(listener) }() // it returns when closed
		context.AfterFunc(ctx, func() { _ = server.Close() })

		values[remote.EndpointOption] = "http://" + listener.Addr().String()
		a.demoKeys[service.connector] = values
		existing, _ := a.authentications.Find(ctx, access.Owner, service.name) // if there is none, Save makes it
		form := authentication.Form{ID: existing.ID, Type: service.connector, Name: service.name, Options: values}
		if _, err := a.authentications.Save(ctx, access.Owner, form); err != nil {
			return fmt.Errorf("set up the demo: %w", err)
		}
	}
	return nil
}
