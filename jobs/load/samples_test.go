package load

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"
	"golang.org/x/text/encoding/charmap"

	"sluice/connectors/format"
	"sluice/db/record"
	"sluice/web/webtest/prereq"
)

func TestPublishedSamplesLoadWithTheirValues(t *testing.T) {
	s := newShop(t)
	for folder, pairs := range map[string]int{"csv-spectrum": 11, "w3c-csvw": 7} {
		paths, _ := filepath.Glob(filepath.Join(prereq.Shared(t, "samples/"+folder), "*.csv"))
		if len(paths) != pairs {
			t.Fatalf("%s has %d pairs", folder, len(paths))
		}
		for _, path := range paths {
			text, err := os.ReadFile(path)
			s.ok(err)
			s.fresh()
			s.load(Request{Files: []format.File{file(filepath.Base(path), string(text))}})
			grid, want := s.grid(), expectedRows(s, strings.TrimSuffix(path, "csv")+"json")
			if len(grid.Rows) != len(want) {
				t.Fatalf("%s: %d rows, want %d", path, len(grid.Rows), len(want))
			}
			for row, values := range grid.Rows {
				for i, column := range grid.Columns {
					expected := want[row][strings.ReplaceAll(column.Field, " ", "%20")]
					if expected == "" {
						expected = want[row][column.Field]
					}
					if column.Format == record.MonthFirst {
						month, day, year := 0, 0, 0
						_, err := fmt.Sscanf(expected, "%d/%d/%d", &month, &day, &year)
						s.ok(err)
						expected = fmt.Sprintf("%d-%02d-%02d", year, month, day)
					}
					if column.Name != record.TimeColumn && values[i].Text != expected {
						t.Errorf("%s, row %d, %s: %q, want %q", path, row, column.Name, values[i].Text, expected)
					}
				}
			}
		}
	}
}

func TestReportedFilesGiveTheirCleanTables(t *testing.T) {
	s := newShop(t)
	for name, want := range map[string]map[string]string{
		"bank.csv":            {"amount____": "double -1120.5 310.0 -84.99"},
		"ads.csv":             {"cost": "double 812.4 70.15", "ctr": "double 0.03 0.0191", "clicks": "long 1204 96"},
		"money.csv":           {"amount": "double 1204.5 80.0 -15.0", "share": "double 0.125 0.03 0.005"},
		"versions.csv":        {"os_version": "string 17.1 17.10 17.2"},
		"store-orders.csv":    {"billing_zip": "string 02134  94110", "phone": "string +15550100  "},
		"rows-as-arrays.json": {"name": "string a b", "age": "long 3 4"},
		"keyed-by-id.json":    {"id": "string u1 u2 u3", "age": "long 3 4 5"},
	} {
		text, err := os.ReadFile(prereq.Shared(t, "samples/reported/"+name))
		s.ok(err)
		s.fresh()
		s.load(Request{Files: []format.File{file(name, string(text))}})
		grid, got := s.grid(), map[string]string{}
		for i, column := range grid.Columns {
			got[column.Name] = string(column.Type)
			for _, row := range grid.Rows {
				got[column.Name] += " " + row[i].Text
			}
		}
		for column, values := range want {
			if got[column] != values {
				t.Errorf("%s, %s: got %q, want %q", name, column, got[column], values)
			}
		}
	}
}

// expectedRows reads a list of objects, or the W3C's annotated table.
func expectedRows(s *shop, path string) (rows []map[string]string) {
	text, err := os.ReadFile(path)
	s.ok(err)
	if json.Unmarshal(text, &rows) == nil {
		return rows
	}
	var annotated struct {
		Tables []struct {
			Row []struct{ Describes []map[string]string }
		}
	}
	s.ok(json.Unmarshal(text, &annotated))
	for _, row := range annotated.Tables[0].Row {
		rows = append(rows, row.Describes[0])
	}
	return rows
}

func (s *shop) sample(name string) string {
	text, err := os.ReadFile(prereq.Shared(s.TB, "samples/"+name))
	s.ok(err)
	return string(text)
}

