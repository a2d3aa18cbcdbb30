package convert

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"sluice/db/record"
)

// input makes cells from values split at "|". A value is bare unless it starts
// with s: (a JSON string), n: (a JSON number) or j: (nested); ∅ is null.
func input(values string) Input {
	in := Input{Batch: &record.Batch{}}
	for i, text := range strings.Split(values, "|") {
		kind := record.Bare
		for prefix, marked := range map[string]record.Kind{"s:": record.Text, "n:": record.Digits, "j:": record.Nested} {
			if rest, ok := strings.CutPrefix(text, prefix); ok {
				kind, text = marked, rest
			}
		}
		cell := in.Batch.Store(kind, []byte(text))
		if text == "∅" {
			cell = record.Cell{}
		}
		in.Cells, in.Batch.Lines = append(in.Cells, cell), append(in.Batch.Lines, int64(i+1))
	}
	return in
}

func newColumn(rule Rule) *Column {
	if rule.Storage == nil {
		rule.Storage = time.UTC
	}
	return NewColumn(rule)
}

// stored converts an input and shows it as "type format: a|b", with ✗ for an invalid cell.
func stored(c *Column, in Input) (string, Result) {
	out := make([]record.Cell, len(in.Cells))
	result := c.Convert(in, out)
	texts := make([]string, len(out))
	for i, cell := range out {
		texts[i] = in.Batch.Value(cell).Text
		if cell.Kind == record.Null {
			texts[i] = "∅"
		}
	}
	for _, invalid := range result.Invalid {
		texts[invalid.Row] = "✗"
	}
	verdict := c.Verdict()
	return strings.TrimSpace(string(verdict.Type)+" "+verdict.Format) + ": " + strings.Join(texts, "|"), result
}

func zoneNamed(t *testing.T, name string) *time.Location {
	t.Helper()
	zone, err := record.Zone(name)
	if err != nil {
		t.Fatal(err)
	}
	return zone
}

func TestGuesses(t *testing.T) {
	for values, want := range map[string]string{
		"∅|∅":               ": ∅|∅",
		"1|-20|0|∅||NA| 7 ": "long: 1|-20|0|∅|∅|∅|7",
		"9223372036854775807|-9223372036854775808":          "long: 9223372036854775807|-9223372036854775808",
		"1|8.50|.5|1e-3|1.5E+3":                             "double 1,234.5: 1.0|8.5|0.5|0.001|1500.0",
		"0.30000000000000004|0.10000000000000001":           "double 1,234.5: 0.30000000000000004|0.1",
		"n:12E3|n:1.234|s:N/A":                              "double: 12000.0|1.234|∅",
		"1.234|5.678":                                       "double 1,234.5: 1.234|5.678",
		"1,234|1,234,567":                                   "long 1,234.5: 1234|1234567",
		"1,234|2.5":                                         "double 1,234.5: 1234.0|2.5",
		"1,234|2,5":                                         "double 1.234,5: 1.234|2.5",
		"1.234|200.000.000":                                 "long 1.234,5: 1234|200000000",
		"1\u00a0234,5|1 234|1'000":                          "double 1.234,5: 1234.5|1234.0|1000.0",
		"(12.5)|3-|\u22124":                                 "double 1,234.5: -12.5|-3.0|-4.0",
		"true|FALSE|tRue|-":                                 "boolean: true|false|true|∅",
		`j:{"a":1.50}|j:[]|s:`:                              `json: {"a":1.50}|[]|""`,
		"1,23,456.50|12,34,567|<NA>":                        "double 1,234.5: 123456.5|1234567.0|∅",
		"2024-Jan-05|05JAN2024|Jan-05-2024|2024. 1. 5.|NaT": "date: 2024-01-05|2024-01-05|2024-01-05|2024-01-05|∅",
		"05/Jan/2024:01:00:00 +0100|Jan 5, 2024 at 12:00 a.m.|Fri Jan 05 2024 09:00:00 GMT+0900 (Japan Standard Time)": "timestamp: 2024-01-05 00:00:00|2024-01-05 00:00:00|2024-01-05 00:00:00",
		"+20.00|-4.5": "double 1,234.5: 20.0|-4.5",
		"2024-02-29|2024/1/5|31.01.2024|0000-00-00":                                             "date: 2024-02-29|2024-01-05|2024-01-31|∅",
		"5 Jan 2024|January 5th, 2024|05-JAN-2024|2024年1月5日":                                    "date: 2024-01-05|2024-01-05|2024-01-05|2024-01-05",
		"05/06/2027|19/06/2027|2027-06-01":                                                      "date dmy: 2027-06-05|2027-06-19|2027-06-01",
		"6/5/2027 1:02 PM|6/19/2027 12:00:01 AM":                                                "timestamp mdy: 2027-06-05 13:02:00|2027-06-19 00:00:01",
		"2024-01-05|s:2024-01-05T10:00:00.500Z|2024-01-05T10:00:00.000Z|2024-01-05 10:00:10,50": "timestamp: 2024-01-05 00:00:00|2024-01-05 10:00:00.5|2024-01-05 10:00:00|2024-01-05 10:00:10.5",
		"2024-01-05 05:30:00 +0530|Fri, 05 Jan 2024 00:00:00 GMT|20240105T000000Z":              "timestamp: 2024-01-05 00:00:00|2024-01-05 00:00:00|2024-01-05 00:00:00",
		"2024-01-05T00:00:00.123456789-01|2024-01-05 00:00:00 UTC|2024-01-05 4:30:00":           "timestamp: 2024-01-05 01:00:00.123456789|2024-01-05 00:00:00|2024-01-05 04:30:00",
	} {
		if got, _ := stored(newColumn(Rule{}), input(values)); got != want {
			t.Errorf("%s\n got %s\nwant %s", values, got, want)
		}
	}
}

