package storage

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"sluice/db/fault"
	"sluice/db/record"
	"sluice/db/storage/browse"
)

func TestWideningInPlace(t *testing.T) {
	s := newShop(t)
	s.load(into(record.Append), "n:long later", row{3, nil, 1}, row{1 << 53, nil, 1})
	other := s.outside()
	s.ok(other.Exec("CREATE INDEX halves ON t (n / 2); CREATE INDEX plain ON t (n)"))
	const probe = "SELECT quote(n / 2) || ' ' || quote(later) FROM t NOT INDEXED"
	s.equal(texts(other, probe), "[1 NULL 4503599627370496 NULL]")

	s.begin(into(record.Append), "n:double later:string", row{0.5, "007", 1}).Rollback()
	s.load(into(record.Append), "n:long", row{5, 1})
	s.equal(texts(other, probe), "[1 NULL 4503599627370496 NULL 2 NULL]")
	s.equal(spec(s.table().Columns), "n:long later time:long")

	entry := s.load(into(record.Append), "n:double later:string", row{0.5, "007", 1})
	s.equal(spec(entry.Widened), "n:double later:string")
	s.equal(texts(other, probe), "[1.5 NULL 4503599627370496.0 NULL 2.5 NULL 0.25 '007']")
	s.equal(texts(other, "PRAGMA integrity_check"), "[ok]")
	s.equal(render(must(s.db.Browse(t.Context(), "t", browse.View{Limit: 1})).Rows), "3.0,null,1")
}

func TestWideningNeverChangesAValue(t *testing.T) {
	for _, mode := range []record.Mode{record.Append, record.Merge} {
		for _, n := range []int{1<<53 + 1, math.MaxInt64} {
			s := newShop(t)
			load := s.begin(into(mode, "time"), "n:long", row{n, 1})
			err := load.Write(t.Context(), columns("extra:long n:double"), batchOf(row{1, 0.5, 2}))
			if inexact, ok := errors.AsType[*InexactError](err); !ok || inexact.Column != "n" {
				t.Fatal(err)
			}
			s.ok(load.Write(t.Context(), columns("n:long"), batchOf(row{2, 2})))
			s.commit(load, loaded(2))
			s.equal(s.query("SELECT * FROM t"), fmt.Sprint(n, ",1;2,2"))
			s.refused(s.writer.Retype(t.Context(), "t", "n", record.Double), fault.Invalid, "string instead")
		}
	}
}

func TestACreatedTableTakesItsFirstColumns(t *testing.T) {
	s := newShop(t)
	must(s.writer.CreateTable(t.Context(), "t", "Asia/Tokyo"))
	_, err := s.writer.CreateTable(t.Context(), "t", "")
	s.refused(err, fault.Conflict, "already exists")

	for _, format := range []string{"", record.DayFirst, record.MonthFirst} {
		load := must(s.writer.Begin(t.Context(), Plan{Table: "t", Mode: record.Append, Timezone: "Europe/Paris"}))
		s.equal(load.Table().Timezone, "Asia/Tokyo")
		s.ok(load.Write(t.Context(), []record.Column{timeColumn, {Name: `名"前`, Type: record.Date, Field: "Day", Format: format}}, batchOf()))
		s.commit(load, Outcome{})
	}
	stored := s.table().Columns
	s.equal(row{spec(stored), stored[0].Field, stored[0].Format}, `[名"前:date time:long Day dmy]`)
}

func TestRetype(t *testing.T) {
	s := newShop(t)
	s.load(into(record.Append), "a:long b:double c:boolean d:date e f:long",
		row{math.MinInt64, 0.30000000000000004, true, "2026-09-21", nil, 1, 1}, row{nil, 0.1, false, nil, nil, 2, 1})
	for _, column := range strings.Fields("a b c d e") {
		s.ok(s.writer.Retype(t.Context(), "t", column, record.String))
	}
	s.ok(s.writer.Retype(t.Context(), "t", "f", record.Double))
	s.load(into(record.Append), "a:string e:string", row{"007", "1.50", 1})
	s.equal(spec(s.table().Columns), "a:string b:string c:string d:string e:string f:double time:long")
	s.equal(s.query("SELECT * FROM t"),
		"-9223372036854775808,0.30000000000000004,true,2026-09-21,null,1.0,1;null,0.1,false,null,null,2.0,1;007,null,null,null,1.50,null,1")
	s.equal(texts(s.outside(), "PRAGMA integrity_check"), "[ok]")

	s.refused(s.writer.Retype(t.Context(), "t", "a", record.Long), fault.Invalid, `"007"`)
	s.refused(s.writer.Retype(t.Context(), "t", "time", record.String), fault.Invalid, "always a long")
	s.refused(s.writer.Retype(t.Context(), "t", "tim", record.String), fault.Invalid, `did you mean "time"`)
	s.refused(s.writer.Retype(t.Context(), "u", "a", record.String), fault.NotFound, "shop.u")
}

func TestTheWidestTable(t *testing.T) {
	s := newShop(t)
	var wide strings.Builder
	for i := range record.MaxColumns {
		fmt.Fprintf(&wide, "c%d:long ", i)
	}
	rows := slices.Repeat([]row{slices.Repeat(row{1}, record.MaxColumns+1)}, 17)
	s.load(into(record.Append), wide.String(), rows...)
	s.equal(len(must(s.db.Browse(t.Context(), "t", browse.View{Sort: "c5"})).Rows), "17")
	load := must(s.writer.Begin(t.Context(), into(record.Append)))
	s.refused(load.Write(t.Context(), columns("more"), batchOf()), fault.TooLarge, "limit is 1998")
}

func TestColumnsChangedByAnotherProgram(t *testing.T) {
	s := newShop(t)
	s.load(into(record.Append), "a:long b:long", row{1, 2, 3})
	s.ok(s.outside().Exec("ALTER TABLE t DROP COLUMN a; ALTER TABLE t ADD COLUMN c INT DEFAULT 9"))
	s.load(into(record.Append), "b:double", row{0.5, 4})
	s.equal(spec(s.table().Columns)+" "+s.query("SELECT * FROM t"), "b:double time:long c:long 2.0,3,9;0.5,4,9")
	s.refused(s.writer.Retype(t.Context(), "t", "c", record.Double), fault.Conflict, "another program")

	s.ok(s.outside().Exec("DROP TABLE t"))
	s.equal(len(must(s.db.Tables(t.Context()))), "0")
	s.equal(s.load(into(record.Append), "", row{1}).RowsAfter, "1")
}
