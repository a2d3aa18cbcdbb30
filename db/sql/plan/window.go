package plan

import (
	"cmp"
	"slices"

	"sluice/db/sql/library"
	"sluice/db/sql/syntax"
	"sluice/db/sql/types"
)

func (c checker) mustAllow(node syntax.Expr, allowed bool, what string) {
	if allowed {
		return
	}
	advice := "; work it out in a subquery or in WITH"
	if c.clause.name == "WHERE" && what == "an aggregate" {
		advice = "; filter groups with HAVING"
	}
	c.fail(node, "%s cannot hold %s%s", c.clause.name, what, advice)
}

// rowsCall checks a call of an aggregate or a window function.
func (c checker) rowsCall(node *syntax.Call, overloads []*library.Function) *Expr {
	if c.definition != nil && c.definition.rows != nil {
		return c.apply(node, node.Name, overloads, c.arguments(node.Args), c.definition.rows)
	}
	rows := &Rows{Distinct: node.Distinct, IgnoreNulls: node.IgnoreNulls}
	isAggregate := overloads[0].Kind == library.Aggregate
	switch {
	case node.Over == nil && !isAggregate:
		c.fail(node, "%s needs OVER (ORDER BY …)", node.Name)
	case node.Over == nil:
		c.mustAllow(node, c.clause.aggregates, "an aggregate")
		c.clause = clause{name: "an aggregate", aliases: c.clause.aliases}
	case node.Distinct || node.OrderBy != nil || node.Filter != nil && !isAggregate:
		c.fail(node, "with OVER, %s takes no DISTINCT or ORDER BY in its parentheses, and only an aggregate takes FILTER", node.Name)
	default:
		c.mustAllow(node, c.clause.windows, "a window function")
		c.clause.name, c.clause.windows = "a window function", false
		rows.Window = c.window(node.Over, 0)
	}
	if node.IgnoreNulls && !slices.Contains([]string{"lag", "lead", "first_value", "last_value", "nth_value"}, node.Name) {
		c.fail(node, "%s does not take IGNORE NULLS", node.Name)
	}
	rows.Filter = c.condition(node.Filter)
	args := c.arguments(node.Args)
	rows.OrderBy = c.orderBy(node.OrderBy, nil)
	for i, order := range rows.OrderBy {
		if rows.Distinct && !slices.ContainsFunc(args, func(arg argument) bool { return arg.value != nil && Equal(arg.value, order.Value) }) {
			c.fail(node.OrderBy[i].Value, "with DISTINCT, an aggregate can be ordered only by its argument")
		}
	}
	if node.Star {
		args = nil
	}
	return c.apply(node, node.Name, overloads, args, rows)
}

// rowsExpr completes a call of an aggregate or a window function that has no definition.
func (c checker) rowsExpr(at syntax.Expr, site *library.Site, args []*Expr, given *Rows) *Expr {
	rows := *given
	if !site.Ordered {
		rows.OrderBy = nil
	}
	switch site.Name {
	case "td_sessionize_window":
		return c.sessionize(at, args, rows)
	case "lag", "lead":
		if len(rows.Window.OrderBy) == 0 || rows.Window.Unit != "" {
			c.fail(at, "%s needs ORDER BY in its window, and takes no frame", site.Name)
		}
		if rows.IgnoreNulls {
			return c.nearestValue(at, site.Name, args, rows)
		}
	}
	e := Expr{Op: Windowed, Type: site.Result, Site: site, Args: args, Rows: &rows}
	if rows.Window == nil {
		e.Op = Aggregate
		c.mustReadOwnRows(at, &e)
	}
	result := c.build(at, e)
	if digits := result.Type.Digits; site.Name == "sum" && result.Type.Kind == types.Decimal && digits != types.AnyDigits {
		rounded := c.define(at, "round(CAST($1 AS double), $2)", result, c.constant(at, types.Of(types.Integer), int64(digits)))
		return c.cast(at, rounded, result.Type, false)
	}
	return result
}

// mustReadOwnRows refuses an aggregate of only an outer query's columns, which SQLite would move to that query.
func (c checker) mustReadOwnRows(at syntax.Expr, e *Expr) {
	isOuter := func(e *Expr) bool {
		return e.Op == Reference && slices.Contains(c.within[:max(len(c.within)-1, 0)], e.Column.owner)
	}
	isOwn := func(e *Expr) bool { return e.Op == Reference && !isOuter(e) }
	if e.Find(isOuter) != nil && e.Find(isOwn) == nil {
		c.fail(at, "an aggregate in a subquery must use a column of that subquery")
	}
}

