package fake

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/vektah/gqlparser/v2/ast"
)

// largestList bounds a page, and a list of ids.
const largestList = 250

// listed maps each searchable field to the type of its records.
var listed = map[string]string{
	"products": "Product", "customers": "Customer", "orders": "Order", "abandonedCheckouts": "AbandonedCheckout",
	"inventoryItems": "InventoryItem", "locations": "Location", "inventoryLevels": "InventoryLevel",
}

var ownerTypes = map[string]string{"MediaImage": "MEDIA_IMAGE"}

func (e *execution) resolve(record Record, typeName string, field *ast.Field) (any, error) {
	switch {
	case isConnection(field) && listed[field.Name] != "":
		return e.page(field, record, e.search(field, record))
	case field.Name == "productVariants":
		return e.page(field, record, e.variants())
	case isConnection(field) && e.arguments(field)["reverse"] == true:
		backwards := slices.Clone(children(record, typeName, field.Name))
		slices.Reverse(backwards)
		return e.page(field, record, inOrder(backwards))
	case isConnection(field):
		return e.page(field, record, inOrder(children(record, typeName, field.Name)))
	case typeName == "QueryRoot":
		return e.resolveRoot(field)
	case field.Name == "transactionsCount" && record[field.Name] == nil:
		return Record{"count": len(record.list("transactions")), "precision": "EXACT"}, nil
	case field.Name == "quantities":
		names := e.arguments(field).list("names")
		return slices.DeleteFunc(slices.Clone(record.list(field.Name)), func(q Record) bool { return !slices.Contains(names, q["name"]) }), nil
	case field.Arguments.ForName("first") != nil: // on a plain list it only truncates
		list := record.list(field.Name)
		return list[:min(len(list), max(0, e.askedFor(field)))], nil
	}
	return record[field.Name], nil
}

func children(record Record, typeName, field string) []Record {
	list := record.list(field)
	if field != "metafields" {
		return list
	}
	ownerType, irregular := ownerTypes[typeName]
	if !irregular {
		ownerType = strings.ToUpper(typeName)
	}
	owned := make([]Record, len(list))
	for i, metafield := range list {
		owned[i] = metafield.With(Record{"ownerType": ownerType})
	}
	return owned
}

func (e *execution) resolveRoot(field *ast.Field) (any, error) {
	given := e.arguments(field)
	switch field.Name {
	case "shop":
		return e.find(ShopID), nil
	case "currentAppInstallation":
		var granted []Record
		for _, scope := range e.settings.Scopes {
			granted = append(granted, Record{"handle": scope})
		}
		return Record{"accessScopes": granted}, nil
	case "node", "location":
		return e.find(given.text("id")), nil
	case "nodes":
		ids := given.list("ids")
		if len(ids) > largestList {
			return nil, fmt.Errorf("The input array size of %d is greater than the maximum allowed of %d.", len(ids), largestList)
		}
		found := make([]Record, len(ids))
		for i, id := range ids {
			found[i] = e.find(fmt.Sprint(id))
		}
		e.returned[field] = len(ids)
		return found, nil
	case "productsCount", "customersCount", "ordersCount", "abandonedCheckoutsCount":
		count := len(e.search(field, nil))
		if limit := given.number("limit"); given["limit"] != nil && count > limit {
			return Record{"count": limit, "precision": "AT_LEAST"}, nil
		}
		return Record{"count": count, "precision": "EXACT"}, nil
	}
	return nil, errors.New("The fake store does not serve " + field.Name)
}

// variants lists those of all products, in the order of their ids.
func (s *Store) variants() []hit {
	var hits []hit
	for _, e := range s.entries {
		for _, variant := range e.current.list("variants") {
			hits = append(hits, hit{place{ID: variant.id()}, variant})
		}
	}
	slices.SortFunc(hits, func(a, b hit) int { return a.compare(b.place) })
	return hits
}

// find also looks inside products and orders, which hold their variants, media and refunds.
func (s *Store) find(id string) Record {
	if e := s.entries[id]; e != nil && !s.hides(e.current) {
		return e.current
	}
	for _, e := range s.entries {
		for _, part := range slices.Concat(e.current.list("variants"), e.current.list("media"), e.current.list("refunds")) {
			if part.id() == id {
				return part
			}
		}
	}
	return nil
}
