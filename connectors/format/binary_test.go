package format

import (
	"bytes"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/vmihailenco/msgpack/v5"
	"github.com/xuri/excelize/v2"
)

func must(t testing.TB, errs ...error) {
	t.Helper()
	for _, err := range errs {
		if err != nil {
			t.Fatal(err)
		}
	}
}

func packed(t testing.TB, values ...any) string {
	var out bytes.Buffer
	encoder := msgpack.NewEncoder(&out)
	encoder.SetSortMapKeys(true)
	must(t, encoder.EncodeMulti(values...))
	return out.String()
}

func TestMessagePack(t *testing.T) {
	type object = map[string]any
	one := object{"a": 1}
	check(t, []example{
		{name: "values", want: `a|b|c|d|e|f|g|h / -5|18446744073709551615|0.1|true|~|é|\xff00|2026-09-21T14:13:20.5Z`, data: packed(t, object{
			"a": -5, "b": uint64(math.MaxUint64), "c": float32(0.1), "d": true, "e": nil, "f": []byte("é"), "g": []byte{255, 0}, "h": time.Unix(1790000000, 5e8),
		})},
		{name: "nested", data: packed(t, object{"a": []any{"x\"", map[int]any{7: 2.0}, nil}}), want: `a / ["x\"",{"7":2.0},null]`},
		{name: "array of records", data: packed(t, []any{one, one}, one), want: "a / 1 / 1 / 1"},
		{name: "rejects", data: packed(t, one, "text", object{"a": "\xff"}, one), want: "a / 1 / 1 !2 !3"},
		{name: "cut off", data: packed(t, one) + "\x81\xa1a", want: "error: cut off at record 2"},
		{name: "unused code", data: "\x81\xa1a\xc1", want: "error: not valid MessagePack"},
	})
}

// workbook writes sheets of rows, and applies number formats by cell of the last.
func workbook(t testing.TB, from1904 bool, formats map[string]string, sheets ...[][]any) string {
	book := excelize.NewFile()
	must(t, book.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: &from1904}))
	var name string
	for i, rows := range sheets {
		name = "Sheet" + string(rune('1'+i))
		_, err := book.NewSheet(name)
		for j, row := range rows {
			cell, _ := excelize.CoordinatesToCellName(1, j+1)
			must(t, err, book.SetSheetRow(name, cell, &row))
		}
	}
	for cell, code := range formats {
		style := excelize.Style{NumFmt: map[string]int{"mm-dd-yy": 14, "d-mmm": 16}[code]}
		if style.NumFmt == 0 {
			style.CustomNumFmt = &code
		}
		id, err := book.NewStyle(&style)
		must(t, err, book.SetCellStyle(name, cell, cell, id))
	}
	out, err := book.WriteToBuffer()
	must(t, err)
	return out.String()
}

func TestWorkbooks(t *testing.T) {
	dates := map[string]string{"A2": "d-mmm", "B2": "mm-dd-yy"}
	formats := map[string]string{"A2": "yyyy-mm-dd hh:mm", "B2": "h:mm AM/PM", "C2": "[h]:mm", "D2": "00000", "E2": `0.0 "days";[Red]0.0`, "F2": "d/m/yy"}
	stock, notes := [][]any{{"a", "b"}, {"x", 1}}, [][]any{{"Read me"}, {"first"}}
	check(t, []example{
		{name: "1900 dates", data: workbook(t, false, dates, [][]any{{"a", "b"}, {46427, 46427}}), want: "a|b / 2027-02-09|2027-02-09"},
		{name: "1904 dates", data: workbook(t, true, dates, [][]any{{"a", "b"}, {44965, 44965}}), want: "a|b / 2027-02-09|2027-02-09"},
		{name: "formats", data: workbook(t, false, formats, [][]any{{"a", "b", "c", "d", "e", "f"}, {46427.75, 0.5, 1.5, 420, 2.25, 59}}),
			want: "a|b|c|d|e|f / 2027-02-09T18:00:00|12:00:00|36:00:00|00420|2.25|1900-02-28"},
		{name: "title and margin", data: workbook(t, false, nil, [][]any{{nil, "Stock"}, {}, {nil, "a", "b"}, {nil, "007", true}, {nil, "x\ry"}}), want: "a|b / 007|true / x\ry|~"},
		{name: "rich text and formulas", want: "東京|a\rb / 3|#N/A !3", data: sheetOf(t,
			`<row><c t="s"><v>0</v></c><c t="inlineStr"><is><t>a_x000D_b</t></is></c></row>`+
				`<row><c><f>1+2</f><v>3.0</v></c><c t="e"><v>#N/A</v></c></row><row><c><f>A2</f><v/></c></row>`)},
		{name: "any spelling of XML", want: "a<b|c\nd / 1|x>y", data: sheetOf(t, `<!-- <row> --><x:row r='1'><x:c t = 'str' note=">"><x:v>a&lt;&#98;</x:v></x:c>`+
			"<c t=\"inlineStr\"><is><t>c\r\nd</t></is></c></x:row><row/>"+`<row><c><v> 1 </v></c><c t="str"><v><![CDATA[x>]]>y</v></c><c/></row>`)},
		{name: "totals beside the table", data: workbook(t, false, nil, [][]any{{nil, "a", "b"}, {nil, 1, 2}, {nil, 3, 4}, {"Total", 4, 6}}), want: "a|b / 1|2 / 3|4"},
		{name: "notes first", data: workbook(t, false, nil, notes, stock), want: "a|b / x|1"},
		{name: "chosen sheet", data: workbook(t, false, nil, notes, stock), want: "Read me / first", settings: Settings{Sheet: "sheet1"}},
		{name: "missing sheet", data: workbook(t, false, nil, stock), want: "a|b / x|1 ?sheet", settings: Settings{Sheet: "May"}},
		{name: "saved as CSV last time", data: workbook(t, false, nil, stock), want: "a|b / x|1", settings: Settings{Type: CSV}},
		{name: "cut off", data: workbook(t, false, nil, stock)[:900], want: "error: cut off"},
		{name: "not a workbook", data: "a,b", want: "error: in.parser.type", settings: Settings{Type: Excel}},
	})
}

