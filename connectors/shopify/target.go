package shopify

import (
	"cmp"
	"slices"

	"sluice/connectors"
	"sluice/connectors/option"
	"sluice/db/record"
)

// target is one table's worth of a store.
type target struct {
	// name is that of the table, in a source of many.
	name string
	resource
	columns columns
	// rowsIn is the path of lists that leads from a listed record to the rows.
	// Without any, the record is the row.
	rowsIn columns
	key    []string
	// created and updated name the columns that windows apply to.
	created, updated string
	// existence has the columns by which a listed record shows that its rows
	// still exist. It is empty where deletions cannot be followed.
	existence columns
}

var (
	ownID   = columns{id("id")}
	orderID = columns{id("order_id").from("id")}
)

func targetOf(values option.Values) target {
	t := target{name: cmp.Or(values["inventory_objects"], values["target"]), key: []string{"id"}, created: byCreation, updated: byChange}
	switch t.name {
	case "products":
		t.resource, t.columns, t.existence = products, productColumns, ownID
	case "product_variants":
		t.resource, t.columns, t.existence = variants, productVariantColumns, ownID
	case "customers":
		t.resource, t.columns, t.existence = customers, customerColumns, ownID
	case "orders":
		t.resource, t.columns, t.existence = orders, orderColumns, ownID
	case "order_line_items":
		t.inOrders(orderLineItemColumns, lineItems)
		t.created = "order_created_at"
	case "transactions":
		t.inOrders(transactionColumns, nested("transactions"))
		if values["incremental_field"] == t.updated {
			t.columns = append(slices.Clone(t.columns), timestamp(t.updated).fromParent("updatedAt"))
		}
	case "refunds":
		t.inOrders(refundColumns, nested("refunds"))
	case "refund_line_items":
		t.inOrders(refundLineItemColumns, nested("refunds"), refundLineItems)
		t.created = "refund_created_at"
	case "fulfillments":
		t.inOrders(fulfillmentColumns, nested("fulfillments"))
	case "abandoned_checkouts":
		// Shopify clears old checkouts away, and their history is worth keeping.
		t.resource, t.columns = checkouts, checkoutColumns
	case "inventory_items":
		t.resource, t.columns, t.existence = inventoryItems, inventoryItemColumns, ownID
	case "locations":
		t.resource, t.columns, t.existence = locations, locationColumns, ownID
	case "inventory_levels":
		t.resource, t.columns, t.existence = inventoryLevels, inventoryLevelColumns, levelKeyColumns
		t.key = levelKeyColumns.names()
	case "metafields":
		t.resource, t.columns, t.rowsIn = ownerOf(values).resource, metafieldColumns, columns{connection("metafields", 50)}
	}
	return t
}

// inOrders makes the target's rows the items of a list inside each order.
func (t *target) inOrders(rows columns, path ...column) {
	t.resource, t.columns, t.rowsIn, t.existence, t.updated = orders, rows, path, orderID, "order_updated_at"
}

func (t target) isMetafields() bool { return t.name == "metafields" }

// addedToOrders reports whether rows are created after the order that has them, as a refund is.
func (t target) addedToOrders() bool {
	return slices.Contains([]string{"transactions", "refunds", "refund_line_items", "fulfillments"}, t.name)
}

func (t target) shape() connectors.Shape {
	shape := connectors.Shape{TimeField: t.created, Key: t.key, Windowed: true}
	if t.is(inventoryLevels) {
		// A level is the stock at the time of its last change.
		shape.TimeField = t.updated
	}
	for _, c := range t.columns {
		shape.Fields = append(shape.Fields, record.Field{Name: c.name, Type: c.kind})
	}
	return shape
}

// needs returns all that the rows need from one listed record.
func (t target) needs() columns {
	own := func(above int) columns { return t.columns.where(func(c column) bool { return c.above == above }) }
	needed := own(0)
	for i, list := range slices.Backward(t.rowsIn) {
		list.members = needed
		needed = append(own(len(t.rowsIn)-i), list)
	}
	if t.name == "transactions" {
		needed = append(needed, long("transactions_count").from("transactionsCount.count"))
	}
	return needed
}

// rows converts one listed record.
func (t target) rows(listed node) ([]row, error) {
	lineages := [][]node{{listed}}
	for _, list := range t.rowsIn {
		var deeper [][]node
		for _, lineage := range lineages {
			for _, item := range nodes(list.pick(lineage[0])) {
				deeper = append(deeper, append([]node{item}, lineage...))
			}
		}
		lineages = deeper
	}
	rows := make([]row, len(lineages))
	for i, lineage := range lineages {
		var err error
		if rows[i], err = t.columns.row(lineage...); err != nil {
			return nil, err
		}
	}
	return rows, nil
}
