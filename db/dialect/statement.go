package dialect

import (
	"fmt"
	"slices"
	"strings"

	"sluice/db/fault"
	"sluice/db/record"
)

// equivalents has the types that SQLite does not know, and so takes for numbers:
// CAST('2026-03-04' AS DATE) is 2026.
var equivalents = map[string]string{
	"date":      "date(x), or date(x, 'unixepoch') for Unix seconds",
	"timestamp": "datetime(x), or datetime(x, 'unixepoch') for Unix seconds",
	"datetime":  "datetime(x), or datetime(x, 'unixepoch') for Unix seconds",
	"time":      "time(x), or time(x, 'unixepoch') for Unix seconds",
	"string":    "CAST(x AS TEXT)",
	"json":      "json(x)",
	"boolean":   "x <> 0, or lower(x) = 'true' for text",
}

// CheckCasts refuses a cast that SQLite would answer with a number.
func (s Statement) CheckCasts() error {
	for i := range s.tokens {
		end := s.call(i)
		if end == 0 || s.name(i) != "cast" {
			continue
		}
		for j := i + 2; j < end; j = max(j, s.tokens[j].closes) + 1 {
			if to := s.name(j + 1); strings.EqualFold(s.tokens[j].text, "as") && equivalents[to] != "" {
				return fault.New(fault.Invalid, "SQLite has no type %s, and would turn the value into a number. In place of CAST(x AS %[1]s), write %s",
					strings.ToUpper(to), equivalents[to])
			}
		}
	}
	return nil
}

// InDateFunctions returns the names that are given to the functions of SQLite that answer in UTC.
func (s Statement) InDateFunctions() map[string]bool {
	names, until := map[string]bool{}, 0
	for i := range s.tokens {
		if end := s.call(i); end > 0 && slices.Contains([]string{"date", "time", "datetime", "strftime"}, s.name(i)) {
			until = max(until, end)
		} else if i < until {
			names[s.name(i)] = true
		}
	}
	return names
}

// UseTimeIndex returns the SQL with each TD_TIME_RANGE and TD_INTERVAL on the
// time column spelt as two comparisons. SQLite works their bounds out once, and
// can then seek in the index, where a function would be called for every row.
func (s Statement) UseTimeIndex() string {
	if s.renamesToTime() {
		return s.sql
	}
	var out strings.Builder
	copied := 0
	for i := 0; i < len(s.tokens); i++ {
		name, end := s.name(i), s.call(i)
		if end == 0 || name != "td_time_range" && name != "td_interval" {
			continue
		}
		last := i + 2
		for s.name(last+1) == "." {
			last += 2
		}
		if s.name(last) != record.TimeColumn || s.name(last+1) != "," {
			continue
		}
		// A subquery may have given the name to text, which no comparison with a number would read.
		const compared = "(iif(typeof(%[1]s) = 'text', " + textForTime + "(%[1]s), 1) AND " +
			"%[1]s >= %[2]s" + startSuffix + "(%[3]s) AND %[1]s < %[2]s" + endSuffix + "(%[3]s))"
		out.WriteString(s.sql[copied:s.tokens[i].start])
		fmt.Fprintf(&out, compared, s.source(i+2, last), name, s.source(last+2, end-1))
		copied, i = s.tokens[end].end, end
	}
	return out.String() + s.sql[copied:]
}

// renamesToTime reports `column AS time`, after which time need not be a number.
func (s Statement) renamesToTime() bool {
	for i := range s.tokens {
		if before := s.name(i - 1); s.name(i) == "as" && s.name(i+1) == record.TimeColumn && before != ")" && before != record.TimeColumn {
			return true
		}
	}
	return false
}

// IsSchemaTable reports whether a name in lower case is that of SQLite's list of tables.
func IsSchemaTable(name string) bool { return name == "sqlite_schema" || name == "sqlite_master" }

// ReplaceSchemaTables returns the SQL with another table wherever it names a
// schema table. The database is "" if the SQL gives none.
func (s Statement) ReplaceSchemaTables(replacement func(database string) string) string {
	var out strings.Builder
	copied := 0
	for i, t := range s.tokens {
		if !IsSchemaTable(s.name(i)) {
			continue
		}
		start, database := t.start, ""
		if i >= 2 && s.name(i-1) == "." {
			start, database = max(s.tokens[i-2].start, copied), s.name(i-2)
		}
		out.WriteString(s.sql[copied:start] + replacement(database))
		copied = t.end
	}
	return out.String() + s.sql[copied:]
}