func TestSheets(t *testing.T) {
	got, err := Sheets(inMemory("data", []byte(workbook(t, false, nil, [][]any{{"a"}}, nil))))
	if want := []Sheet{{Name: "Sheet1"}, {Name: "Sheet2", Empty: true}}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
	if got, err := Sheets(inMemory("data", []byte("a,b"))); err == nil {
		t.Errorf("a CSV file has %v, %v", got, err)
	}
}

func TestCellsMergedDownAColumnArePointedOut(t *testing.T) {
	rows := `<row><c t="str"><v>a</v></c></row><row><c><v>1</v></c></row><mergeCell ref="A1:B1"/><mergeCell ref="A2:A3"/>`
	if got := mustRead(t, inMemory("data", []byte(sheetOf(t, rows))), Settings{}); len(got.notes) != 1 || !strings.Contains(got.notes[0].Text, "A2:A3") {
		t.Errorf("notes = %v", got.notes)
	}
}

type parquetPart struct {
	Name  string  `parquet:"name"`
	Sizes []int32 `parquet:"sizes,list"`
}

type parquetRow struct {
	ID    uint64           `parquet:"id"`
	Price int64            `parquet:"price,decimal(2:18)"`
	Day   int32            `parquet:"day,date"`
	At    time.Time        `parquet:"at,timestamp(microsecond)"`
	Note  *string          `parquet:"note"`
	Parts []parquetPart    `parquet:"parts,list"`
	Stock map[string]int64 `parquet:"stock"`
}

func parquetOf(t testing.TB, rows ...parquetRow) string {
	var out bytes.Buffer
	must(t, parquet.Write(&out, rows, parquet.MaxRowsPerRowGroup(1000), parquet.PageBufferSize(512), parquet.Compression(&parquet.Snappy)))
	return out.String()
}

func TestParquet(t *testing.T) {
	const (
		header = "id|price|day|at|note|parts|stock"
		rows   = ` / 18446744073709551615|-0.50|1969-12-31|2026-09-21T14:13:20.000001Z|x|[{"name":"a","sizes":[1,2]},{"name":"b","sizes":[]}]|{"k":3}` +
			` / 0|0.00|1970-01-01|1970-01-01T00:00:00Z|~|[]|{}`
	)
	var many []parquetRow
	for range 2600 {
		many = append(many,
			parquetRow{math.MaxUint64, -50, -1, time.Unix(1790000000, 1000), new("x"), []parquetPart{{"a", []int32{1, 2}}, {"b", nil}}, map[string]int64{"k": 3}},
			parquetRow{At: time.Unix(0, 0)})
	}
	two := parquetOf(t, many[:2]...)
	check(t, []example{
		{name: "values", data: two, want: header + rows},
		{name: "many groups", data: parquetOf(t, many...), want: header + strings.Repeat(rows, 2600)},
		{name: "no rows", data: parquetOf(t), want: header, settings: Settings{Type: Parquet}},
		{name: "gzipped", data: gzipped(t, two), want: header + rows},
		{name: "cut off", data: two[:len(two)-9], want: "error: damaged"},
	})
}

// A short file is left to the decoder, and a long one is read in place.
func TestMessagePackReadsAlikeAtAnyLength(t *testing.T) {
	values := []any{
		nil, true, false, 0, 127, -32, -33, uint8(200), uint16(60000), uint32(math.MaxUint32), uint64(math.MaxUint64), 0.1, float32(0.1),
		"", "é", strings.Repeat("x", 255), strings.Repeat("x", 256), "\xff", []byte{255}, []any{1},
	}
	var data string
	var want reading
	for i := range 3 * len(values) {
		one := "\x83" + packed(t, "a", values[i%len(values)], "b", i, []string{"c", "c", "\xff"}[i%3], values[(i+1)%len(values)])
		alone := mustRead(t, inMemory("data.msgpack", []byte(one)), Settings{})
		data, want.rows, want.rejects = data+one, append(want.rows, alone.rows...), append(want.rejects, alone.rejects...)
	}
	got := mustRead(t, inMemory("data.msgpack", []byte(data)), Settings{})
	if len(want.rows) == 0 || !reflect.DeepEqual(got.rows, want.rows) || len(got.rejects) != len(want.rejects) {
		t.Fatalf("got %v, want %v", got, want)
	}
}
