package starter

import (
	"embed"

	"sluice/db/catalog"
	"sluice/jobs/health/check"
)

// queries has the SQL of each view, in which {shopify.orders} stands for the table that holds those rows.
//
//go:embed sql
var queries embed.FS

// view is a starter view. Its SQL is in the file of its name.
type view struct {
	connector, name, title string
	// kept makes it a derived table, since reading all its rows for each look would be slow.
	kept   bool
	charts []starterChart
}

// starterChart is a saved query over a view, which is pinned.
type starterChart struct {
	name string
	kind catalog.ChartKind
	sql  string
}

var views = []view{
	{connector: "shopify", name: "net_revenue_by_month", title: "Net revenue by month", charts: []starterChart{
		{"Net revenue to date", catalog.NumberChart, "SELECT round(sum(net_revenue), 2) AS net_revenue\nFROM net_revenue_by_month"},
		{"Net revenue by month", catalog.LineChart, "SELECT month, net_revenue, refunds\nFROM net_revenue_by_month\nORDER BY month"},
	}},
	{connector: "shopify", name: "net_revenue_by_product", title: "Net revenue by product", charts: []starterChart{
		{"Best products", catalog.BarChart, "SELECT product, net_revenue\nFROM net_revenue_by_product\nORDER BY net_revenue DESC\nLIMIT 12"},
	}},
	{connector: "shopify", name: "customer_cohorts", title: "Customers and repeat rate by cohort", charts: []starterChart{
		{"Customers by first month", catalog.BarChart, "SELECT cohort, customers, repeat_customers\nFROM customer_cohorts\nORDER BY cohort"},
	}},
	{connector: "shopify", name: "stock_on_hand", title: "Stock on hand", charts: []starterChart{
		{"Units in stock", catalog.NumberChart, "SELECT sum(available) AS units\nFROM stock_on_hand"},
	}},
	{connector: "batch", name: "campaign_results", title: "Campaign results", kept: true, charts: []starterChart{
		{"Opens and clicks by campaign", catalog.BarChart,
			"SELECT campaign || ' (' || channel || ')' AS campaign, open_percent, click_percent\nFROM campaign_results\nORDER BY sent DESC\nLIMIT 12"},
	}},
	{connector: "batch", name: "orders_after_click", title: "Orders within three days of a click", kept: true, charts: []starterChart{
		{"Revenue after clicks", catalog.NumberChart, "SELECT round(sum(net_revenue), 2) AS net_revenue\nFROM orders_after_click"},
	}},
}

// starterCheck is on the table that holds the rows of a name, such as "shopify.orders".
type starterCheck struct {
	rows string
	check.Definition
}

// Those that rest on how a shop or a project is usually run only warn.
var checks = []starterCheck{
	{"shopify.orders", check.Definition{Kind: catalog.UniqueCheck, Columns: []string{"id"}}},
	{"shopify.orders", check.Definition{Kind: catalog.FreshCheck, Within: "3d"}},
	{"shopify.orders", check.Definition{Kind: catalog.SQLCheck, Warn: true,
		SQL: "-- no total is negative\nSELECT id, name, total_price FROM {shopify.orders} WHERE total_price < 0"}},
	{"shopify.order_line_items", check.Definition{Kind: catalog.UniqueCheck, Columns: []string{"id"}}},
	{"shopify.order_line_items", check.Definition{Kind: catalog.NotNullCheck, Columns: []string{"price"}}},
	{"shopify.refund_line_items", check.Definition{Kind: catalog.UniqueCheck, Columns: []string{"id"}}},
	{"shopify.inventory_levels", check.Definition{Kind: catalog.SQLCheck, Warn: true,
		SQL: "-- nothing is oversold\nSELECT inventory_item_id, location_id, available FROM {shopify.inventory_levels} WHERE available < 0"}},
	{"batch.profiles", check.Definition{Kind: catalog.UniqueCheck, Columns: []string{"profile_id"}, Warn: true}},
	{"batch.events", check.Definition{Kind: catalog.NotNullCheck, Columns: []string{"event_date"}}},
	{"batch.events", check.Definition{Kind: catalog.FreshCheck, Within: "3d"}},
}
