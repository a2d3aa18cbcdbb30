// Package emit writes a checked query as SQL for SQLite or for Trino.
package emit

import (
	"fmt"
	"slices"
	"strings"

	"sluice/db/sql/plan"
	"sluice/db/sql/syntax"
	"sluice/db/sql/types"
)

const (
	// MaxBytes bounds the SQL that is written, which is longer than a person's.
	MaxBytes = 8 << 20
	// maxWork bounds the bytes of all its parts, each of which is copied into those around it.
	maxWork = 64 << 20
)

// engine writes what SQLite and Trino spell differently.
type engine interface {
	constant(t types.Type, value types.Value) string
	// expr returns "" for an expression that is spelt the usual way.
	expr(e *plan.Expr) string
	// finish is given each expression's SQL.
	finish(e *plan.Expr, sql string) string
	// rowsCall is an aggregate or a window function, without FILTER and OVER.
	rowsCall(e *plan.Expr) string
	// sortKeys and groupKey are given an expression's SQL too.
	sortKeys(e *plan.Expr, sql string) []string
	groupKey(e *plan.Expr, sql string) string
	// table is a stored table's rows, and stored one of its columns as a value.
	table(*plan.Scan) string
	stored(column plan.TableColumn, sql string) string
	unnest(*plan.Unnest) string
	values(rows []string, columns []*plan.Column) string
	setOperation(q *plan.Query) string
	limit(q *plan.Query) string
	// splits says whether the engine works out a query's groups apart from its SQL. If so, split
	// returns the table of one set's groups, whose columns c1, c2 and so on are its keys and then the aggregates.
	splits(q *plan.Query) bool
	split(q *plan.Query, set []int, aggregates []*plan.Expr) string
}

// writer writes what they spell alike. Every relation gets a new alias, and a
// query's columns are c1, c2 and so on, so that no name can hide another.
type writer struct {
	engine
	plan    *plan.Plan
	aliases int
	written int
	// columns has the SQL of each column in sight, and raw that of the stored ones before they are converted.
	columns, raw map[*plan.Column]string
	named        map[*plan.NamedQuery]string
	group        *group
	// asStored marks the result's columns that are left as the table has them.
	asStored map[int]bool
}

func newWriter(p *plan.Plan) *writer {
	return &writer{
		plan: p, columns: map[*plan.Column]string{}, raw: map[*plan.Column]string{},
		named: map[*plan.NamedQuery]string{}, asStored: map[int]bool{},
	}
}

func (w *writer) fail(at syntax.Span, format string, args ...any) {
	syntax.Abort(syntax.Errorf(w.plan.Source, at, format, args...))
}

// count refuses SQL that has grown too long.
func (w *writer) count(sql string) string {
	w.written += len(sql)
	if len(sql) > MaxBytes || w.written > maxWork {
		w.fail(syntax.Span{}, "the query is too large, once its views and functions are written out")
	}
	return sql
}

func (w *writer) alias(prefix string) string {
	w.aliases++
	return fmt.Sprint(prefix, w.aliases)
}

func quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

