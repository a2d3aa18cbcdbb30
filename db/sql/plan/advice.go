package plan

import (
	"slices"
	"strings"

	"sluice/db/fault"
	"sluice/db/sql/library"
	"sluice/db/sql/syntax"
	"sluice/db/sql/types"
)

// foreignFunctions has what to write for the functions of other dialects.
var foreignFunctions = map[string]string{
	"nvl": "coalesce(a, b)", "isnull": "coalesce(a, b), or x IS NULL", "len": "length(x)", "char_length": "length(x)",
	"left": "substr(x, 1, n)", "right": "substr(x, -n)", "charindex": "strpos(text, part)", "locate": "strpos(text, part)",
	"ends_with": "x LIKE '%end'", "initcap": "regexp_replace with a lambda", "printf": "format(pattern, …)", "hex": "to_hex(to_utf8(x))",
	"getdate": "now()", "sysdate": "now()", "curdate": "current_date", "today": "current_date",
	"datediff": "date_diff('day', from, to)", "timestampdiff": "date_diff('hour', from, to)", "dateadd": "date_add('day', n, x)",
	"date_sub": "date_add('day', -n, x)", "add_months": "date_add('month', n, x)", "date_part": "extract(year FROM x)", "trunc": "date_trunc('month', x)",
	"to_date": "date(x), or date_parse(text, pattern)", "to_timestamp": "from_unixtime(seconds), or date_parse(text, pattern)", "str_to_date": "date_parse(text, pattern)",
	"to_char": "date_format(x, '%Y-%m-%d')", "unix_timestamp": "to_unixtime(x)", "epoch": "to_unixtime(x)", "dayofweek": "day_of_week(x)",
	"median": "approx_percentile(x, 0.5)", "percentile": "approx_percentile(x, 0.5)", "percentile_cont": "approx_percentile(x, 0.5)",
	"percentile_approx": "approx_percentile(x, 0.5)", "countif": "count_if(condition)", "total": "coalesce(sum(x), 0)",
	"collect_list": "array_agg(x)", "collect_set": "array_agg(DISTINCT x)", "size": "cardinality(x)", "array_length": "cardinality(x)",
	"array_contains": "contains(array, x)", "get_json_object": "json_extract_scalar(j, path)", "json_value": "json_extract_scalar(j, path)",
	"json_array": "CAST(ARRAY[…] AS json)", "json_object": "CAST(map(keys, values) AS json)",
	"explode": "CROSS JOIN UNNEST(array) AS t (item), or Hive's LATERAL VIEW", "rlike": "regexp_like(text, pattern)", "regexp": "regexp_like(text, pattern)",
	"safe_cast": "TRY_CAST(x AS type)", "safe_divide": "a / nullif(b, 0)", "generate_series": "UNNEST(sequence(from, to))",
}

func (c checker) missingFunction(node *syntax.Call) {
	if instead, foreign := foreignFunctions[node.Name]; foreign {
		c.fail(node, "the function %s is not supported; write %s", node.Name, instead)
	}
	c.fail(node, "the function %s is not supported%s", node.Name, fault.Suggest(node.Name, library.Names()))
}

// mismatch explains why no overload takes some arguments.
func (c checker) mismatch(at syntax.Expr, name string, overloads []*library.Function, operands []library.Operand) {
	given := mapSlice(operands, func(operand library.Operand) types.Type { return operand.Type })
	if c.definition != nil && c.definition.outermost != nil && (name[0] == '$' || overloads[0].Public()) && c.definition.outermost.name != "" {
		call := c.definition.outermost
		name, given = call.name, mapSlice(call.args, func(arg *Expr) types.Type { return arg.Type })
		overloads, operands = slices.Concat(library.Find(name, syntax.Trino), library.Find(name, syntax.Hive)), nil
	}
	names := mapSlice(given, types.Type.String)
	for i, operand := range operands {
		if operand.Lambda != nil {
			names[i] = "a lambda"
		}
	}
	if slices.Contains(comparisons, name) {
		common := given[0]
		for _, t := range given {
			wider, found := types.Common(common, t)
			if !found {
				c.fail(at, "cannot compare %s with %s%s", common, t, wayOut(name, common, t))
			}
			common = wider
		}
	}
	if name == "array" {
		c.fail(at, "the items of an array must be of one type; cast them")
	}
	if !overloads[0].Public() {
		c.fail(at, "%s does not take %s%s", strings.Replace(strings.ToUpper(name), "[]", "a subscript", 1), strings.Join(names, " and "), wayOut(name, given...))
	}
	var usages []string
	for _, f := range overloads {
		if f.Help != "" || len(usages) == 0 {
			usages = append(usages, f.Usage())
		}
	}
	advice := wayOut(name, given...)
	if advice == "" {
		advice = "; write " + strings.Join(slices.Compact(usages), " or ")
	}
	c.fail(at, "%s does not take (%s)%s", name, strings.Join(names, ", "), advice)
}

