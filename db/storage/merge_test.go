package storage

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"sluice/db/record"
)

func TestAMergeWritesAndKeepsOnlyWhatDiffers(t *testing.T) {
	const shape = "id:long a:string n:double ok:boolean"
	s, plan := newShop(t), into(record.Merge, "id")
	rows := []row{{1, "x", 2.0, true, 1}, {2, nil, 0.5, false, 2}, {3, "", nil, nil, 3}}
	s.equal(s.load(plan, shape, rows...).Counts.Fates(), "3 added, 0 changed, 0 unchanged")
	s.ok(s.outside().Exec("CREATE TABLE writes (id); CREATE TRIGGER watch AFTER UPDATE ON t BEGIN INSERT INTO writes VALUES (new.id); END"))

	again := s.load(plan, shape, rows...)
	s.equal(row{again.Counts.Fates(), again.State, again.KeptBytes}, "[0 added, 0 changed, 3 unchanged idle 0]")

	entry := s.load(plan, shape, rows[0], row{2, "", 0.5, false, 2}, row{3, "", nil, nil, 4}, row{4, "new", 1.0, true, 5})
	s.equal(entry.Counts.Fates(), "1 added, 2 changed, 1 unchanged")
	s.equal(row{s.query("SELECT * FROM writes"), texts(s.outside(), "SELECT id FROM "+keptName(entry.ID))}, "[2;3 [2 3]]")
	s.ok(s.undo(entry.ID))
	s.equal(s.query("SELECT * FROM t"), "1,x,2.0,1,1;2,null,0.5,0,2;3,,null,null,3")
}

func TestATimeThatStandsInMakesNoRowDiffer(t *testing.T) {
	for _, mode := range []record.Mode{record.Merge, record.Replace} {
		s, plan := newShop(t), into(mode, "id")
		s.load(plan, "id:long a:string", row{1, "x", 10}, row{2, "y", 11})
		plan.DefaultTime = time.Unix(20, 0)
		s.equal(s.load(plan, "id:long a:string", row{1, "x", 20}, row{2, "y", 11}).State, "idle")
		s.load(plan, "id:long a:string", row{1, "z", 20}, row{2, "y", 11})
		s.equal(s.query("SELECT * FROM t"), "1,z,20;2,y,11")
	}
}

func TestAReplaceRenewsTheTimesOfRowsThatExpire(t *testing.T) {
	s, plan := newShop(t), into(record.Replace)
	s.load(plan, "id:long", row{1, 10})
	s.ok(s.writer.Configure(t.Context(), "t", TableSettings{ExpireDays: 1}))
	plan.DefaultTime = time.Unix(20, 0)
	s.load(plan, "id:long", row{1, 20})
	s.equal(s.query("SELECT * FROM t"), "1,20")
}

func TestAKeyThatEndsAsItWasIsUnchanged(t *testing.T) {
	s := newShop(t)
	s.load(into(record.Merge, "id"), "id:long a:string", row{1, "last", 1})
	load := s.begin(into(record.Merge, "id"), "id:long a:string", row{1, "first", 1})
	s.ok(load.Write(t.Context(), columns("id:long a:string"), batchOf(row{1, "last", 1})))
	entry := s.commit(load, loaded(2))
	s.equal(row{entry.Counts.Fates(), entry.Counts.WhySkipped(), entry.State}, "[0 added, 0 changed, 1 unchanged 1 followed by a row with the same key idle]")
}

