package storage

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"sluice/db/fault"
	"sluice/db/record"
	"sluice/db/storage/browse"
	"sluice/db/storage/sandbox"
)

func TestModes(t *testing.T) {
	input := []row{{2, true, 20}, {3, false, 30}}
	for _, c := range []struct {
		mode          record.Mode
		rows          []row
		start         string
		columns, want string
	}{
		{record.Append, input, "id:long a:string time:long", "id:long a:string time:long b:boolean", "1,x,1,null;2,y,2,null;2,null,20,1;3,null,30,0"},
		{record.Replace, input, "time:long", "id:long b:boolean time:long", "2,1,20;3,0,30"},
		{record.Replace, nil, "time:long", "id:long b:boolean time:long", ""},
		{record.ReplaceOnNewData, input, "time:long", "id:long b:boolean time:long", "2,1,20;3,0,30"},
		{record.ReplaceOnNewData, nil, "time:long", "id:long a:string time:long", "1,x,1;2,y,2"},
		{record.Truncate, input, "id:long a:string time:long", "id:long a:string time:long b:boolean", "2,null,20,1;3,null,30,0"},
		{record.Merge, input, "id:long a:string time:long", "id:long a:string time:long b:boolean", "1,x,1,null;2,y,20,1;3,null,30,0"},
		{record.Merge, nil, "id:long a:string time:long", "id:long a:string time:long b:boolean", "1,x,1,null;2,y,2,null"},
	} {
		t.Run(string(c.mode), func(t *testing.T) {
			s := newShop(t)
			first := s.load(into(c.mode, "id"), "id:long a:string", row{1, "x", 1}, row{2, "y", 2})

			// A load that is open, or rolled back, shows nothing.
			load := s.begin(into(c.mode, "id"), "id:long b:boolean", c.rows...)
			s.equal(spec(load.Table().Columns), c.start)
			s.equal(s.query("SELECT * FROM t"), "1,x,1;2,y,2")
			load.Rollback()
			s.equal(s.query("SELECT * FROM t"), "1,x,1;2,y,2")

			entry := s.load(into(c.mode, "id"), "id:long b:boolean", c.rows...)
			s.reopen()
			s.equal(s.query("SELECT * FROM t"), c.want)
			s.equal(spec(s.table().Columns), c.columns)
			s.equal(s.table().Rows, s.query("SELECT count(*) FROM t"))
			s.equal(entry.RowsAfter, s.query("SELECT count(*) FROM t"))
			s.equal(s.table().ID == first.TableID, "true")
		})
	}
}

func TestALoadCommitsOnce(t *testing.T) {
	s := newShop(t)
	plan := Plan{LoadID: "abc", JobID: 7, Table: "t", Mode: record.Append, Source: "s"}
	load := s.begin(plan, "id:long", row{1, 1})
	outcome := loaded(1)
	outcome.Cursor = record.Cursor{"at": "1"}
	entry := s.commit(load, outcome)
	load.Rollback()
	if _, err := load.Commit(t.Context(), outcome); err == nil {
		t.Fatal("a second Commit succeeded")
	}
	s.reopen()

	// The cursor has moved too, but the retry must learn that it succeeded.
	if _, err := s.writer.Begin(t.Context(), plan); !errors.Is(err, ErrCommitted) {
		t.Fatal(err)
	}
	again, found, err := s.db.Committed(t.Context(), "abc")
	if err != nil || !found || !reflect.DeepEqual(again, entry) {
		t.Fatalf("got %+v, %v, want %+v", again, err, entry)
	}
	s.equal(s.query("SELECT * FROM t"), "1,1")
}

