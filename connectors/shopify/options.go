package shopify

import (
	"regexp"
	"slices"
	"time"

	"sluice/connectors"
	"sluice/connectors/option"
	"sluice/connectors/remote"
	"sluice/db/fault"
	"sluice/db/record"
)

const (
	allowPartialHistory = "allow_partial_history"
	skipProtectedFields = "skip_protected_fields"
	allowShortfall      = "allow_shortfall"
	defaultLookback     = "1h"
)

var credentialOptions = option.Set{{
	Name: "store_name", Label: "Store Name", Concealable: true, Required: true, Address: true, Example: "fern-and-kiln",
	Pattern: regexp.MustCompile(`(?i)^[a-z0-9][a-z0-9-]*(\.myshopify\.com)?$`),
	Rule:    "write the part of the store's address before .myshopify.com, with hyphens and no spaces",
	Help:    "The part of the store's address before .myshopify.com.",
}, {
	Name: "client_id", Label: "Client ID",
	Help: "For an app made in the Dev Dashboard, as all new apps are. Fill in this and Client Secret, and nothing below.",
}, {
	Name: "client_secret", Label: "Client Secret", Kind: option.Secret,
	Help: "Shown beside the client ID in the app's settings.",
}, {
	Name: "access_token", Label: "Or: Access Token", Kind: option.Secret, Example: "shpat_…",
	Help: "In place of a client ID and secret, for an app made in the store's admin before 2026.",
}, {
	Name: "apikey", Label: "Or: API Key", Kind: option.Secret, Advanced: true,
	Help: "With Password, in place of the credentials above, for a former private app.",
}, {
	Name: "password", Label: "Password", Kind: option.Secret, Advanced: true,
	Help: "The private app's password.",
}}

// checkCredentials wants exactly one of the three kinds, whole.
func checkCredentials(values option.Values) error {
	var chosen string
	for _, kind := range [][]string{{"client_id", "client_secret"}, {"access_token"}, {"apikey", "password"}} {
		given := slices.IndexFunc(kind, func(name string) bool { return values[name] != "" })
		missing := slices.IndexFunc(kind, func(name string) bool { return values[name] == "" })
		switch {
		case given < 0:
			continue
		case chosen != "":
			return fault.Field(kind[given], "cannot be used together with %s; give one kind of credentials", chosen)
		case missing >= 0:
			return fault.Field(kind[missing], "this is required with %s", kind[given])
		}
		chosen = kind[0]
	}
	if chosen == "" {
		return fault.Field("client_id", "this is required, with client_secret, unless access_token or apikey and password are given")
	}
	return nil
}

func when(field string, oneOf ...string) []option.Condition {
	return []option.Condition{option.When(field, oneOf...)}
}

var targetOptions = option.Set{{
	Name: "target", Label: "Target", Kind: option.Choice, Required: true, Help: "What to load.",
	Choices: []option.Item{
		{Value: "products", Label: "Products"}, {Value: "product_variants", Label: "Product variants"}, {Value: "customers", Label: "Customers"},
		{Value: "orders", Label: "Orders"}, {Value: "order_line_items", Label: "Order line items"}, {Value: "transactions", Label: "Transactions"},
		{Value: "refunds", Label: "Refunds"}, {Value: "refund_line_items", Label: "Refund line items"},
		{Value: "fulfillments", Label: "Fulfillments"}, {Value: "abandoned_checkouts", Label: "Abandoned checkouts"},
		{Value: "inventory", Label: "Inventory"}, {Value: "metafields", Label: "Metafields"},
	},
}, {
	Name: "inventory_objects", Label: "Inventory Objects", Kind: option.Choice, Default: "inventory_items", ShownWhen: when("target", "inventory"),
	Choices: []option.Item{
		{Value: "inventory_items", Label: "Inventory items"}, {Value: "locations", Label: "Locations"},
		{Value: "inventory_levels", Label: "Inventory levels"},
	},
	Help: "Items, the places that stock them, or the stock of each item at each place.",
}, {
	Name: statusOption, Label: "Order Status", Kind: option.Choice, Preset: anyStatus, ShownWhen: when("target", targetsWithStatus...),
	Choices: []option.Item{
		{Value: "any", Label: "Any"}, {Value: "open", Label: "Open"}, {Value: "closed", Label: "Closed"},
		{Value: "canceled", Label: "Canceled", Aliases: []string{"cancelled"}},
	},
	Help: "Which orders to read. Unless you choose, an incremental source reads all orders, and any other load only the open ones. A source of open orders never learns that one was closed or cancelled.",
}}

