package plan

import (
	"slices"

	"sluice/db/sql/syntax"
	"sluice/db/sql/types"
)

func overRows(e *Expr) bool { return e.Op == Aggregate || e.Op == Windowed || e.Op == Grouping }

// groupBy sets the keys, and the product of the entries' sets.
func (c checker) groupBy(q *Query, entries []syntax.Grouping) {
	for _, entry := range entries {
		if q.Sets == nil {
			q.Sets = [][]int{nil}
		}
		var product [][]int
		for _, set := range entry {
			keys := mapSlice(set, func(node syntax.Expr) int { return c.key(q, node) })
			for _, before := range q.Sets {
				product = append(product, slices.Compact(slices.Sorted(slices.Values(slices.Concat(before, keys)))))
			}
			if len(product) > syntax.MaxGroupingSets {
				c.fail(q.Outputs[0].At, "GROUP BY may stand for %d grouping sets", syntax.MaxGroupingSets)
			}
		}
		q.Sets = product
	}
}

func (q *Query) keyIndex(e *Expr) int {
	return slices.IndexFunc(q.Keys, func(key *Expr) bool { return Equal(key, e) })
}

func (c checker) key(q *Query, node syntax.Expr) int {
	c = c.step(node, len(q.Keys))
	key := c.outputAt(node, q)
	if call, isCall := node.(*syntax.Call); isCall && call.Name == "coalesce" {
		key = c.mixedKey(call)
	}
	if key == nil {
		key = c.expr(node)
	}
	if key.Find(overRows) != nil {
		c.fail(node, "GROUP BY cannot use an aggregate or a window function")
	}
	if q.keyIndex(key) < 0 {
		q.Keys = append(q.Keys, key)
	}
	return q.keyIndex(key)
}

// mixedKey checks coalesce(id, name) of numbers and text, which has one reading as a key. It returns nil for others.
func (c checker) mixedKey(call *syntax.Call) *Expr {
	c.conditional = true
	args := c.exprs(call.Args)
	isText := func(e *Expr) bool { return e.Type.Kind == types.Varchar }
	others := slices.DeleteFunc(slices.Clone(args), isText)
	if len(others) == len(args) || len(others) == 0 || slices.ContainsFunc(others, func(e *Expr) bool { return !e.Type.Kind.IsNumber() }) {
		return nil
	}
	variant := types.Of(types.Variant)
	return c.build(call, Expr{Op: Coalesce, Type: variant, Args: mapSlice(args, func(arg *Expr) *Expr { return c.cast(call, arg, variant, false) })})
}

// group has a query that groups or aggregates reach its input only through keys and aggregates.
func (c checker) group(q *Query) {
	aggregates := func(e *Expr) bool {
		return e.Find(func(e *Expr) bool { return e.Op == Aggregate || e.Op == Grouping }) != nil
	}
	sortsByAggregate := slices.ContainsFunc(q.OrderBy, func(order Order) bool { return aggregates(order.Value) })
	if q.Sets == nil && (q.Having != nil || sortsByAggregate || slices.ContainsFunc(q.Outputs, aggregates)) {
		q.Sets = [][]int{nil}
	}
	if q.Sets == nil {
		return
	}
	var grouped func(*Expr) *Expr
	grouped = func(e *Expr) *Expr {
		c.step(e.At, 1+len(q.Keys)/100)
		if i := q.keyIndex(e); i >= 0 && (e.Op != Constant || len(q.Sets) > 1) {
			return &Expr{Op: Key, Type: e.Type, At: e.At, Index: i, size: 1, varies: true}
		}
		if e.Op == Aggregate {
			return e
		}
		c.mustBeGrouped(q, e)
		e = e.mapChildren(grouped)
		if e.Op == Grouping && slices.ContainsFunc(e.Args, func(arg *Expr) bool { return arg.Op != Key }) {
			c.fail(e.At, "grouping takes keys of GROUP BY")
		}
		return e
	}
	q.Outputs = mapSlice(q.Outputs, grouped)
	if q.OrderBy != nil {
		q.OrderBy = mapOrders(q.OrderBy, grouped)
	}
	if q.Having != nil {
		q.Having = grouped(q.Having)
	}
}

// mustBeGrouped refuses a column of q's input that is no key, also in a subquery.
func (c checker) mustBeGrouped(q *Query, e *Expr) {
	references := []*Expr{e}
	if e.Query != nil {
		references = e.Query.outer
	}
	for _, r := range references {
		if r.Op == Reference && r.Column.owner == q && q.keyIndex(r) < 0 {
			c.fail(r.At, "%s is neither in GROUP BY nor inside an aggregate; add it to GROUP BY, or write max(%[1]s) or arbitrary(%[1]s)", r.Column.Name)
		}
	}
}
