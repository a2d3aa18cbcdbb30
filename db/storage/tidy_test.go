package storage

import (
	"slices"
	"strings"
	"testing"
	"time"

	"sluice/db/record"
)

var bulky = slices.Repeat([]row{{strings.Repeat("x", 10_000), 1}}, 200)

func TestKeptDataIsBounded(t *testing.T) {
	s := newShop(t)
	other := s.outside()
	kept := func() []string {
		s.tidyNow()
		return texts(other, "SELECT name FROM sqlite_schema WHERE name GLOB '_sluice_kept*' ORDER BY name")
	}
	for i := range 6 {
		s.load(into(record.Replace), "a:string", append([]row{{"", i}}, bulky[1:]...)...)
	}
	s.equal(kept(), "[_sluice_kept_4 _sluice_kept_5 _sluice_kept_6]")
	s.equal(texts(other, "SELECT id FROM _sluice_ledger WHERE undo IS NOT NULL ORDER BY id"), "[4 5 6]")
	s.equal(texts(other, "SELECT count(*) FROM _sluice_kept_6"), "[200]")

	s.clock.Advance(DefaultUndoPeriod + time.Second)
	s.equal(kept(), "[]")
	overhead := fileSize(s.db.path) - s.table().Bytes
	s.equal(row{overhead > 0, overhead < 1<<20, fileSize(s.db.path + walSuffix)}, "[true true 0]")
}

func TestIdentitiesLastWhileACursorCanNeedThem(t *testing.T) {
	s, ctx := newShop(t), t.Context()
	seen := func(from record.Mark) (days []byte) {
		s.tidyNow()
		for _, id := range must(s.db.Seen(ctx, "t", "s", from)) {
			days = append(days, byte(id))
		}
		return days
	}
	for day := range 4 {
		s.clock.Advance(24 * time.Hour)
		load := s.begin(Plan{Table: "t", Mode: record.Append, Source: "s", CursorVersion: int64(day)}, "")
		s.ok(load.Remember(ctx, []Identity{{byte(day)}, {byte(day)}}, record.Mark(day)))
		s.commit(load, Outcome{Cursor: record.Cursor{"at": "x"}, RememberFrom: record.Mark(day)})
	}
	s.equal(seen(2), "[2 2 3 3]")
	s.equal(seen(0), "[0 0 1 1 2 2 3 3]")
	// The last two loads can still be undone, back to the second one's cursor.
	s.clock.Advance(DefaultUndoPeriod - 36*time.Hour)
	s.equal(seen(0), "[1 1 2 2 3 3]")
	s.clock.Advance(DefaultUndoPeriod)
	s.equal(seen(0), "[3 3]")
}

func TestRenewedIdentitiesHideTheEarlierOnesUntilThatIsUndone(t *testing.T) {
	s, ctx := newShop(t), t.Context()
	remember := func(id byte, renews bool) Entry {
		load := s.begin(Plan{Table: "t", Mode: record.Append, Source: "s", CursorVersion: must(s.db.Position(ctx, "t", "s")).Version}, "id:long", row{1, 1})
		s.ok(load.Remember(ctx, []Identity{{id}}, 1))
		return s.commit(load, Outcome{Counts: loaded(1).Counts, Cursor: record.Cursor{"at": "x"}, RememberFrom: record.FirstMark, RenewsSeen: renews})
	}
	s.load(into(record.Append), "id:long", row{1, 1})
	remember(1, false)
	renewal := remember(2, true)
	s.equal(must(s.db.Seen(ctx, "t", "s", 0)), "[2]")
	s.ok(s.undo(renewal.ID))
	s.equal(must(s.db.Seen(ctx, "t", "s", 0)), "[1]")

	remember(3, true)
	remember(4, false)
	s.clock.Advance(DefaultUndoPeriod + time.Second)
	s.tidyNow()
	s.equal(must(s.db.Seen(ctx, "t", "s", 0)), "[3 4]")
	s.equal(texts(s.outside(), "SELECT sum(length(identities)) FROM _sluice_seen"), "[32]")
}

func TestALongReaderFailsNoLoad(t *testing.T) {
	s := newShop(t)
	s.load(into(record.Append), "", row{1})
	reader := s.outside()
	s.ok(reader.Exec("BEGIN; SELECT * FROM t"))
	s.load(into(record.Replace), "", row{2})
	s.tidyNow()
	s.load(into(record.Append), "", row{3})
	s.equal(row{texts(reader, "SELECT * FROM t"), s.query("SELECT * FROM t")}, "[[1] 2;3]")
	s.ok(reader.Rollback())
	s.tidyNow()
	s.equal(fileSize(s.db.path+walSuffix), "0")
}
