package library

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/itchyny/timefmt-go"
	"github.com/tidwall/gjson"

	"sluice/db/sql/types"
)

// sqliteFunctions are the spellings of SQLite's that have no other meaning in Trino.
func sqliteFunctions() []*Function {
	return []*Function{
		{Signature: "date(any, modifier varchar...) date", As: "CAST($modified($all) AS date)",
			Help: "A date after modifiers such as `'+1 day'`, `'start of month'`, `'weekday 1'` and `'unixepoch'`. The time may be `'now'`."},
		{Signature: "date(varchar) date", As: "CAST($modified($1) AS date)"},
		{Signature: "datetime(any, modifier varchar?...) timestamp", As: "CAST(date_trunc('second', $modified($all)) AS timestamp(0))", Help: "The same as a timestamp."},
		{Signature: "time(any, modifier varchar?...) varchar", As: "date_format(date_trunc('second', $modified($all)), '%T')", Help: "Its clock, as text."},
		{Signature: "unixepoch(any, modifier varchar?...) bigint", As: "$seconds($modified($all), NULL)", Help: "The same as Unix seconds."},
		{Signature: "unixepoch() bigint", As: "unixepoch(now())"},
		{Signature: "julianday(any, modifier varchar?...) double", As: "(round(to_unixtime($modified($all)) * 1000) + 210866760000000) / 86400000", Help: "The same as a Julian day."},
		{Signature: "strftime(pattern varchar, any, modifier varchar?...) varchar", As: "$strftime($1, $modified($rest))", Help: "The same as text, by a pattern of C's."},
		{Signature: "$modified(any, varchar?...) timestamptz", Refine: checkModified, Eval: modified, Trino: trinoModified},
		{Signature: "$strftime(varchar, timestamptz) varchar", Eval: strftime, Trino: trinoStrftime},
		{Signature: "substr(D, start bigint, length bigint?) varchar", Aliases: "substring", Help: "A part of a date or a timestamp, as text.", As: "substr($stored_text($1), $rest)"},
		{Signature: StoredText + "(date) varchar", As: "CAST($1 AS varchar)"},
		{Signature: StoredText + "(D) varchar", Eval: func(a Args) Value { return types.StoredText(a.Time(0)) }, SQLite: sqliteStoredText, Trino: trinoStoredText},
		{Signature: StoredText + "(any) varchar", As: "CAST($1 AS varchar)"},
		{Signature: "json(varchar) json", As: "json_parse($1)", Help: "As `json_parse`."},
		{Signature: "ifnull(T, T) T", As: "coalesce($1, $2)", Help: "As `coalesce`."},
		{Signature: "instr(varchar, part varchar) bigint", As: "strpos($1, $2)", Help: "As `strpos`."},
		{Signature: "glob(varchar, varchar) boolean", As: "regexp_like($1, $glob($2))"},
		{Signature: "$glob(varchar) varchar", Eval: globAsRegexp, Trino: spelled("")},
		aggregate(Function{Signature: "group_concat(any, separator varchar?) varchar", Aliases: "string_agg", Help: "As `listagg`, with commas by default.",
			As: "listagg($stored_text($1), coalesce($2, ','))"}),
		aggregate(Function{Signature: "json_group_array(any) json", Help: "As `array_agg`, as JSON.", As: "coalesce(CAST(array_agg($1) AS json), JSON '[]')"}),
		{Signature: "->(any, any) json", As: "json_extract($1, $path($2))"},
		{Signature: "->>(any, any) variant", As: "$plain($document($1), $path($2))"},
		{Signature: "$document(json) json", As: "$1"},
		{Signature: "$document(varchar) json", Trino: spelled("json_parse($1)"), Eval: func(a Args) Value { return types.Document(mustBeJSON(a.Text(0)).Raw) }},
		{Signature: "$document(any) json", As: "CAST($1 AS json)"},
		{Signature: "$path(bigint) varchar", As: "'$[' || CAST($1 AS varchar) || ']'"},
		{Signature: "$path(varchar) varchar", As: `IF(starts_with($1, '$'), regexp_replace($1, '\."([^"]*)"', '["$1"]'), '$["' || $1 || '"]')`},
		{Signature: "$plain(json, path varchar) variant", Eval: func(a Args) Value { return plainVariant(extract(a)) },
			Trino: spelled(trinoPlain("json_extract($1, $2)"))},
		{Signature: "$each(json) array(row(variant, variant))", Eval: eachMember, Trino: spelled(
			"IF(starts_with(json_format($1), '{'), transform(map_entries(CAST($1 AS map(varchar, json))), e -> ROW(CAST(e[1] AS json), " + trinoPlain("e[2]") + ")), " +
				"IF(is_json_scalar($1), ARRAY[ROW(CAST(NULL AS json), " + trinoPlain("$1") + ")], " +
				"zip_with(filter(sequence(0, json_array_length($1)), i -> i < json_array_length($1)), CAST($1 AS array(json)), (i, e) -> ROW(CAST(i AS json), " + trinoPlain("e") + "))))")},
	}
}

