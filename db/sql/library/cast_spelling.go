package library

import (
	"fmt"
	"strings"

	"sluice/db/sql/types"
)

// sqliteCast spells the casts that cannot fail and that SQLite does alike, and returns "" for the rest.
func sqliteCast(from, to types.Type) string {
	source, target := from.Kind, to.Kind
	loses := to.Digits != types.AnyDigits && (from.Digits == types.AnyDigits || from.Digits > to.Digits)
	switch {
	case to.Size > 0, target.IsComposite():
		return ""
	case source == types.Unknown, source == target && !loses,
		source == types.Decimal && target == types.Double,
		(source.IsWhole() || source == types.Boolean) && (target == types.Bigint || target == types.Number),
		(source.IsNumber() || source == types.Varchar) && target == types.Variant:
		return "$1"
	case (source.IsWhole() || source == types.Number) && (target == types.Double || target == types.Decimal):
		return "CAST($1 AS REAL)"
	case source.IsWhole() && target == types.Varchar:
		return "CAST($1 AS TEXT)"
	case target == types.Varchar && source == types.Date:
		return "$1"
	case source == types.Timestamp && target == types.Date:
		return "substr($1, 1, 10)"
	case source == types.Date && target == types.Timestamp:
		return "($1 || ' 00:00:00')"
	}
	return ""
}

// TrinoType names the type that stands for t in Trino.
func TrinoType(t types.Type) string {
	digits := t.Digits
	if digits == types.AnyDigits {
		digits = 9
	}
	switch t.Kind {
	case types.Unknown:
		// Trino cannot name it, and every value is null.
		return "boolean"
	case types.Integer:
		return map[int]string{0: "integer", 8: "tinyint", 16: "smallint"}[t.Size]
	case types.Number, types.Decimal:
		return "double"
	case types.Variant:
		return "json"
	case types.Timestamp:
		return fmt.Sprintf("timestamp(%d)", digits)
	case types.Zoned:
		return fmt.Sprintf("timestamp(%d) with time zone", digits)
	case types.Varchar:
		if t.Size > 0 {
			return fmt.Sprintf("varchar(%d)", t.Size)
		}
	case types.Array, types.Map, types.Row:
		args := make([]string, len(t.Args))
		for i, arg := range t.Args {
			args[i] = TrinoType(arg)
			if arg.Field != "" && t.Kind == types.Row {
				args[i] = `"` + strings.ReplaceAll(arg.Field, `"`, `""`) + `" ` + args[i]
			}
		}
		return fmt.Sprintf("%s(%s)", t.Kind, strings.Join(args, ", "))
	}
	return t.Kind.String()
}

// trinoCast is Trino's CAST, with what the types that it does not have need besides.
func trinoCast(from, to types.Type, value string) string {
	plain := func(value string) string {
		return "CAST(" + value + " AS " + strings.ReplaceAll(TrinoType(to), "$", "$$") + ")"
	}
	isJSON := from.Kind == types.JSON || from.Kind == types.Variant
	switch {
	case from.Kind == types.Unknown:
		return "IF(" + value + " IS NULL, " + plain("NULL") + ")"
	case from.Kind == types.Variant && (to.Kind == types.Varchar || to.Kind.IsTime()):
		value = fmt.Sprintf("coalesce(json_extract_scalar(%s, '$'), json_format(%[1]s))", value)
		if to.Kind.IsTime() {
			value = fmt.Sprintf(`CAST(regexp_replace(%s, '(?<=\d)T', ' ') AS timestamp(9) with time zone)`, value)
		}
	case from.Loaded && to.Kind == types.Varchar:
		value = fmt.Sprintf("IF(is_json_scalar(%s), CAST(%[1]s AS varchar), json_format(%[1]s))", value)
	case from.Kind == types.JSON && to.Kind == types.Variant:
		return fmt.Sprintf("nullif(%s, JSON 'null')", value)
	case isJSON && to.Kind.IsComposite() && to.Holds(types.Variant):
		opened := types.Opened(to.Kind)
		opened.Args[len(opened.Args)-1] = types.Of(types.JSON)
		return trinoCast(opened, to, trinoCast(from, opened, value))
	case from.Kind == types.Array && to.Kind == types.Array:
		value = fmt.Sprintf("transform(%s, item -> %s)", value, trinoCast(from.Args[0], to.Args[0], "item"))
	case from.Kind == types.Map && to.Kind == types.Map:
		value = fmt.Sprintf("transform_values(%s, (name, item) -> %s)", value, trinoCast(from.Args[1], to.Args[1], "item"))
	case to.Kind == types.Decimal && to.Size > 0:
		value = fmt.Sprintf("CAST(%s AS decimal(%d, %d))", value, to.Size, to.Digits)
	case from.Kind == types.Decimal && from.Digits != types.AnyDigits && (to.Kind == types.Varchar || to.Kind == types.JSON):
		value = fmt.Sprintf("CAST(%s AS decimal(38, %d))", value, min(from.Digits, 38))
	case to.Kind == types.Varchar:
		value = trinoText(from, value)
	}
	return plain(value)
}

func trinoText(from types.Type, value string) string {
	switch {
	case from.Kind == types.Decimal:
		return "format('%s', " + value + ")"
	case from.Kind == types.Number:
		return `regexp_replace(format('%s', ` + value + `), '\.0$', '')`
	case from.Kind != types.Timestamp && from.Kind != types.Zoned:
		return value
	}
	return trinoDigits(from, "CAST(CAST("+value+" AS "+TrinoType(from)+") AS varchar)")
}

// trinoDigits cuts the text of a timestamp to the digits that clockText writes.
func trinoDigits(t types.Type, text string) string {
	if t.Digits != types.AnyDigits {
		return text
	}
	return `regexp_replace(` + text + `, '(?<=\.\d{3})(\d*?)0*(?!\d)', '$$1')`
}

// TrinoOrderKey spells a value that Trino can sort as Sluice sorts the given one. Values
// from JSON sort as in SQLite: numbers, and then text.
func TrinoOrderKey(t types.Type, value string) string {
	if t.Kind != types.Variant {
		return value
	}
	return fmt.Sprintf("IF(%s IS NOT NULL, ROW(coalesce(try_cast(json_format(%[1]s) AS double), infinity()), %s))", value, trinoCast(t, types.Of(types.Varchar), value))
}
