package plan

import (
	"slices"
	"strings"

	"sluice/db/sql/syntax"
)

func (c checker) selection(node *syntax.Select, orderBy []syntax.Order) *Query {
	q := &Query{Distinct: node.Distinct}
	var fields []field
	if node.From != nil {
		q.From, fields = c.enter(q, nil).relation(node.From, nil)
	}
	c = c.enter(q, fields)
	aliases := mapSlice(node.Items, func(item syntax.Item) string { return strings.ToLower(item.Alias) })

	c.clause = clause{name: "WHERE", aliases: aliases}
	q.Filter = c.condition(node.Filter)

	c.clause = clause{name: "the select list", aggregates: true, windows: true, namedWindows: node.Windows, aliases: aliases}
	for _, item := range node.Items {
		c.item(q, item)
	}
	outputs := q.outputFields()

	c.clause = clause{name: "GROUP BY", outputs: outputs}
	c.groupBy(q, node.GroupBy)

	c.clause = clause{name: "HAVING", aggregates: true, outputs: outputs}
	q.Having = c.condition(node.Having)

	c.clause = clause{name: "ORDER BY", aggregates: true, windows: true, namedWindows: node.Windows, outputs: outputs, outputsFirst: true}
	q.OrderBy = c.orderBy(orderBy, q)
	for i, order := range q.OrderBy {
		if q.Distinct && !slices.ContainsFunc(q.Outputs, func(output *Expr) bool { return Equal(output, order.Value) }) {
			c.fail(orderBy[i].Value, "with SELECT DISTINCT, ORDER BY can use only what the select list has")
		}
	}
	if len(orderBy) == 0 {
		q.OrderBy = nil
	}
	c.group(q)
	return q
}

// item adds an entry of the select list. An expression without an alias is named by its text.
func (c checker) item(q *Query, item syntax.Item) {
	defer func() {
		if len(q.Outputs) > maxColumns {
			c.fail(item, "a query may have %d columns", maxColumns)
		}
	}()
	if item.Value == nil {
		c.star(q, item)
		return
	}
	name := item.Alias
	if column, isName := item.Value.(*syntax.Name); isName && name == "" {
		name = column.Parts[len(column.Parts)-1]
	}
	if field, isField := item.Value.(*syntax.Field); isField && name == "" {
		name = field.Name
	}
	unnamed := name == ""
	if unnamed {
		name = c.source[item.Start:item.End]
	}
	value := c.expr(item.Value)
	if value.Op == Reference && item.Alias == "" && strings.EqualFold(value.Column.Name, name) {
		name = value.Column.Name
	}
	q.add(Column{Name: name, Unnamed: unnamed}, value)
}

func (c checker) star(q *Query, item syntax.Item) {
	c = c.step(item, len(c.scope.fields))
	before := len(q.Outputs)
	for _, f := range c.scope.fields {
		if f.under(item.Qualifier) && !f.hidden {
			// A view's columns have names, however it came by them.
			unnamed := f.origin == nil && f.value.Op == Reference && f.value.Column.Unnamed
			q.add(Column{Name: f.name, Unnamed: unnamed}, c.use(f, item))
		}
	}
	switch {
	case len(q.Outputs) > before:
	case item.Qualifier == nil:
		c.fail(item, "SELECT * needs FROM")
	default:
		c.fail(item, "no table is called %s here", strings.Join(item.Qualifier, "."))
	}
}
