package encode

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"sluice/db/fault"
	"sluice/db/record"
)

// oneRow is a file of one row. A column's type follows its name, after a colon.
func oneRow(format Format, names string, cells func(b *record.Batch) []record.Cell) File {
	file := File{Format: format}
	for name := range strings.FieldsSeq(names) {
		name, columnType, _ := strings.Cut(name, ":")
		file.Columns = append(file.Columns, record.Column{Name: name, Type: record.Type(columnType)})
	}
	file.Rows = func(write Writer) error {
		b := &record.Batch{Lines: []int64{1}}
		for _, cell := range cells(b) {
			b.Vectors = append(b.Vectors, record.Vector{Cells: []record.Cell{cell}})
		}
		return write(b)
	}
	return file
}

func text(b *record.Batch, s string) record.Cell { return b.Store(record.Text, []byte(s)) }

func stream(t *testing.T, file File) *bytes.Buffer {
	t.Helper()
	var out bytes.Buffer
	if err := file.Stream(&out); err != nil {
		t.Fatal(err)
	}
	return &out
}

func TestTextFormats(t *testing.T) {
	file := oneRow(CSV, "=a n n none empty j", func(b *record.Batch) []record.Cell {
		return []record.Cell{text(b, "=1+\"é\"\n"), record.IntCell(-9007199254740993), record.BoolCell(true), {}, text(b, ""), b.Store(record.Nested, []byte("[1.50,\n2]"))}
	})
	const rest = "1+\"\"é\"\"\n\",-9007199254740993,true,,\"\",\"[1.50,\n2]\"\n"
	for _, c := range []struct {
		format       Format
		spreadsheets bool
		want         string
	}{
		{CSV, false, "=a,n,n,none,empty,j\n\"=" + rest},
		{CSV, true, "'=a,n,n,none,empty,j\n\"'=" + rest},
		{JSONLines, true, `{"=a":"=1+\"é\"\n","n":-9007199254740993,"n_2":true,"none":null,"empty":"","j":[1.50,2]}` + "\n"},
	} {
		file.Format, file.ForSpreadsheets = c.format, c.spreadsheets
		if got := stream(t, file).String(); got != c.want {
			t.Errorf("got  %q\nwant %q", got, c.want)
		}
	}
}

func TestAWorkbookReadsBackExactly(t *testing.T) {
	file := oneRow(Excel, "formula none long id half ok odd day:date at:timestamp tokyo:timestamp old:date inf", func(b *record.Batch) []record.Cell {
		return []record.Cell{
			text(b, "=1<2"), {}, record.IntCell(999999999999999), record.IntCell(9007199254740993), record.FloatCell(0.5), record.BoolCell(true),
			text(b, " \x01_x0041_\r\n"), text(b, "2026-09-21"), text(b, "2026-09-21 14:13:20"), text(b, "2026-09-21 23:13:20+09:00"),
			text(b, "1899-12-31"), record.FloatCell(math.Inf(1)),
		}
	})
	book, err := excelize.OpenReader(stream(t, file))
	if err != nil {
		t.Fatal(err)
	}
	rows, err := book.GetRows("Sheet1")
	const want = `["=1<2" "" "999999999999999" "9007199254740993" "0.5" "TRUE" " \x01_x0041_\r\n" "2026-09-21" "2026-09-21 14:13:20" "2026-09-21 23:13:20+09:00" "1899-12-31" "+Inf"]`
	if err != nil || len(rows) != 2 || fmt.Sprintf("%q", rows[1]) != want {
		t.Errorf("got %q (%v)\nwant %s", rows, err, want)
	}
	for _, cell := range []string{"A2", "D2"} {
		if kind, err := book.GetCellType("Sheet1", cell); kind != excelize.CellTypeInlineString {
			t.Errorf("%s has type %d (%v), not text", cell, kind, err)
		}
	}
}

func TestExcelsLimitsAreRefused(t *testing.T) {
	for value, fits := range map[string]bool{strings.Repeat("é", 32767): true, strings.Repeat("😀", 16384): false} {
		err := oneRow(Excel, "a", func(b *record.Batch) []record.Cell { return []record.Cell{text(b, value)} }).Stream(io.Discard)
		if fits != (err == nil) {
			t.Errorf("%d bytes: %v", len(value), err)
		}
	}
	last := &sheet{out: io.Discard, rows: maxSheetRows - 1}
	row := &record.Batch{Lines: []int64{1}}
	if last.write(row) != nil || fault.KindOf(last.write(row)) != fault.TooLarge || Excel.Check(maxSheetRows-1) != nil || Excel.Check(maxSheetRows) == nil {
		t.Error("the limit on rows is not at the last one of a sheet")
	}
}
