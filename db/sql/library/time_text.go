package library

import (
	"regexp"
	"strings"
	"time"

	"sluice/db/sql/types"
)

func timeTextFunctions() []*Function {
	return []*Function{
		{Signature: "date_format(D, mysql varchar) varchar", Help: "The time as text, by a pattern such as `'%Y-%m-%d %H:%i:%s'`.",
			Eval: func(a Args) Value { return formatTime(types.Round(a.Time(0), 3), cache(a.Site, a.Text(1), readMySQL)) }},
		{Signature: "date_parse(varchar, mysql varchar) timestamp", Help: "Reads text by such a pattern.",
			Eval: func(a Args) Value { return parseTime(a.Text(0), cache(a.Site, a.Text(1), readMySQL), 2069) }},
		{Signature: "format_datetime(D, joda varchar) varchar", Help: "The time as text, by a pattern such as `'yyyy-MM-dd HH:mm:ss'`.",
			Eval: func(a Args) Value { return formatTime(types.Round(a.Time(0), 3), cache(a.Site, a.Text(1), readJoda)) }},
		{Signature: "parse_datetime(varchar, joda varchar) timestamptz", Help: "Reads text by such a pattern.",
			Eval: func(a Args) Value {
				return parseTime(a.Text(0), cache(a.Site, a.Text(1), readJoda), a.Env.Now.Year()+19)
			}},
		{Signature: "from_iso8601_timestamp(varchar) timestamptz", Help: "Reads text such as `2026-03-04T05:06:07Z`.",
			Eval: func(a Args) Value { return readISO(a.Text(0), true).Truncate(time.Millisecond) }},
		// A load has already read such text.
		{Signature: "from_iso8601_timestamp(timestamptz) timestamptz", As: "$1"},
		{Signature: "from_iso8601_date(varchar) date", Help: "Reads text such as `2026-03-04`.", Eval: func(a Args) Value { return readISO(a.Text(0), false) }},
		{Signature: "from_iso8601_date(date) date", As: "$1"},
		{Signature: "to_iso8601(D) varchar", Help: "The time as such text.", Eval: toISO, Trino: func(s *Site) string {
			return trinoDigits(s.Types[0], "to_iso8601(CAST($1 AS "+TrinoType(s.Types[0])+"))")
		}},
	}
}

var isoText = regexp.MustCompile(`^(\d{4})(-\d\d?)?(-\d\d?)?(?:(T)(\d\d?)?(:\d\d?)?(:\d\d?(?:[.,]\d+)?)?(Z|[-+]\d\d(?::?\d\d)?)?)?$`)

func readISO(text string, withClock bool) time.Time {
	parts := isoText.FindStringSubmatch(text)
	if parts == nil && strings.Contains(text, "-W") {
		types.Refuse("ISO weeks such as %.40q are not supported", text)
	}
	if parts != nil && (withClock || parts[4] == "") {
		for i, missing := range map[int]string{2: "-01", 3: "-01", 4: "T", 5: "00", 6: ":00"} {
			if parts[i] == "" {
				parts[i] = missing
			}
		}
		if written, valid := types.ReadTime(strings.Replace(strings.Join(parts[1:], ""), ",", ".", 1)); valid {
			return written.In(time.UTC)
		}
	}
	types.Fail("%.60q is not ISO 8601 text of the right form; for other text, use CAST or date_parse", text)
	return time.Time{}
}

func toISO(a Args) Value {
	t := a.Types[0]
	if t.Kind == types.Date {
		return types.DateText(a.Time(0))
	}
	text := clockText(t, a.Time(0))
	text[len(time.DateOnly)] = 'T'
	if t.Kind == types.Zoned {
		text = a.Time(0).AppendFormat(text, "Z07:00")
	}
	return string(text)
}