func TestCursor(t *testing.T) {
	s, ctx := newShop(t), t.Context()
	position := func(source string) row {
		found := must(s.db.Position(ctx, "t", source))
		return row{found.Cursor, found.Version}
	}
	run := func(version int64, cursor record.Cursor) error {
		load, err := s.writer.Begin(ctx, Plan{Table: "t", Mode: record.Replace, Source: "s", CursorVersion: version})
		if err == nil {
			s.ok(load.Remember(ctx, []Identity{{byte(version)}}, 1))
			s.commit(load, Outcome{Cursor: cursor})
		}
		return err
	}
	seen := func() int { return len(must(s.db.Seen(ctx, "t", "s", 0))) }

	s.equal(position("s"), "[map[] 0]")
	s.ok(run(0, record.Cursor{"at": "1"}))
	s.ok(run(1, nil))
	s.equal(row{position("s"), position("other"), seen()}, "[[map[at:1] 1] [map[] 0] 2]")
	s.refused(run(0, nil), fault.Conflict, "cursor")

	s.ok(s.writer.SetCursor(ctx, "t", "s", nil))
	s.equal(row{position("s"), seen()}, "[[map[] 3] 0]")
	s.refused(run(1, nil), fault.Conflict, "cursor")
	s.ok(run(3, record.Cursor{"at": "2"}))

	s.ok(s.writer.DeleteTable(ctx, "t"))
	s.ok(s.writer.SetCursor(ctx, "t", "s", nil))
	s.refused(run(4, nil), fault.Conflict, "cursor")
	must(s.writer.CreateTable(ctx, "t", ""))
	s.equal(row{position("s"), seen(), len(must(s.db.Ledger(ctx, "t", 0, 10)).Entries)}, "[[map[] 0] 0 1]")
}

func TestFilesFollowTheirRows(t *testing.T) {
	s := newShop(t)
	for _, step := range []struct {
		mode record.Mode
		rows []row
		want string
	}{
		{record.Append, []row{{1}}, "append"},
		{record.Merge, []row{{2}}, "append merge"},
		{record.ReplaceOnNewData, nil, "append merge replace_on_new_data"},
		{record.Truncate, []row{{3}}, "truncate"},
	} {
		outcome := loaded(len(step.rows))
		outcome.Files = []LoadedFile{{Name: string(step.mode), Hash: Identity{15: 9}}}
		s.commit(s.begin(into(step.mode, "time"), "", step.rows...), outcome)
		s.clock.Advance(2 * DefaultUndoPeriod)
		s.tidyNow()
		var names []string
		for _, file := range must(s.db.Files(t.Context(), "t")) {
			names = append(names, file.Name)
			s.equal(file.Hash[15], "9")
		}
		s.equal(strings.Join(names, " "), step.want)
	}
}

func TestMerge(t *testing.T) {
	s := newShop(t)
	s.load(into(record.Append), "target:long input:string v:string", row{1, "a", "old", 1}, row{1, "a", "twin", 1}, row{1, "b", "old", 1})
	plan := into(record.Merge, "target", "input")
	plan.KeepTime = true
	entry := s.load(plan, "target:long input:string v:string", row{1, "a", "first", 9}, row{2, "a", "new", 9}, row{1, "a", "last", 9})
	s.equal(row{entry.Counts.Fates(), entry.Counts.Skipped, entry.RowsBefore, entry.RowsAfter}, "[1 added, 1 changed, 0 unchanged 1 3 4]")
	s.equal(s.query("SELECT * FROM t"), "1,a,last,1;1,a,last,1;1,b,old,1;2,a,new,9")
	s.equal(texts(s.outside(), "SELECT _rowid_ || v FROM "+keptName(entry.ID)), "[1old 2twin]")

	load := must(s.writer.Begin(t.Context(), into(record.Merge, "targets")))
	s.refused(load.Write(t.Context(), columns("target:long"), batchOf(row{1, 1})), fault.Invalid, `did you mean "target"`)
}

func TestAFailedLoadLeavesNothing(t *testing.T) {
	s := newShop(t)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for name, spoil := range map[string]func(*Load) error{
		"cancel":  func(l *Load) error { return l.Write(cancelled, columns("id:long"), batchOf()) },
		"retype":  func(l *Load) error { return l.Write(t.Context(), columns("id:string"), batchOf()) },
		"no time": func(l *Load) error { return l.Write(t.Context(), columns("id:long")[:1], batchOf()) },
		"ragged":  func(l *Load) error { return l.Write(t.Context(), columns("id:long"), batchOf(row{1})) },
		"count":   func(l *Load) error { _, err := l.Commit(t.Context(), loaded(2)); return err },
	} {
		load := s.begin(into(record.Append), "id:long", row{1, 1})
		if spoil(load) == nil {
			t.Errorf("%s was accepted", name)
		}
		if _, err := load.Commit(t.Context(), loaded(1)); err == nil {
			t.Errorf("committed after %s", name)
		}
		_, err := s.db.Table(t.Context(), "t")
		s.refused(err, fault.NotFound, "Table 'shop.t' does not exist")
	}
}

