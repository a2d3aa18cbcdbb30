package shopify

import "time"

// resource is a kind of record that Shopify lists.
type resource struct {
	// noun is plural, for messages.
	noun     string
	typeName string
	// scopes are those of which the app needs one.
	scopes []string
	// field lists the records, with these arguments and this many to a page.
	field, arguments string
	pageSize         int
	// counted says that the field has a count beside it.
	counted bool
	// sortable lists the times by which the field can be sorted.
	sortable []string
	// createdFilter names the time of creation in the field's searches.
	createdFilter string
	// everything is the search that finds all records, where no search finds fewer.
	everything string
	// slack widens a search, since Shopify's bounds are not exact.
	slack time.Duration
}

const (
	byCreation = "created_at"
	byChange   = "updated_at"
)

var (
	bothTimes = []string{byCreation, byChange}

	products = resource{
		noun: "products", typeName: "Product", scopes: []string{"read_products"}, field: "products", pageSize: 100,
		counted: true, sortable: bothTimes, createdFilter: byCreation, slack: time.Second,
		everything: "status:active,archived,draft,unlisted",
	}
	variants = resource{
		noun: "product variants", typeName: "ProductVariant", scopes: []string{"read_products"}, field: "productVariants", pageSize: cheapestPage,
	}
	customers = resource{
		noun: "customers", typeName: "Customer", scopes: []string{"read_customers"}, field: "customers", pageSize: cheapestPage,
		counted: true, sortable: bothTimes, createdFilter: "customer_date", slack: 24 * time.Hour,
	}
	orders = resource{
		noun: "orders", typeName: "Order", scopes: []string{"read_orders"}, field: "orders", pageSize: cheapestPage,
		counted: true, sortable: bothTimes, createdFilter: byCreation, slack: time.Second,
	}
	checkouts = resource{
		noun: "abandoned checkouts", typeName: "AbandonedCheckout", scopes: []string{"read_orders"}, field: "abandonedCheckouts", pageSize: cheapestPage,
		counted: true, sortable: []string{byCreation}, createdFilter: byCreation, slack: time.Second,
	}
	inventoryItems = resource{
		noun: "inventory items", typeName: "InventoryItem", scopes: []string{"read_inventory", "read_products"},
		field: "inventoryItems", pageSize: cheapestPage, createdFilter: byCreation, slack: time.Second,
	}
	inventoryLevels = resource{
		noun: "inventory levels", typeName: "InventoryLevel", scopes: []string{"read_inventory"},
		field: "inventoryLevels", arguments: "includeInactive: true", pageSize: cheapestPage, createdFilter: byCreation, slack: time.Second,
	}
	locations = resource{
		noun: "locations", typeName: "Location", scopes: []string{"read_locations"},
		field: "locations", arguments: "includeInactive: true, includeLegacy: true, sortKey: ID", pageSize: cheapestPage,
	}
)

func (r resource) is(other resource) bool { return r.typeName == other.typeName }

// isSale reports whether records pile up for as long as the store sells, and soon stop changing.
func (r resource) isSale() bool { return r.is(orders) || r.is(checkouts) }
