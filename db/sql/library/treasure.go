package library

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"sluice/db/sql/types"
)

func treasureFunctions() []*Function {
	return []*Function{
		{Signature: "TD_TIME_RANGE(time any, start any, end any?, tz varchar?) boolean", Help: "Whether start <= time < end. A bound that is null or left out is open.",
			As: "$seconds($1, $4) BETWEEN coalesce($seconds($2, $4), -9223372036854775807) AND coalesce($seconds($3, $4) - 1, 9223372036854775807)"},
		{Signature: "TD_INTERVAL(time any, window varchar, tz varchar?) boolean", Help: "Whether the time is in a window, counted from the scheduled time.",
			As: "$seconds($1, $3) BETWEEN $window($2, $3)[1] AND $window($2, $3)[2] - 1"},
		{Signature: "TD_SCHEDULED_TIME() bigint", Help: "The tick of a scheduled run, a workflow's session time, or else when the job was issued.",
			Eval: func(a Args) Value { return a.Env.Scheduled.Unix() }},
		{Signature: "TD_TIME_PARSE(any, tz varchar?) bigint", Help: "Unix seconds, or null if the text is no time.", As: "try($seconds($1, $2))"},
		{Signature: "TD_TIME_FORMAT(time any, java varchar, tz varchar?) varchar", As: "$format($moment($seconds($1, $3), $3), $2)",
			Help: "Text from `yyyy yy MMMM MMM MM M dd d DDD EEEE EEE HH H hh h a mm m ss s SSS Z XXX z` and `'literal'`."},
		{Signature: "TD_TIME_STRING(time any, code varchar, tz varchar?) varchar",
			As:   "$format(date_trunc($code($2)[1], $moment($seconds($1, $3), $3)), $code($2)[2])",
			Help: "The time cut to `y q M w d h m` or `s`. `d` gives `2026-03-04 00:00:00+0000`, and `d!` gives `2026-03-04`."},
		{Signature: "TD_TIME_ADD(time any, duration varchar, tz varchar?) bigint", As: "$seconds($1, $3) + $duration($2)",
			Help: "The time plus a count of `w d h m s`, such as `-1d` or `1d6h`. A day is 24 hours."},
		{Signature: "TD_DATE_TRUNC(unit varchar, time any, tz varchar?) bigint", As: "$seconds(date_trunc($1, $moment($seconds($2, $3), $3)), NULL)",
			Help: "The start of the minute, hour, day, week (Monday), month, quarter or year."},
		{Signature: "TD_FIRST(T, by any) T", Kind: Aggregate, As: "min_by($1, $2)", Help: "The value in the row with the least `by`, such as the time."},
		{Signature: "TD_LAST(T, by any) T", Kind: Aggregate, As: "max_by($1, $2)", Help: "The value in the row with the greatest."},
		// The checker supplies the frame and the window's keys.
		{Signature: "TD_SESSIONIZE_WINDOW(time bigint, timeout bigint) varchar", Kind: Window,
			Help: "An id for each run of rows that are less than so many seconds apart, `OVER (PARTITION BY user ORDER BY time)`."},
		{Signature: "$session_start(time bigint, timeout bigint) bigint", Kind: Window, Fold: func(*Site) Fold { return &session{} }},
		{Signature: "$session_start_of(times array(bigint), timeout bigint) bigint",
			As: "reduce(filter($1, t -> t IS NOT NULL), CAST(ARRAY[NULL, NULL] AS array(bigint)), (s, t) -> IF(t - s[2] < $2, ARRAY[s[1], t], ARRAY[t, t]), s -> s[1])"},
		{Signature: "$session_id(array(varchar)) varchar",
			As: `regexp_replace(TD_MD5(json_format(CAST($1 AS json))), '(.{8})(.{4})(.{4})(.{4})(.{12})', '$1-$2-$3-$4-$5')`},
		{Signature: "TD_MD5(varchar) varchar", As: "lower(to_hex(md5(to_utf8($1))))", Help: "The MD5 hash of text, in hexadecimal."},
		{Signature: "TD_URL_DECODE(varchar) varchar", As: "coalesce(try(url_decode($1)), $1)", Help: "As `url_decode`, but text that is not well encoded stays as it is."},
		{Signature: "TD_DIVIDE(double, double) double", As: "IF($2 = 0, 0E0, $1 / $2)", Help: "The quotient, or 0 if the divisor is 0."},
		{Signature: "TD_AVGIF(double, condition boolean) double", Kind: Aggregate, As: "avg(IF($2, $1))", Help: "The average over the rows that meet a condition."},
		{Signature: "TD_SUMIF(N, condition boolean) N", Kind: Aggregate, As: "sum(IF($2, $1))", Help: "The sum over them."},

		{Signature: "$seconds(bigint, tz varchar) bigint", As: "$1"},
		{Signature: "$seconds(double, tz varchar) bigint", As: "CAST(floor($1) AS bigint)"},
		{Signature: "$seconds(varchar, tz varchar) bigint", SeesNulls: true, Trino: trinoSeconds, Eval: func(a Args) Value {
			if a.Values[0] == nil {
				return nil
			}
			return readSeconds(a.Text(0), treasureZone(optional(a.Values, 1, "UTC")))
		}},
		{Signature: "$seconds(timestamptz, tz varchar) bigint", As: "CAST(floor(to_unixtime($1)) AS bigint)"},
		{Signature: "$seconds(date, tz varchar) bigint", As: "$seconds(CAST($1 AS varchar), $2)"},
		{Signature: "$moment(bigint, tz varchar) timestamptz", SeesNulls: true, Eval: moment, Trino: func(s *Site) string { return "from_unixtime($1, " + trinoZone(s, 1) + ")" }},
		{Signature: "$format(timestamptz, java varchar) varchar", Trino: trinoJavaFormat,
			Eval: func(a Args) Value { return formatTime(a.Time(0), cache(a.Site, a.Text(1), readJava)) }},
		{Signature: "$code(varchar) array(varchar)", Eval: readCode, Trino: spelled("")},
		{Signature: "$duration(varchar) bigint", Eval: func(a Args) Value { return readDuration(a.Text(0)) }, Trino: spelled("")},
		{Signature: "$window(varchar, tz varchar) array(bigint)", SeesNulls: true, Eval: readWindow, Trino: spelled("")},
	}
}

