package library

import (
	"slices"
	"strings"

	"sluice/db/sql/types"
)

// In these definitions every name has Trino's meaning.

func hiveFunctions() []*Function {
	all := []*Function{
		{Signature: "/(double, double) double", As: "$1 / nullif($2, 0)"},
		{Signature: "%(N, N) N", As: "$1 % nullif($2, 0)"},
		{Signature: "[](array(T), bigint) T", As: "IF($2 >= 0, element_at($1, $2 + 1))"},
		{Signature: "[](map(K, V), K) V", As: "element_at($1, $2)"},
		{Signature: "rlike(varchar, regexp varchar) boolean", Aliases: "regexp", As: "regexp_like($1, $2)"},
		{Signature: "like(varchar, varchar) boolean", As: `$1 LIKE regexp_replace($2, '\\([^%_]|$)', '\\\\$1') ESCAPE '\'`},
		{Signature: "nvl(T, T) T", As: "coalesce($1, $2)", Help: "As `coalesce`."},
		{Signature: "isnull(any) boolean", As: "$1 IS NULL", Help: "Whether the value is null."},
		{Signature: "isnotnull(any) boolean", As: "$1 IS NOT NULL", Help: "Whether it is not."},
		{Signature: "pmod(N, N) N", As: "($1 % nullif($2, 0) + $2) % nullif($2, 0)", Help: "The remainder, with the sign of the divisor."},
		{Signature: "floor(bigint) bigint", Aliases: "ceil ceiling", As: "$1"},
		{Signature: "floor(double) bigint", As: "CAST(floor($1) AS bigint)"},
		{Signature: "ceiling(double) bigint", Aliases: "ceil", As: "CAST(ceiling($1) AS bigint)"},
		{Signature: "round(bigint, integer?) bigint", As: "round($all)"},
		{Signature: "round(double, integer?) double", As: "CAST(round(CAST(CAST($1 AS double) AS decimal(38, 12)), coalesce($2, 0)) AS double)"},
		{Signature: "ln(double) double", Aliases: "log", As: "IF($1 > 0, ln($1))"},
		{Signature: "log(base double, double) double", As: "IF($1 > 1 AND $2 > 0, log($1, $2))"},
		{Signature: "log10(double) double", As: "IF($1 > 0, log10($1))"},
		{Signature: "log2(double) double", As: "IF($1 > 0, log2($1))"},
		{Signature: "sqrt(double) double", As: "IF($1 >= 0, sqrt($1))"},
		{Signature: "rand() double", As: "random()"},

		{Signature: "concat(any...) varchar", As: "$hive_concat($all)"},
		{Signature: "lcase(varchar) varchar", As: "lower($1)", Help: "As `lower`."},
		{Signature: "ucase(varchar) varchar", As: "upper($1)", Help: "As `upper`."},
		{Signature: "trim(varchar) varchar", As: "trim($1, ' ')"},
		{Signature: "ltrim(varchar) varchar", As: "ltrim($1, ' ')"},
		{Signature: "rtrim(varchar) varchar", As: "rtrim($1, ' ')"},
		{Signature: "substr(any, start bigint, length bigint?) varchar", Aliases: "substring", As: "substr($stored_text($1), IF($2 = 0, 1, $2), coalesce($3, 2147483647))"},
		{Signature: "locate(part varchar, varchar) bigint", As: "strpos($2, $1)", Help: "Where a part starts, from 1, or 0."},
		{Signature: "levenshtein(varchar, varchar) bigint", As: "levenshtein_distance($1, $2)", Help: "As `levenshtein_distance`."},
		{Signature: "repeat(varchar, count integer) varchar", As: "IF($1 IS NOT NULL, array_join(repeat($1, greatest($2, 0)), ''))", Help: "The text so many times."},
		{Signature: "split(varchar, regexp varchar) array(varchar)", As: "regexp_split($1, $2)", Help: "The parts between matches of a pattern."},
		{Signature: "regexp_extract(varchar, regexp varchar, group bigint?) varchar", Help: "Group 1, or another, of the first match, or empty text.",
			As: "IF(NOT regexp_like($1, $2), '', regexp_extract($1, $2, coalesce($3, 1)))"},
		{Signature: "md5(varchar) varchar", As: "TD_MD5($1)", Help: "A hash in hexadecimal, as are `sha1` and `sha2`."},
		{Signature: "sha1(varchar) varchar", As: "lower(to_hex(sha1(to_utf8($1))))"},
		{Signature: "sha2(varchar, bits bigint) varchar", As: "lower(to_hex(CASE $2 WHEN 256 THEN sha256(to_utf8($1)) WHEN 512 THEN sha512(to_utf8($1)) ELSE $unsupported($2) END))"},
		{Signature: "parse_url(varchar, part varchar) varchar", Help: "The `HOST` or `PROTOCOL` of a URL.",
			As: "CASE $2 WHEN 'HOST' THEN url_extract_host($1) WHEN 'PROTOCOL' THEN url_extract_protocol($1) ELSE $unsupported($2) END"},
		{Signature: "get_json_object(varchar, path varchar) varchar", Help: "The value or the JSON at a path, as text.",
			As: "coalesce(json_extract_scalar($1, $2), nullif(json_format(json_extract($1, $2)), 'null'))"},

		{Signature: "from_unixtime(bigint, java varchar?) varchar", As: "TD_TIME_FORMAT($1, coalesce($2, 'yyyy-MM-dd HH:mm:ss'))", Help: "Unix seconds as text."},
		{Signature: "unix_timestamp() bigint", As: "unixepoch()", Help: "Now, a time, or text by a pattern, as Unix seconds."},
		{Signature: "unix_timestamp(D) bigint", As: "unixepoch($1)"},
		{Signature: "unix_timestamp(varchar, java varchar?) bigint", As: "unixepoch(try(parse_datetime($1, coalesce($2, 'yyyy-MM-dd HH:mm:ss'))))"},
		{Signature: "to_date(any) date", As: "$hive_date($1)", Help: "The date of a time or of text."},
		{Signature: "datediff(to any, from any) bigint", As: "date_diff('day', $hive_date($2), $hive_date($1))", Help: "The days from the second date to the first."},
		{Signature: "date_add(any, days bigint) date", As: "date_add('day', $2, $hive_date($1))", Help: "The date so many days later."},
		{Signature: "date_sub(any, days bigint) date", As: "date_add('day', -$2, $hive_date($1))", Help: "The date so many days earlier."},
		{Signature: "last_day(any) varchar", As: "CAST(last_day_of_month($hive_date($1)) AS varchar)", Help: "The last day of the month."},
		{Signature: "date_format(any, java varchar) varchar", As: "$format(try($modified($1)), $2)", Help: "A time as text, by a pattern of Java's."},
		{Signature: "weekofyear(any) bigint", As: "week($hive_date($1))", Help: "The ISO week."},
		{Signature: "dayofmonth(any) bigint", As: "day($hive_date($1))", Help: "As `day`."},
		{Signature: "from_utc_timestamp(any, tz varchar) timestamp", As: "CAST($moment(unixepoch($1), $2) AS timestamp(0))", Help: "What a zone's clocks show at a time in UTC."},

		{Signature: "size(any) bigint", As: "coalesce(cardinality($1), -1)", Help: "The number of items, or -1 for null."},
		{Signature: "array_contains(array(T), T) boolean", As: "coalesce(contains($1, $2), false)", Help: "Whether the array holds a value."},
		{Signature: "sort_array(array(T)) array(T)", As: "filter($1, item -> item IS NULL) || array_sort(filter($1, item -> item IS NOT NULL))", Help: "The items in order."},
		aggregate(Function{Signature: "collect_list(T) array(T)", As: "coalesce(filter(array_agg($1), item -> item IS NOT NULL), ARRAY[])", Help: "The values that are not null."}),
		aggregate(Function{Signature: "collect_set(T) array(T)", As: "array_distinct(coalesce(filter(array_agg($1), item -> item IS NOT NULL), ARRAY[]))", Help: "The distinct ones."}),
		aggregate(Function{Signature: "stddev(double) double", Aliases: "std", As: "stddev_pop($1)", Help: "As `stddev_pop`."}),
		aggregate(Function{Signature: "variance(double) double", As: "var_pop($1)", Help: "As `var_pop`."}),
	}
	for _, field := range strings.Fields("year quarter month day hour minute second") {
		all = append(all, &Function{Signature: field + "(any) bigint", As: field + "(try($modified($1)))"})
	}
	return all
}

