// Package plan checks a query's names and types against tables, and returns it as a
// typed tree. Every cast in the tree is explicit, every name is resolved, and what is
// constant has been worked out.
package plan

import (
	"reflect"
	"slices"

	"sluice/db/sql/library"
	"sluice/db/sql/syntax"
	"sluice/db/sql/types"
)

// Column is a column of a relation or of a result, or a lambda's parameter. It is known by its address.
type Column struct {
	Name string
	Type types.Type
	// Unnamed says that Name is only the text of its expression.
	Unnamed bool
	// owner is the query whose FROM has it.
	owner *Query
}

// Query is a SELECT, or a set operation if Set is not nil.
type Query struct {
	With []*NamedQuery
	// Columns describe the result, and Outputs work them out.
	Columns  []Column
	Outputs  []*Expr
	Distinct bool
	// From is nil for one row without columns.
	From   Relation
	Filter *Expr
	// Sets has the indexes of the Keys of each grouping set, and is nil unless the query
	// groups or aggregates. Outputs, Having and OrderBy then reach From only through
	// expressions of Op Key and Aggregate, and through subqueries.
	Keys   []*Expr
	Sets   [][]int
	Having *Expr

	Set *SetOperation

	OrderBy []Order
	// Limit is nil if there is none.
	Limit  *int64
	Offset int64

	// outer has the references to columns of the queries around it.
	outer []*Expr
}

// Owns reports whether a column is of the query's own FROM, and not of a query around it.
func (q *Query) Owns(column *Column) bool { return column.owner == q }

// SetOperation is a "union", "intersect" or "except" of queries whose columns have the same types.
type SetOperation struct {
	Operator    string
	All         bool
	Left, Right *Query
}

// NamedQuery is one query of WITH.
type NamedQuery struct {
	Query     *Query
	Recursive bool
}

// Order is one key of ORDER BY.
type Order struct {
	Value                  *Expr
	Descending, NullsFirst bool
}

// Relation is a *Scan, *Derived, *Values, *Unnest or *Join.
type Relation any

type (
	// Scan reads a stored table. Columns are in the order of the table's.
	Scan struct {
		Table   *Table
		Columns []*Column
	}
	// Derived reads a Query, or the query of WITH that Named is.
	Derived struct {
		Query   *Query
		Named   *NamedQuery
		Columns []*Column
	}
	Values struct {
		Rows    [][]*Expr
		Columns []*Column
	}
	// Unnest has a row for each index of its arrays and maps. An array gives one column, or
	// one for each field if it holds rows, and a map two. The last may number the rows.
	Unnest struct {
		Args       []*Expr
		Columns    []*Column
		Ordinality bool
		// Lateral, if set, is the query whose rows the one argument gathers.
		Lateral *Query
	}
	// Join is of Kind "cross", "inner", "left", "right" or "full".
	Join struct {
		Kind        string
		Left, Right Relation
		On          *Expr
	}
)

// Op says what an expression is.
type Op uint8

const (
	// Constant has a Value.
	Constant Op = iota
	// Reference reads a Column, and Variable the one that is a lambda's parameter.
	Reference
	Variable
	// Call is of the scalar function or operator of its Site.
	Call
	And
	Or
	Coalesce
	// Case has a condition and a result for each WHEN, and then the ELSE. Switch has
	// the value that it compares first, and values in place of conditions.
	Case
	Switch
	Try
	// Lambda has Parameters, and its body as its argument.
	Lambda
	// Aggregate and Windowed are calls over rows, which have a Site and Rows.
	Aggregate
	Windowed
	// Key is the grouping key of an Index. Grouping is grouping() of its arguments, which are Keys.
	Key
	Grouping
	// Scalar, Exists and In have a Query. The arguments of In are compared with its columns.
	Scalar
	Exists
	In
)

// Expr is a typed expression. It is not changed once it is made, and may be shared.
type Expr struct {
	Op   Op
	Type types.Type
	// At is where the source has it.
	At   syntax.Span
	Args []*Expr

	Value      types.Value
	Column     *Column
	Parameters []*Column
	Site       *library.Site
	Rows       *Rows
	Index      int
	Query      *Query

	// size counts the nodes of the tree, and of each use of a shared one.
	size int
	// varies is set if the value depends on a row or on chance.
	varies bool
	// free has the lambdas' parameters that it reads but does not declare.
	free []*Column
}

