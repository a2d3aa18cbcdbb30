package shopify

import (
	"context"
	"time"

	"sluice/connectors"
	"sluice/connectors/option"
	"sluice/db/record"
)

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
	// counted says that the field can be sorted by time and has a count beside it.
	counted bool
	// createdFilter names the time of creation in the field's searches.
	createdFilter string
	// slack widens a search, since Shopify's bounds are not exact.
	slack time.Duration
}

var (
	products = resource{
		noun: "products", typeName: "Product", scopes: []string{"read_products"},
		field: "products", pageSize: 100, counted: true, createdFilter: "created_at", slack: time.Second,
	}
	customers = resource{
		noun: "customers", typeName: "Customer", scopes: []string{"read_customers"},
		field: "customers", pageSize: 250, counted: true, createdFilter: "customer_date", slack: 24 * time.Hour,
	}
	orders = resource{
		noun: "orders", typeName: "Order", scopes: []string{"read_orders"},
		field: "orders", pageSize: 50, counted: true, createdFilter: "created_at", slack: time.Second,
	}
	inventoryItems = resource{
		noun: "inventory items", typeName: "InventoryItem", scopes: []string{"read_inventory", "read_products"},
		field: "inventoryItems", pageSize: 250, createdFilter: "created_at", slack: time.Second,
	}
	inventoryLevels = resource{
		noun: "inventory levels", typeName: "InventoryLevel", scopes: []string{"read_inventory"},
		field: "inventoryLevels", arguments: "includeInactive: true", pageSize: 250, createdFilter: "created_at", slack: time.Second,
	}
	locations = resource{
		noun: "locations", typeName: "Location", scopes: []string{"read_locations"},
		field: "locations", arguments: "includeInactive: true, includeLegacy: true, sortKey: ID", pageSize: 250,
	}
)

// target is one table's worth of a store.
type target struct {
	resource
	columns columns
	// rowsIn, if set, is the list in each record whose items are the rows.
	rowsIn *column
	key    []string
	// timePrefix precedes created_at and updated_at in the names of the columns that windows apply to.
	timePrefix string
	walk       func(*reader, context.Context) error
}

func targetOf(values option.Values) target {
	t := target{key: []string{"id"}, walk: (*reader).walkWindow}
	name := values["target"]
	if name == "inventory" {
		name = values["inventory_objects"]
	}
	switch name {
	case "products":
		t.resource, t.columns = products, productColumns
	case "customers":
		t.resource, t.columns = customers, customerColumns
	case "orders":
		t.resource, t.columns = orders, orderColumns
	case "order_line_items":
		t.resource, t.columns, t.rowsIn, t.timePrefix = orders, orderLineItemColumns, new(connection("line_items", 20)), "order_"
	case "transactions":
		t.resource, t.columns, t.rowsIn, t.walk = orders, transactionColumns, new(nested("transactions")), (*reader).walkTransactions
	case "inventory_items":
		t.resource, t.columns = inventoryItems, inventoryItemColumns
	case "locations":
		t.resource, t.columns, t.walk = locations, locationColumns, (*reader).walkLocations
	case "inventory_levels":
		t.resource, t.columns, t.walk = inventoryLevels, inventoryLevelColumns, (*reader).walkLevels
		t.key = []string{"inventory_item_id", "location_id"}
	case "metafields":
		t.resource, t.columns, t.rowsIn = ownerOf(values).resource, metafieldColumns, new(connection("metafields", 50))
		t.walk = (*reader).walkMetafields
	}
	return t
}

func (t target) shape() connectors.Shape {
	shape := connectors.Shape{TimeField: t.timePrefix + "created_at", Key: t.key, Windowed: true}
	if t.typeName == inventoryLevels.typeName {
		// A level is the stock at the time of its last change.
		shape.TimeField = "updated_at"
	}
	for _, c := range t.columns {
		shape.Fields = append(shape.Fields, record.Field{Name: c.name, Type: c.kind})
	}
	return shape
}

// selection asks for all that the rows need from one listed record.
func (t target) selection(granted scopes) *selection {
	if t.rowsIn == nil {
		return selectColumns(t.columns, granted)
	}
	rows := *t.rowsIn
	rows.members = t.columns.where(func(c column) bool { return !c.ofParent })
	return selectColumns(append(t.columns.where(func(c column) bool { return c.ofParent }), rows), granted)
}

// rows converts one listed record.
func (t target) rows(listed node) ([]row, error) {
	sources := []any{listed}
	if t.rowsIn != nil {
		sources = items(t.rowsIn.pick(listed))
	}
	rows := make([]row, len(sources))
	for i, source := range sources {
		n, _ := source.(node)
		var err error
		if rows[i], err = t.columns.row(n, listed); err != nil {
			return nil, err
		}
	}
	return rows, nil
}
