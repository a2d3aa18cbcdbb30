package format

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"sluice/web/webtest/prereq"
)

func sample(t *testing.T, name string) File {
	data, err := os.ReadFile(prereq.Shared(t, "samples/"+name))
	must(t, err)
	return inMemory(name, data)
}

// eachPair reads every CSV file of a folder, with the answer that lies beside it.
func eachPair(t *testing.T, folder, ending string, pairs int, test func(t *testing.T, file File, answer []byte)) {
	paths, _ := filepath.Glob(filepath.Join(prereq.Shared(t, "samples/"+folder), "*.csv"))
	if len(paths) != pairs {
		t.Fatalf("%d files, want %d", len(paths), pairs)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			answer, err := os.ReadFile(strings.TrimSuffix(path, ".csv") + ending)
			must(t, err)
			test(t, sample(t, folder+"/"+filepath.Base(path)), answer)
		})
	}
}

func (r reading) objects() (objects []map[string]string) {
	for _, row := range r.rows {
		object := map[string]string{}
		for i, value := range row {
			object[r.fields[i].Name] = value.Text
		}
		objects = append(objects, object)
	}
	return objects
}

func TestCSVSpectrum(t *testing.T) {
	eachPair(t, "csv-spectrum", ".json", 11, func(t *testing.T, file File, answer []byte) {
		var want []map[string]string
		must(t, json.Unmarshal(answer, &want))
		if got := mustRead(t, file, Settings{}).objects(); !reflect.DeepEqual(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

func TestW3C(t *testing.T) {
	eachPair(t, "w3c-csvw", ".json", 7, func(t *testing.T, file File, answer []byte) {
		var want struct {
			Tables []struct {
				Row []struct{ Describes []map[string]string }
			}
		}
		must(t, json.Unmarshal(answer, &want))
		got, rows := mustRead(t, file, Settings{}).objects(), want.Tables[0].Row
		if len(got) != len(rows) {
			t.Fatalf("%d rows, want %d", len(got), len(rows))
		}
		for i, row := range rows {
			maps.DeleteFunc(got[i], func(_, value string) bool { return value == "" })
			if !maps.Equal(got[i], row.Describes[0]) {
				t.Errorf("got %q, want %q", got[i], row.Describes[0])
			}
		}
	})
}

func TestGuessesAgreeWithEmbulk(t *testing.T) {
	eachPair(t, "embulk-guess", "_guessed.yml", 13, func(t *testing.T, file File, answer []byte) {
		var theirs Settings
		must(t, yaml.Unmarshal(answer, &theirs))
		theirs.NullString = nil // null markers are settled with the types
		if got, want := mustRead(t, file, Settings{}), mustRead(t, file, theirs); got.String() != want.String() || len(got.rejects) > 0 {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

func TestSampleSizesAndLastRows(t *testing.T) {
	const book = "Unicode! Σ|~|~|~|~|~|~|~"
	for name, want := range map[string]struct {
		rows, columns int
		ending        string
		charset       string
	}{
		"real/StarWars.csv":                     {rows: 1186, columns: 38, ending: "?second_header_row", charset: "Windows-1252"},
		"real/FY09_EDU_Recipients_by_State.csv": {rows: 52, columns: 9, ending: "927|3|4,424"},
		"real/ne_1033_data.xlsx":                {rows: 1036, columns: 14},
		"shopify/products.csv":                  {rows: 300, columns: 44},
		"shopify/orders.csv":                    {rows: 4, columns: 74},
		"csvkit/test.xlsx":                      {rows: 5, columns: 8, ending: book},
		"csvkit/sheets.xlsx":                    {rows: 5, columns: 8, ending: book},
		"csvkit/test_skip_lines.xlsx":           {rows: 5, columns: 8, ending: book},
		"csvkit/test_utf16_big.csv":             {rows: 2, columns: 3, ending: "ʤ"},
		"csvkit/test_utf16_little.csv":          {rows: 2, columns: 3, ending: "ʤ"},
		"csvkit/test_utf8_bom.csv":              {rows: 2, columns: 3, ending: "ʤ"},
		"csvkit/test_latin1.csv":                {rows: 2, columns: 3, ending: "©", charset: "latin1"},
		"csvkit/mac_newlines.csv":               {rows: 2, columns: 3, ending: "Once upon\ra time|5|6"},
		"csvkit/bad.csv":                        {rows: 1, columns: 3, ending: "17 !2 !3"},
		"csvkit/testjson.json":                  {rows: 5, columns: 7},
		"csvkit/testjson_nested.json":           {rows: 2, columns: 5, ending: `"integer":63}}`},
		"csvkit/testjson_multiline.json":        {rows: 2, columns: 3, ending: "~|2|4"},
	} {
		got := mustRead(t, sample(t, name), Settings{Charset: want.charset})
		if len(got.rows) != want.rows || len(got.fields) != want.columns || !strings.HasSuffix(got.String(), want.ending) {
			t.Errorf("%s: %d rows, %d columns, the last %v", name, len(got.rows), len(got.fields), got.rows[len(got.rows)-1])
		}
	}
}
