package convert

import (
	"strings"
	"testing"

	"sluice/db/record"
)

func TestOneSignThroughAColumnMakesNumbers(t *testing.T) {
	for values, want := range map[string]string{
		"$1,204.50|$80.00|($15.00)|-$1|$-2|$ -": "$ 1204.5|80.0|-15.0|-1.0|-2.0|0.0",
		"1.204,10 €|-3\u00a0€|N/A":              "€ 1204.1|-3.0|∅",
		"$1,204|5":                              "$ 1204|5",
		"R$ 1.204,50|R$ 3,00":                   "R$ 1204.5|3.0",
		"USD 5|USD 7.25":                        "USD 5.0|7.25",
		"Rp1.204.500|Rp80.000":                  "Rp 1204500|80000",
		"12,50 kr|1 200 kr":                     "kr 12.5|1200.0",
		"$5|$5.00":                              "$ 5.0|5.0",
		"%12.5|-%3":                             "% 0.125|-0.03",
		"12.5%|3%|0|+0.7%|(2%)|--":              "% 0.125|0.03|0.0|0.007|-0.02|∅",
		"1.5|inf|-Infinity|#DIV/0!":             " 1.5|+Inf|-Inf|∅",
		"8.50|12|3.25|0|0.00":                   " 8.5|12.0|3.25|0.0|0.0",
		"n:17.1|n:17.10":                        " 17.1|17.1",
		"1.204 €":                               " 1.204 €",
	} {
		c := newColumn(Rule{})
		got, _ := stored(c, input(values))
		if _, cells, _ := strings.Cut(got, ":"); c.Unit()+cells != want {
			t.Errorf("%s gave %s in %q, want %s", values, got, c.Unit(), want)
		}
	}
}

func TestAColumnKeepsItsSign(t *testing.T) {
	for _, c := range []struct{ unit, values, want string }{
		{"$", "$5|6|€7", "double: 5.0|6.0|✗"},
		{"%", "5%|0.5|50|$1", "double: 0.05|0.5|✗|✗"},
		{"", "5|$5", "double: 5.0|✗"},
	} {
		if got, _ := stored(newColumn(Rule{Type: record.Double, Unit: c.unit}), input(c.values)); strings.Replace(got, " 1,234.5", "", 1) != c.want {
			t.Errorf("%s in %q gave %s", c.values, c.unit, got)
		}
	}
}

func TestZoneAbbreviations(t *testing.T) {
	for values, want := range map[string]string{
		"2026-09-21 07:13:20 PDT|2026-09-21 9:13 AM EST|2026-09-21 16:13CEST": "2026-09-21 14:13:20|2026-09-21 14:13:00|2026-09-21 14:13:00",
		"Mon Sep 21 23:13:20 JST 2026|2026-09-21 22:13:20 +0800 CST":          "2026-09-21 14:13:20|2026-09-21 14:13:20",
	} {
		if got, _ := stored(newColumn(Rule{}), input(values)); got != "timestamp: "+want {
			t.Errorf("%s gave %s", values, got)
		}
	}
	got, _ := stored(newColumn(Rule{Zone: zoneNamed(t, "America/Chicago")}), input("2026-01-21 08:00 CST|2026-07-21 09:00 CDT"))
	if got != "timestamp: 2026-01-21 14:00:00|2026-07-21 14:00:00" {
		t.Errorf("the input's own abbreviations gave %s", got)
	}
}

func TestTextThatLooksTypedSaysWhy(t *testing.T) {
	for values, want := range map[string]string{
		"02134|01234":             "leading zero",
		"+15550100":               "plus sign",
		"12345678901234567890123": "more digits",
		"2026-09-21 10:00 CST":    "zone abbreviation",
		"21. März 2026":           "not a date or time",
		"2026-09":                 "not a date or time",
		"12:30":                   "without a date",
		"5 kg|6 kg":               "has a unit",
		"800.00 DR|12.50 CR":      "a debit or a credit",
		"1,200 sqft":              "has letters",
		"$5|€5":                   "is not in $",
		"7|5%":                    "percent sign",
		"17.1|17.10":              "other decimal places",
		"s:true":                  "stored as text",
		"1|2026-09-21":            "not like the values",
		"oak|elm":                 "",
	} {
		c := newColumn(Rule{})
		stored(c, input(values))
		if got := c.WhyText().Text; !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s: %q", values, got)
		}
	}
}
