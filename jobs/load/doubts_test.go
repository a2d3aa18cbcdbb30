package load

import (
	"testing"

	"sluice/db/record"
	"sluice/jobs/load/convert"
)

func TestAFileWithNoneOfTheColumnsStopsAndAsks(t *testing.T) {
	s := newShop(t)
	s.load(Request{}, "name,qty\na,1")
	s.fails(Request{}, "b,2\nc,3", "has none of the columns", "out.force")
	s.holds("name:string qty:long; a 1")
	s.load(out(Output{Force: true}), "b,2\nc,3")
	s.logged("! The input has none of the columns")
}

func TestDayCountsUnderADatesNameStopAndAsk(t *testing.T) {
	s := newShop(t)
	for _, name := range []string{"date", "Due date", "created_at", "Geburtsdatum", "DOB"} {
		s.fails(Request{}, name+"\n46286\n7306", "day counts", "excel")
	}
	for _, name := range []string{"opened", "paid", "valid from", "day"} {
		s.fails(Request{}, name+"\n46286\n45000", "day counts", "excel")
	}
	s.load(Request{}, "paid\n46286\n7306")
	s.holds("paid:long; 46286; 7306")
	s.fresh()
	typed := func(option ColumnOption) Request {
		return out(Output{ColumnOptions: map[string]ColumnOption{"date": option}})
	}
	s.load(typed(ColumnOption{Type: record.Date, Format: convert.DayCount}), "date\n46286")
	s.holds("date:date; 2026-09-21")
	s.fresh()
	s.load(typed(ColumnOption{Type: record.Long}), "date\n46286")
	s.load(Request{}, "date\n46287")
	s.holds("date:long; 46286; 46287")
	s.fresh()
	s.load(Request{}, "date,amount_due,year_to_date,updates,date_id\n2026,46286,46286,46286,46286")
	s.holds("date:long amount_due:long year_to_date:long updates:long date_id:long; 2026 46286 46286 46286 46286")
}

func TestDatesWithoutMarksAreNotTakenForUnixTimes(t *testing.T) {
	s := newShop(t)
	s.fails(out(Output{TimeColumn: "day"}), "day\n20260921", "may hold dates", "unix_timestamp_unit")
	s.load(out(Output{TimeColumn: "day", UnixTimestampUnit: "sec"}), "day\n20260921")
	s.holds("day:long; 20260921 @20260921")
}