// StoredText names the function that writes a timestamp as a table holds it, and casts any other value to varchar.
const StoredText = "$stored_text"

func sqliteStoredText(s *Site) string {
	if s.Types[0].Kind == types.Zoned {
		return ""
	}
	return "$1"
}

func trinoStoredText(s *Site) string {
	const clock = `regexp_replace(CAST(CAST($1 AS timestamp(9)) AS varchar), '\.?0*$', '')`
	if s.Types[0].Kind == types.Zoned {
		return "(" + clock + " || IF(format_datetime($1, 'ZZZ') = 'UTC', '', format_datetime($1, 'ZZ')))"
	}
	return clock
}

// plainVariant is what SQLite takes out of JSON: a boolean is 1 or 0.
func plainVariant(piece gjson.Result) Value {
	v := types.VariantOf(piece)
	if is, isBool := v.(bool); isBool {
		return types.Bit(is)
	}
	return v
}

func trinoPlain(piece string) string {
	return fmt.Sprintf("CASE %s WHEN JSON 'true' THEN JSON '1' WHEN JSON 'false' THEN JSON '0' WHEN JSON 'null' THEN NULL ELSE %[1]s END", piece)
}

// eachMember has the key and the value of each row of json_each.
func eachMember(a Args) Value {
	rows := building{items: []Value{}}
	for key, member := range documentOf(a.Values[0]).ForEach {
		row := []Value{nil, plainVariant(member)}
		switch key.Type {
		case gjson.String:
			row[0] = key.Str
		case gjson.Number:
			row[0] = int64(key.Num)
		}
		rows.add(row)
	}
	return rows.items
}

var globPiece = regexp.MustCompile(`(?s)\[[^\]]+\]|.`)

