package fake

import (
	"slices"
	"strings"
	"time"

	"github.com/vektah/gqlparser/v2/gqlerror"
)

const visibleHistory = 60 * 24 * time.Hour

var contentScopes = []string{"content", "online_store_pages"}

// scopesOf lists, for a type or a field, the subjects of which one must be granted.
var scopesOf = map[string][]string{
	"Product": {"products"}, "ProductVariant": {"products"}, "Collection": {"products"}, "MediaImage": {"products"},
	"Customer": {"customers"}, "Order": {"orders"}, "DraftOrder": {"draft_orders"}, "AbandonedCheckout": {"orders"},
	"InventoryItem": {"inventory", "products"}, "InventoryLevel": {"inventory"}, "Location": {"locations", "inventory"},
	"Blog": contentScopes, "Article": contentScopes, "Page": contentScopes,
	"QueryRoot.products": {"products"}, "QueryRoot.productsCount": {"products"},
	"QueryRoot.customers": {"customers"}, "QueryRoot.customersCount": {"customers"},
	"QueryRoot.orders": {"orders"}, "QueryRoot.ordersCount": {"orders"},
	"QueryRoot.abandonedCheckouts": {"orders"}, "QueryRoot.abandonedCheckoutsCount": {"orders"}, "QueryRoot.productVariants": {"products"},
	"Location.name": {"locations"}, "Location.inventoryLevels": {"locations"},
}

// mayRead checks a type such as "Order" or a field such as "Order.email".
func (s *Store) mayRead(what string) error {
	if needed := scopesOf[what]; needed != nil && !slices.ContainsFunc(needed, s.isGranted) {
		required := "`read_" + needed[0] + "` access scope."
		denial := coded("ACCESS_DENIED", "Access denied for %s. Required access: %s", what, required)
		denial.Extensions["requiredAccess"] = required
		return denial
	}
	if !slices.Contains(s.settings.Unapproved, what) {
		return nil
	}
	if _, field, isField := strings.Cut(what, "."); isField {
		return gqlerror.Errorf("This app is not approved to use the %s field.", field)
	}
	return coded("ACCESS_DENIED", "This app is not approved to access the %s object.", what)
}

func (s *Store) isGranted(subject string) bool {
	return slices.Contains(s.settings.Scopes, "read_"+subject) || slices.Contains(s.settings.Scopes, "write_"+subject)
}

// hides reports an old order, which is left out of every reply without a word.
func (s *Store) hides(record Record) bool {
	return record.typeName() == "Order" && !s.isGranted("all_orders") && record.time("createdAt").Before(s.now().Add(-visibleHistory))
}
