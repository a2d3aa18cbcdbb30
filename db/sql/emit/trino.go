package emit

import (
	"encoding/hex"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"sluice/db/sql/library"
	"sluice/db/sql/plan"
	"sluice/db/sql/syntax"
	"sluice/db/sql/types"
)

// ForTrino writes a query whose databases are schemas of a catalog. It marks the columns
// that come as a table has them. The others are read by types.FromTrino.
func ForTrino(p *plan.Plan, catalog string) (sql string, asStored map[int]bool, err error) {
	defer syntax.Catch(&err)
	withOffsets := *p
	withOffsets.Query = showOffsets(p.Query)
	w := newWriter(&withOffsets)
	w.engine = trino{w, catalog}
	return w.query(withOffsets.Query), w.asStored, nil
}

// withOffset spells a time with its offset. Trino would name its zone, which does not tell
// apart the two hours that its clocks show alike. A zone other than UTC always shows.
var withOffset = &library.Site{Function: &library.Function{Trino: func(*library.Site) string {
	return "replace(to_iso8601($1), 'Z', IF(format_datetime($1, 'ZZZ') = 'UTC', '', ' Etc/GMT'))"
}}}

func showOffsets(q *plan.Query) *plan.Query {
	if !slices.ContainsFunc(q.Columns, func(column plan.Column) bool { return column.Type.Kind == types.Zoned }) {
		return q
	}
	shown := q.Reopened()
	for i, output := range shown.Outputs {
		if output.Type.Kind == types.Zoned {
			shown.Outputs[i] = &plan.Expr{Op: plan.Call, Type: types.Of(types.Varchar), Site: withOffset, Args: []*plan.Expr{output}}
		}
	}
	return shown
}

type trino struct {
	*writer
	catalog string
}

func (t trino) finish(_ *plan.Expr, sql string) string   { return sql }
func (t trino) groupKey(_ *plan.Expr, sql string) string { return sql }
func (t trino) setOperation(q *plan.Query) string        { return t.plainSetOperation(q.Set) }

func (t trino) table(scan *plan.Scan) string {
	return quote(t.catalog) + "." + quote(scan.Table.Database) + "." + quote(scan.Table.Name)
}

func (t trino) stored(column plan.TableColumn, sql string) string {
	switch kind := column.Type.Kind; {
	case kind == types.Unknown:
		return "try_cast(" + sql + " AS boolean)"
	case kind == types.JSON && column.AsText:
		// Unlike json_parse, this keeps the order of members.
		return "json_extract(" + sql + ", '$')"
	case kind == types.Zoned && column.AsText:
		return fmt.Sprintf("at_timezone(CAST(%s AS %s), %s)", sql, library.TrinoType(column.Type), literal(column.Type.Zone))
	case kind == types.Bigint:
		return sql
	}
	return "CAST(" + sql + " AS " + library.TrinoType(column.Type) + ")"
}

func (t trino) constant(of types.Type, value types.Value) string {
	cast := func(sql string) string { return "CAST(" + sql + " AS " + library.TrinoType(of) + ")" }
	if value != nil && (of.Kind == types.Variant || of.Kind == types.JSON) {
		return "json_extract(" + literal(string(types.ResultJSON(of, value))) + ", '$')"
	}
	switch v := value.(type) {
	case bool:
		return fmt.Sprint(v)
	case int64:
		if of.Kind == types.Days || of.Kind == types.Months {
			return fmt.Sprintf("(INTERVAL %s * %d)", map[types.Kind]string{types.Days: "'0.001' SECOND", types.Months: "'1' MONTH"}[of.Kind], v)
		}
		return fmt.Sprintf("%s '%d'", strings.ToUpper(library.TrinoType(of)), v)
	case float64:
		if math.IsInf(v, 0) {
			return cast(literal(types.Scientific(v)))
		}
		return "(" + types.Scientific(v) + ")"
	case string:
		return "VARCHAR " + literal(v)
	case types.Bytes:
		return "X'" + hex.EncodeToString([]byte(v)) + "'"
	case time.Time:
		return cast(literal(trinoTime(of, v)))
	case types.Entries:
		return "map(" + t.constant(types.Of(types.Array, of.Args[0]), v.Keys) + ", " + t.constant(types.Of(types.Array, of.Args[1]), v.Values) + ")"
	case []types.Value:
		items := make([]string, len(v))
		for i, item := range v {
			items[i] = t.constant(of.Item(i), item)
		}
		if of.Kind == types.Row {
			return cast("ROW(" + commas(items) + ")")
		}
		return cast("ARRAY[" + commas(items) + "]")
	}
	return cast("NULL")
}