// nearestValue is lag or lead with IGNORE NULLS.
func (c checker) nearestValue(at syntax.Expr, name string, args []*Expr, rows Rows) *Expr {
	if len(args) > 2 || len(args) == 2 && args[1].Value != int64(1) {
		c.fail(at, "%s with IGNORE NULLS is supported only for an offset of 1, without a default", name)
	}
	window := *rows.Window
	window.Unit, rows.Window = "rows", &window
	if name == "lag" {
		window.Start, window.End = Bound{Side: -1}, Bound{Side: -1, Offset: int64(1)}
		return c.overRows(at, "last_value", &rows, args[0])
	}
	window.Start, window.End = Bound{Side: 1, Offset: int64(1)}, Bound{Side: 1}
	return c.overRows(at, "first_value", &rows, args[0])
}

// sessionize makes an id from the window's keys and the time at which the session began.
func (c checker) sessionize(at syntax.Expr, args []*Expr, rows Rows) *Expr {
	window := *rows.Window
	if len(window.OrderBy) == 0 || window.OrderBy[0].Descending {
		c.fail(at, "TD_SESSIONIZE_WINDOW needs OVER (PARTITION BY user ORDER BY time)")
	}
	// Rows of one time are in one session, so the usual frame serves.
	window.Unit, rows.Window = "", &window
	start := c.overRows(at, "$session_start", &rows, args...)
	if c.ForTrino {
		start = c.internal(at, "$session_start_of", c.overRows(at, "array_agg", &rows, args[0]), args[1])
	}
	parts := mapSlice(append(slices.Clone(window.PartitionBy), start), func(part *Expr) *Expr { return c.cast(at, part, types.Of(types.Varchar), false) })
	return c.define(at, "IF($1 IS NOT NULL, $session_id($2))", args[0], c.internal(at, "array", parts...))
}

func (c checker) window(node *syntax.Window, depth int) *Window {
	w := &Window{}
	if node.Base != "" {
		base := c.clause.namedWindows[node.Base]
		if base == nil || depth > len(c.clause.namedWindows) {
			c.fail(node, "the WINDOW clause does not define %s", node.Base)
		}
		w = c.window(base, depth+1)
		if node.PartitionBy != nil || node.OrderBy != nil && len(w.OrderBy) > 0 || w.Unit != "" && (node.Unit != "" || node.OrderBy != nil) {
			c.fail(node, "a window can only add an order or a frame to the one that it names")
		}
	}
	if node.PartitionBy != nil {
		w.PartitionBy = c.exprs(node.PartitionBy)
	}
	if node.OrderBy != nil {
		w.OrderBy = c.orderBy(node.OrderBy, nil)
	}
	if node.Unit != "" {
		c.frame(w, node)
	}
	return w
}

func (c checker) frame(w *Window, node *syntax.Window) {
	w.Unit = node.Unit
	start, end := node.Start, node.End
	if start.Side > end.Side || start.Side == 1 && start.Offset == nil || end.Side == -1 && end.Offset == nil {
		c.fail(node, "the frame ends before it starts")
	}
	measured := w.Unit == "range" && cmp.Or(start.Offset, end.Offset) != nil
	if measured && len(w.OrderBy) != 1 || w.Unit == "groups" && len(w.OrderBy) == 0 {
		c.fail(node, "this frame needs ORDER BY, with one key for RANGE")
	}
	wanted := types.Kind.IsWhole
	switch {
	case measured && w.OrderBy[0].Value.Type.Kind.IsTime():
		// SQLite measures only numbers.
		w.OrderBy[0].Value = c.define(node, "CAST(to_unixtime($1) * 1000 AS bigint)", w.OrderBy[0].Value)
		wanted = func(kind types.Kind) bool { return kind == types.Days }
	case measured && !w.OrderBy[0].Value.Type.Kind.IsNumber():
		c.fail(node, "RANGE with an offset needs ORDER BY a number or a time")
	case measured:
		wanted = types.Kind.IsNumber
	}
	w.Start, w.End = c.bound(start, wanted), c.bound(end, wanted)
}

func (c checker) bound(node syntax.Bound, wanted func(types.Kind) bool) Bound {
	if node.Offset == nil {
		return Bound{Side: node.Side}
	}
	offset := c.expr(node.Offset)
	if offset.Value == nil || !wanted(offset.Type.Kind) || types.Float(offset.Value) < 0 {
		c.fail(node.Offset, "a frame's offset is a constant that is not negative: a number, or for RANGE over times an interval of days, hours, minutes or seconds")
	}
	return Bound{Side: node.Side, Offset: offset.Value}
}