func TestAGuessNeverChangesAValue(t *testing.T) {
	for _, values := range []string{
		"0420|7|0", "7|00.11", "1|+33612345678", "1|12E3", "+33.612345678", "$5|€5", "5%|0.5", "7|5%", "CAD100", "s:$5", "INF", "17.1|17.10", "1.100|2|1.1", "12|12.0", "1,5|1,50", "1|5.", "8.50|XL", "9223372036854775808", "100000000000000000000",
		"0.5|9007199254740993", "0.1234567890123456789", "1e+999", "1e-999", "1,234|5", "1,5|2.5", "1,23,4", "1,23,456", "1,234,56,789.5", "05JAN24", "15.01.26", "192.168.100.200", "612 345 678", "(1)|2",
		"1|true", "yes|no", "|NA|-", "NA|Europe", " a ", "01/02/2024", "13/01/2024|01/13/2024", "1/31/24", "31-Jan-24", "1.2.10", "2024.1.5",
		"2024-01-01|2023-02-29", "2024-01-01 00:00:00|2024-01-01 24:00:00", "2024-01-01 00:00:00|2024-01-01 10:00:00 CST",
		"2024-01-01 00:00:00|2024-01-01 00:00:00.1234567891", "9999-12-31T23:59:59-01:00", "12:30", "2024-01", `{"a":1}`,
		"s:12", "n:1|s:2", "s:true", "j:[1]|s:N/A", "n:1.50|s:x",
	} {
		want := "string: " + strings.NewReplacer("s:", "", "n:", "", "j:", "").Replace(values)
		if got, _ := stored(newColumn(Rule{}), input(values)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestRules(t *testing.T) {
	tokyo, berlin := zoneNamed(t, "Asia/Tokyo"), zoneNamed(t, "Europe/Berlin")
	for _, c := range []struct {
		rule         Rule
		declared     bool
		values, want string
	}{
		{Rule{Type: record.Long}, false, "0420|+1|s:5|5.0|1.5|x|NA", "long 1,234.5: ✗|✗|5|5|✗|✗|∅"},
		{Rule{Type: record.Long}, true, "0420|+1|s:5|12E3|1.5|9223372036854775808", "long: 420|1|5|12000|✗|✗"},
		{Rule{Type: record.Long, Widens: true}, false, "1|1.5|9007199254740993", "double 1,234.5: 1.0|1.5|✗"},
		{Rule{Type: record.Double}, true, "s:19.90|0.1234567890123456789|9007199254740993|100000000000000000000", "double 1,234.5: 19.9|✗|✗|100000000000000000000.0"},
		{Rule{Type: record.Double}, true, "$1,195.50|-$4.50|($2.25)|7 €|7.1%|-5 %|12€50|5¢|$|$5%", "double 1,234.5: 1195.5|-4.5|-2.25|7.0|0.071|-0.05|✗|✗|✗|✗"},
		{Rule{Type: record.Double}, true, "USD 5.00|6.5 EUR|7 KGS| $ -  |１９．５", "double 1,234.5: 5.0|6.5|✗|0.0|19.5"},
		{Rule{Type: record.Date, Format: DayCount}, true, "46286|46286.5|59|NaN", "date excel: 2026-09-21|✗|✗|∅"},
		{Rule{Format: DayCount}, false, "46286.5|n:46037.395833333299", "timestamp excel: 2026-09-21 12:00:00|2026-01-15 09:30:00"},
		{Rule{Type: record.Long}, true, "¥1200|50%", "long: 1200|✗"},
		{Rule{Type: record.Double}, false, "$5|5%", "double: ✗|✗"},
		{Rule{Type: record.JSON}, false, "s:|s: |s:[1]|", `json: ""|" "|"[1]"|∅`},
		{Rule{Type: record.Double}, false, "1,234|7", "double: ✗|7.0"},
		{Rule{Type: record.Double, Kept: record.DecimalComma}, false, "1.234|1.5|n:1.5", "double 1.234,5: 1234.0|✗|1.5"},
		{Rule{NumberFormat: record.DecimalPoint}, false, "1,234", "long 1,234.5: 1234"},
		{Rule{NumberFormat: record.DecimalComma}, false, "1.234|1.5", "double 1,234.5: 1.234|1.5"},
		{Rule{DateOrder: record.MonthFirst}, false, "01/02/2024|1/2/68|1/2/69|03.04.2024", "date mdy: 2024-01-02|2068-01-02|1969-01-02|2024-04-03"},
		{Rule{Type: record.Date, Kept: record.DayFirst}, false, "01/02/2024|01/13/2024|2024-03-04 00:00|2024-03-04 00:01", "date dmy: 2024-02-01|✗|2024-03-04|✗"},
		{Rule{Type: record.Date, Kept: record.DayFirst, DateOrder: record.MonthFirst}, false, "01/02/2024", "date mdy: 2024-01-02"},
		{Rule{Type: record.Date}, true, "20150127|31.01.24|45322", "date: 2015-01-27|2024-01-31|✗"},
		{Rule{Type: record.Timestamp}, true, "n:1790000000|1790000000500|45322", "timestamp: 2026-09-21 14:13:20|2026-09-21 14:13:20.5|✗"},
		{Rule{Type: record.Boolean}, true, "Yes|0|n:1|2", "boolean: true|false|true|✗"},
		{Rule{Type: record.String}, true, "NA||n:1.50|∅", "string: NA||1.50|∅"},
		{Rule{Type: record.JSON}, true, `{"a":1}|s:[1]|s:12|s:-|n:1.50|oops|`, `json: {"a":1}|[1]|"12"|"-"|1.50|✗|∅`},
		{Rule{Storage: tokyo}, false, "2026-09-21T14:13:20Z|2026-09-21 14:13:20|1880-01-01 00:00", "timestamp: 2026-09-21 23:13:20+09:00|2026-09-21 14:13:20+09:00|1880-01-01 00:00:00+09:18"},
		{Rule{Zone: tokyo}, false, "2026-09-21 14:13:20|2026-09-21 14:13:20", "timestamp: 2026-09-21 05:13:20|2026-09-21 05:13:20"},
		{Rule{Storage: berlin}, false, "2027-03-28 02:30|2027-03-28 03:00|2027-10-31 02:30|2027-10-31T01:30Z",
			"timestamp: 2027-03-28 02:30:00+01:00|2027-03-28 03:00:00+02:00|2027-10-31 02:30:00+02:00|2027-10-31 02:30:00+01:00"},
		{Rule{Format: "%d %m %Y %H%M%S.%N %z"}, false, "01 03 2024 101500.123456789 +0100|30 02 2024 101500.1 UTC|02 03 2024 101500.1 UTC|2024-01-01",
			"timestamp %d %m %Y %H%M%S.%N %z: 2024-03-01 09:15:00.123456789|✗|2024-03-02 10:15:00.1|2024-01-01 00:00:00"},
		{Rule{Format: "%F %R %Z"}, false, "2024-01-01 10:00 PST|2024-01-01 10:00 CST", "timestamp %F %R %Z: 2024-01-01 18:00:00|✗"},
		{Rule{Format: "%s.%L", Storage: tokyo}, false, "0.250", "timestamp %s.%L: 1970-01-01 09:00:00.25+09:00"},
		{Rule{Format: "%Q"}, false, "n:-1500", "timestamp %Q: 1969-12-31 23:59:58.5"},
		{Rule{Type: record.Date, Format: "%-m-%Y"}, true, "3-2024", "date %-m-%Y: 2024-03-01"},
	} {
		in := input(c.values)
		if c.declared {
			in.Declared = c.rule.Type
		}
		if got, _ := stored(newColumn(c.rule), in); got != c.want {
			t.Errorf("%+v: %s\n got %s\nwant %s", c.rule, c.values, got, c.want)
		}
	}
}

func TestBinaryNumbers(t *testing.T) {
	for want, cells := range map[string][]record.Cell{
		"double: 1.0|2.5|∅":            {record.IntCell(1), record.FloatCell(2.5), record.FloatCell(math.NaN())},
		"string: 9007199254740993|2.5": {record.IntCell(1<<53 + 1), record.FloatCell(2.5)},
		"string: true|1":               {record.BoolCell(true), record.IntCell(1)},
	} {
		in := Input{Batch: &record.Batch{Lines: make([]int64, len(cells))}, Cells: cells}
		if got, _ := stored(newColumn(Rule{}), in); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAmbiguityOffersBothReadings(t *testing.T) {
	in := input("12|1.234")
	in.Habit = Commas
	c := newColumn(Rule{})
	stored(c, in)
	want := []Choice{{record.Double, record.DecimalPoint, "1.234 is 1.234"}, {record.Long, record.DecimalComma, "1.234 is 1234"}}
	if !slices.Equal(c.Choices(), want) || !strings.Contains(c.WhyText().InConfigTerms(), "out.number_format") {
		t.Errorf("choices %v; %s", c.Choices(), c.WhyText())
	}
}

func TestCausesNameTheValue(t *testing.T) {
	for values, want := range map[string]string{
		"x": `"x" is not a long`, "007": `"007" would not stay as written`, "s:07": `"07" would not stay as written`,
		"1.5": "cannot hold 1.5 exactly", "1.234.567": "is not in the column's format (decimal point)",
	} {
		_, result := stored(newColumn(Rule{Type: record.Long, Kept: record.DecimalPoint}), input(values))
		if len(result.Invalid) != 1 || !strings.Contains(result.Invalid[0].Cause.InConfigTerms(), want) {
			t.Errorf("%s: %v, want %q", values, result.Invalid, want)
		}
	}
}

// Either no misfit is reported and the parts add up to the whole, or a second
// pass does.
func TestSplittingTheInputChangesNothing(t *testing.T) {
	pools := [][]string{
		{"1", "-7", "1.5", "1,5", "1.234", "1,234", "n:2.5", "9007199254740993", "1e-3", "(4)", "1.000.000", "NA", "", "∅", "007"},
		{"2024-01-02", "01/02/2024", "13/02/2024", "02/13/2024", "1/2/24", "2024-01-02T03:04:05Z", "2024-01-02 00:00:00", "-", "∅"},
		{"true", "j:[]", "s:", "s:NA", "∅"},
	}
	rules := []Rule{{}, {}, {Type: record.Long, Widens: true}, {Type: record.Date}, {DateOrder: record.MonthFirst, NumberFormat: record.DecimalComma}}
	random := rand.New(rand.NewPCG(1, 2))
	for range 20000 {
		pool, rule := pools[random.IntN(len(pools))], rules[random.IntN(len(rules))]
		values := make([]string, 2+random.IntN(4))
		for i := range values {
			values[i] = pool[random.IntN(len(pool))]
		}
		want, _ := stored(newColumn(rule), input(strings.Join(values, "|")))
		c := newColumn(rule)
		pass := func() (whole string, again bool) {
			var verdict string
			var cells []string
			for _, value := range values {
				got, result := stored(c, input(value))
				verdict, got, _ = strings.Cut(got, ": ")
				cells, again = append(cells, got), again || result.Misfit || result.Unsettled
			}
			return verdict + ": " + strings.Join(cells, "|"), again
		}
		got, again := pass()
		if again {
			got, _ = pass()
		}
		if got != want {
			t.Fatalf("%+v %q\none by one %s\nat once    %s", rule, values, got, want)
		}
	}
}

func TestNumbersAndTimesAgreeWithTheStandardLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	zone := zoneNamed(t, "America/New_York")
	doubles, stamps := newColumn(Rule{}), newColumn(Rule{Storage: zone})
	out := make([]record.Cell, 1)
	for range 20000 {
		text := strconv.FormatFloat(random.NormFloat64()*math.Pow10(random.IntN(60)-30), 'e', random.IntN(18)-1, 64)
		if random.IntN(2) == 0 {
			text = fmt.Sprintf("%.*f", 1+random.IntN(6), random.NormFloat64()*1e4)
		}
		want, _ := strconv.ParseFloat(text, 64)
		doubles.Convert(input(text), out)
		if out[0].Kind != record.Float || out[0].Float() != want {
			t.Fatalf("%s became %+v", text, out[0])
		}

		moment := time.Unix(random.Int64N(6e9)-2e9, random.Int64N(1000)*1e6)
		in := input(moment.In(time.FixedZone("", (random.IntN(48)-24)*1800)).Format(time.RFC3339Nano))
		stamps.Convert(in, out)
		got := in.Batch.Value(out[0]).Text
		stamps.UnixSeconds(in.Batch, out, out, "")
		if want := moment.In(zone).Format("2006-01-02 15:04:05.999999999-07:00"); got != want || out[0].Int() != moment.Unix() {
			t.Fatalf("got %s and %d, want %s and %d", got, out[0].Int(), want, moment.Unix())
		}
	}
}

func TestTheShortcutKeepsOnlyDigitsThatADoubleKeeps(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 50000 {
		digits := fmt.Sprint(1e14 + random.Int64N(int64(math.Pow10(15+random.IntN(4)))))
		point := 1 + random.IntN(len(digits)-1)
		text := []byte("-"[:random.IntN(2)] + digits[:point] + "." + digits[point:])
		full := parseNumber(text, numberStyle{})
		if _, f, _, ok := plainNumber(text, '.'); ok && (full.fits != isDouble || full.double != f) {
			t.Fatalf("%s is %v by the shortcut, and %+v in full", text, f, full)
		}
	}
}

func TestTheShortcutsAgreeWithObservingEachCell(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	families := [][]string{
		{"7", "-12", "0", "1,5", "-0,25", "1,234", "1.234", "1.5", "1.234,5", "1,234.5", ",5", "0,1234567890123456", "n:2.5", "N/A"},
		{"2024-01-02", "2024-01-02 03:04:05", "01/02/2024", "25/12/2024", "12/25/2024", "05/05/2024", "3/4/24", "25.12.2024 10:30", "12/25/2024 1:02 PM", "s:Jan 5, 2024", "20240131", "N/A"},
	}
	for range 20000 {
		family := families[random.IntN(len(families))]
		few := []string{family[random.IntN(len(family))], family[random.IntN(len(family))], family[random.IntN(len(family))]}
		values := make([]string, 8)
		for i := range values {
			values[i] = few[random.IntN(len(few))]
		}
		kind := []record.Type{record.Untyped, record.Untyped, record.Double, record.Date, record.Timestamp}[random.IntN(5)]
		in := input(strings.Join(values, "|"))
		in.Declared = []record.Type{record.Untyped, kind}[random.IntN(2)]
		quick, slow, out := newColumn(Rule{Type: kind}), newColumn(Rule{Type: kind}), make([]record.Cell, len(values))
		quick.convert(&in, out)
		for row := range out {
			if want, got := in.Batch.Value(slow.convertCell(&in, row, &Result{})), in.Batch.Value(out[row]); got != want {
				t.Fatalf("%q as %q: row %d is %v, want %v", values, kind, row, got, want)
			}
		}
		if quick.alive != [2]types{} && quick.evidence != slow.evidence || quick.verdict != slow.verdict {
			t.Fatalf("%q as %q: learnt %+v, want %+v", values, kind, quick.evidence, slow.evidence)
		}
	}
}

func FuzzConvert(f *testing.F) {
	for _, seed := range []string{"1,234.5|(3)", "2024-01-02T03:04:05.6+07:00", "Jan 5, 24 1:02 PM", "1e9999|s:|j:[]"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, values string) {
		for _, declared := range record.Types {
			in := input(values)
			in.Declared = declared
			stored(newColumn(Rule{Type: declared}), in)
		}
		c := newColumn(Rule{})
		if _, result := stored(c, input(values)); len(result.Invalid) > 0 {
			t.Errorf("a guessed column refused %v", result.Invalid)
		}
		c.WhyText()
		c.Choices()
	})
}

func BenchmarkConvert(b *testing.B) {
	for _, value := range []string{"1234567", "1234.56", "0.30000000000000004", "1.234,56", "true", "2026-09-21", "19/06/2027", "2026-09-21 14:13:20", "2026-09-21T14:13:20Z", "2026-09-21T14:13:20.125Z", "2026-09-21T14:13:20+09:00", "text"} {
		b.Run(strings.ReplaceAll(value, "/", "-"), func(b *testing.B) {
			in, c := input(strings.Repeat(value+"|", 999)+value), newColumn(Rule{})
			out, size := make([]record.Cell, len(in.Cells)), len(in.Batch.Data)
			for b.Loop() {
				in.Batch.Data = in.Batch.Data[:size]
				c.Convert(in, out)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(out)), "ns/cell")
		})
	}
}
