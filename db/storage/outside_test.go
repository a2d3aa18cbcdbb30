package storage

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"sluice/db/fault"
	"sluice/db/record"
)

func TestUndoRefusesATableThatWasRebuilt(t *testing.T) {
	const swap = "; DROP TABLE t; ALTER TABLE n RENAME TO t"
	for name, c := range map[string]struct {
		gap    bool
		script string
	}{
		"renumbered":  {true, "CREATE TABLE n AS SELECT * FROM t" + swap},
		"reordered":   {false, "CREATE TABLE n AS SELECT * FROM t ORDER BY id DESC" + swap},
		"own key":     {false, "CREATE TABLE n (id INTEGER PRIMARY KEY, time INTEGER); INSERT INTO n SELECT * FROM t" + swap},
		"without ids": {false, "CREATE TABLE n (id PRIMARY KEY, time INTEGER) WITHOUT ROWID; INSERT INTO n SELECT * FROM t" + swap},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t)
			s.load(into(record.Append), "id:long", row{10, 1}, row{20, 1})
			if c.gap {
				s.ok(s.undo(s.load(into(record.Append), "id:long", row{0, 1}).ID))
			}
			entry := s.load(into(record.Append), "id:long", row{30, 1}, row{40, 1})
			s.ok(s.outside().Exec(c.script))
			s.refused(s.undo(entry.ID), fault.Conflict, "another program has rebuilt")

			load, err := s.writer.Begin(t.Context(), into(record.Append))
			if strings.Contains(c.script, "PRIMARY KEY") {
				s.refused(err, fault.Conflict, "primary key")
				s.load(into(record.Replace), "id:long", row{1, 1})
				return
			}
			load.Rollback()
			// Later loads can be undone, but undo does not get past the rebuilding.
			s.ok(s.undo(s.load(into(record.Append), "id:long", row{50, 1}).ID))
			s.refused(s.undo(entry.ID), fault.Conflict, "no longer")
			s.equal(s.query("SELECT id FROM t ORDER BY id"), "10;20;30;40")
		})
	}
}

func TestUndoStopsAtAKeptTableThatWasRenumbered(t *testing.T) {
	s := newShop(t)
	s.load(into(record.Append), "id:long", row{10, 1})
	s.ok(s.undo(s.load(into(record.Append), "id:long", row{0, 1}).ID))
	entry := s.load(into(record.Append), "id:long", row{20, 1}, row{30, 1})
	s.ok(s.writer.DeleteTable(t.Context(), "t"))
	deletion := must(s.db.DeletedTables(t.Context()))[0].ID
	s.ok(s.outside().Exec(fmt.Sprintf("CREATE TABLE n AS SELECT * FROM %s; DROP TABLE %[1]s; ALTER TABLE n RENAME TO %[1]s", keptName(deletion))))
	s.ok(s.undo(deletion))
	s.refused(s.undo(entry.ID), fault.Conflict, "no longer")
}

func TestUndoOutlastsHarmlessWorkByOthers(t *testing.T) {
	s := newShop(t)
	s.load(into(record.Append), "id:long", row{1, 1})
	s.ok(s.undo(s.load(into(record.Append), "id:long", row{0, 1}).ID))
	s.ok(s.writer.RenameColumn(t.Context(), "t", "id", "key"))
	s.load(into(record.Append), "key:long a:string", row{2, "x", 1})
	s.ok(s.outside().Exec(`ALTER TABLE t ADD COLUMN Note TEXT DEFAULT 'n'; INSERT INTO t (key, time) VALUES (3, 1);
		CREATE TABLE gone (a); CREATE VIEW broken AS SELECT a FROM gone; DROP TABLE gone; VACUUM`))
	s.load(into(record.Merge, "key"), "key:long note:string", row{1, "filled", 1})
	s.equal(s.query("SELECT key, note FROM t"), "1,filled;2,n;3,n")
	for range 3 {
		s.ok(s.undo(s.newest()))
	}
	s.equal(row{spec(s.table().Columns), s.query("SELECT * FROM t")}, "[id:long time:long note:string 1,1,n;3,1,n]")
}

