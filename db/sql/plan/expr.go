package plan

import (
	"slices"
	"strings"

	"sluice/db/sql/library"
	"sluice/db/sql/syntax"
	"sluice/db/sql/types"
)

var boolean = types.Of(types.Boolean)

func (c checker) expr(node syntax.Expr) *Expr {
	c = c.step(node, 1)
	switch node := node.(type) {
	case *syntax.Literal:
		return c.literal(node)
	case *syntax.Interval:
		return c.interval(node)
	case *syntax.Name:
		return c.name(node)
	case *syntax.Field:
		return c.rowField(node, c.expr(node.Row), node.Name)
	case *syntax.Parameter:
		return c.parameter(node)
	case *syntax.Cast:
		return c.castExpr(node)
	case *syntax.Case:
		return c.caseExpr(node)
	case *syntax.Subquery:
		return c.subquery(node)
	case *syntax.Call:
		return c.call(node)
	}
	c.fail(node, "a lambda can only be an argument of a function such as transform or filter")
	return nil
}

func (c checker) exprs(nodes []syntax.Expr) []*Expr { return mapSlice(nodes, c.expr) }

// condition returns nil for nil.
func (c checker) condition(node syntax.Expr) *Expr {
	if node == nil {
		return nil
	}
	e := c.expr(node)
	if _, possible := types.Distance(e.Type, boolean); !possible {
		c.fail(node, "a condition must be a boolean, but this is of type %s; compare it, as in x <> 0", e.Type)
	}
	return c.coerce(node, e, boolean)
}

func (c checker) parameter(node *syntax.Parameter) *Expr {
	switch {
	case c.definition != nil && node.Index < len(c.definition.args):
		return c.definition.args[node.Index]
	case c.definition != nil, c.Describing && node.Index >= len(c.Parameters):
		return c.constant(node, types.Type{}, nil)
	case node.Index >= len(c.Parameters) || len(c.views) > 0:
		c.fail(node, "this ? has no value")
	}
	value := c.Parameters[node.Index]
	if _, again := value.(*syntax.Parameter); again {
		c.fail(node, "the value of a ? cannot be another")
	}
	// Its text is elsewhere, so it is checked as a definition is.
	c = c.pin(node)
	c.scope, c.definition, c.clause = nil, &definition{name: "?"}, clause{name: "the value of a ?"}
	return c.expr(value)
}

func (c checker) constant(at syntax.Expr, t types.Type, value types.Value) *Expr {
	return &Expr{Op: Constant, Type: t, Value: value, At: c.at(at), size: 1}
}

// build completes an expression, and works it out if it is constant.
func (c checker) build(at syntax.Expr, e Expr) *Expr {
	const maxSize, maxTypeParts = 200_000, 2000
	e.At, e.size = c.at(at), 1
	e.varies = e.varies || e.Op >= Aggregate
	for _, child := range e.Children() {
		e.size += child.size
		e.varies = e.varies || child.varies
		for _, variable := range child.free {
			if !slices.Contains(e.Parameters, variable) && !slices.Contains(e.free, variable) {
				e.free = append(e.free, variable)
			}
		}
	}
	if e.size > maxSize || e.Type.Parts(maxTypeParts) > maxTypeParts {
		c.fail(at, "the expression is too large, once its functions are written out")
	}
	if e.varies || e.free != nil || e.Op == Lambda {
		return &e
	}
	return c.fold(at, &e)
}

func (c checker) fold(at syntax.Expr, e *Expr) *Expr {
	// A larger value is made when the query runs, so that many of them cannot fill the memory.
	const maxBytes = 2 << 10
	var value types.Value
	evaluate := NewEvaluator(c.env).Compile(e, func(*Expr) func() types.Value { return nil })
	failure := types.Attempt(func() { value = evaluate() })
	switch {
	case failure != nil && !c.conditional:
		c.fail(at, "%s", failure.Message)
	case failure != nil:
		return e
	case types.Size(value, maxBytes) > maxBytes:
		e.varies = true
		return e
	}
	return c.constant(at, e.Type, value)
}

// changes reports whether values of one type must be converted to serve as another.
func changes(from, to types.Type) bool {
	steps, possible := types.Distance(from, to)
	return steps > 0 || !possible
}

// coerce converts a value to a type that it takes without a cast.
func (c checker) coerce(at syntax.Expr, e *Expr, to types.Type) *Expr {
	if !changes(e.Type, to) {
		return e
	}
	return c.cast(at, e, keepDigits(e.Type, to), false)
}

