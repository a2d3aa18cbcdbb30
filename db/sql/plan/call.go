package plan

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"sluice/db/sql/library"
	"sluice/db/sql/syntax"
	"sluice/db/sql/types"
)

// definition is the call whose function's As is being checked.
type definition struct {
	// name and args are those of the call, and outermost is the call that a person wrote.
	name      string
	args      []*Expr
	outermost *definition
	// rows passes to each aggregate in the definition.
	rows *Rows
}

var comparisons = []string{"=", "<>", "<", "<=", ">", ">=", "between", "in", "is distinct from"}

// argument is a checked expression, or a lambda, which is checked once its parameters' types are known.
type argument struct {
	value  *Expr
	lambda *syntax.Lambda
}

func arguments(values []*Expr) []argument {
	return mapSlice(values, func(value *Expr) argument { return argument{value: value} })
}

func (c checker) call(node *syntax.Call) *Expr {
	overloads := library.Find(node.Name, c.dialect)
	overRows := slices.ContainsFunc(overloads, func(f *library.Function) bool { return f.Kind != library.Scalar })
	modified := node.Distinct || node.IgnoreNulls || node.Filter != nil || node.Over != nil || node.OrderBy != nil
	switch {
	case node.Star && node.Name != "count":
		c.fail(node, "only count takes *")
	case overRows:
		return c.rowsCall(node, overloads)
	case modified && overloads != nil:
		c.fail(node, "%s is not an aggregate or a window function, so it takes no DISTINCT, ORDER BY, FILTER or OVER", node.Name)
	}
	if special := c.specialCall(node); special != nil {
		return special
	}
	if overloads == nil {
		c.missingFunction(node)
	}
	c.conditional = c.conditional || node.Name == "if" || node.Name == "iif"
	return c.apply(node, node.Name, overloads, c.arguments(node.Args), nil)
}

// specialCall checks the calls that do not simply evaluate their arguments, or returns nil.
func (c checker) specialCall(node *syntax.Call) *Expr {
	lazy := c
	lazy.conditional = true
	switch count := len(node.Args); {
	case node.Name == "and":
		return c.connect(node, And, mapSlice(node.Args, lazy.condition))
	case node.Name == "or":
		return c.either(node, mapSlice(node.Args, lazy.condition))
	case node.Name == "not":
		return c.internal(node, "not", c.condition(node.Args[0]))
	case node.Name == "coalesce" && count >= 2:
		args := lazy.exprs(node.Args)
		return c.build(node, Expr{Op: Coalesce, Type: lazy.unify(node, "the arguments of coalesce", args), Args: args})
	case node.Name == "try" && count == 1:
		value := lazy.expr(node.Args[0])
		return c.build(node, Expr{Op: Try, Type: value.Type, Args: []*Expr{value}})
	case node.Name == "typeof" && count == 1:
		return c.constant(node, types.Of(types.Varchar), lazy.expr(node.Args[0]).Type.String())
	case node.Name == "grouping" && count > 0 && count < 32:
		c.mustAllow(node, c.clause.aggregates, "grouping")
		return c.build(node, Expr{Op: Grouping, Type: types.Of(types.Integer), Args: c.exprs(node.Args)})
	}
	return nil
}

func (c checker) arguments(nodes []syntax.Expr) (args []argument) {
	for _, node := range nodes {
		name, _ := node.(*syntax.Name)
		lambda, isLambda := node.(*syntax.Lambda)
		switch {
		case isLambda:
			args = append(args, argument{lambda: lambda})
		case name != nil && c.definition != nil && name.Parts[0] == "$all":
			args = append(args, arguments(c.definition.args)...)
		case name != nil && c.definition != nil && name.Parts[0] == "$rest":
			args = append(args, arguments(c.definition.args[1:])...)
		default:
			args = append(args, argument{value: c.expr(node)})
		}
	}
	return args
}

// internal calls one of Trino's scalar functions.
func (c checker) internal(at syntax.Expr, name string, args ...*Expr) *Expr {
	return c.overRows(at, name, nil, args...)
}

// overRows calls one of Trino's aggregates or window functions.
func (c checker) overRows(at syntax.Expr, name string, rows *Rows, args ...*Expr) *Expr {
	return c.apply(at, name, library.Find(name, syntax.Trino), arguments(args), rows)
}

