package shopify

import (
	"cmp"
	"context"
	"slices"
	"time"

	"sluice/connectors"
	"sluice/connectors/option"
	"sluice/connectors/remote"
	"sluice/db/fault"
)

// tablesSpec has the options of a source that reads many tables of a store.
func tablesSpec() *connectors.TablesSpec {
	set := slices.Concat(option.Set{{
		Name: "from_date", Label: "Start Date", Kind: option.Time, Example: "2026-09-07",
		Help: "Leave out the orders and checkouts that have not changed since this time. Leave it empty for all of them.",
	}}, incrementalOptions, permissionOptions, retryOptions)
	set = set.Where(func(f option.Field) bool { return f.Name != connectors.Incremental })
	for i := range set {
		set[i].ShownWhen = nil
	}
	return &connectors.TablesSpec{Options: set, Check: func(values option.Values, now time.Time) error {
		if values.Time("from_date", now).After(now) {
			return fault.Field("from_date", "this is in the future")
		}
		return nil
	}}
}

// offer is a table that a source of many can read.
type offer struct {
	name    string
	options option.Values
	// why is the reason for its method.
	why       string
	onRequest bool
}

const (
	whyChanges    = "Shopify finds the ones that changed since the last run."
	whyInOrders   = "They come with each order that changed, in one reading of the orders."
	whyMetafields = "Shopify cannot search metafields by time."
)

// changed reads a target's changes, by a time.
func changed(target, field, why string) offer {
	return offer{name: target, why: why, options: option.Values{"target": target, connectors.Incremental: "true", "incremental_field": field}}
}

func inventory(objects, why string) offer {
	return offer{name: objects, why: why, options: option.Values{"target": "inventory", "inventory_objects": objects}}
}

// allMetafields reads those of every owner of a kind. That takes long where a store has many.
func allMetafields(owner string, onRequest bool) offer {
	options := option.Values{"target": "metafields", "metafield_resource": owner, "date_type": byCreation}
	if all := ownerOf(options).allOption(); all != "" {
		options[all] = "true"
	}
	return offer{name: owner + "_metafields", why: whyMetafields, options: options, onRequest: onRequest}
}

var offers = []offer{
	changed("orders", byChange, whyChanges),
	changed("order_line_items", byChange, whyInOrders),
	changed("transactions", "order_updated_at", whyInOrders),
	changed("refunds", byChange, whyInOrders),
	changed("refund_line_items", byChange, whyInOrders),
	changed("fulfillments", byChange, whyInOrders),
	changed("abandoned_checkouts", byChange, whyChanges),
	changed("customers", byChange, whyChanges),
	changed("products", byChange, whyChanges),
	{name: "product_variants", options: option.Values{"target": "product_variants"}, why: "A change of stock need not mark the variant as changed."},
	inventory("inventory_items", "Reading them all costs about as much as looking for deleted ones."),
	inventory("inventory_levels", "Reading them all costs about as much as looking for deleted ones."),
	inventory("locations", "Shopify cannot search locations by time."),
	allMetafields("shop", false),
	allMetafields("product", false),
	allMetafields("customer", true),
	allMetafields("order", true),
}

func (c *connector) ListTables(ctx context.Context, run *connectors.Run) (connectors.Listing, error) {
	api := newClient(run, &c.buckets)
	store, err := api.connect(ctx)
	if err != nil {
		return connectors.Listing{}, err
	}
	listing := connectors.Listing{Timezone: store.timezone}
	shared, _ := tablesSpec().Options.Split(run.Options)
	// A size is only a hint, so it is not worth another try.
	api.Retry = remote.Retry{Tries: 1}
	for _, o := range offers {
		t := targetOf(o.options)
		table := o.table(t, shared)
		if missing := t.missingScope(store.granted); missing != "" {
			table.Unavailable = "The app lacks the " + missing + " scope."
		} else if t.counted && len(t.rowsIn) == 0 {
			got, _ := api.ask(ctx, t.countRequest(""))
			table.Rows = t.countIn(got)
		}
		listing.Tables = append(listing.Tables, table)
	}
	return listing, ctx.Err()
}

func (o offer) table(t target, shared option.Values) connectors.Table {
	table := connectors.Table{
		Name: o.name, Key: t.key, Columns: t.columns.names(), Method: connectors.Whole, Why: o.why, OnRequest: o.onRequest,
		Options: shared.With(o.options).With(option.Values{"from_date": beginning.Format(time.DateOnly), "to_date": "now"}),
	}
	if !o.options.Bool(connectors.Incremental) {
		return table
	}
	table.Method = connectors.Changes
	if t.isSale() {
		table.Options["from_date"] = cmp.Or(shared["from_date"], table.Options["from_date"])
	}
	if t.is(orders) {
		table.Reading = orders.noun
	}
	if slices.Contains(targetsWithStatus, t.name) {
		table.Options[statusOption] = anyStatus
	}
	return table
}
