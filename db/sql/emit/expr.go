package emit

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"sluice/db/sql/plan"
	"sluice/db/sql/types"
)

// value writes an expression.
func (w *writer) value(e *plan.Expr) string {
	sql := w.expr(e)
	if sql == "" {
		sql = w.usual(e)
	}
	return w.count(w.finish(e, sql))
}

// condition writes an expression of which only truth matters. Both engines then stop at the operand that settles AND or OR.
func (w *writer) condition(e *plan.Expr) string {
	if e.Op == plan.And || e.Op == plan.Or {
		return connect(e.Op, each(e.Args, w.condition))
	}
	return w.value(e)
}

// connect nests evenly, so that a long list is not deep.
func connect(op plan.Op, operands []string) string {
	if len(operands) == 1 {
		return operands[0]
	}
	half := len(operands) / 2
	return "(" + connect(op, operands[:half]) + map[plan.Op]string{plan.And: " AND ", plan.Or: " OR "}[op] + connect(op, operands[half:]) + ")"
}

func (w *writer) usual(e *plan.Expr) string {
	switch e.Op {
	case plan.Constant:
		return w.constant(e.Type, e.Value)
	case plan.Reference, plan.Variable:
		return w.columns[e.Column]
	case plan.Key:
		return w.group.keys[e.Index]
	case plan.And, plan.Or:
		return w.condition(e)
	case plan.Coalesce:
		return "coalesce(" + commas(each(e.Args, w.value)) + ")"
	case plan.Case:
		return "CASE" + w.whens(e.Args, w.condition)
	case plan.Switch:
		return "CASE " + w.value(e.Args[0]) + w.whens(e.Args[1:], w.value)
	case plan.Grouping:
		return w.grouping(e)
	case plan.Scalar:
		return "(" + w.query(e.Query) + ")"
	case plan.Exists:
		return "(EXISTS (" + w.query(e.Query) + "))"
	case plan.In:
		return "((" + commas(each(e.Args, w.value)) + ") IN (" + w.query(e.Query) + "))"
	}
	if sql := w.group.aggregates[e]; sql != "" {
		return sql
	}
	sql := w.rowsCall(e)
	if e.Rows.Filter != nil {
		sql += " FILTER (WHERE " + w.condition(e.Rows.Filter) + ")"
	}
	if e.Rows.Window != nil {
		sql += " OVER (" + w.window(e.Rows.Window) + ")"
	}
	return sql
}

func (w *writer) whens(args []*plan.Expr, test func(*plan.Expr) string) string {
	var sql strings.Builder
	for ; len(args) > 1; args = args[2:] {
		sql.WriteString(" WHEN " + test(args[0]) + " THEN " + w.value(args[1]))
	}
	return sql.String() + " ELSE " + w.value(args[0]) + " END"
}

// grouping has a bit for each key that the row's set leaves out.
func (w *writer) grouping(e *plan.Expr) string {
	if w.group.set == "" {
		return "(0 + 0)"
	}
	sql := "CASE " + w.group.set
	for number, set := range w.group.query.Sets {
		var bits int64
		for _, key := range e.Args {
			bits = bits<<1 | types.Bit(!slices.Contains(set, key.Index))
		}
		sql += fmt.Sprintf(" WHEN %d THEN %d", number, bits)
	}
	return sql + " END"
}

func (w *writer) window(window *plan.Window) (sql string) {
	if len(window.PartitionBy) > 0 {
		sql = "PARTITION BY " + commas(each(window.PartitionBy, w.value))
	}
	sql += w.orderBy(window.OrderBy, nil)
	if window.Unit != "" {
		sql += fmt.Sprintf(" %s BETWEEN %s AND %s", strings.ToUpper(window.Unit), bound(window.Start), bound(window.End))
	}
	return sql
}

func bound(b plan.Bound) string {
	side := []string{" PRECEDING", "CURRENT ROW", " FOLLOWING"}[b.Side+1]
	switch {
	case b.Side == 0:
		return side
	case b.Offset == nil:
		return "UNBOUNDED" + side
	}
	return fmt.Sprint(b.Offset, side)
}

// rowsArguments are the arguments of a call over rows, with its DISTINCT and its ORDER BY.
func (w *writer) rowsArguments(e *plan.Expr, args []*plan.Expr) []string {
	parts := each(args, w.value)
	if e.Rows.Distinct {
		parts[0] = "DISTINCT " + parts[0]
	}
	if len(e.Rows.OrderBy) > 0 {
		parts[len(parts)-1] += w.orderBy(e.Rows.OrderBy, nil)
	}
	return parts
}

var mark = regexp.MustCompile(`\$(\d+|[*$])`)

// fill puts arguments into a template of the library.
func (w *writer) fill(template string, args []string) string {
	return mark.ReplaceAllStringFunc(template, func(mark string) string {
		switch mark {
		case "$$":
			return "$"
		case "$*":
			return commas(args)
		}
		index, _ := strconv.Atoi(mark[1:])
		return w.count(args[index-1])
	})
}