func TestUndoPassesIdleLoadsAndTakesTheirCursorsBack(t *testing.T) {
	s := newShop(t)
	run := func(mode record.Mode, at string, rows ...row) Entry {
		plan := into(mode, "id")
		plan.Source, plan.CursorVersion = "s", must(s.db.Position(t.Context(), "t", "s")).Version
		outcome := loaded(len(rows))
		outcome.Cursor, outcome.Files = record.Cursor{"at": at}, []LoadedFile{{Name: at}}
		return s.commit(s.begin(plan, "id:long", rows...), outcome)
	}
	run(record.Append, "a", row{1, 1})
	second := run(record.Append, "b", row{2, 2})
	idle := run(record.Append, "c")
	run(record.Merge, "d", row{2, 2})
	run(record.Replace, "e", row{1, 1}, row{2, 2})
	s.equal(row{s.newest(), s.table().Version, len(must(s.db.Files(t.Context(), "t")))}, fmt.Sprint(row{second.ID, second.ID, 1}))
	s.equal(must(s.db.Reversal(t.Context(), idle.ID)).Obstacle, "This load changed nothing, so there is nothing to undo")

	s.ok(s.undo(second.ID))
	files := must(s.db.Files(t.Context(), "t"))
	s.equal(row{s.query("SELECT id FROM t"), must(s.db.Position(t.Context(), "t", "s")).Cursor, len(files), files[0].Name}, "[1 map[at:a] 1 a]")
}

func TestAVanishedColumnIsEmptiedInTheRowsThatArrive(t *testing.T) {
	s, source := newShop(t), into(record.Merge, "id")
	source.Origin = "source"
	s.load(source, "id:long a:string gone:string", row{1, "a", "x", 1}, row{2, "a", "x", 1}, row{3, "a", "x", 1})
	s.load(into(record.Merge, "id"), "id:long own:string", row{1, "mine", 1})
	s.ok(s.writer.RenameColumn(t.Context(), "t", "gone", "old"))

	s.equal(s.load(source, "id:long").Vanished, "[]")
	sparse := loaded(1)
	sparse.Sparse = true
	s.equal(s.commit(s.begin(source, "id:long a:string", row{4, "a", 1}), sparse).Vanished, "[]")
	s.equal(s.commit(s.begin(source, "id:long a:string", row{1, "b", 2}), sparse).Vanished, "[old]")
	s.equal(s.load(source, "id:long a:string", row{2, "b", 2}).Vanished, "[]")
	s.equal(s.query("SELECT id, a, old, own FROM t"), "1,b,null,mine;2,b,null,null;3,a,x,null;4,a,null,null")
	s.equal(s.load(source, "id:long", row{5, 2}).Vanished, "[a]")
}

func TestAMergeDeletesAbsentRows(t *testing.T) {
	const shape, all = "id:long parent:string", "1,a,1;2,a,2;3,b,3;4,c,4;5,null,5"
	s, plan := newShop(t), into(record.Merge, "id")
	plan.DeleteAbsent = true
	s.load(plan, shape, row{1, "a", 1}, row{2, "a", 2}, row{3, "b", 3}, row{4, "c", 4}, row{5, nil, 5})
	for _, c := range []struct {
		by          string
		listed      []row
		incomplete  bool
		fates, want string
	}{
		{"id", nil, false, "1 added, 1 changed, 0 unchanged, 4 deleted", "3;6"},
		{"id", []row{{5}, {1}, {9}}, false, "1 added, 1 changed, 0 unchanged, 2 deleted", "1;3;5;6"},
		{"parent", []row{{"a"}}, false, "1 added, 1 changed, 0 unchanged, 2 deleted", "1;2;3;6"},
		{"id", nil, true, "1 added, 1 changed, 0 unchanged", "1;2;3;4;5;6"},
	} {
		load := s.begin(plan, shape, row{3, "z", 3}, row{6, "z", 6})
		s.ok(load.Spare(t.Context(), []string{c.by}, batchOf(c.listed...)))
		outcome := loaded(2)
		outcome.Incomplete = c.incomplete
		entry := s.commit(load, outcome)
		s.equal(row{entry.Counts.Fates(), s.query("SELECT id FROM t ORDER BY id")}, fmt.Sprint(row{c.fates, c.want}))
		s.equal(s.table().Rows, s.query("SELECT count(*) FROM t"))
		s.ok(s.undo(entry.ID))
		s.equal(row{s.query("SELECT * FROM t"), s.table().Rows}, fmt.Sprint(row{all, 5}))
	}

	refusal := errors.New("too many")
	_, err := s.begin(plan, shape).Commit(t.Context(), Outcome{Approve: func(e Entry) error {
		s.equal(row{e.Counts.Deleted, e.RowsBefore, e.RowsAfter}, "[5 5 0]")
		return refusal
	}})
	s.equal(row{errors.Is(err, refusal), s.query("SELECT * FROM t")}, fmt.Sprint(row{true, all}))
}

