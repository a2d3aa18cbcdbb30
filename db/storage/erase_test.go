package storage

import (
	"fmt"
	"testing"

	"sluice/db/fault"
	"sluice/db/record"
)

func TestEraseFollowsRenamedAndLostColumns(t *testing.T) {
	s, ctx := newShop(t), t.Context()
	s.load(into(record.Append), "contact:string", row{"ann@example.com", 1})
	lost := s.load(into(record.Replace), "id:long mail:string phone:string", row{1, "ann@example.com", "555", 1}, row{2, "bo@example.com", "556", 1})
	s.load(into(record.Merge, "id"), "id:long phone:string", row{1, "777", 1}, row{2, "778", 1})
	s.load(into(record.Truncate), "id:long mail:string", row{1, "ann@example.com", 1})
	s.ok(s.writer.RenameColumn(ctx, "t", "mail", "email"))

	ann := Subject{Table: "t", Column: "email", Value: "ann@example.com"}
	s.equal(must(s.db.FindErasure(ctx, ann)), "{1 2 true [] [shop.t]}")
	s.equal(must(s.writer.Erase(ctx, ann)), "{1 2 true [] [shop.t]}")
	s.equal(must(s.db.FindErasure(ctx, ann)), "{0 0 false [] [shop.t]}")
	s.equal(texts(s.outside(), fmt.Sprint("SELECT phone FROM ", keptName(lost.ID+1))), "[556]")
	for range 3 {
		s.ok(s.undo(s.newest()))
	}
	s.equal(row{s.query("SELECT * FROM t"), s.table().Rows}, "[2,bo@example.com,556,1 1]")
	s.refused(s.undo(lost.ID), fault.Conflict, "no longer")

	_, err := s.writer.Erase(ctx, Subject{Table: "t", Column: "mal", Value: "x"})
	s.refused(err, fault.Invalid, `did you mean "mail"`)
	_, err = s.writer.Erase(ctx, Subject{Table: "t", Column: "id", Value: "2x"})
	s.refused(err, fault.Invalid, "is a long")
	_, err = s.writer.Erase(ctx, Subject{Table: "t", Column: "mail"})
	s.refused(err, fault.Invalid, "empty")
}

func TestEraseReachesADeletedTable(t *testing.T) {
	s, ctx := newShop(t), t.Context()
	s.load(into(record.Append), "id:long", row{1, 1}, row{2, 1})
	s.ok(s.writer.DeleteTable(ctx, "t"))
	s.equal(must(s.writer.Erase(ctx, Subject{Table: "t", Column: "id", Value: "1"})), "{0 1 false [] [shop.t]}")
	s.ok(s.undo(must(s.db.DeletedTables(ctx))[0].ID))
	s.equal(s.query("SELECT * FROM t"), "2,1")
}

func TestEraseSaysWhenAReaderKeepsTheLog(t *testing.T) {
	s := newShop(t)
	s.load(into(record.Append), "id:long", row{1, 1})
	reader, subject := s.outside(), Subject{Table: "t", Column: "id", Value: "1"}
	s.ok(reader.Exec("BEGIN; SELECT * FROM t"))
	_, err := s.writer.Erase(t.Context(), subject)
	s.refused(err, fault.Temporary, "erase again")
	s.ok(reader.Rollback())
	must(s.writer.Erase(t.Context(), subject))
	s.equal(fileSize(s.db.path+walSuffix), "0")
}
