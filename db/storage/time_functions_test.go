package storage

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"sluice/db/fault"
	"sluice/db/record"
	"sluice/db/storage/sandbox"
)

// wednesday is 2026-03-04 05:06:07 UTC.
var wednesday = time.Unix(1772600767, 0)

func TestTimeFunctions(t *testing.T) {
	s := newShop(t)
	for expression, want := range map[string]string{
		"td_scheduled_time()":                                                             "1772600767",
		"TD_TIME_PARSE('2026-03-04 05:06:07')":                                            "1772600767",
		"TD_TIME_PARSE('2026-03-04 14:06:07', 'JST')":                                     "1772600767",
		"TD_TIME_PARSE('2026-03-04 14:06:07.5+09:00', 'PDT')":                             "1772600767",
		"TD_TIME_PARSE('2026-03-04 14:06:07 Asia/Tokyo')":                                 "1772600767",
		"TD_TIME_PARSE('2026-02-30'), TD_TIME_PARSE('20260304')":                          "null,null",
		"TD_TIME_FORMAT(NULL, 'yyyy'), TD_TIME_RANGE(NULL, 1)":                            "null,null",
		"TD_TIME_FORMAT(now, 'yyyy/MM/dd H:mm:ss.SSS Z z', 'PDT')":                        "2026/03/03 22:06:07.000 -0700 PDT",
		"TD_TIME_FORMAT(now, 'EEE, d MMM ''at 1'' hh''''a 年')":                            "Wed, 4 Mar at 1 05'AM 年",
		"TD_TIME_ADD(now, '-1d6h') - now, TD_TIME_ADD('1970-01-01', '1w', 'JST')":         "-108000,572400",
		"datetime(TD_DATE_TRUNC('week', now), 'unixepoch')":                               "2026-03-02 00:00:00",
		"datetime(TD_DATE_TRUNC('hour', now, 'Asia/Kolkata'), 'unixepoch')":               "2026-03-04 04:30:00",
		"TD_TIME_STRING(now, 'M!'), TD_TIME_STRING(now, 'h!'), TD_TIME_STRING(now, 'q!')": "2026-03,2026-03-04 05,2026-01",
		"TD_TIME_STRING(now, 'd', 'JST')":                                                 "2026-03-04 00:00:00+0900",
		// A day that starts at one o'clock, and an hour that comes twice.
		"TD_TIME_STRING('2026-09-06 12:00', 'd', 'America/Santiago')":                                                                "2026-09-06 01:00:00-0300",
		"TD_TIME_STRING('2026-11-01 01:30:00-0500', 'h', 'America/New_York')":                                                        "2026-11-01 01:00:00-0500",
		"TD_TIME_RANGE(5, 5, 6), TD_TIME_RANGE(6, 5, 6), TD_TIME_RANGE(5, NULL), TD_TIME_RANGE('2026-03-04 01:00:00', '2026-03-04')": "1,0,1,1",
	} {
		rows, _, err := s.try(sandbox.Query{SQL: "SELECT " + expression + " FROM (SELECT TD_SCHEDULED_TIME() AS now)", Now: wednesday})
		if err != nil || rows != want {
			t.Errorf("%s: got %s (%v), want %s", expression, rows, err, want)
		}
	}
	for expression, want := range map[string]string{
		"TD_TIME_RANGE(1, '2026-03-04', 'JST')": "NULL, 'JST')",
		"TD_TIME_RANGE(1, 'yesterday')":         "is not a time",
		"TD_TIME_FORMAT(1, '%Y-%m')":            "'yyyy-MM-dd HH:mm:ss'",
		"TD_TIME_FORMAT(1, 'YYYY')":             `"YYYY" is not one of`,
		"TD_TIME_FORMAT(1772600767000, 'yyyy')": "milliseconds",
		"TD_TIME_ADD(1, '1M')":                  "not a duration",
		"TD_DATE_TRUNC(1, 'day')":               "write TD_DATE_TRUNC(unit varchar",
		"TD_INTERVAL(1, '-1x')":                 "not a window",
		"TD_TIME_STRING(1, 'd', 'Asia/Tokio')":  "Asia/Tokyo",
	} {
		_, _, err := s.try(sandbox.Query{SQL: "SELECT " + expression})
		s.refused(err, fault.Invalid, want)
	}
}