// abbreviations has the hours from UTC of the zones that Treasure Data's users write short.
var abbreviations = map[string]int{
	"WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "MSK": 3, "HKT": 8, "SGT": 8,
	"JST": 9, "KST": 9, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13, "HST": -10, "AKST": -9, "AKDT": -8,
	"PST": -8, "PDT": -7, "MST": -7, "MDT": -6, "CST": -6, "CDT": -5, "EST": -5, "EDT": -4,
}

func treasureZone(name string) *time.Location {
	if hours, short := abbreviations[strings.ToUpper(name)]; short {
		return time.FixedZone(strings.ToUpper(name), hours*3600)
	}
	return types.Zone(name)
}

// trinoZone spells an argument that is a zone or null, without an abbreviation.
func trinoZone(s *Site, i int) string {
	name, constant := s.Constants[i].(string)
	if !constant {
		return fmt.Sprintf("coalesce($%d, 'UTC')", i+1)
	}
	if hours, short := abbreviations[strings.ToUpper(name)]; short {
		return quoted(types.OffsetZone(hours * 3600).String())
	}
	return quoted(types.Zone(name).String())
}

func moment(a Args) Value {
	if a.Values[0] == nil {
		return nil
	}
	return types.InRange(time.Unix(min(max(a.Int(0), -1e15), 1e15), 0).In(treasureZone(optional(a.Values, 1, "UTC"))))
}

// readSeconds reads a time that is in zone unless it names its own, or Unix seconds.
func readSeconds(text string, zone *time.Location) int64 {
	if written, valid := types.ReadTime(text); valid {
		if written.Zone != "" {
			zone = treasureZone(written.Zone)
		}
		return types.Place(written.Reading, zone).Unix()
	}
	// Fewer digits are more likely a year or a date such as 20260304.
	if n, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64); err == nil && len(text) > len("20260304") {
		return n
	}
	if _, short := abbreviations[text]; short || text == "UTC" || zonePath.MatchString(text) {
		types.Fail("the zone comes after the end; for no end write TD_TIME_RANGE(time, start, NULL, '%s')", text)
	}
	types.Fail("%.40q is not a time such as '2026-03-04' or '2026-03-04 05:06:07'", text)
	return 0
}

var zonePath = regexp.MustCompile(`^[A-Z][a-z]+/\w{1,30}$`)

func trinoSeconds(s *Site) string {
	const clean = `regexp_replace(trim($1), '(?<=\d)T', ' ')`
	return fmt.Sprintf(`CASE WHEN regexp_like($1, '^\s*-?\d{9,}\s*$') THEN CAST(trim($1) AS bigint) ELSE CAST(floor(to_unixtime(`+
		`IF(regexp_like($1, '^\s*[-\d]+([ T][\d:.]+)?\s*$'), with_timezone(CAST(%s AS timestamp(9)), %s), CAST(%[1]s AS timestamp(9) with time zone)))) AS bigint) END`,
		clean, trinoZone(s, 1))
}

