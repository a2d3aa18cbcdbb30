package syntax

// Expr is an expression. Operators are Calls under names such as "+", "and" and "is null".
type Expr interface{ Where() Span }

// LiteralKind says how a Literal was written.
type LiteralKind uint8

const (
	Null LiteralKind = iota
	Boolean
	Number
	String
	// Binary is X'0f', and its text is the digits.
	Binary
)

type (
	Literal struct {
		Span
		Kind LiteralKind
		Text string
	}
	// Name is a dotted name, in lower case.
	Name struct {
		Span
		Parts []string
	}
	// Parameter is a ?, counted from 0 in its statement.
	Parameter struct {
		Span
		Index int
	}
	Call struct {
		Span
		Name string
		Args []Expr
		// Star is set in count(*).
		Star, Distinct, IgnoreNulls bool
		OrderBy                     []Order
		Filter                      Expr
		Over                        *Window
	}
	Cast struct {
		Span
		Value Expr
		Type  TypeName
		// Try is set for TRY_CAST, and Literal for DATE '2026-03-04' and the like.
		Try, Literal bool
	}
	// Case has no Operand in the form CASE WHEN condition.
	Case struct {
		Span
		Operand, Else Expr
		Whens, Thens  []Expr
	}
	// Interval is INTERVAL '1' DAY. To is set in DAY TO SECOND.
	Interval struct {
		Span
		Text, Unit, To string
	}
	Lambda struct {
		Span
		Parameters []string
		Body       Expr
	}
	// Field is a field of a row that is not a plain name, as in items[1].sku.
	Field struct {
		Span
		Row  Expr
		Name string
	}
	// Subquery gives one value, unless Test is "exists", "any" or "all". The last
	// two compare Operand with each row, and IN is = with "any".
	Subquery struct {
		Span
		Query          *Query
		Test, Operator string
		Operand        Expr
	}
)

// TypeName is a type as written, such as decimal(10, 2) or array(varchar).
type TypeName struct {
	Span
	Name  string
	Sizes []int
	Args  []TypeName
	// Field is its name within a row type.
	Field string
}

// Order is one key of ORDER BY. Nulls is "first", "last" or "".
type Order struct {
	Value      Expr
	Descending bool
	Nulls      string
}

// Window is what follows OVER. Base names a window of the WINDOW clause.
type Window struct {
	Span
	Base        string
	PartitionBy []Expr
	OrderBy     []Order
	// Unit is "rows", "range" or "groups", or "" if no frame is given.
	Unit       string
	Start, End Bound
}

// Bound is one end of a frame. Side is -1 for PRECEDING, 0 for CURRENT ROW and
// 1 for FOLLOWING. Without an Offset it is unbounded.
type Bound struct {
	Side   int
	Offset Expr
}

// Query is a query expression. Its Body is a *Select, *SetOperation, *Values or *Query.
type Query struct {
	Span
	With      []NamedQuery
	Recursive bool
	Body      Expr
	OrderBy   []Order
	// Limit and Offset are nil if absent. Ties is set by FETCH ... WITH TIES.
	Limit, Offset Expr
	Ties          bool
}

// NamedQuery is one query of WITH.
type NamedQuery struct {
	Alias
	Query *Query
}

// Alias names a relation, and perhaps its columns.
type Alias struct {
	Span
	Name    string
	Columns []string
}

type (
	Select struct {
		Span
		Distinct       bool
		Items          []Item
		From           Relation
		Filter, Having Expr
		GroupBy        []Grouping
		Windows        map[string]*Window
	}
	// SetOperation is a "union", "intersect" or "except".
	SetOperation struct {
		Span
		Operator    string
		All         bool
		Left, Right Expr
	}
	Values struct {
		Span
		Rows [][]Expr
	}
)

// Item is one entry of a select list. Without a Value it is * or Qualifier.*.
type Item struct {
	Span
	Value     Expr
	Alias     string
	Qualifier []string
}

// Grouping is one entry of GROUP BY, as the sets of keys that it stands for.
type Grouping [][]Expr

// Relation is a *Table, *Derived, *Unnest, *Join or *Sample.
type Relation interface{ Where() Span }

type (
	Table struct {
		Span
		Name  TableName
		Alias Alias
	}
	Derived struct {
		Span
		Query *Query
		Alias Alias
		// Lateral lets it read the relations before it.
		Lateral bool
	}
	// Unnest turns values into rows. Function is "unnest", SQLite's "json_each",
	// or Hive's "explode" or "posexplode".
	Unnest struct {
		Span
		Function   string
		Args       []Expr
		Ordinality bool
		Alias      Alias
	}
	// Join is of Kind "cross", "inner", "left", "right" or "full".
	Join struct {
		Span
		Kind        string
		Left, Right Relation
		On          Expr
		Using       []string
	}
	// Sample is TABLESAMPLE.
	Sample struct {
		Span
		Of      Relation
		Percent Expr
	}
)

// TableName is [[catalog.]database.]table, in lower case. The one catalog answers to any name.
type TableName struct {
	Span
	Catalog, Database, Table string
}
