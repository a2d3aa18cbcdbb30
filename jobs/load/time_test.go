package load

import "testing"

func TestWhereTimeComesFrom(t *testing.T) {
	s := newShop(t)
	infer := Request{InferTime: true}
	for _, c := range []struct {
		request         Request
		text, want, log string
	}{
		{Request{}, "a,time\nx,1700000000\ny,", "a:string; x @1700000000; y", "in 1 row without a value"},
		{Request{}, "a,Time\nx,1700000000123", "a:string time_:long; x 1700000000123 @1700000000", "time comes from column time_"},
		{Request{}, "a,time\nx,1700000000.5", "a:string time_:double; x 1700000000.5 @1700000000", ""},
		{Request{}, "a,time\nx,1969-12-31 23:59:59.5", "a:string time_:timestamp; x 1969-12-31 23:59:59.5 @-1", ""},
		{Request{}, "lap,time\n1,93", "lap:long time_:long; 1 93", "time is the start of the load"},
		{Request{}, "a,time\n", "a:", ""},
		{Request{}, "a,at\nx,2026-01-01 00:00:00", "a:string at:timestamp; x 2026-01-01 00:00:00", "time is the start of the load"},
		{out(Output{TimeColumn: "time"}), "a,time\nx,93", "a:string; x @93", `time comes from the field "time"`},
		{out(Output{TimeColumn: "Paid At"}), "Paid At,time\n1970-01-02,1700000000", "paid_at:date time_:long; 1970-01-02 1700000000 @86400", "column paid_at"},
		{out(Output{TimeColumn: "paid_at", UnixTimestampUnit: "milli"}), "a,Paid At\nx,-1500", "a:string paid_at:long; x -1500 @-2", "unit milli"},
		{out(Output{TimeColumn: "day"}), "a,day\nx,260921", "a:string day:long; x 260921 @260921", "! Read as Unix seconds"},
		{out(Output{TimeColumn: "at", DefaultTimezone: "Asia/Tokyo"}), "a,at\nx,1970-01-02 09:00\ny,1970-01-01T00:00:00Z",
			"a:string at:timestamp; x 1970-01-02 09:00:00+09:00 @86400; y 1970-01-01 09:00:00+09:00 @0", ""},
		{infer, "n,at\n1700000000,1970-01-01 00:01:00", "n:long at:timestamp; 1700000000 1970-01-01 00:01:00 @60", ""},
		{infer, "userId,n,seen\n1700000001,5,1700000002", "userid:long n:long seen:long; 1700000001 5 1700000002 @1700000002", "column seen"},
		{infer, "id,total\n1700000001,5", "id:long total:long; 1700000001 5", "time is the start of the load"},
		{out(Output{TimeColumn: "at"}), many(`{"a":1}`+"\n") + `{"at":60}`, "a:long at:long" + many("; 1 ∅") + "; ∅ 60 @60", "4,200 rows"},
	} {
		s.fresh()
		s.load(c.request, c.text)
		s.holds(c.want)
		s.logged(c.log)
	}
}

func TestATimeColumnMustExistAndHoldTimes(t *testing.T) {
	s := newShop(t)
	s.fails(out(Output{TimeColumn: "creatd"}), "a,created\nx,1", "time_column", `did you mean "created"`)
	s.fails(out(Output{TimeColumn: "a"}), "a,created\nx,1", "column a is a string")
	s.fails(out(Output{TimeColumn: "a"}), "a,b\n01/02/2024,1", "out.date_order")
}

func TestTheStorageZoneIsFixedWhenTheTableIsMade(t *testing.T) {
	s := newShop(t)
	s.load(out(Output{DefaultTimezone: "Asia/Tokyo"}), "at\n2026-09-21 10:00")
	s.load(out(Output{DefaultTimezone: "Europe/Berlin"}), "at\n2026-09-22 10:00")
	s.holds("at:timestamp; 2026-09-21 10:00:00+09:00; 2026-09-22 10:00:00+09:00")
	s.logged("! The table keeps the time zone that it was made with, Asia/Tokyo")
}

func TestATablesOwnExportKeepsEachRowsTime(t *testing.T) {
	s := newShop(t)
	for _, c := range []struct{ first, export, columns, row string }{
		{"a,time\nx,1700000000", "a,time\nx,1700000000", "a:string", "; x @1700000000"},
		{"a,time\nx,1970-01-02 00:00:00", "a,time_,time\nx,1970-01-02 00:00:00,86400", "a:string time_:timestamp", "; x 1970-01-02 00:00:00 @86400"},
		{"a,Time\nx,1700000000123", "a,time_,time\nx,1700000000123,1700000000", "a:string time_:long", "; x 1700000000123 @1700000000"},
		{"lap,time_,time\n1,93,1700000000", "lap,time_,time\n1,93,1700000000", "lap:long time_:long", "; 1 93 @1700000000"},
		{"time_,time\nx,1970-01-02", "time_,time__2,time\nx,1970-01-02,86400", "time_:string time__2:date", "; x 1970-01-02 @86400"},
	} {
		s.fresh()
		s.load(Request{}, c.first)
		s.load(out(Output{Force: true}), c.export)
		s.load(out(Output{Force: true}), c.first)
		s.holds(c.columns + c.row + c.row + c.row)
		s.fresh()
		s.load(Request{}, c.export)
		s.holds(c.columns + c.row)
	}
}

func TestADateAndTimeInDigitsIsNoUnixTime(t *testing.T) {
	for text, want := range map[string]string{
		`{"time":"20260921123000"}`: "time_:string; 20260921123000",
		"time\n202609211230\n":      "time_:long; 202609211230",
	} {
		s := newShop(t)
		s.load(Request{}, text)
		s.holds(want)
	}
}

func TestAQuotedUnixTimeIsATime(t *testing.T) {
	s := newShop(t)
	s.load(Request{}, `{"time":1700000000,"a":1}`)
	s.load(Request{}, `{"time":1700000001,"a":2}`+"\n"+`{"time":"1700000002","a":3}`)
	s.holds("a:long; 1 @1700000000; 2 @1700000001; 3 @1700000002")
}
