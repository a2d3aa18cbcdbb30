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
	// otherwise, if set, is the path to read where the first leads to null.
	otherwise []string
	// convert, if set, is given any value but null.
	convert conversion
	// fallback stands in for null.
	fallback any
	// members make an object, or each object in a list, into a row.
	members columns
	paging
	// scopes, if any, are those of which the app needs one to select the column.
	scopes []string
	// above is where the path starts: 0 at the row's own node, 1 at the object
	// that lists it, 2 at the one that lists that.
	above int
}

// paging is set on a connection, whose list Shopify gives a page at a time.
type paging struct {
	// pageSize is how many nodes come with their parent.
	pageSize int
	// laterPages has how many come in each later pass, in rising order.
	laterPages []int
}

func (p paging) isConnection() bool { return p.pageSize > 0 || len(p.laterPages) > 0 }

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

func (c column) orElse(field string) column {
	c.otherwise = []string{field}
	return c
}

func (c column) withLaterPages(sizes ...int) column {
	c.laterPages = sizes
	return c
}

func (c column) of(members ...column) column {
	c.members = members
	return c
}

func (c column) fromParent(path string) column {
	c.above = 1
	return c.from(path)
}

// raised returns the columns as those of a row that is some lists below their node.
func (cs columns) raised(lists int) columns {
	moved := slices.Clone(cs)
	for i := range moved {
		moved[i].above = lists
	}
	return moved
}

func (cs columns) names() []string {
	names := make([]string, len(cs))
	for i, c := range cs {
		names[i] = c.name
	}
	return names
}

func (cs columns) where(test func(column) bool) columns {
	return slices.DeleteFunc(slices.Clone(cs), func(c column) bool { return !test(c) })
}

// row converts the first node of a lineage, in which each node is listed by the next.
func (cs columns) row(lineage ...node) (row, error) {
	converted := make(row, len(cs))
	for _, c := range cs {
		value, err := c.value(c.pick(lineage[c.above]))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", c.name, err)
		}
		converted[c.name] = value
	}
	return converted, nil
}

// pick returns what Shopify sent for the column.
func (c column) pick(n node) any {
	picked := follow(n, c.path...)
	switch {
	case c.isConnection():
		return follow(picked, "nodes")
	case picked == nil && c.otherwise != nil:
		return follow(n, c.otherwise...)
	}
	return picked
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
		return c.members.row(n)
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