func globAsRegexp(a Args) Value {
	if len(a.Text(0)) > maxPatternBytes {
		types.Refuse("a pattern may have %d KiB", maxPatternBytes>>10)
	}
	return `(?s)^` + globPiece.ReplaceAllStringFunc(a.Text(0), func(piece string) string {
		switch {
		case piece == "*":
			return ".*"
		case piece == "?":
			return "."
		case piece[0] == '[' && len(piece) > 1:
			return strings.ReplaceAll(piece, `\`, `\\`)
		}
		return regexp.QuoteMeta(piece)
	}) + `\z`
}

func checkModified(s *Site) {
	s.Result.Digits, s.Result.Zone = types.AnyDigits, s.Types[0].Zone
	switch kind := s.Types[0].Kind; {
	case kind.IsNumber() && optional(s.Constants, 1, "") != "unixepoch":
		types.Fail("a number is not a time; for Unix seconds write from_unixtime(x)")
	case !kind.IsNumber() && !kind.IsTime() && kind != types.Varchar && kind != types.Variant && kind != types.Unknown:
		types.Fail("a value of type %s is not a time", s.Types[0])
	}
	for _, constant := range s.Constants[1:] {
		if text, isText := constant.(string); isText {
			readModifier(text)
		}
	}
}

// modifier is one step of SQLite's date functions. Action is "add", "start", "weekday" or "".
type modifier struct {
	action string
	unit   unit
	count  int64
}

var modifierText = regexp.MustCompile(`^(?:unixepoch|utc|start of (day|month|year)|weekday ([0-6])|([-+]?\d{1,9}) +(second|minute|hour|day|month|year)s?)$`)

func readModifier(text string) modifier {
	parts := modifierText.FindStringSubmatch(strings.ToLower(strings.TrimSpace(text)))
	if parts == nil {
		types.Fail("%.40q is not a modifier such as '+1 day', '-3 months', 'start of month', 'weekday 1' or 'unixepoch'", text)
	}
	count, _ := strconv.ParseInt(parts[2]+parts[3], 10, 64)
	switch {
	case parts[1] != "":
		return modifier{action: "start", unit: unitNamed(parts[1])}
	case parts[2] != "":
		return modifier{action: "weekday", count: count}
	case parts[3] != "":
		return modifier{action: "add", unit: unitNamed(parts[4]), count: count}
	}
	return modifier{}
}

func (m modifier) apply(t time.Time) time.Time {
	switch {
	case m.action == "start":
		return m.unit.start(t)
	case m.action == "weekday":
		return unitNamed("day").add(t, (m.count-int64(t.Weekday())+7)%7)
	case m.action == "add" && m.unit.months > 0:
		// A day that the month lacks runs over into the next.
		reached := m.unit.add(t, m.count)
		return unitNamed("day").add(reached, int64(t.Day()-reached.Day()))
	case m.action == "add":
		return m.unit.add(t, m.count)
	}
	return t
}

// trino spells the step from a time t.
func (m modifier) trino() string {
	added := fmt.Sprintf("date_add('%s', %d, t)", m.unit.name, m.count)
	switch {
	case m.action == "start":
		return fmt.Sprintf("date_trunc('%s', t)", m.unit.name)
	case m.action == "weekday":
		return fmt.Sprintf("date_add('day', (%d - day_of_week(t) + 7) %% 7, t)", m.count)
	case m.action == "add" && m.unit.months > 0:
		return fmt.Sprintf("date_add('day', day(t) - day(%s), %[1]s)", added)
	case m.action == "add":
		return added
	}
	return "t"
}

func modified(a Args) Value {
	var t time.Time
	switch v := a.Values[0].(type) {
	case time.Time:
		t = v
	case int64, float64:
		if optional(a.Values, 1, "") != "unixepoch" {
			types.Fail("a number is not a time; for Unix seconds write from_unixtime(x)")
		}
		t = fromUnixtime(Args{a.Site, a.Values[:1]}).(time.Time)
	default:
		written, valid := types.ReadTime(fmt.Sprint(v))
		if v == "now" {
			written, valid = types.WrittenTime{Reading: a.Env.Now.UTC()}, true
		}
		if !valid {
			types.Fail("%s is not a date or a time; TRY_CAST gives null for such values, and date_parse reads other forms", types.Excerpt(v))
		}
		t = written.In(time.UTC).UTC()
	}
	known := cache(a.Site, "", func(string) map[string]modifier {
		constants := map[string]modifier{}
		for _, constant := range a.Constants[1:] {
			if text, isText := constant.(string); isText {
				constants[text] = readModifier(text)
			}
		}
		return constants
	})
	for i := range a.Values[1:] {
		m, isConstant := known[a.Text(i+1)]
		if !isConstant {
			m = readModifier(a.Text(i + 1))
		}
		t = m.apply(t)
	}
	return t
}

func trinoModified(s *Site) string {
	moment := "CAST($1 AS timestamp(9) with time zone)"
	switch kind := s.Types[0].Kind; {
	case kind.IsNumber(), optional(s.Constants, 1, "") == "unixepoch" && kind == types.Variant:
		moment = "from_unixtime(CAST($1 AS double))"
	case !kind.IsTime():
		moment = "at_timezone(" + trinoCast(types.Of(types.Variant), types.Type{Kind: types.Zoned, Digits: 9}, "CAST($1 AS json)") + ", 'UTC')"
	}
	for _, constant := range s.Constants[1:] {
		text, isText := constant.(string)
		if !isText {
			return ""
		}
		moment = fmt.Sprintf("transform(ARRAY[%s], t -> %s)[1]", moment, readModifier(text).trino())
	}
	return moment
}

var strftimeLetter = regexp.MustCompile(`(?s)%.?|[^%]+`)

// strftimeInTrino has the letters of strftime that are supported, as Trino spells them for a time t.
var strftimeInTrino = map[string]string{
	"%Y": "date_format(t, '%Y')", "%m": "date_format(t, '%m')", "%d": "date_format(t, '%d')", "%H": "date_format(t, '%H')",
	"%M": "date_format(t, '%i')", "%S": "date_format(t, '%s')", "%j": "date_format(t, '%j')", "%F": "date_format(t, '%Y-%m-%d')",
	"%T": "date_format(t, '%T')", "%R": "date_format(t, '%H:%i')", "%I": "date_format(t, '%h')", "%p": "date_format(t, '%p')",
	"%V": "date_format(t, '%v')", "%G": "date_format(t, '%x')", "%f": "format_datetime(t, 'ss.SSS')", "%%": "'%'",
	"%u": "format('%d', day_of_week(t))", "%w": "format('%d', day_of_week(t) % 7)", "%s": "format('%.0f', floor(to_unixtime(t)))",
	"%W": "format('%02d', (day_of_year(t) + 7 - day_of_week(t)) / 7)",
}

func strftimePieces(pattern string) []string {
	pieces := strftimeLetter.FindAllString(pattern[:min(len(pattern), maxTimePatternBytes)], -1)
	for _, piece := range pieces {
		if piece[0] == '%' && strftimeInTrino[piece] == "" || len(pattern) > maxTimePatternBytes {
			types.Refuse("strftime does not support %.10s here; use date_format or format_datetime", piece)
		}
	}
	return pieces
}

func strftime(a Args) Value {
	out := make([]byte, 0, 32)
	for _, piece := range cache(a.Site, a.Text(0), strftimePieces) {
		if piece == "%f" {
			out = a.Time(1).AppendFormat(out, "05.000")
		} else {
			out = timefmt.AppendFormat(out, a.Time(1), piece)
		}
	}
	return string(out)
}

func trinoStrftime(s *Site) string {
	pattern, constant := s.Constants[0].(string)
	if !constant {
		return ""
	}
	parts := []string{"''"}
	for _, piece := range strftimePieces(pattern) {
		if piece[0] == '%' {
			parts = append(parts, strftimeInTrino[piece])
		} else {
			parts = append(parts, quoted(piece))
		}
	}
	return "transform(ARRAY[$2], t -> IF(t IS NOT NULL, " + strings.Join(parts, " || ") + "))[1]"
}