// apply chooses an overload, and converts the arguments for it.
func (c checker) apply(at syntax.Expr, name string, overloads []*library.Function, args []argument, rows *Rows) *Expr {
	values := mapSlice(args, func(arg argument) *Expr { return arg.value })
	if slices.Contains(comparisons, name) && !slices.Contains(values, nil) {
		values = c.readLiterals(values)
		if name == "=" || name == "<>" || name == "in" {
			values = wordsAsVariants(values)
		}
	}
	if name == "[]" && values[0].Type.Kind == types.Row {
		return c.rowIndex(at, values[0], values[1])
	}
	operands := make([]library.Operand, len(args))
	for i, arg := range args {
		if arg.lambda == nil {
			operands[i].Type = values[i].Type
			continue
		}
		operands[i].Arity = len(arg.lambda.Parameters)
		operands[i].Lambda = func(parameters []types.Type) types.Type {
			values[i] = c.lambda(arg.lambda, parameters)
			return values[i].Type
		}
	}
	site := library.Choose(overloads, operands)
	if site == nil {
		c.mismatch(at, name, overloads, operands)
	}
	for i, value := range values {
		if value.Op == Lambda {
			body := c.coerce(at, value.Args[0], site.Types[i])
			values[i] = c.build(at, Expr{Op: Lambda, Type: body.Type, Parameters: value.Parameters, Args: []*Expr{body}})
		} else {
			values[i] = c.coerce(at, value, site.Types[i])
		}
		site.Types[i], site.Constants = values[i].Type, append(site.Constants, values[i].Value)
		c.attempt(value.At, func() { site.CheckConstant(i) })
	}
	if site.Refine != nil {
		c.attempt(at, func() { site.Refine(site) })
	}
	if site.As != "" {
		return c.expand(at, site.As, &definition{name: name, args: values, rows: rows})
	}
	if site.Kind != library.Scalar {
		return c.rowsExpr(at, site, values, rows)
	}
	return c.build(at, Expr{Op: Call, Type: site.Result, Site: site, Args: values, varies: site.Volatile})
}

func (c checker) rowIndex(at syntax.Expr, row, index *Expr) *Expr {
	if n, _ := index.Value.(int64); n < 1 || n > int64(len(row.Type.Args)) {
		c.fail(at, "a row's index is a constant from 1 to %d", len(row.Type.Args))
	}
	return c.internal(at, "$field", row, index)
}

func (c checker) lambda(node *syntax.Lambda, parameters []types.Type) *Expr {
	// A body may be checked again for each lambda around it, so it counts for more.
	c = c.step(node, 200)
	e := Expr{Op: Lambda}
	inner := &scope{outer: c.scope}
	for i, name := range node.Parameters {
		column := &Column{Name: name, Type: parameters[i]}
		variable := &Expr{Op: Variable, Type: column.Type, Column: column, size: 1, free: []*Column{column}}
		e.Parameters, inner.fields = append(e.Parameters, column), append(inner.fields, field{name: name, value: variable})
	}
	c.scope, c.conditional = inner, true
	c.clause.name, c.clause.aggregates, c.clause.windows = "a lambda", false, false
	e.Args = []*Expr{c.expr(node.Body)}
	e.Type = e.Args[0].Type
	return c.build(node, e)
}

// definitions has the tree of each definition that has been used.
var definitions sync.Map

// define checks an expression of Trino's in which $1 and so on stand for arguments.
func (c checker) define(at syntax.Expr, text string, args ...*Expr) *Expr {
	return c.expand(at, text, &definition{args: args})
}

func (c checker) expand(at syntax.Expr, text string, call *definition) *Expr {
	tree, known := definitions.Load(text)
	if !known {
		var err error
		tree, err = syntax.ParseDefinition(text)
		if err != nil {
			panic("plan: the definition " + text + ": " + err.Error())
		}
		definitions.Store(text, tree)
	}
	for i, arg := range call.args {
		if strings.Count(text, fmt.Sprint("$", i+1)) > 1 && arg.Volatile() {
			c.fail(at, "a random value is not supported here; give it a name in a subquery first")
		}
	}
	call.outermost = call
	if c.definition != nil && c.definition.outermost != nil && !strings.HasPrefix(c.definition.outermost.name, "$") {
		call.outermost = c.definition.outermost
	}
	c = c.pin(at)
	c.definition, c.dialect, c.scope, c.clause = call, syntax.Trino, nil, clause{}
	return c.expr(tree.(syntax.Expr))
}