func trinoTime(of types.Type, t time.Time) string {
	if of.Kind == types.Date {
		return types.DateText(t)
	}
	text := string(types.AppendClock(nil, t, types.AnyDigits))
	if of.Kind == types.Timestamp {
		return text
	}
	// A zone's name does not tell the two hours apart that its clocks show alike.
	if name := t.Location().String(); strings.Contains(name, "/") && types.Place(types.Reading(t), t.Location()).Equal(t) {
		return text + " " + name
	}
	return text + t.Format(" -07:00")
}

func (t trino) expr(e *plan.Expr) string {
	switch e.Op {
	case plan.Call:
		return t.call(e)
	case plan.Try:
		return "try(" + t.value(e.Args[0]) + ")"
	case plan.Lambda:
		names := each(e.Parameters, func(*plan.Column) string { return t.alias("v") })
		t.bind(e.Parameters, names)
		return "(" + commas(names) + ") -> " + t.value(e.Args[0])
	}
	return ""
}

// call leaves stored JSON as text where it can, since Trino respells the numbers of JSON that it reads.
func (t trino) call(e *plan.Expr) string {
	args := each(e.Args, t.value)
	if len(args) > 0 && e.Args[0].Type.Kind == types.JSON && t.raw[e.Args[0].Column] != "" {
		text := t.raw[e.Args[0].Column]
		switch {
		case e.Site.Name == "json_format":
			return text
		case e.Site.TakesText:
			args[0] = text
		}
	}
	return t.spell(e, args)
}

func (t trino) spell(e *plan.Expr, args []string) string {
	template := strings.ReplaceAll(e.Site.Name, "$", "$$") + "($*)"
	if e.Site.Trino != nil {
		if failure := types.Attempt(func() { template = e.Site.Trino(e.Site) }); failure != nil {
			t.fail(e.At, "%s", failure.Message)
		}
	}
	if template == "" {
		t.fail(e.At, "on Trino this call needs constant patterns, windows and modifiers")
	}
	return t.fill(template, args)
}

func (t trino) rowsCall(e *plan.Expr) string {
	sql := t.spell(e, t.rowsArguments(e, e.Args))
	if e.Rows.IgnoreNulls {
		sql += " IGNORE NULLS"
	}
	return sql
}

func (t trino) sortKeys(e *plan.Expr, sql string) []string {
	return []string{library.TrinoOrderKey(e.Type, sql)}
}

func (t trino) unnest(u *plan.Unnest) string {
	if u.Lateral != nil {
		return t.aliased("LATERAL ("+t.query(u.Lateral)+")", u.Columns)
	}
	sql := "UNNEST(" + commas(each(u.Args, t.value)) + ")"
	if u.Ordinality {
		sql += " WITH ORDINALITY"
	}
	return t.aliased(sql, u.Columns)
}

func (t trino) values(rows []string, columns []*plan.Column) string {
	return t.aliased("(VALUES ROW"+strings.Join(rows, ", ROW")+")", columns)
}

func (t trino) aliased(sql string, columns []*plan.Column) string {
	alias := t.alias("q")
	t.bind(columns, numbered(alias+".c", len(columns)))
	return fmt.Sprintf("%s AS %s (%s)", sql, alias, commas(numbered("c", len(columns))))
}

func (t trino) limit(q *plan.Query) (sql string) {
	if q.Offset > 0 {
		sql = fmt.Sprint(" OFFSET ", q.Offset)
	}
	if q.Limit != nil {
		sql += fmt.Sprint(" LIMIT ", *q.Limit)
	}
	return sql
}

// splits is false, since Trino does that itself.
func (t trino) splits(*plan.Query) bool { return false }

func (t trino) split(*plan.Query, []int, []*plan.Expr) string { return "" }