var windowOptions = option.Set{{
	Name: "from_date", Label: "Start Date", Kind: option.Time, Required: true, Example: "2026-09-07",
	Help: "Load records created from this time on, or changed from then on if the source follows updated_at. A bare date is midnight UTC.",
}, {
	Name: "to_date", Label: "End Date", Kind: option.TimeOrNow, Preset: "now",
	Help: "The end, which is not included, or now for the start of each run. An incremental source uses it only for its first run.",
}, {
	Name: "fetch_days", Label: "Fetch Days", Kind: option.Int, Default: "1", Min: 1, Max: 36500, Advanced: true, Window: true,
	Help: "Without an end date, how many days to load.",
}}

const fieldLeftOut = "Left out, it is created_at, but a merge also brings later edits to those records."

// incrementalField is declared twice because transactions have no updated_at.
// It has no default, since leaving it out means more than created_at to a merge.
var incrementalField = option.Set{{
	Name: "incremental_field", Label: "Incremental Field", Kind: option.Choice, Preset: "updated_at",
	Choices: option.Items("created_at", "updated_at"),
	ShownWhen: append(when(connectors.Incremental, "true"), option.When("target",
		"products", "product_variants", "customers", "orders", "order_line_items",
		"refunds", "refund_line_items", "fulfillments", "abandoned_checkouts", "inventory")),
	Help: "updated_at also brings edits, and goes with the Merge method. created_at loads each record once and misses later edits. " + fieldLeftOut,
}, {
	Name: "incremental_field", Label: "Incremental Field", Kind: option.Choice,
	Choices:   option.Items("created_at", "order_updated_at"),
	ShownWhen: append(when(connectors.Incremental, "true"), option.When("target", "transactions")),
	Help:      "Transactions have no updated_at. order_updated_at brings them again when their order changes, and goes with the Merge method. " + fieldLeftOut,
}}

var permissionOptions = option.Set{{
	Name: allowPartialHistory, Label: "Allow Partial History", Kind: option.Bool, Advanced: true, Tuning: true,
	ShownWhen: when("target", "orders", "order_line_items", "transactions", "refunds", "refund_line_items", "fulfillments", "metafields"),
	Help:      "Load what is visible, and flag the job, when the app lacks read_all_orders and so cannot see orders over 60 days old.",
}, {
	Name: skipProtectedFields, Label: "Skip Protected Fields", Kind: option.Bool, Advanced: true, Tuning: true,
	Help: "Leave empty, and flag the job, the names, addresses, emails and phone numbers that the app is not approved to read.",
}, {
	Name: allowShortfall, Label: "Allow a Shortfall", Kind: option.Bool, Advanced: true, Tuning: true,
	Help: "Load what Shopify lists, and flag the job, when that is fewer records than it counts.",
}}

const dayInMilliseconds = 86_400_000

var retryOptions = option.Set{{
	Name: "retry_limit", Label: "Retry Limit", Kind: option.Int, Default: "7", Min: 1, Max: 100, Advanced: true, Tuning: true,
	Help: "How many times a failing call is tried. Waits for the query cost limit do not count.",
}, {
	Name: "retry_initial_wait_msec", Label: "First Retry Wait (ms)", Kind: option.Int, Default: "1000", Max: dayInMilliseconds,
	Advanced: true, Tuning: true, Help: "The wait after the first failure. Each later one is twice the last.",
}, {
	Name: "max_retry_wait_msec", Label: "Longest Retry Wait (ms)", Kind: option.Int, Default: "120000", Max: dayInMilliseconds,
	Advanced: true, Tuning: true, Help: "The longest wait between two tries.",
}}

func retryPolicy(values option.Values) remote.Retry {
	return remote.Retry{
		Tries:       int(values.Int("retry_limit")),
		FirstWait:   time.Duration(values.Int("retry_initial_wait_msec")) * time.Millisecond,
		LongestWait: time.Duration(values.Int("max_retry_wait_msec")) * time.Millisecond,
	}
}

func checkSource(values option.Values, now time.Time, resumed bool) error {
	configured := configuredWindow(values, now)
	switch {
	case resumed:
		return nil
	case configured.Start.After(now):
		return fault.Field("from_date", "this is in the future")
	case !configured.End.After(configured.Start):
		return fault.Field("to_date", "must be later than from_date (%s), since the end is not included", values["from_date"])
	}
	return nil
}

func configuredWindow(values option.Values, now time.Time) record.Range {
	start := values.Time("from_date", now)
	if values["to_date"] == "" {
		return record.Range{Start: start, End: start.AddDate(0, 0, int(values.Int("fetch_days")))}
	}
	return record.Range{Start: start, End: values.Time("to_date", now)}
}
