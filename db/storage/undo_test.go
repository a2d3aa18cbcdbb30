package storage

import (
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"sluice/db/fault"
	"sluice/db/record"
	"sluice/db/storage/browse"
)

func (s *shop) undo(entryID int64) error {
	_, err := s.writer.Undo(s.Context(), entryID, "")
	return err
}

func TestUndoGoesNewestFirstAndOnlyForAWhile(t *testing.T) {
	s := newShop(t)
	first := s.load(into(record.Append), "a:long", row{1, 1})
	second := s.load(Plan{Table: "t", Mode: record.Replace, JobID: 7, LoadID: "x"}, "b:long", row{2, 2})
	s.refused(s.undo(first.ID), fault.Conflict, "First undo job 7")
	s.equal(must(s.Databases(t.Context()))[0].KeptBytes > 0, "true")
	s.ok(s.undo(second.ID))
	s.equal(must(s.Databases(t.Context()))[0].KeptBytes, "0")
	s.refused(s.undo(second.ID), fault.Conflict, "already undone")
	s.refused(s.undo(second.ID+1), fault.Conflict, "cannot be undone")
	s.refused(s.undo(99), fault.NotFound, "no change 99")
	_, err := s.writer.Begin(t.Context(), Plan{Table: "t", Mode: record.Append, LoadID: "x"})
	s.equal(err, ErrCommitted.Error())

	s.clock.Advance(DefaultUndoPeriod + time.Second)
	s.refused(s.undo(first.ID), fault.Conflict, "no longer")
	s.equal(s.query("SELECT * FROM t"), "1,1")
}

func TestARunCannotCommitOverAnUndo(t *testing.T) {
	s := newShop(t)
	s.load(into(record.Append), "", row{1})
	entry := s.commit(s.begin(Plan{Table: "t", Mode: record.Append, Source: "s"}, "", row{2}), Outcome{Counts: loaded(1).Counts, Cursor: record.Cursor{"at": "2"}})
	read := must(s.db.Position(t.Context(), "t", "s"))
	s.ok(s.undo(entry.ID))
	_, err := s.writer.Begin(t.Context(), Plan{Table: "t", Mode: record.Append, Source: "s", CursorVersion: read.Version})
	s.refused(err, fault.Conflict, "cursor")
}

func TestUndoNarrowsAWidenedColumn(t *testing.T) {
	s := newShop(t)
	s.load(into(record.Append), "id:long n:long v:string", row{1, 1 << 53, "a", 1}, row{2, 3, "b", 1})
	load := s.begin(into(record.Merge, "id", "extra"), "id:long n:double extra:long", row{9, 0.5, 1, 2})
	added := s.commit(load, loaded(1))
	updated := s.load(into(record.Merge, "id"), "id:long v:string", row{1, "c", 3})
	s.ok(s.undo(updated.ID))
	s.ok(s.undo(added.ID))
	s.equal(s.query("SELECT * FROM t"), "1,9007199254740992,a,1;2,3,b,1")
	s.equal(texts(s.outside(), "SELECT typeof(n) FROM t"), "[integer integer]")
	s.equal(texts(s.outside(), "PRAGMA integrity_check"), "[ok]")
}

func TestUndoOfSchemaChanges(t *testing.T) {
	s, ctx := newShop(t), t.Context()
	s.load(into(record.Merge, "id"), "id:long zip:string", row{1, "7", 1})
	s.ok(s.writer.AddIndex(ctx, "t", "zip"))
	s.ok(s.writer.RenameColumn(ctx, "t", "id", "key"))
	s.ok(s.writer.Retype(ctx, "t", "zip", record.Long))
	s.ok(s.writer.Retype(ctx, "t", "key", record.Double))
	s.load(into(record.Merge, "id"), "id:long", row{5, 1})
	s.equal(row{spec(s.table().Columns), s.table().Columns[0].Field}, "[key:double zip:long time:long id:long id]")
	for range 4 {
		s.ok(s.undo(s.newest()))
	}
	s.equal(s.columnTypes(), "id:long zip:string time:long[INTEGER TEXT INTEGER]")
	s.equal(must(s.db.Indexes(ctx, "t")), "[{time false} {zip true}]")
	s.ok(s.writer.RemoveIndex(ctx, "t", "zip"))
	s.refused(s.writer.RemoveIndex(ctx, "t", "time"), fault.Invalid, "no index")
}