func TestRowsThatATriggerIgnoresAreSkipped(t *testing.T) {
	for _, mode := range []record.Mode{record.Append, record.Merge} {
		s := newShop(t)
		s.load(into(record.Append), "id:long", row{0, 1})
		s.ok(s.outside().Exec("CREATE TRIGGER odd BEFORE INSERT ON t WHEN new.id % 2 BEGIN SELECT RAISE(IGNORE); END"))
		entry := s.load(into(mode, "id"), "id:long", row{1, 1}, row{2, 1}, row{3, 1})
		s.equal(row{entry.Counts.Loaded, entry.Counts.WhySkipped(), entry.RowsAfter}, "[1 2 ignored by a trigger on the table 2]")
	}
}

func TestVersionsAndNoticesFollowTheContent(t *testing.T) {
	s, ctx := newShop(t), t.Context()
	var heard []string
	s.Listen(func(n Notice) { heard = append(heard, n.Table) })
	var version int64
	step := func(moves bool, names string, err error) {
		t.Helper()
		s.ok(err)
		tables := must(s.db.Tables(ctx))
		s.equal(row{tables[0].Version != version, heard}, fmt.Sprint(row{moves, names}))
		version, heard = tables[0].Version, nil
	}
	load := func(mode record.Mode, rows ...row) error {
		_, err := s.begin(into(mode, "id"), "id:long", rows...).Commit(ctx, loaded(len(rows)))
		return err
	}
	undo := func() error {
		_, err := s.writer.Undo(ctx, s.newest(), "")
		return err
	}
	erase := func(id string) error {
		_, err := s.writer.Erase(ctx, listOf("t.id="+id))
		return err
	}
	step(true, "[t]", load(record.Append, row{1, 1}, row{2, 1}))
	step(false, "[]", load(record.Merge, row{1, 1}))
	step(false, "[]", load(record.Truncate, row{1, 1}, row{2, 1}))
	step(true, "[t]", load(record.Replace, row{1, 1}, row{3, 1}))
	step(true, "[t]", load(record.Merge, row{1, 2}))
	step(true, "[t]", undo())
	s.begin(into(record.Append), "id:long", row{9, 1}).Rollback()
	step(false, "[]", s.writer.SetCursor(ctx, "t", "s", record.Cursor{"at": "1"}))
	step(false, "[]", undo())
	step(false, "[]", s.writer.SetColumns(ctx, "t", columns("id:long")))
	step(false, "[]", erase("7"))
	step(true, "[t]", erase("3"))
	step(true, "[t]", s.writer.Retype(ctx, "t", "id", record.Double))
	step(false, "[]", s.writer.Configure(ctx, "t", TableSettings{ExpireDays: 1}))
	step(true, "[t]", s.writer.Expire(ctx, "t"))
	step(false, "[t u]", s.writer.RenameTable(ctx, "t", "u", false))
}

func TestKeysThatStopRisingAreIndexedAndKeptOnce(t *testing.T) {
	const shape = "id:long a:string"
	s, plan := newShop(t), into(record.Merge, "id")
	load := s.begin(plan, shape, row{1, "old", 1}, row{2, "y", 2})
	s.ok(load.Write(t.Context(), columns(shape), batchOf(row{1, "new", 3}, row{3, "z", 4})))
	s.equal(s.commit(load, Outcome{Counts: record.Counts{Read: 4, Loaded: 4}}).Counts.Fates(), "3 added, 0 changed, 0 unchanged")
	s.equal(s.load(plan, shape, row{1, "new", 3}, row{3, "later", 4}).Counts.Fates(), "0 added, 1 changed, 1 unchanged")
	s.equal(s.query("SELECT id, a FROM t ORDER BY id"), "1,new;2,y;3,later")
	s.equal(texts(s.outside(), "PRAGMA integrity_check"), "[ok]")
}