func TestReadersSeeAllOfALoadOrNone(t *testing.T) {
	s := newShop(t)
	rows := slices.Repeat([]row{{"text", 1}}, 500)
	s.load(into(record.Append), "a:string", rows...)
	var readers sync.WaitGroup
	defer readers.Wait()
	loading, stop := context.WithCancel(t.Context())
	defer stop()
	for range 2 {
		readers.Go(func() {
			for loading.Err() == nil {
				got, _, err := s.try(sandbox.Query{SQL: "SELECT count(*) > 0, count(*) % 500 FROM t"})
				page, pageErr := s.db.Browse(t.Context(), "t", browse.View{})
				if got != "1,0" || len(page.Rows) != 100 {
					t.Error(got, err, pageErr)
					return
				}
			}
		})
	}
	for i := range 20 {
		s.load(into(record.Modes[i%4]), "a:string", rows...)
	}
}

func TestRowIDsAreNotReused(t *testing.T) {
	s := newShop(t)
	s.load(into(record.Append), "a:long", row{1, 1}, row{2, 1})
	s.ok(s.outside().Exec("DELETE FROM t WHERE a = 2"))
	s.load(into(record.Append), "a:long", row{3, 1}, row{4, 1})
	s.ok(s.outside().Exec("DELETE FROM t WHERE a = 1; VACUUM"))
	s.equal(s.query("SELECT _rowid_, a FROM t"), "3,3;4,4")
	s.equal(texts(s.outside(), "SELECT format('%s-%s', undo ->> 'first_row', undo ->> 'last_row') FROM _sluice_ledger"), "[- 3-4]")
}

func TestScatteredTimesAreIndexed(t *testing.T) {
	s := newShop(t)
	var rows []row
	for i := range 6000 {
		rows = append(rows, row{i, i % 2 * 1000})
	}
	for _, c := range []struct {
		mode           record.Mode
		rows, expected int
		rebuilt        string
	}{
		{record.Merge, 2000, 0, "true"},
		{record.Append, 6000, 0, "true"},
		{record.Append, 2000, 0, "false"},
		{record.Append, 2000, 30000, "true"},
		{record.Replace, 2000, 0, "true"},
	} {
		plan := into(c.mode, "id")
		plan.ExpectedRows = int64(c.expected)
		load := s.begin(plan, "id:long", rows[:c.rows]...)
		s.equal(load.number("PRAGMA cache_size"), "-16000")
		s.commit(load, loaded(c.rows))
		s.equal(load.order.deferred, c.rebuilt)
		s.equal(strings.Contains(s.query("EXPLAIN QUERY PLAN SELECT * FROM t WHERE time = 5"), "INDEX _sluice_time"), "true")
	}
}

func TestPeoplesObjectsSurviveAReplace(t *testing.T) {
	s := newShop(t)
	s.load(into(record.Append), "id:long gone:string", row{1, "x", 1})
	s.ok(s.outside().Exec(`
		CREATE UNIQUE INDEX by_id ON t (id);
		CREATE INDEX by_gone ON t (gone);
		CREATE VIEW ids AS SELECT id FROM t;
		CREATE TABLE audit (id);
		CREATE TRIGGER watch AFTER INSERT ON T BEGIN INSERT INTO audit VALUES (new.id); END`))
	s.load(into(record.Replace), "id:long", row{2, 1})
	s.load(into(record.Append), "id:long", row{3, 1})
	s.equal(s.query("SELECT * FROM ids ORDER BY id")+" "+s.query("SELECT * FROM audit"), "2;3 3")

	_, err := s.begin(into(record.Replace), "id:long", row{4, 1}, row{4, 1}).Commit(t.Context(), loaded(2))
	s.refused(err, fault.Invalid, "UNIQUE")
	s.equal(s.query("SELECT id FROM t"), "2;3")
}
