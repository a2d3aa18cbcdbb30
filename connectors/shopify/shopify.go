// Package shopify reads a store through Shopify's GraphQL Admin API, into
// records with the column names of its REST API.
package shopify

import (
	"context"
	"slices"

	"sluice/connectors"
	"sluice/connectors/option"
	"sluice/connectors/remote"
)

type connector struct {
	buckets remote.Limiters
	// sliceSize is about how many records lie between two checkpoints.
	sliceSize int64
}

// New returns the connector. Jobs that share it share each store's rate limit.
func New() connectors.Connector { return &connector{sliceSize: 20_000} }

func (*connector) Spec() connectors.Spec {
	return connectors.Spec{
		Type: "shopify", Name: "Shopify", Category: "E-commerce",
		Summary: "Orders with their lines, payments and refunds, and the customers, products, stock and metafields of a Shopify store.",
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
		Source:              slices.Concat(targetOptions, metafieldOptions(), windowOptions, incrementalOptions, incrementalField, permissionOptions, retryOptions),
		Tables:              tablesSpec(),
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
	outcomes, err := c.FetchTogether(ctx, []*connectors.Run{run})
	if err != nil {
		return connectors.Result{}, err
	}
	return outcomes[0].Result, outcomes[0].Err
}

func (c *connector) FetchTogether(ctx context.Context, runs []*connectors.Run) ([]connectors.Outcome, error) {
	api := newClient(runs[0], &c.buckets)
	store, err := api.connect(ctx)
	if err != nil {
		return nil, err
	}
	if err := waitForIndex(ctx, runs[0]); err != nil {
		return nil, err
	}
	var tables, allowed []*table
	for _, run := range runs {
		t := newTable(run, store.granted)
		run.Logf("Reading %s", t.describe())
		t.failure = t.checkAccess(store.granted)
		tables = append(tables, t)
		if t.failure == nil {
			allowed = append(allowed, t)
		}
	}
	readers := newReaders(allowed, api, store.granted, c.sliceSize)
	if err := prepareCheckpoints(readers); err != nil {
		return nil, err
	}
	for _, r := range readers {
		if err := r.read(ctx); err != nil {
			return nil, err
		}
	}
	outcomes := make([]connectors.Outcome, len(tables))
	for i, t := range tables {
		outcomes[i] = t.outcome()
	}
	return outcomes, nil
}