// rowsOf reads a sample with a library that Sluice does not read it with.
func (s *shop) rowsOf(name, charset string) [][]string {
	text := s.sample(name)
	if strings.HasSuffix(name, ".xlsx") {
		book, err := excelize.OpenReader(strings.NewReader(text))
		s.ok(err)
		rows, err := book.GetRows(book.GetSheetName(0), excelize.Options{RawCellValue: true})
		s.ok(err)
		return rows
	}
	if charset != "" {
		text, _ = charmap.Windows1252.NewDecoder().String(text) // every byte is valid in it
	}
	rows, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	s.ok(err)
	return slices.DeleteFunc(rows, func(row []string) bool { return strings.Join(row, "") == "" })
}

// means reports whether a stored value is the one that another reader's text stands for.
func means(got record.Value, t record.Type, text string) bool {
	number, err := strconv.ParseFloat(strings.ReplaceAll(text, ",", ""), 64)
	switch {
	case got.Kind == record.Null:
		return text == ""
	case t == record.Long || t == record.Double:
		stored, _ := strconv.ParseFloat(got.Text, 64)
		return err == nil && stored == number
	case t == record.Boolean:
		return strings.EqualFold(got.Text, text)
	case t == record.Date || t == record.Timestamp:
		at, _ := excelize.ExcelDateToTime(number, false)
		for _, layout := range []string{time.DateOnly, "2006-01-02T15:04:05", "2006-01-02 15:04:05 -0700", time.RFC3339} {
			if parsed, err := time.Parse(layout, text); err == nil {
				at = parsed
			}
		}
		return got.Text == at.UTC().Format(time.DateTime) || got.Text+" 00:00:00" == at.Format(time.DateTime)
	}
	return got.Text == text || got.Text == "0"+text && strings.Contains(text, ":")
}

func TestRealSamplesMatchAnotherReaderCellByCell(t *testing.T) {
	s := newShop(t)
	for _, c := range []struct{ name, answer, charset, typed string }{
		{name: "real/FY09_EDU_Recipients_by_State.csv", typed: "code:string montgomery_gi_bill_active_duty:long"},
		{name: "real/StarWars.csv", charset: "Windows-1252", typed: "respondentid:long"},
		{name: "real/ne_1033_data.xlsx", typed: "ship_date:timestamp"},
		{name: "shopify/products.csv", typed: "variant_price:double"},
		{name: "shopify/orders.csv", typed: "processed_at:timestamp"},
		{name: "csvkit/test_no_leading_zeroes.csv", typed: "a:string b:string c:double"},
		{name: "csvkit/test.xlsx", answer: "testxlsx", typed: "date:date integer:long boolean:boolean float:double datetime:timestamp"},
		{name: "csvkit/sheets.xlsx", answer: "testxlsx", typed: "date:date"},
		{name: "csvkit/test_skip_lines.xlsx", answer: "testxlsx", typed: "date:date"},
		{name: "csvkit/test_date_format.csv", answer: "test_date_format", typed: "a:date"},
		{name: "csvkit/test_locale.csv", answer: "test_locale", typed: "a:double b:long"},
		{name: "csvkit/testjson.json", answer: "testjson", typed: "float:double datetime:timestamp boolean:boolean"},
		{name: "csvkit/testjson_multiline.json", answer: "testjson_multiline", typed: "a:long b:long d:long"},
	} {
		s.fresh()
		s.load(Request{Parser: format.Settings{Charset: c.charset, SecondHeaderRow: "keep"}, Files: []format.File{file(c.name, s.sample(c.name))}})
		answer := c.name
		if c.answer != "" {
			answer = "csvkit/" + c.answer + "_converted.csv"
		}
		grid, want := s.grid(), s.rowsOf(answer, c.charset)[1:]
		s.says(show(record.Grid{Columns: grid.Columns}), c.typed)
		if len(grid.Rows) != len(want) {
			t.Fatalf("%s: %d rows, want %d", c.name, len(grid.Rows), len(want))
		}
		for row, values := range grid.Rows {
			texts := slices.Concat(want[row], make([]string, len(values)))
			for i, column := range grid.Columns {
				if column.Name == record.TimeColumn {
					continue
				}
				if !means(values[i], column.Type, texts[0]) {
					t.Fatalf("%s, row %d, %s: %q, want %q", c.name, row, column.Name, values[i].Text, texts[0])
				}
				texts = texts[1:]
			}
			if rest := strings.Join(texts, ""); rest != "" {
				t.Fatalf("%s, row %d: %q was not loaded", c.name, row, rest)
			}
		}
	}
}
