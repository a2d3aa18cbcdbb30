package warehouse

import (
	"errors"
	"reflect"
	"testing"

	"sluice/db/record"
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
