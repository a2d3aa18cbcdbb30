package encode

import (
	"strings"
	"testing"

	"sluice/db/record"
)

func TestTextThatSpellsTheNullIsQuoted(t *testing.T) {
	batch := Header([]record.Column{{Name: "NULL"}, {Name: "a"}, {Name: "b"}})
	batch.Vectors[1].Cells[0] = record.Cell{Kind: record.Null}
	var out strings.Builder
	file := File{Format: CSV, NoHeader: true, CRLF: true, Null: "NULL", Rows: func(write Writer) error { return write(batch) }}
	if err := file.Stream(&out); err != nil || out.String() != "\"NULL\",NULL,b\r\n" {
		t.Errorf("got %q and %v", out.String(), err)
	}
}
