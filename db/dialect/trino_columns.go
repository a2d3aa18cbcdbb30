package dialect

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"sluice/db/sqlite"
)

var errNotConstant = errors.New("on Trino only the time may come from a column, and must be Unix seconds. For text, use Trino's date_parse or from_iso8601_timestamp")

// mysqlLayouts turns a unit's layout into one for Trino's date_format.
var mysqlLayouts = strings.NewReplacer("2006", "%Y", "01", "%m", "02", "%d", "15", "%H", "04", "%i", "05", "%s")

// spellOnColumn spells a call whose time differs from row to row.
func spellOnColumn(f sqlite.Function, args []string) (string, error) {
	at := 0
	if f.Name == "TD_DATE_TRUNC" {
		at = 1
	}
	subject, trial := args[at], slices.Clone(args)
	trial[at] = "0"
	values, all := constants(trial)
	if !all || f.Least != 2 {
		return "", errNotConstant
	}
	// A call at the time 0 checks the other arguments, as SQLite would.
	atZero, err := f.Call(values)
	if err != nil || atZero.Kind == sqlite.Null {
		return "NULL", err
	}
	how, moment := values[1-at].Text, fmt.Sprintf("from_unixtime(%s, '%s')", subject, trinoZone(values[2:]))
	switch f.Name {
	case "TD_TIME_ADD":
		return fmt.Sprintf("((%s) + %s)", subject, literal(atZero)), nil
	case "TD_DATE_TRUNC":
		return fmt.Sprintf("CAST(to_unixtime(date_trunc('%s', %s)) AS bigint)", strings.ToLower(how), moment), nil
	case "TD_TIME_FORMAT":
		return fmt.Sprintf("format_datetime(%s, %s)", moment, args[1]), nil
	}
	letter, short := strings.CutSuffix(how, "!")
	u, _ := unitCoded(letter)
	start := fmt.Sprintf("date_trunc('%s', %s)", u.name, moment)
	if short {
		return fmt.Sprintf("date_format(%s, '%s')", start, mysqlLayouts.Replace(u.layout)), nil
	}
	return fmt.Sprintf("format_datetime(%s, 'yyyy-MM-dd HH:mm:ssZ')", start), nil
}

// trinoZone names an optional zone, known to be good, without an abbreviation.
func trinoZone(given []value) string {
	if len(given) == 0 || given[0].Kind == sqlite.Null {
		return "UTC"
	}
	zone, _ := findZone(given[0].Text)
	if strings.Contains(zone.String(), "/") {
		return zone.String()
	}
	return time.Unix(0, 0).In(zone).Format("-07:00")
}