// Rows says which rows an aggregate or a window function takes.
type Rows struct {
	Distinct, IgnoreNulls bool
	Filter                *Expr
	OrderBy               []Order
	// Window is nil for an Aggregate.
	Window *Window
}

// Window is a window with its frame. Unit is "rows", "range" or "groups", or "" for the usual frame.
type Window struct {
	PartitionBy []*Expr
	OrderBy     []Order
	Unit        string
	Start, End  Bound
}

// Bound is one end of a frame, as syntax.Bound. Its Offset is an int64, a float64 or nil.
type Bound struct {
	Side   int
	Offset types.Value
}

// UsesVariables reports whether the expression reads a parameter of a lambda around it.
func (e *Expr) UsesVariables() bool { return len(e.free) > 0 }

// Volatile reports whether the expression calls a function such as random.
func (e *Expr) Volatile() bool {
	return e.varies && e.Find(func(e *Expr) bool { return e.Site != nil && e.Site.Volatile }) != nil
}

// Children returns the expressions directly within e, other than those of a subquery.
func (e *Expr) Children() []*Expr {
	if e.Rows == nil {
		return e.Args
	}
	var children []*Expr
	e.mapChildren(func(child *Expr) *Expr {
		children = append(children, child)
		return child
	})
	return children
}

// Find returns the first expression in e that passes a test, or nil. It does not look into subqueries.
func (e *Expr) Find(test func(*Expr) bool) *Expr {
	if e == nil || test(e) {
		return e
	}
	for _, child := range e.Children() {
		if found := child.Find(test); found != nil {
			return found
		}
	}
	return nil
}

// mapChildren returns a copy of e with each child replaced.
func (e *Expr) mapChildren(replace func(*Expr) *Expr) *Expr {
	copied := *e
	copied.Args = mapSlice(e.Args, replace)
	if e.Rows == nil {
		return &copied
	}
	rows := *e.Rows
	rows.OrderBy, copied.Rows = mapOrders(rows.OrderBy, replace), &rows
	if rows.Filter != nil {
		rows.Filter = replace(rows.Filter)
	}
	if rows.Window != nil {
		window := *rows.Window
		window.PartitionBy, window.OrderBy = mapSlice(window.PartitionBy, replace), mapOrders(window.OrderBy, replace)
		rows.Window = &window
	}
	return &copied
}

func mapSlice[T, U any](items []T, change func(T) U) []U {
	changed := make([]U, len(items))
	for i, item := range items {
		changed[i] = change(item)
	}
	return changed
}

func mapOrders(orders []Order, replace func(*Expr) *Expr) []Order {
	return mapSlice(orders, func(order Order) Order {
		order.Value = replace(order.Value)
		return order
	})
}

// Equal reports whether two expressions are written alike, once their names are resolved.
func Equal(a, b *Expr) bool {
	switch {
	case a == b:
		return true
	case a.Op != b.Op || a.size != b.size || !a.Type.Same(b.Type) || a.Index != b.Index || a.Query != b.Query:
		return false
	case a.Op == Reference:
		return a.Column == b.Column
	case a.Op == Variable:
		return a.Column.Name == b.Column.Name
	case a.Op == Constant:
		return reflect.DeepEqual(types.ToSQLite(a.Type, a.Value), types.ToSQLite(b.Type, b.Value))
	case a.Site != nil && a.Site.Signature != b.Site.Signature:
		return false
	case a.Rows != nil && !reflect.DeepEqual(a.shape(), b.shape()):
		return false
	}
	sameName := func(x, y *Column) bool { return x.Name == y.Name }
	return slices.EqualFunc(a.Parameters, b.Parameters, sameName) && slices.EqualFunc(a.Children(), b.Children(), Equal)
}

// shape is the Rows of e without its expressions.
func (e *Expr) shape() *Rows { return e.mapChildren(func(*Expr) *Expr { return nil }).Rows }