func TestWindows(t *testing.T) {
	s := newShop(t)
	for window, want := range map[string]string{
		"1d": "03-04 00 03-05 00", "-1d": "03-03 00 03-04 00", "-7d": "02-25 00 03-04 00", "+7d": "03-04 00 03-11 00",
		"-1d/now": "03-03 00 03-04 05", "-1w": "02-23 00 03-02 00", "-1M": "02-01 00 03-01 00", "0M/now": "03-01 00 03-04 05",
		"-1d/-7d": "02-24 00 02-25 00", "-2d/2026-01-10": "01-08 00 01-10 00", "+1d/now": "03-04 05 03-05 00",
		"-1M/2026-02-23": "01-01 00 02-01 00", "0M/2026-02-23)": "02-01 00 02-23 00", "-2h": "03-04 03 03-04 05",
	} {
		// Each hour is in the window if its last second is.
		sql := fmt.Sprintf(`SELECT TD_TIME_FORMAT(min(t), 'MM-dd HH ') || TD_TIME_FORMAT(max(t) + 3600, 'MM-dd HH')
			FROM UNNEST(sequence(1767139200, 1774000000, 3600)) AS hours (t) WHERE TD_INTERVAL(t + 3599, '%s')`, window)
		if rows, _, err := s.try(sandbox.Query{SQL: sql, Now: wednesday}); rows != want {
			t.Errorf("%s: got %s (%v), want %s", window, rows, err, want)
		}
	}
}

func TestTimeRangesUseTheIndex(t *testing.T) {
	s := newShop(t)
	const midnight = 1772582400
	s.load(into(record.Append), "a:long", row{1, midnight - 86401}, row{2, midnight - 86400}, row{3, midnight - 1}, row{4, midnight})
	for condition, want := range map[string]string{
		"TD_TIME_RANGE(time, '2026-03-03', '2026-03-04')":                             "2;3",
		`td_time_range(t."time", /* ) */ '2026-03-03 09:00:00', NULL, 'JST') -- (`:    "2;3;4",
		"TD_TIME_RANGE(time, NULL, TD_TIME_ADD(TD_SCHEDULED_TIME(), '-1d'))":          "1;2",
		"TD_INTERVAL(shop.t.time, '-1d') AND a > 2":                                   "3",
		"time >= '2026-03-03' AND time < '2026-03-04T00:00:00Z'":                      "2;3",
		"time > to_unixtime(TIMESTAMP '2026-03-02 23:59:59.5') AND time < 1772582400": "2;3",
	} {
		sql := "SELECT a FROM t WHERE " + condition
		rows, _, err := s.try(sandbox.Query{SQL: sql, Now: wednesday})
		s.equal(row{rows, err}, "["+want+" <nil>]")
		if plan := s.query("EXPLAIN QUERY PLAN " + sql); !strings.Contains(plan, "(time>? AND time<?)") {
			t.Errorf("%s has the plan %s", condition, plan)
		}
	}
	rows, columns, err := s.try(sandbox.Query{Now: wednesday, SQL: "SELECT TD_INTERVAL(time, '-1d'), 'TD_INTERVAL(time, 1)' s FROM t WHERE NOT TD_INTERVAL(time, '-1d')"})
	s.equal(row{columns, rows, err}, "[TD_INTERVAL(time, '-1d'):boolean s:string 0,TD_INTERVAL(time, 1);0,TD_INTERVAL(time, 1) <nil>]")

	// A subquery that is asked for each row searches an index, its own or the table's.
	for column, want := range map[string]string{"a": "AUTOMATIC COVERING INDEX (a=?)", "time": "(time=?)"} {
		plan := s.query(fmt.Sprintf("EXPLAIN SELECT (SELECT count(*) FROM t i WHERE i.%s = o.%[1]s) FROM t o", column))
		if !strings.Contains(plan, want) || strings.Contains(plan, "MATERIALIZE") != (column == "a") {
			t.Errorf("a search by %s has the plan %s", column, plan)
		}
	}

	// Text under the name time is read as a time, and never compared as a number.
	s.equal(s.query("SELECT count(*) FROM (SELECT '2026-03-03' AS time) WHERE TD_TIME_RANGE(time, '2026-01-01', '2027-01-01')"), "1")
}
