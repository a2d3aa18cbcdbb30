package storage

import (
	"fmt"
	"testing"

	"sluice/db/fault"
	"sluice/db/person"
	"sluice/db/record"
)

func listOf(identifier string) *person.List {
	return person.NewList([]person.Rule{person.Key("k").Rule(person.Parse(identifier), person.Treatment{})})
}

// tallied gives each table's name, rows, kept rows, and whether undo ends.
func tallied(sightings []Sighting) (text string) {
	for _, s := range sightings {
		text += fmt.Sprintf("{%s %d %d %t}", s.Table, s.Rows, s.KeptRows, s.EndsUndo)
	}
	return text
}

func TestEraseFollowsRenamedAndLostColumns(t *testing.T) {
	s, ctx := newShop(t), t.Context()
	s.load(into(record.Append), "contact:string", row{"ann@example.com", 1})
	lost := s.load(into(record.Replace), "id:long mail:string phone:string", row{1, "ann@example.com", "555", 1}, row{2, "bo@example.com", "556", 1})
	s.load(into(record.Merge, "id"), "id:long phone:string", row{1, "777", 1}, row{2, "778", 1})
	s.load(into(record.Truncate), "id:long mail:string", row{1, "ann@example.com", 1})
	s.ok(s.writer.RenameColumn(ctx, "t", "mail", "email"))

	ann := listOf("t.email=ann@example.com")
	s.equal(tallied(must(s.db.Search(ctx, ann))), "{t 1 2 true}")
	s.equal(tallied(must(s.writer.Erase(ctx, ann))), "{t 1 2 true}")
	s.equal(tallied(must(s.db.Search(ctx, ann))), "{t 0 0 false}")
	s.equal(texts(s.outside(), fmt.Sprint("SELECT phone FROM ", keptName(lost.ID+1))), "[556]")
	for range 3 {
		s.ok(s.undo(s.newest()))
	}
	s.equal(row{s.query("SELECT * FROM t"), s.table().Rows}, "[2,bo@example.com,556,1 1]")
	s.refused(s.undo(lost.ID), fault.Conflict, "no longer")
}

func TestEraseTakesEarlierAddressesOnlyByAStableKey(t *testing.T) {
	const shape = "id:long email:string"
	for _, c := range []struct {
		name  string
		later []row
		left  string
	}{
		{"an id", []row{{1, "new@example.com", 1}, {2, "bo@example.com", 1}, {3, "cy@example.com", 1}}, "2"},
		{"a line number", []row{{1, "new@example.com", 1}, {2, "old@example.com", 1}, {3, "bo@example.com", 1}}, "3"},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := newShop(t)
			s.load(into(record.Replace), shape, row{1, "old@example.com", 1}, row{2, "bo@example.com", 1}, row{3, "cy@example.com", 1})
			s.load(into(record.Replace), shape, c.later...)
			replaced := s.newest()
			must(s.writer.Erase(t.Context(), listOf("new@example.com")))
			s.ok(s.undo(replaced))
			s.equal(s.query("SELECT count(*) FROM t"), c.left)
		})
	}
}

func TestBlankingKeepsTheRowsAndReachesUndoData(t *testing.T) {
	s := newShop(t)
	const shape = "id:long email:string phone:string total:long"
	s.load(into(record.Merge, "id"), shape, row{1, "old@example.com", "555", 10, 1}, row{2, "bo@example.com", "556", 20, 1})
	merged := s.load(into(record.Merge, "id"), shape, row{1, "Ann@Example.com", "557", 11, 1})
	rule := person.Key("k").Rule(person.Parse("ann@example.com"), person.Treatment{Redact: true, Blank: []string{"phone"}})
	must(s.writer.Erase(t.Context(), person.NewList([]person.Rule{rule})))
	if s.table().Version == merged.ID {
		t.Error("the version has not moved, so nothing would be rebuilt")
	}
	const sums = "SELECT count(email), count(phone), sum(total) FROM t"
	s.equal(s.query(sums), "1,1,31")
	s.ok(s.undo(merged.ID))
	s.equal(s.query(sums), "1,1,30")
}

func TestEraseReachesADeletedTable(t *testing.T) {
	s, ctx := newShop(t), t.Context()
	s.load(into(record.Append), "id:long", row{1, 1}, row{2, 1})
	s.ok(s.writer.DeleteTable(ctx, "t"))
	s.equal(tallied(must(s.writer.Erase(ctx, listOf("t.id=1")))), "{t 0 1 false}")
	s.ok(s.undo(must(s.db.DeletedTables(ctx))[0].ID))
	s.equal(s.query("SELECT * FROM t"), "2,1")
}

func TestRemnantsNameATableOfAnotherProgram(t *testing.T) {
	s := newShop(t)
	s.ok(s.outside().Exec("CREATE TABLE theirs (note); INSERT INTO theirs VALUES ('to ann@example.com')"))
	s.equal(must(s.db.Remnants(t.Context(), listOf("ann@example.com"))), "[the table shop.theirs, which another program made]")
}

func TestScrubSaysWhenAReaderKeepsTheLog(t *testing.T) {
	s := newShop(t)
	s.load(into(record.Append), "id:long", row{1, 1})
	reader := s.outside()
	s.ok(reader.Exec("BEGIN; SELECT * FROM t"))
	s.refused(s.db.Scrub(t.Context()), fault.Temporary, "still reading")
	s.ok(reader.Rollback())
	s.ok(s.db.Scrub(t.Context()))
	s.equal(fileSize(s.db.path+walSuffix), "0")
}