// trinoJavaFormat respells the two letters that Joda reads in another way.
func trinoJavaFormat(s *Site) string {
	pattern, constant := s.Constants[1].(string)
	if !constant {
		return ""
	}
	var parts []string
	for _, p := range readJava(pattern) {
		switch p.letter {
		case 0:
			parts = append(parts, quoted(p.text))
		case 'X':
			parts = append(parts, "replace(format_datetime(t, 'ZZ'), '+00:00', 'Z')")
		default:
			parts = append(parts, "format_datetime(t, "+quoted(strings.Repeat(string(p.letter), p.count))+")")
		}
	}
	if !strings.ContainsAny(pattern, "Xu") {
		return "format_datetime($1, $2)"
	}
	return "transform(ARRAY[$1], t -> " + strings.Join(parts, " || ") + ")[1]"
}

// readCode returns the unit and the pattern that a code of TD_TIME_STRING stands for.
func readCode(a Args) Value {
	letter, short := strings.CutSuffix(a.Text(0), "!")
	u, known := unitCoded(letter)
	if !known {
		types.Fail("%.20q is not one of y, q, M, w, d, h, m and s, with or without a final !", a.Text(0))
	}
	if short {
		return []Value{u.name, u.pattern}
	}
	return []Value{u.name, "yyyy-MM-dd HH:mm:ssZ"}
}

var (
	durationText = regexp.MustCompile(`^[-+]?(\d{1,11}[wdhms]){1,5}$`)
	durationPart = regexp.MustCompile(`(\d+)(.)`)
	unitCount    = regexp.MustCompile(`^([-+]?\d{1,9})([smhdwMqy])$`)
)

// readDuration reads 1d6h as seconds. A sign is that of the whole.
func readDuration(text string) (seconds int64) {
	if !durationText.MatchString(text) {
		types.Fail("%.40q is not a duration such as '-1d' or '1h30m'; the units are w, d, h, m and s", text)
	}
	for _, part := range durationPart.FindAllStringSubmatch(text, -1) {
		n, _ := strconv.ParseInt(part[1], 10, 64)
		u, _ := unitCoded(part[2])
		seconds += n * (int64(u.clock.Seconds()) + u.days*86400)
	}
	if text[0] == '-' {
		return -seconds
	}
	return seconds
}

// stepFrom reads a count of units such as -7d, and returns the start of the
// unit that lies so many after the one that holds t.
func stepFrom(t time.Time, text string) (reached time.Time, u unit, valid bool) {
	parts := unitCount.FindStringSubmatch(text)
	if parts == nil {
		return t, u, false
	}
	n, _ := strconv.ParseInt(parts[1], 10, 64)
	u, _ = unitCoded(parts[2])
	return u.start(u.add(u.start(t), n)), u, true
}

// readWindow returns the start and the end of a count of units. After a slash
// comes where they are counted from: now, a count of units from now, or a time.
func readWindow(a Args) Value {
	if a.Values[0] == nil {
		return nil
	}
	mistake := func() {
		types.Fail("%.60q is not a window such as '-1d', '-7d/now', '-1d/-7d' or '-2d/2026-01-10'", a.Text(0))
	}
	zone := treasureZone(optional(a.Values, 1, "UTC"))
	length, offsets, hasOffset := strings.Cut(a.Text(0), "/")
	from, exact := a.Env.Scheduled.In(zone), false
	for offset := range strings.SplitSeq(offsets, "/") {
		a.Env.Step()
		reached, _, isCount := stepFrom(from, offset)
		switch {
		case isCount:
			from, exact = reached, false
		case offset == "now":
			exact = true
		case hasOffset:
			offset, exact = strings.CutSuffix(offset, ")")
			if types.Attempt(func() { from = time.Unix(readSeconds(offset, zone), 0).In(zone) }) != nil {
				mistake()
			}
		}
	}
	far, u, valid := stepFrom(from, length)
	if !valid {
		mistake()
	}
	if !exact {
		from = u.start(from)
	}
	return []Value{min(from.Unix(), far.Unix()), max(from.Unix(), far.Unix())}
}

// session finds when the run of rows began that ends with the newest.
type session struct {
	start Value
	last  int64
}

func (s *session) Add(row []Value) {
	now := row[0].(int64)
	if s.start == nil || now-s.last >= row[1].(int64) {
		s.start = now
	}
	s.last = now
}

func (s *session) Result() Value { return s.start }