func TestUndoneColumnsLeaveNothingBehind(t *testing.T) {
	s := newShop(t)
	s.load(into(record.Append), "id:long", row{1, 1}, row{2, 1})
	entry := s.load(into(record.Merge, "id"), "id:long a:string b:long", row{1, "x", 5, 1}, row{3, "y", 6, 1})
	s.ok(s.outside().Exec("CREATE VIEW ids AS SELECT id FROM t"))
	s.ok(s.undo(entry.ID))
	s.load(into(record.Append), "id:long c:long d:string", row{4, 7, "z", 1})
	s.equal(s.query("SELECT * FROM t"), "1,1,null,null;2,1,null,null;4,1,7,z")
	s.equal(texts(s.outside(), "PRAGMA integrity_check"), "[ok]")
}

func TestAGeneratedColumnIsNeverLostOrFilled(t *testing.T) {
	s, ctx := newShop(t), t.Context()
	s.load(into(record.Append), "id:long", row{1, 1})
	s.ok(s.outside().Exec("ALTER TABLE t ADD COLUMN Twice AS (id * 2)"))
	s.refused(s.writer.Retype(ctx, "t", "id", record.String), fault.Conflict, "generated column twice")
	_, err := s.writer.Begin(ctx, into(record.Truncate))
	s.refused(err, fault.Conflict, "generated column twice")
	load := must(s.writer.Begin(ctx, into(record.Append)))
	s.refused(load.Write(ctx, columns("twice:long"), batchOf()), fault.Conflict, "is generated")
	load.Rollback()
	s.load(into(record.Append), "id:long a:string", row{2, "x", 1})
	s.equal(s.query("SELECT twice FROM t"), "2;4")
}

func TestUndoBringsNoExpiredRowBack(t *testing.T) {
	for _, mode := range []record.Mode{record.Replace, record.Merge} {
		s, plan := newShop(t), into(mode, "id")
		plan.DeleteAbsent = mode == record.Merge
		now := int(s.clock.Now().Unix())
		s.load(plan, "id:long", row{1, 1}, row{2, now})
		entry := s.load(plan, "id:long", row{3, now})
		s.ok(s.writer.Configure(t.Context(), "t", TableSettings{ExpireDays: 30}))
		s.ok(s.undo(entry.ID))
		s.equal(row{s.query("SELECT id FROM t"), s.table().Rows}, "[2 1]")
	}
}

func TestKeptDataIsBoundedByNameAndByBytes(t *testing.T) {
	for name, refresh := range map[string]func(s *shop, rows []row){
		"rename over": func(s *shop, rows []row) {
			s.load(Plan{Table: "tmp", Mode: record.Append}, "id:long a:string", rows...)
			s.ok(s.writer.RenameTable(s.Context(), "tmp", "t", true))
		},
		"swap with a new name": func(s *shop, rows []row) {
			name := fmt.Sprintf("tmp_%.1s", rows[0][1])
			s.load(Plan{Table: name, Mode: record.Append}, "id:long a:string", rows...)
			s.ok(s.writer.SwapTables(s.Context(), name, "t"))
			s.ok(s.writer.DeleteTable(s.Context(), name))
		},
		"delete and load": func(s *shop, rows []row) {
			s.ok(s.writer.DeleteTable(s.Context(), "t"))
			s.load(into(record.Append), "id:long a:string", rows...)
		},
		"merge": func(s *shop, rows []row) { s.load(into(record.Merge, "id"), "id:long a:string", rows...) },
	} {
		t.Run(name, func(t *testing.T) {
			s, rows := newShop(t), slices.Clone(bulky)
			must(s.writer.CreateTable(t.Context(), "t", ""))
			for round := range 7 {
				for i := range rows {
					rows[i] = row{i, fmt.Sprint(round, bulky[i][0]), 1}
				}
				refresh(s, rows)
			}
			s.tidyNow()
			s.equal(texts(s.outside(), "SELECT count(*) FROM sqlite_schema WHERE type = 'table' AND name GLOB '_sluice_kept*'"), "[3]")
		})
	}
}

func TestUndoOverwritesNoRowThatTookADeletedOnesID(t *testing.T) {
	s, plan := newShop(t), into(record.Merge, "id")
	plan.DeleteAbsent = true
	s.load(plan, "id:long", row{1, 1}, row{2, 1})
	entry := s.load(plan, "id:long", row{1, 1})
	s.ok(s.outside().Exec("INSERT INTO t VALUES (3, 1)"))
	s.refused(s.undo(entry.ID), fault.Conflict, "another program")
}
