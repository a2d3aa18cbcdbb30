package storage

import (
	"fmt"
	"testing"

	"sluice/db/fault"
	"sluice/db/record"
	"sluice/db/storage/browse"
)

func TestRetypeKeepsEveryValueOrRefuses(t *testing.T) {
	s := newShop(t)
	for _, c := range []struct {
		from, to record.Type
		value    any
		want     string
	}{
		{record.String, record.Long, "-42", "-42"},
		{record.String, record.Long, "007", ""},
		{record.String, record.Long, "9223372036854775808", ""},
		{record.Double, record.Long, 3.0, "3"},
		{record.Double, record.Long, 3.5, ""},
		{record.Boolean, record.Long, true, "1"},
		{record.String, record.Double, "8.50", "8.5"},
		{record.String, record.Double, "+33", ""},
		{record.String, record.Double, "NaN", ""},
		{record.String, record.Double, "0.12345678901234567890", ""},
		{record.Long, record.Boolean, 0, "false"},
		{record.Long, record.Boolean, 2, ""},
		{record.String, record.Timestamp, "2026-09-21T14:13:20.5Z", "2026-09-21 23:13:20.5+09:00"},
		{record.String, record.Timestamp, "2026-09-21 14:13:20.1234567891", ""},
		{record.Date, record.Timestamp, "2026-09-21", "2026-09-21 00:00:00+09:00"},
		{record.Timestamp, record.Date, "2026-09-21 00:00:00+09:00", "2026-09-21"},
		{record.Timestamp, record.Date, "2026-09-21 00:00:01+09:00", ""},
		{record.String, record.JSON, `{"a":1.50}`, `{"a":1.50}`},
		{record.String, record.JSON, `{a}`, ""},
	} {
		s.load(Plan{Table: "t", Mode: record.Replace, Timezone: "Asia/Tokyo"}, "c:"+string(c.from), row{nil, 1}, row{c.value, 2})
		err := s.writer.Retype(t.Context(), "t", "c", c.to)
		if c.want == "" {
			s.refused(err, fault.Invalid, fmt.Sprintf(`"%v" in row 2`, c.value))
			s.equal(s.table().Columns[0].Type, string(c.from))
			continue
		}
		s.ok(err)
		s.equal(render(must(s.db.Browse(t.Context(), "t", browse.View{})).Rows), "null,1;"+c.want+",2")
	}
}

func TestSetColumnsLosesNothing(t *testing.T) {
	s := newShop(t)
	set := func(spec string) error { return s.writer.SetColumns(t.Context(), "t", columns(spec)) }
	must(s.writer.CreateTable(t.Context(), "t", ""))
	s.ok(set("a:long b:string"))
	s.load(into(record.Append), "a:long", row{1, 2})
	s.refused(set("b:string"), fault.Conflict, "Column a holds values")
	s.refused(set("a:long a:long"), fault.Invalid, "twice")
	s.refused(set("a:long B:long"), fault.Invalid, "lower-case")
	s.refused(set("a:long c:int"), fault.Invalid, "not one of the types")
	s.ok(set("a:double c:date"))
	s.equal(spec(s.table().Columns)+" "+s.query("SELECT * FROM t"), "a:double c:date time:long 1.0,null,2")
}

func TestAFixedSchemaRefusesNewColumns(t *testing.T) {
	s := newShop(t)
	s.load(into(record.Append), "a:long b:long", row{1, 2, 3})
	s.ok(s.writer.Configure(t.Context(), "t", TableSettings{FixedSchema: true}))
	for _, mode := range record.Modes {
		load := must(s.writer.Begin(t.Context(), into(mode, "a")))
		s.refused(load.Write(t.Context(), columns("a:long c:long"), batchOf(row{1, 2, 3})), fault.Invalid, "fixed schema, without c")
		load.Rollback()
	}
	s.load(into(record.Replace), "a:long", row{4, 5})
	s.equal(spec(s.table().Columns), "a:long time:long b:long")
}
