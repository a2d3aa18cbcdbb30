package load

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"sluice/db/record"
	"sluice/db/storage"
	"sluice/jobs/load/convert"
)

func TestPreviewAgreesWithTheTable(t *testing.T) {
	s := newShop(t)
	text := "Size,due,zip,secret,time\n" + many("8.50,01/02/2024,12345,true,1700000000\n") + "ragged\nXL,01/02/2024,7,false,1700000001\n"
	r := Request{Files: files(text), Start: loadStart, SkipInvalid: true, Output: Output{
		ColumnOptions: map[string]ColumnOption{"zip": {Type: record.String, Name: "postcode"}, "secret": {Drop: true}},
	}}
	sample, err := Preview(t.Context(), r, Scope{Rows: 2})
	s.ok(err)
	entry, table := s.load(r), s.grid()
	table.Rows = table.Rows[:2]
	if !reflect.DeepEqual(sample.Grid, table) || sample.Counts != entry.Counts || !reflect.DeepEqual(sample.Rejects, s.rejects) {
		t.Errorf("preview %+v\ntable %+v, %+v", sample, table, entry.Counts)
	}
	want := []SampleField{
		{Key: "Size", Column: "size", Guessed: record.String, Type: record.String, Examples: []string{"8.50", "XL"},
			Remarks: []string{`is kept as text: "XL" on line 4203 is not like the values around it`}},
		{Key: "due", Column: "due", Guessed: record.String, Type: record.String, Examples: []string{"01/02/2024"}, Choices: []convert.Choice{
			{Type: record.Date, Format: record.DayFirst, Label: "01/02/2024 is 2024-02-01"},
			{Type: record.Date, Format: record.MonthFirst, Label: "01/02/2024 is 2024-01-02"},
		}, Remarks: []string{`is kept as text: "01/02/2024" may be 2024-02-01 or 2024-01-02, and no value settles it`}},
		{Key: "zip", Column: "postcode", Guessed: record.Long, Type: record.String, Examples: []string{"12345", "7"}},
		{Key: "secret", Column: "secret", Dropped: true, Guessed: record.Boolean, Type: record.Boolean, Examples: []string{"true", "false"}},
		{Key: "time", Column: "time", Guessed: record.Long, Type: record.Long, Examples: []string{"1700000000", "1700000001"}},
	}
	if !reflect.DeepEqual(sample.Fields, want) || sample.TimeFrom != "time" || sample.Parser.Delimiter != "," || sample.Partial {
		t.Errorf("sample = %+v", sample)
	}
	encoded, err := json.Marshal(sample)
	s.ok(err)
	var decoded Sample
	s.ok(json.Unmarshal(encoded, &decoded))
	for i := range sample.Log {
		sample.Log[i].Cause = 0 // It is only for alerts, and is not sent.
	}
	if !reflect.DeepEqual(decoded, sample) {
		t.Errorf("after JSON: %+v", decoded)
	}
}

func TestPreviewShowsWhatDoesNotFitTheTable(t *testing.T) {
	s := newShop(t)
	s.load(Request{}, "zip\n12345")
	table, err := s.db.Table(t.Context(), s.table)
	s.ok(err)
	sample, err := Preview(t.Context(), Request{Files: files("zip\n0420\n7"), Start: loadStart}, Scope{Table: &table, Rows: 10})
	s.ok(err)
	if show(sample.Grid) != "zip:long; 7" || len(sample.Rejects) != 1 || sample.Fields[0].Guessed != record.String {
		t.Errorf("sample = %+v", sample)
	}
	s.holds("zip:long; 12345")
}

func TestPreviewStopsAtItsLimit(t *testing.T) {
	megabyte := file("part.csv", "a,b\n"+strings.Repeat("1,"+strings.Repeat("x", 1022)+"\n", 1024))
	var r Request
	for range 80 {
		r.Files = append(r.Files, megabyte)
	}
	sample, err := Preview(t.Context(), r, Scope{Rows: 1})
	if err != nil || !sample.Partial || sample.Counts.Read > 70*1024 {
		t.Errorf("err %v, partial %v, counts %+v", err, sample.Partial, sample.Counts)
	}
}

func TestAPreviewRefusesWhatAQueryFills(t *testing.T) {
	s := newShop(t)
	for noun, materialized := range map[string]bool{"is a view": false, "is a derived table": true} {
		table := storage.Table{Name: "kept", Definition: &storage.Definition{SQL: "SELECT 1 id", Materialized: materialized}}
		sample, err := Preview(t.Context(), Request{Files: files("id\n1\n"), Start: loadStart}, Scope{Database: s.db, Table: &table})
		s.ok(err)
		s.says(sample.Effect.Refusal, noun)
	}
}