func literal(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

func each[T any](items []T, sql func(T) string) []string {
	parts := make([]string, len(items))
	for i, item := range items {
		parts[i] = sql(item)
	}
	return parts
}

func commas(parts []string) string { return strings.Join(parts, ", ") }

// numbered returns c1, c2 and so on, for a prefix c.
func numbered(prefix string, count int) []string {
	names := make([]string, count)
	for i := range names {
		names[i] = fmt.Sprint(prefix, i+1)
	}
	return names
}

// bind says that columns are now those of some names.
func (w *writer) bind(columns []*plan.Column, names []string) {
	for i, column := range columns {
		w.columns[column] = names[i]
	}
}

func (w *writer) query(q *plan.Query) string {
	outer := w.group
	defer func() { w.group = outer }()
	w.group = &group{}
	sql := w.with(q.With)
	if q.Set != nil {
		sql += w.setOperation(q)
	} else {
		sql += w.selection(q)
	}
	return w.count(sql + w.limit(q))
}

func (w *writer) with(queries []*plan.NamedQuery) string {
	if len(queries) == 0 {
		return ""
	}
	start := "WITH "
	if slices.ContainsFunc(queries, func(named *plan.NamedQuery) bool { return named.Recursive }) {
		start = "WITH RECURSIVE "
	}
	return start + commas(each(queries, func(named *plan.NamedQuery) string {
		w.named[named] = w.alias("w")
		return fmt.Sprintf("%s (%s) AS (%s)", w.named[named], commas(numbered("c", len(named.Query.Columns))), w.query(named.Query))
	})) + " "
}

// operand is one side of a set operation, which can have no clauses of its own.
func (w *writer) operand(q *plan.Query, mayBeSet bool) string {
	sql := w.query(q)
	if q.With != nil || q.OrderBy != nil || w.limit(q) != "" || q.Set != nil && !mayBeSet {
		return "SELECT * FROM (" + sql + ")"
	}
	return sql
}

// plainSetOperation does not depend on which operator binds more tightly, in which the engines differ.
func (w *writer) plainSetOperation(set *plan.SetOperation) string {
	operator := strings.ToUpper(set.Operator)
	if set.All {
		operator += " ALL"
	}
	return w.operand(set.Left, set.Operator != "intersect") + " " + operator + " " + w.operand(set.Right, false)
}

func (w *writer) selection(q *plan.Query) string {
	rest := w.source(q)
	outputs := each(q.Outputs, w.value)
	items := make([]string, len(outputs))
	for i, output := range q.Outputs {
		// A result shows a stored value as it is, unless it must be compared.
		if raw := w.raw[output.Column]; q == w.plan.Query && !q.Distinct && output.Op == plan.Reference && raw != "" {
			outputs[i], w.asStored[i] = raw, true
		}
		items[i] = fmt.Sprint(outputs[i], " AS c", i+1)
	}
	sql := "SELECT "
	if q.Distinct {
		sql += "DISTINCT "
	}
	return sql + commas(items) + rest + w.orderBy(q.OrderBy, q)
}

// input is FROM and WHERE.
func (w *writer) input(q *plan.Query) (sql string) {
	if q.From != nil {
		sql = " FROM " + w.relation(q.From)
	}
	if q.Filter != nil {
		sql += " WHERE " + w.condition(q.Filter)
	}
	return sql
}

// orderBy names a key by its number if q works it out as a column, so that this is done once.
func (w *writer) orderBy(orders []plan.Order, q *plan.Query) string {
	var keys []string
	for _, order := range orders {
		if order.Value.Op == plan.Constant && q != nil {
			continue
		}
		sql := w.value(order.Value)
		parts := w.sortKeys(order.Value, sql)
		if q != nil && order.Value.Op != plan.Reference && parts[0] == sql {
			if i := slices.IndexFunc(q.Outputs, func(output *plan.Expr) bool { return plan.Equal(output, order.Value) }); i >= 0 {
				parts[0] = fmt.Sprint(i + 1)
			}
		}
		keys = append(keys, each(parts, func(key string) string { return key + direction(order) })...)
	}
	if keys == nil {
		return ""
	}
	return " ORDER BY " + commas(keys)
}

func direction(order plan.Order) (sql string) {
	if order.Descending {
		sql = " DESC"
	}
	if order.NullsFirst {
		return sql + " NULLS FIRST"
	}
	return sql + " NULLS LAST"
}

func (w *writer) relation(relation plan.Relation) string {
	switch r := relation.(type) {
	case *plan.Scan:
		// The table's name shows in SQLite's plans.
		alias := quote(w.alias(r.Table.Name + "#"))
		for i, column := range r.Columns {
			stored := r.Table.Columns[i]
			sql := alias + "." + quote(stored.Name)
			w.columns[column] = w.stored(stored, sql)
			if stored.AsText {
				w.raw[column] = sql
			}
		}
		return w.table(r) + " AS " + alias
	case *plan.Derived:
		sql, alias := w.named[r.Named], w.alias("q")
		if sql == "" {
			sql = "(" + w.query(queryOf(r)) + ")"
		}
		w.bind(r.Columns, numbered(alias+".c", len(r.Columns)))
		return sql + " AS " + alias
	case *plan.Values:
		rows := each(r.Rows, func(row []*plan.Expr) string { return "(" + commas(each(row, w.value)) + ")" })
		if len(rows) > 0 {
			return w.values(rows, r.Columns)
		}
		alias := w.alias("q")
		w.bind(r.Columns, each(r.Columns, func(column *plan.Column) string { return w.constant(column.Type, nil) }))
		return "(SELECT 1 AS c1 WHERE 1 = 0) AS " + alias
	case *plan.Unnest:
		return w.unnest(r)
	}
	return w.join(relation.(*plan.Join))
}

func queryOf(derived *plan.Derived) *plan.Query {
	if derived.Named != nil {
		return derived.Named.Query
	}
	return derived.Query
}

func (w *writer) join(join *plan.Join) string {
	left, right := w.relation(join.Left), w.relation(join.Right)
	if _, nested := join.Right.(*plan.Join); nested {
		right = "(" + right + ")"
	}
	_, unnests := join.Right.(*plan.Unnest)
	switch {
	case join.On != nil:
		return fmt.Sprintf("%s %s JOIN %s ON %s", left, strings.ToUpper(join.Kind), right, w.condition(join.On))
	case unnests:
		return left + " CROSS JOIN " + right
	}
	// SQLite never reorders a CROSS JOIN.
	return left + " JOIN " + right + " ON 1 = 1"
}
