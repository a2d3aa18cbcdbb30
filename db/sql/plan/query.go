package plan

import (
	"fmt"
	"slices"
	"strings"

	"sluice/db/sql/syntax"
	"sluice/db/sql/types"
)

func (c checker) query(node *syntax.Query) *Query {
	c = c.step(node, 1)
	c.clause = clause{}
	var with []*NamedQuery
	for i, named := range node.With {
		if slices.ContainsFunc(node.With[:i], func(other syntax.NamedQuery) bool { return other.Name == named.Name }) {
			c.fail(named, "WITH names %s twice", named.Name)
		}
		c.named = c.namedQuery(named, node.Recursive)
		with = append(with, c.named.query)
	}
	var q *Query
	if body, isSelect := node.Body.(*syntax.Select); isSelect {
		q = c.selection(body, node.OrderBy)
	} else {
		q = c.ordered(c.body(node.Body), node)
	}
	q = c.limited(q, node)
	q.With = append(with, q.With...)
	for _, named := range with {
		q.outer = append(q.outer, named.Query.outer...)
	}
	return q
}

// body checks a query without WITH, ORDER BY and LIMIT of its own.
func (c checker) body(node syntax.Expr) *Query {
	c = c.step(node, 1)
	switch node := node.(type) {
	case *syntax.Select:
		return c.selection(node, nil)
	case *syntax.SetOperation:
		return c.setOperation(node, c.body(node.Left), c.body(node.Right))
	case *syntax.Values:
		return c.values(node)
	}
	return c.query(node.(*syntax.Query))
}

// namedQuery checks one query of WITH. A recursive one takes its types from the part before its last UNION.
func (c checker) namedQuery(node syntax.NamedQuery, mayRecur bool) *namedScope {
	named := &namedScope{name: node.Name, query: &NamedQuery{}, outer: c.named}
	union, isUnion := node.Query.Body.(*syntax.SetOperation)
	if !mayRecur || !isUnion || union.Operator != "union" || node.Query.With != nil || node.Query.OrderBy != nil {
		named.query.Query = c.query(node.Query)
		named.columns = c.renamed(named.query.Query.Columns, node.Alias)
		return named
	}
	first := c.body(union.Left)
	named.columns = c.renamed(first.Columns, node.Alias)
	for range 3 {
		c.named = named
		q := c.setOperation(union, first, c.body(union.Right))
		columns := c.renamed(q.Columns, node.Alias)
		if slices.EqualFunc(columns, named.columns, func(a, b Column) bool { return a.Type.String() == b.Type.String() }) {
			named.query.Query, named.columns = c.limited(q, node.Query), columns
			return named
		}
		first, named.columns = q.Set.Left, columns
	}
	c.fail(node, "the types of %s change at each step; cast them", node.Name)
	return nil
}

// renamed returns columns under the names that an alias gives them, if it gives any.
func (c checker) renamed(columns []Column, alias syntax.Alias) []Column {
	if alias.Columns == nil {
		return columns
	}
	if len(alias.Columns) != len(columns) {
		c.fail(alias, "%s has %d columns, but %d names are given", alias.Name, len(columns), len(alias.Columns))
	}
	columns = slices.Clone(columns)
	for i, name := range alias.Columns {
		columns[i].Name, columns[i].Unnamed = name, false
	}
	return columns
}

// selectAll returns a query of all of a relation's columns.
func selectAll(from Relation, columns []*Column) *Query {
	q := &Query{From: from}
	for _, column := range columns {
		column.owner = q
		q.add(Column{Name: column.Name, Unnamed: column.Unnamed}, reference(column))
	}
	return q
}

// wrap returns a query that selects all from another.
func wrap(inner *Query) *Query {
	columns := mapSlice(inner.Columns, func(column Column) *Column { return &column })
	q := selectAll(&Derived{Query: inner, Columns: columns}, columns)
	q.outer = inner.outer
	return q
}

// Reopened returns a query of the same rows in the same order, whose Outputs can be changed.
func (q *Query) Reopened() *Query {
	if q.Set == nil && !q.Distinct {
		copied := *q
		copied.Outputs = slices.Clone(q.Outputs)
		return &copied
	}
	outer := wrap(q)
	for _, order := range q.OrderBy {
		order.Value = outer.Outputs[slices.IndexFunc(q.Outputs, func(output *Expr) bool { return Equal(output, order.Value) })]
		outer.OrderBy = append(outer.OrderBy, order)
	}
	return outer
}

func reference(column *Column) *Expr {
	return &Expr{Op: Reference, Type: column.Type, Column: column, size: 1, varies: true}
}

// add gives the query a column, which takes the value's type.
func (q *Query) add(column Column, value *Expr) {
	column.Type = value.Type
	q.Columns, q.Outputs = append(q.Columns, column), append(q.Outputs, value)
}

// outputFields are the result's columns as names for other clauses.
func (q *Query) outputFields() []field {
	fields := make([]field, len(q.Outputs))
	for i, output := range q.Outputs {
		fields[i] = field{name: q.Columns[i].Name, value: output}
	}
	return fields
}

// enter returns the checker within a query, whose FROM has some fields.
func (c checker) enter(q *Query, fields []field) checker {
	c.within, c.scope = append(slices.Clip(c.within), q), &scope{fields: fields, outer: c.scope}
	return c
}

// ordered sorts a query that is not a plain SELECT, by its result's columns.
func (c checker) ordered(q *Query, node *syntax.Query) *Query {
	if node.OrderBy == nil {
		return q
	}
	q = wrap(q)
	c = c.enter(q, q.outputFields())
	c.clause = clause{name: "ORDER BY"}
	q.OrderBy = c.orderBy(node.OrderBy, q)
	return q
}

