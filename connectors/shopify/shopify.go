// Package shopify reads a store through Shopify's GraphQL Admin API, into
// records with the column names of its REST API.
package shopify

import (
	"context"
	"slices"

	"sluice/connectors"
	"sluice/connectors/option"
	"sluice/connectors/remote"
	"sluice/connectors/window"
)

type connector struct {
	buckets remote.Limiters
	// sliceSize is about how many records lie between two checkpoints.
	sliceSize int64
}

// New returns the connector. Jobs that share it share each store's rate limit.
func New() connectors.Connector { return &connector{sliceSize: 2000} }

func (*connector) Spec() connectors.Spec {
	return connectors.Spec{
		Type: "shopify", Name: "Shopify", Category: "E-commerce",
		Summary: "Products, customers, orders, line items, transactions, inventory and metafields from a Shopify store.",
		Setup: []string{
			"In Shopify's Dev Dashboard, create an app in the organization that owns the store.",
			"Give it the scopes read_products, read_customers, read_orders, read_inventory and read_locations, and release that version.",
			"For orders over 60 days old, request read_all_orders as well.",
			"Under Settings, Access requests, enable protected customer data, with name, email, phone and address.",
			"Install the app on the store, then copy its client ID and secret from Settings.",
			"An app made before 2026 can use its access token instead.",
		},
		Authentication: append(slices.Clone(credentialOptions), remote.EndpointField(
			"https://fern-and-kiln.myshopify.com", "Replaces what comes before /admin in the store's address, for a proxy or a test server.")),
		Source:              slices.Concat(targetOptions, metafieldOptions(), windowOptions, window.Options("1h"), incrementalField, permissionOptions, retryOptions),
		CheckAuthentication: checkCredentials,
		CheckSource:         checkSource,
		Shape:               func(values option.Values) connectors.Shape { return targetOf(values).shape() },
	}
}

func (c *connector) Test(ctx context.Context, run *connectors.Run) error {
	api := newClient(run, &c.buckets)
	api.Retry = remote.Retry{Tries: 1} // someone is waiting for the answer
	_, err := api.connect(ctx)
	return err
}

func (c *connector) Fetch(ctx context.Context, run *connectors.Run) (connectors.Result, error) {
	api := newClient(run, &c.buckets)
	granted, err := api.connect(ctx)
	if err != nil {
		return connectors.Result{}, err
	}
	r := newReader(run, api, granted, c.sliceSize)
	if err := r.read(ctx); err != nil {
		return connectors.Result{}, err
	}
	return window.Result(run, r.followed, r.window, r.timeColumn, append(slices.Clone(r.key), r.timeColumn)...), nil
}