// hiveHelpers are called from the definitions above, and so are among Trino's functions.
func hiveHelpers() []*Function {
	return []*Function{
		{Signature: "$hive_date(any) date", As: "try(CAST($modified($1) AS date))"},
		{Signature: "$hive_concat(any) varchar", As: "$hive_text($1)"},
		{Signature: "$hive_concat(any, any...) varchar", As: "$hive_text($1) || $hive_concat($rest)"},
		{Signature: "$hive_text(double) varchar", As: "IF($1 IS NOT NULL, format('%s', $1))"},
		{Signature: "$hive_text(boolean) varchar", As: "upper(CAST($1 AS varchar))"},
		{Signature: "$hive_text(timestamp) varchar", As: "$stored_text($1)"},
		{Signature: "$hive_text(timestamptz) varchar", As: "$stored_text($1)"},
		{Signature: "$hive_text(any) varchar", As: "CAST($1 AS varchar)"},
		{Signature: "$unsupported(any) T", Trino: spelled("fail('this argument is not supported')"), Eval: func(a Args) Value {
			types.Refuse("the argument %s is not supported", types.Excerpt(a.Values[0]))
			return nil
		}},
	}
}

// HiveCast returns a definition that prepares a value for Trino's TRY_CAST, so that the
// answer is Hive's. It reports false for the casts whose answers differ in other ways.
func HiveCast(from, to types.Type) (definition string, supported bool) {
	fractional := from.Kind.IsNumber() && !from.Kind.IsWhole()
	switch {
	case to.Kind == types.Varchar:
		return "$hive_text($1)", true
	case to.Kind.IsWhole() && fractional:
		return "truncate($1)", true
	case to.Kind.IsWhole() && from.Kind == types.Varchar:
		return `regexp_replace(trim($1), '\.\d*$', '')`, true
	case to.Kind == types.Date && from.Kind == types.Varchar:
		return "$hive_date($1)", true
	}
	textToBoolean := from.Kind == types.Varchar && to.Kind == types.Boolean
	return "$1", !textToBoolean && !slices.Contains([]types.Kind{types.JSON, types.Zoned}, to.Kind)
}