// orderBy checks keys, in which a number stands for a column of q, if q is not nil.
func (c checker) orderBy(keys []syntax.Order, q *Query) []Order {
	return mapSlice(keys, func(key syntax.Order) Order {
		value := c.outputAt(key.Value, q)
		if value == nil {
			value = c.expr(key.Value)
		}
		if !value.Type.Orderable() {
			c.fail(key.Value, "values of type %s have no order; cast them, or take a part with json_extract_scalar", value.Type)
		}
		usualFirst := c.dialect == syntax.Hive && !key.Descending
		return Order{Value: value, Descending: key.Descending, NullsFirst: key.Nulls == "first" || key.Nulls == "" && usualFirst}
	})
}

// outputAt returns the output that a number stands for, or nil if the node is no number.
func (c checker) outputAt(node syntax.Expr, q *Query) *Expr {
	literal, isLiteral := node.(*syntax.Literal)
	if q == nil || !isLiteral || literal.Kind != syntax.Number {
		return nil
	}
	position, whole := c.expr(literal).Value.(int64)
	if !whole {
		return nil
	}
	if position < 1 || position > int64(len(q.Outputs)) {
		c.fail(node, "%s %d is not in the select list, which has %d columns", c.clause.name, position, len(q.Outputs))
	}
	return q.Outputs[position-1]
}

func (c checker) count(node syntax.Expr) int64 {
	c.scope, c.clause = nil, clause{name: "LIMIT"}
	value := c.expr(node)
	count, whole := value.Value.(int64)
	if _, unbound := node.(*syntax.Parameter); (!whole || !value.Type.Kind.IsWhole() || count < 0) && (!unbound || !c.Describing) {
		c.fail(node, "LIMIT and OFFSET take a whole number that is not negative")
	}
	return count
}

func (c checker) limited(q *Query, node *syntax.Query) *Query {
	if node.Limit == nil && node.Offset == nil {
		return q
	}
	if q.Limit != nil || q.Offset != 0 {
		q = wrap(q)
	}
	if node.Offset != nil {
		q.Offset = c.count(node.Offset)
	}
	if node.Limit != nil {
		q.Limit = new(c.count(node.Limit))
	}
	if node.Ties {
		return c.withTies(q, node)
	}
	return q
}

// withTies keeps the rows whose rank is within the limit.
func (c checker) withTies(q *Query, node *syntax.Query) *Query {
	if q.OrderBy == nil || q.Distinct {
		c.fail(node.Limit, "WITH TIES needs ORDER BY, and is not supported with DISTINCT")
	}
	last := c.internal(node.Limit, "+", c.constant(node, types.Of(types.Bigint), q.Offset), c.constant(node, types.Of(types.Bigint), *q.Limit))
	offset, width := q.Offset, len(q.Outputs)
	q.add(Column{}, c.overRows(node, "rank", &Rows{Window: &Window{OrderBy: q.OrderBy}}))
	q.OrderBy, q.Limit, q.Offset = nil, nil, 0
	ranked := wrap(q)
	rank := ranked.Outputs[width]
	ranked.Columns, ranked.Outputs = ranked.Columns[:width], ranked.Outputs[:width]
	ranked.Filter, ranked.OrderBy, ranked.Offset = c.internal(node, "<=", rank, last), []Order{{Value: rank}}, offset
	return ranked
}

func (c checker) setOperation(node *syntax.SetOperation, left, right *Query) *Query {
	operator := strings.ToUpper(node.Operator)
	if len(left.Columns) != len(right.Columns) {
		c.fail(node, "the query before %s has %d columns, and the one after it %d", operator, len(left.Columns), len(right.Columns))
	}
	q := &Query{outer: slices.Concat(left.outer, right.outer)}
	for i, column := range left.Columns {
		common, found := types.Common(column.Type, right.Columns[i].Type)
		if !found {
			c.fail(node, "column %d (%s) is of type %s before %s and %s after it; cast one of them", i+1, column.Name, column.Type, operator, right.Columns[i].Type)
		}
		q.Columns = append(q.Columns, Column{Name: column.Name, Type: common, Unnamed: column.Unnamed})
	}
	q.Set = &SetOperation{Operator: node.Operator, All: node.All, Left: c.conformed(node, left, q.Columns), Right: c.conformed(node, right, q.Columns)}
	return q
}

// conformed returns the query with its columns in the types of others.
func (c checker) conformed(at syntax.Expr, q *Query, to []Column) *Query {
	for i, column := range to {
		if !changes(q.Columns[i].Type, column.Type) {
			continue
		}
		q = q.Reopened()
		q.Columns = slices.Clone(q.Columns)
		q.Outputs[i] = c.coerce(at, q.Outputs[i], column.Type)
		q.Columns[i].Type = column.Type
	}
	return q
}

func (c checker) values(node *syntax.Values) *Query {
	c.clause = clause{name: "VALUES"}
	rows := mapSlice(node.Rows, c.exprs)
	columns := make([]*Column, len(rows[0]))
	for i := range columns {
		values := mapSlice(rows, func(row []*Expr) *Expr {
			if len(row) != len(columns) {
				c.fail(row[0].At, "this row has %d values, and the first has %d", len(row), len(columns))
			}
			return row[i]
		})
		columns[i] = &Column{Name: fmt.Sprint("_col", i), Type: c.unify(node, "the rows of VALUES", values)}
		for j, row := range rows {
			row[i] = values[j]
		}
	}
	return selectAll(&Values{Rows: rows, Columns: columns}, columns)
}