// keepDigits returns a type to convert to, with the digits of the value, so that nothing is rounded.
func keepDigits(from, to types.Type) types.Type {
	switch {
	case from.Kind == types.Variant && to.Kind.IsTime() && to.Kind != types.Date:
		to.Digits = types.AnyDigits
	case to.Kind == types.Decimal, to.Kind.IsTime():
		to.Digits = from.Digits
	}
	to.Args = slices.Clone(to.Args)
	for i := range min(len(from.Args), len(to.Args)) {
		to.Args[i] = keepDigits(from.Args[i], to.Args[i])
	}
	return to
}

// unify coerces values to their common type, in place.
func (c checker) unify(at syntax.Expr, what string, values []*Expr) (common types.Type) {
	for _, value := range values {
		wider, found := types.Common(common, value.Type)
		if !found {
			c.fail(value.At, "%s must be of one type, but are %s and %s%s", what, common, value.Type, wayOut("", common, value.Type))
		}
		common = wider
	}
	for i, value := range values {
		values[i] = c.coerce(at, value, common)
	}
	return common
}

func (c checker) cast(at syntax.Expr, e *Expr, to types.Type, try bool) *Expr {
	site := library.Cast(e.Type, to, try)
	if site == nil {
		c.fail(at, "cannot cast %s to %s%s", e.Type, to, castWayOut(e.Type, to))
	}
	site.Constants = []types.Value{e.Value}
	return c.build(at, Expr{Op: Call, Type: site.Result, Site: site, Args: []*Expr{e}})
}

func (c checker) castExpr(node *syntax.Cast) *Expr {
	to, err := types.Named(node.Type)
	if err != nil {
		c.fail(node.Type, "%v", err)
	}
	if node.Literal {
		return c.typedLiteral(node, to)
	}
	value := c.expr(node.Value)
	if node.Type.Name == "text" && value.Type.Kind.IsTime() {
		// SQLite's spelling gives SQLite's answer.
		value = c.internal(node, library.StoredText, value)
	}
	if value.Op == Call && value.Site.Name == "json_parse" && to.Kind.IsComposite() {
		// Trino then reads the text in one step, and does not sort its members.
		value = c.internal(node.Value, "$json_in_order", value.Args...)
	}
	if c.dialect != syntax.Hive {
		return c.cast(node, value, to, node.Try)
	}
	definition, supported := library.HiveCast(value.Type, to)
	if !supported {
		c.fail(node, "Hive's cast of %s to %s is not supported", value.Type, to)
	}
	if to.Kind == types.Timestamp {
		to.Digits = types.AnyDigits
	}
	// Hive wraps a whole number that does not fit, which is refused here.
	return c.cast(node, c.define(node, definition, value), to, !value.Type.Kind.IsNumber() || !to.Kind.IsWhole())
}

func (c checker) caseExpr(node *syntax.Case) *Expr {
	e := Expr{Op: Case}
	var tests []*Expr
	if node.Operand != nil {
		e.Op, tests = Switch, []*Expr{c.expr(node.Operand)}
	}
	c.conditional = true
	if e.Op == Switch {
		tests = c.readLiterals(append(tests, c.exprs(node.Whens)...))
		c.unify(node, "the values that CASE compares", tests)
		e.Args, tests = tests[:1:1], tests[1:]
	} else {
		tests = mapSlice(node.Whens, c.condition)
	}
	results := append(c.exprs(node.Thens), c.constant(node, types.Type{}, nil))
	if node.Else != nil {
		results[len(tests)] = c.expr(node.Else)
	}
	e.Type = c.unify(node, "the results of CASE", results)
	for i, test := range tests {
		e.Args = append(e.Args, test, results[i])
	}
	e.Args = append(e.Args, results[len(tests)])
	return c.build(node, e)
}

// connect joins conditions with And or Or.
func (c checker) connect(at syntax.Expr, op Op, conditions []*Expr) *Expr {
	if len(conditions) == 1 {
		return conditions[0]
	}
	if len(conditions) == 0 {
		return c.constant(at, boolean, op == And)
	}
	return c.build(at, Expr{Op: op, Type: boolean, Args: conditions})
}