// wayOut says what people usually mean by a function or an operator that does not take some types.
func wayOut(name string, given ...types.Type) string {
	has := func(test func(types.Kind) bool) bool {
		return slices.ContainsFunc(given, func(t types.Type) bool { return test(t.Kind) })
	}
	is := func(kinds ...types.Kind) func(types.Kind) bool {
		return func(kind types.Kind) bool { return slices.Contains(kinds, kind) }
	}
	text, number, moment := has(is(types.Varchar)), has(types.Kind.IsNumber), has(types.Kind.IsTime)
	epoch := slices.ContainsFunc(given, func(t types.Type) bool { return t.Epoch })
	group, operator := "Operators", name == "" || slices.Contains(comparisons, name)
	if overloads := library.Find(name, syntax.Trino); overloads != nil {
		group = overloads[0].Group
	}
	ofTimes, ofNumbers := group == "Dates and times", group == "Mathematics" || group == "Aggregates" || group == "Operators"
	switch {
	case epoch && name != "from_unixtime" && (moment || ofTimes || has(is(types.Days, types.Months))):
		return "; time is in Unix seconds, so write from_unixtime(time)"
	case (name == "+" || name == "-") && moment && number:
		return "; write INTERVAL '7' DAY in place of the number, or use date_add('day', n, x)"
	case operator && moment && number:
		return "; from_unixtime(x) turns Unix seconds into a time, and a date is written DATE '2026-03-04'"
	case group == "Operators" && text && has(is(types.Date, types.Timestamp, types.Zoned, types.Days, types.Months)):
		return "; cast the text, as in CAST(x AS date) or DATE '2026-03-04', or read it with date_parse"
	case ofTimes && !moment && text && !given[len(given)-1].Kind.IsNumber():
		return "; text must first be cast, as in CAST(x AS timestamp) or DATE '2026-03-04', or read with date_parse"
	case ofTimes && !moment && number:
		return "; from_unixtime(x) turns Unix seconds into a time"
	case text && given[0].Kind == types.Varchar && (name == "[]" || group == "Arrays" || group == "Maps"):
		return "; text must first be read, with json_parse(x) or split(x, ',')"
	case name == "+" && text && !number:
		return "; join text with ||"
	case has(is(types.Boolean)) && operator && (number || text):
		return "; a boolean is true or false, without quotes"
	case has(is(types.Boolean)) && ofNumbers:
		return "; count_if(x) counts true values, and CAST(x AS integer) makes one a number"
	case operator && text && number:
		return "; write the value with or without quotes to match, or cast one side, as in CAST(x AS varchar) or TRY_CAST(x AS double)"
	case ofNumbers && text && group != "Operators" && len(given) == 1, group == "Operators" && text:
		return "; cast the text, as in TRY_CAST(x AS double), after removing any signs and separators with regexp_replace(x, '[^-0-9.]')"
	case (name == "||" || name == "concat" || name == "like" || name == "ilike" || group == "Text" && len(given) == 1) && (number || moment):
		return "; cast the value, as in CAST(x AS varchar)"
	case group == "Hashes and bytes" && text:
		return "; to_utf8(x) turns text into bytes, as in to_hex(md5(to_utf8(x)))"
	case name == "" || operator:
		return "; cast one of them"
	}
	return ""
}

func castWayOut(from, to types.Type) string {
	switch {
	case from.Kind.IsNumber() && to.Kind.IsTime():
		return "; for Unix seconds, write from_unixtime(x) or date(from_unixtime(x))"
	case from.Kind.IsTime() && to.Kind.IsNumber():
		return "; for Unix seconds, write to_unixtime(x)"
	case from.Kind == types.Varchar && to.Kind.IsComposite():
		return "; read it with json_parse(x) first"
	case from.Kind.IsComposite() && to.Kind == types.Varchar:
		return "; write json_format(CAST(x AS json)) or array_join(x, ',')"
	}
	return ""
}
