package shopify

import (
	"fmt"
	"slices"
	"strings"

	"sluice/db/record"
)

// node is an object in one of Shopify's replies, with its numbers as json.Number.
type node = map[string]any

// row is a record, or an object inside a json column, under its REST names.
type row = map[string]any

// column declares one value of a row. The query that asks for it, its place
// in the Shape and its conversion all follow from this.
type column struct {
	name string
	kind record.Type
	// path leads from the node to the value. A step is a GraphQL field with any
	// arguments, or "on Type" for a fragment. Steps through a list give a list.
	path []string
	// convert, if set, is given any value but null.
	convert conversion
	// fallback stands in for null.
	fallback any
	// members make an object, or each object in a list, into a row.
	members columns
	// pageSize is set on a connection: how many nodes come with their parent.
	pageSize int
	// scopes, if any, are those of which the app needs one to select the column.
	scopes []string
	// ofParent starts the path at the record that this one is listed in.
	ofParent bool
}

type columns []column

// field declares a column that is read from the camel case of its name.
func field(kind record.Type, name string, convert conversion) column {
	words := strings.Split(name, "_")
	for i := 1; i < len(words); i++ {
		words[i] = strings.ToUpper(words[i][:1]) + words[i][1:]
	}
	return column{name: name, kind: kind, path: []string{strings.Join(words, "")}, convert: convert}
}

func text(name string) column      { return field(record.String, name, nil) }
func enum(name string) column      { return field(record.String, name, fromText(lowerCase)) }
func long(name string) column      { return field(record.Long, name, wholeNumber) }
func id(name string) column        { return field(record.Long, name, fromText(legacyID)) }
func money(name string) column     { return field(record.Double, name, fromText(amount)) }
func boolean(name string) column   { return field(record.Boolean, name, nil) }
func timestamp(name string) column { return field(record.Timestamp, name, nil) }

// nested declares a json column: the value as it came or, with members, rows of them.
func nested(name string, members ...column) column {
	c := field(record.JSON, name, nil)
	c.members = members
	return c
}

// connection declares a json column whose list Shopify gives a page at a time.
func connection(name string, pageSize int, members ...column) column {
	c := nested(name, members...)
	c.pageSize = pageSize
	return c
}

func (c column) from(path string) column {
	c.path = strings.Split(path, ".")
	return c
}

// inShopMoney reads the amount in the shop's currency from the MoneyBag named like the column.
func (c column) inShopMoney() column {
	return c.from(strings.Join(c.path, ".") + "Set.shopMoney.amount")
}

func (c column) through(convert conversion) column {
	c.convert = convert
	return c
}

// whetherSet makes the column say whether there is a value.
func (c column) whetherSet() column {
	c.fallback = false
	return c.through(func(any) (any, error) { return true, nil })
}

func (c column) needing(scopes ...string) column {
	c.scopes = scopes
	return c
}

func (c column) fromParent(path string) column {
	c.ofParent = true
	return c.from(path)
}

func (cs columns) where(test func(column) bool) columns {
	return slices.DeleteFunc(slices.Clone(cs), func(c column) bool { return !test(c) })
}

// row converts a node. parent is nil unless the node is listed in another record.
func (cs columns) row(n, parent node) (row, error) {
	converted := make(row, len(cs))
	for _, c := range cs {
		origin := n
		if c.ofParent {
			origin = parent
		}
		value, err := c.value(c.pick(origin))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", c.name, err)
		}
		converted[c.name] = value
	}
	return converted, nil
}

// pick returns what Shopify sent for the column.
func (c column) pick(n node) any {
	if c.pageSize > 0 {
		return follow(follow(n, c.path...), "nodes")
	}
	return follow(n, c.path...)
}

func (c column) value(picked any) (any, error) {
	switch {
	case picked == nil:
		return c.fallback, nil
	case c.convert != nil:
		return c.convert(picked)
	case c.members == nil:
		return picked, nil
	}
	list, isList := picked.([]any)
	if !isList {
		return c.member(picked)
	}
	rows := []any{}
	for _, item := range list {
		member, err := c.member(item)
		if err != nil {
			return nil, err
		}
		if member != nil {
			rows = append(rows, member)
		}
	}
	return rows, nil
}

// member gives nil for an object that no fragment matched, such as a video among images.
func (c column) member(item any) (any, error) {
	if n, _ := item.(node); len(n) > 0 {
		return c.members.row(n, nil)
	}
	return nil, nil
}

func follow(value any, path ...string) any {
	if len(path) == 0 {
		return value
	}
	if isFragment(path[0]) {
		return follow(value, path[1:]...)
	}
	switch value := value.(type) {
	case node:
		return follow(value[fieldName(path[0])], path[1:]...)
	case []any:
		each := make([]any, len(value))
		for i, item := range value {
			each[i] = follow(item, path...)
		}
		return each
	}
	return nil
}

func isFragment(step string) bool { return strings.HasPrefix(step, "on ") }

func fieldName(step string) string {
	name, _, _ := strings.Cut(step, "(")
	return name
}

// within moves columns under a common first step.
func within(step string, cs ...column) columns {
	moved := slices.Clone(cs)
	for i := range moved {
		moved[i].path = append([]string{step}, moved[i].path...)
	}
	return moved
}