// either is Or, with the conditions that all its branches share moved out. SQLite can then join on those.
func (c checker) either(at syntax.Expr, branches []*Expr) *Expr {
	const most = 20
	if len(branches) > most || slices.ContainsFunc(branches, func(e *Expr) bool { return e.Op != And || len(e.Args) > most }) {
		return c.connect(at, Or, branches)
	}
	// Only the leading ones move, so that a condition still guards those after it.
	shared := 0
	for ; ; shared++ {
		differs := func(branch *Expr) bool {
			return shared >= len(branch.Args) || !Equal(branch.Args[shared], branches[0].Args[shared])
		}
		if slices.ContainsFunc(branches, differs) {
			break
		}
	}
	rests := mapSlice(branches, func(branch *Expr) *Expr { return c.connect(at, And, branch.Args[shared:]) })
	return c.connect(at, And, append(slices.Clone(branches[0].Args[:shared]), c.connect(at, Or, rests)))
}

func (c checker) subquery(node *syntax.Subquery) *Expr {
	if c.definition != nil || c.scope != nil && len(c.scope.fields) > 0 && c.scope.fields[0].value.Op == Variable {
		c.fail(node, "a subquery cannot be used here")
	}
	q := c.query(node.Query)
	if node.Test == "exists" {
		return c.build(node, Expr{Op: Exists, Type: boolean, Query: q})
	}
	var operands []*Expr
	if row, isRow := node.Operand.(*syntax.Call); isRow && row.Name == "row" {
		operands = c.exprs(row.Args)
	} else if node.Operand != nil {
		operands = []*Expr{c.expr(node.Operand)}
	}
	if wanted := max(len(operands), 1); len(q.Columns) != wanted {
		c.fail(node.Query, "this subquery has %d columns, where %d is needed", len(q.Columns), wanted)
	}
	switch node.Operator + " " + node.Test {
	case " ":
		return c.scalar(node, q)
	case "= any":
		return c.in(node, operands, q)
	case "<> all":
		return c.internal(node, "not", c.in(node, operands, q))
	}
	return c.quantified(node, operands, q)
}

func (c checker) scalar(at syntax.Expr, q *Query) *Expr {
	return c.build(at, Expr{Op: Scalar, Type: q.Columns[0].Type, Query: q})
}

func (c checker) in(at syntax.Expr, operands []*Expr, q *Query) *Expr {
	columns := slices.Clone(q.Columns)
	for i, operand := range operands {
		common, found := types.Common(operand.Type, columns[i].Type)
		if !found {
			c.fail(at, "cannot compare %s with %s%s", operand.Type, columns[i].Type, wayOut("=", operand.Type, columns[i].Type))
		}
		operands[i], columns[i].Type = c.coerce(at, operand, common), common
	}
	return c.build(at, Expr{Op: In, Type: boolean, Args: operands, Query: c.conformed(at, q, columns)})
}

// quantified compares a value with the least and the greatest of a subquery's, which settles ALL and ANY.
func (c checker) quantified(node *syntax.Subquery, operands []*Expr, q *Query) *Expr {
	if len(operands) > 1 {
		c.fail(node, "a row can be compared with a subquery only by IN")
	}
	over := func(name string) *Expr {
		outer := wrap(q)
		outer.Sets = [][]int{nil}
		outer.Outputs[0] = c.overRows(node, name, &Rows{}, outer.Outputs[0])
		outer.Columns[0].Type = outer.Outputs[0].Type
		return c.scalar(node, outer)
	}
	withNull := wrap(q)
	withNull.Filter = c.internal(node, "is null", withNull.Outputs[0])
	exists := func(q *Query) *Expr { return c.build(node, Expr{Op: Exists, Type: boolean, Query: q}) }
	definition := "CASE WHEN NOT $4 THEN true WHEN NOT ($1 ? $2 AND $1 ? $3) THEN false WHEN $1 IS NOT NULL AND NOT $5 THEN true END"
	if node.Test == "any" {
		definition = "CASE WHEN NOT $4 THEN false WHEN $1 ? $2 OR $1 ? $3 THEN true WHEN $1 IS NOT NULL AND NOT $5 THEN false END"
	}
	// Two different values settle these for Trino, even for a null.
	switch node.Operator {
	case "=":
		definition = "($2 IS NOT DISTINCT FROM $3) AND " + definition
	case "<>":
		definition = "($2 IS DISTINCT FROM $3) OR " + definition
	}
	return c.define(node, strings.ReplaceAll(definition, "?", node.Operator), operands[0], over("min"), over("max"), exists(q), exists(withNull))
}