func TestRestoreUnderAnotherName(t *testing.T) {
	s, ctx := newShop(t), t.Context()
	s.load(into(record.Append), "a:date", row{"2026-09-21", 1})
	s.load(Plan{Table: "u", Mode: record.Append}, "b:long", row{2, 2})
	s.refused(s.writer.RenameTable(ctx, "u", "t", false), fault.Conflict, "already exists")
	s.ok(s.writer.RenameTable(ctx, "u", "t", true))
	deleted := must(s.db.DeletedTables(ctx))[0]
	s.refused(s.undo(deleted.ID), fault.Conflict, "already exists")
	must(s.writer.Undo(ctx, deleted.ID, "old"))
	s.ok(s.writer.SwapTables(ctx, "old", "t"))
	s.equal(row{s.query("SELECT * FROM t, old"), spec(s.table().Columns), s.table().Rows}, "[2026-09-21,1,2,2 a:date time:long 1]")
	s.refused(s.writer.SwapTables(ctx, "t", "none"), fault.NotFound, "shop.none")
	s.equal(row{len(must(s.db.Tables(ctx))), len(must(s.db.DeletedTables(ctx)))}, "[2 0]")
}

func TestMoveTakesCursorsAlong(t *testing.T) {
	s, ctx := newShop(t), t.Context()
	load := s.begin(Plan{Table: "t", Mode: record.Append, Source: "s", Timezone: "Asia/Tokyo"}, "a:boolean", row{true, 1})
	s.ok(load.Remember(ctx, []Identity{{1}}, 1))
	s.commit(load, Outcome{Counts: loaded(1).Counts, Cursor: record.Cursor{"at": "2"}, Files: []LoadedFile{{Name: "f"}}})
	s.ok(s.writer.AddIndex(ctx, "t", "a"))
	other := must(s.Create(ctx, "other"))
	writer := must(other.Writer(ctx))
	s.ok(s.writer.MoveTable(ctx, "t", writer))
	s.load(into(record.Append), "", row{5})
	s.refused(s.writer.MoveTable(ctx, "t", writer), fault.Conflict, "'other.t' already exists")
	writer.Release()

	s.refused(s.Rename(ctx, "other", "shop"), fault.Conflict, "already exists")
	s.ok(s.Rename(ctx, "other", "third"))
	other = must(s.Database(ctx, "third"))
	s.equal(row{
		render(must(other.Browse(ctx, "t", browse.View{})).Rows), must(other.Table(ctx, "t")).Timezone, must(other.Position(ctx, "t", "s")).Cursor,
		len(must(other.Seen(ctx, "t", "s", 0))), len(must(other.Files(ctx, "t"))), must(other.Indexes(ctx, "t")), len(must(s.db.DeletedTables(ctx))),
	}, "[true,1 Asia/Tokyo map[at:2] 1 1 [{a true} {time false}] 0]")
}

func TestAMoveThatACrashCutShortLeavesTheTableInOnePlace(t *testing.T) {
	for name, c := range map[string]struct {
		before, after func(s *shop, other *Writer)
		want          string
	}{
		"after the copy":  {want: "[0 1]"},
		"before the copy": {before: func(s *shop, other *Writer) { must(other.CreateTable(s.Context(), "t", "")) }, want: "[1 0]"},
		"changed since":   {after: func(s *shop, _ *Writer) { s.load(into(record.Append), "a:long", row{2, 2}) }, want: "[2 1]"},
	} {
		t.Run(name, func(t *testing.T) {
			s, ctx := newShop(t), t.Context()
			s.load(into(record.Append), "a:long", row{1, 1})
			other := must(must(s.Create(ctx, "other")).Writer(ctx))
			if c.before != nil {
				c.before(s, other)
			}
			_, err := s.writer.beginMove(ctx, "t", other)
			s.equal(err != nil, fmt.Sprint(c.before != nil))
			if c.after != nil {
				c.after(s, other)
			}
			other.Release()
			s.reopen()
			s.writer.Release()
			s.ok(s.RecoverMoves(ctx))

			var rows []int64
			for _, database := range []string{"shop", "other"} {
				table, _ := must(s.Database(ctx, database)).Table(ctx, "t") // One that is gone has no rows.
				rows = append(rows, table.Rows)
			}
			s.equal(rows, c.want)
			s.equal(must(filepath.Glob(filepath.Join(s.dir, "*"+moveExtension))), "[]")
		})
	}
}

func TestExpiryLeavesUndoPossible(t *testing.T) {
	s, ctx := newShop(t), t.Context()
	now := int(s.clock.Now().Unix())
	s.load(into(record.Append), "id:long", row{1, now - 86401}, row{2, now - 86400}, row{3, now})
	backdated := s.load(into(record.Merge, "id"), "id:long", row{3, 0}, row{4, 0})
	s.ok(s.writer.Configure(ctx, "t", TableSettings{ExpireDays: 1}))
	s.ok(s.writer.Expire(ctx, "t"))
	s.equal(s.query("SELECT id FROM t ORDER BY _rowid_"), "2;3")
	s.ok(s.undo(backdated.ID))
	s.ok(s.writer.Expire(ctx, "t"))
	table := s.table()
	s.equal(row{table.Rows, table.NewestTime.Equal(s.clock.Now()), table.Settings.ExpireDays}, "[2 true 1]")
	s.equal(must(s.db.Ledger(ctx, "t", 0, 1)).Entries[0].Change, "undo")
}
