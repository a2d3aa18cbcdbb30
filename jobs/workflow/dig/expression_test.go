package dig

import (
	"strings"
	"testing"
	"time"

	"sluice/db/record"
)

func testScope(t *testing.T) Scope {
	t.Helper()
	w := mustParse(t, Files{"w.dig": `timezone: Europe/Paris
echo>: x
_export:
  off: false
  n: 2
  code: '007'
  key: ${secret:key}
  tables:
    b: {columns: [x, y]}
    a: {columns: [z], filter: ok}
`})
	session := time.Date(2026, 3, 31, 0, 0, 0, 0, w.Zone)
	clock := Clock{Now: func() time.Time { return session.Add(time.Hour) }, Zone: w.Zone}
	step, err := w.Root.Enter(NewScope(clock, w.TimeVariables(session, time.Time{}), map[string]string{"given": "false"}))
	if err != nil {
		t.Fatal(err)
	}
	return step.Scope.After(RowResults(Row{
		"count": {Kind: record.Int, Text: "10"}, "id": {Kind: record.Int, Text: "9007199254740993"},
		"city": {Kind: record.Text, Text: "L'Aquila"}, "none": {Kind: record.Null}, "doc": {Kind: record.Text, Text: `{"a": [{"done": true}]}`},
	}))
}

func TestExpressions(t *testing.T) {
	scope := testScope(t)
	for source, want := range map[string]string{
		"n * 3 + 1":                                 "7",
		"code + n":                                  "0072",
		"-n":                                        "-2",
		"off || given || 'neither'":                 "neither",
		"td.last_results.count > 9 && !off":         "true",
		"td.last_results.none != null":              "false",
		"td.last_results.id == 9007199254740992":    "false",
		"code === 7":                                "false",
		"Object.keys(tables)":                       `["b","a"]`,
		"tables['b'].columns.join(' + ')":           "x + y",
		"tables.b.filter == null ? 'all' : 'no'":    "all",
		"typeof absent":                             "undefined",
		"session_date.replace(/-/g, '_')":           "2026_03_31",
		"session_date_compact.substring(6, 4)":      "03",
		"encodeURIComponent('a b&c')":               "a%20b%26c",
		"JSON.parse(td.last_results.doc).a[0].done": "true",

		// In Paris the clocks went forward on 29 March.
		"moment(session_time).format()":                                       "2026-03-31T00:00:00+02:00",
		"moment(session_time).add(-3, 'days').format('YYYY-MM-DD HH:mm Z')":   "2026-03-28 00:00 +01:00",
		"moment(session_time).subtract(72, 'h').format('MM-DDTHH')":           "03-27T23",
		"moment(session_date).subtract(1, 'month').format('YYYYMMDD')":        "20260228",
		"moment(session_date).startOf('isoWeek').format('ddd Do MMM [at] H')": "Mon 30th Mar at 0",
		"moment(session_date).endOf('quarter').toISOString()":                 "2026-03-31T21:59:59.999Z",
		"moment(session_date).utc().format()":                                 "2026-03-30T22:00:00Z",
		"moment.unix(session_unixtime).diff('2026-03-01', 'days')":            "30",
		"moment().unix() - session_unixtime":                                  "3600",
		"moment(session_date_compact).day()":                                  "2",
	} {
		value, err := scope.Expand(&Node{Kind: Scalar, Text: "${" + source + "}"})
		if err != nil || value.String() != want {
			t.Errorf("%s: got %q and %v, want %q", source, value, err, want)
		}
	}
}

func TestExpressionsThatWouldBeWrongAreRefused(t *testing.T) {
	scope := testScope(t)
	for source, want := range map[string]string{
		"td.last_results.cuont == 0":             "needs an earlier td>",
		"'a' + tables.c":                         "${tables.c} is not defined",
		"td.last_results.id + 1":                 "does not give an exact number",
		"key.length":                             "secret",
		"key == 'a'":                             "a secret cannot be part of an expression",
		"moment(session_time).add(1, 'dys')":     "is not a unit of time",
		"moment(session_time).format('yyyy-MM')": "yyyy is not supported",
		"moment('03/04/2026')":                   "is not a date",
		"(function() { for (;;) {} })()":         "is not supported",
		"n = 3":                                  "can hold only",
		"n +":                                    "is not an expression",
	} {
		value, err := scope.Expand(&Node{Kind: Scalar, Text: "${" + source + "}"})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %q and %v, want %q", source, value, err, want)
		}
	}
}

func TestDataStaysDataThroughExpressions(t *testing.T) {
	scope := testScope(t)
	for text, want := range map[string]string{
		`${"city = '" + td.last_results.city + "'"}`: `city = 'L''Aquila'`,
		`'${td.last_results.city.toUpperCase()}'`:    `'L''AQUILA'`,
		`'${[td.last_results.city, 1].join("','")}'`: `'L''Aquila','1'`,
	} {
		value, err := scope.Expand(&Node{Kind: Scalar, Text: text})
		if err != nil || value.SQL() != want {
			t.Errorf("%s: got %s and %v, want %s", text, value.SQL(), err, want)
		}
	}
	for address, computed := range map[string]bool{
		"https://example.test/${td.last_results.city}": false,
		"${secret:key}/${td.last_results.city}":        false,
		"https://example.test${td.last_results.none}/": true,
		"https://${td.last_results.city.trim()}/":      true,
		"${secret:key}${td.last_results.city}":         true,
	} {
		value, err := scope.Expand(&Node{Kind: Scalar, Text: address})
		if err != nil || value.Host().Computed() != computed {
			t.Errorf("%s: computed is not %v; %v", address, computed, err)
		}
	}
}

func TestYAMLLeavesExpressionsAlone(t *testing.T) {
	for written, want := range map[string]string{
		`"f_${moment(a).format("YY")}.csv"`: `f_${moment(a).format("YY")}.csv`,
		`"${a.join(\", \")}"`:               `${a.join(", ")}`,
		`${a ? 'b' : '# c'}`:                `${a ? 'b' : '# c'}`,
	} {
		if got := mustParse(t, Files{"w.dig": "echo>: " + written}).Root.Command.Text; got != want {
			t.Errorf("%s was read as %s", written, got)
		}
	}
}

func TestAnSLAsTimeIsTheNextAfterTheStart(t *testing.T) {
	sla := mustParse(t, Files{"w.dig": "sla: {time: 08:00}\necho>: x"}).SLA
	for hour, day := range map[int]int{2: 4, 9: 5} {
		got := sla.Deadline(time.Date(2026, 3, 4, hour, 0, 0, 0, time.UTC))
		if want := time.Date(2026, 3, day, 8, 0, 0, 0, time.UTC); !got.Equal(want) {
			t.Errorf("from %d:00 it is %s", hour, got)
		}
	}
}
