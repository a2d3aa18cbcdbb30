package delimited

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"sluice/connectors/format/table"
	"sluice/connectors/format/text"
	"sluice/db/record"
)

// scanAll returns the rows, and a trace of everything else that the scanner said.
func scanAll(data string, dialect Dialect, window int) (rows [][]string, trace string) {
	s := NewScanner(text.NewWindow(strings.NewReader(data), window), dialect)
	var (
		b   record.Batch
		row table.Row
	)
	for {
		if err := s.Next(&b, &row); errors.Is(err, io.EOF) {
			return rows, trace
		} else if err != nil {
			return rows, trace + err.Error()
		}
		var texts []string
		for _, cell := range row.Cells {
			texts = append(texts, b.Value(cell).Text)
		}
		rows, trace = append(rows, texts), trace+fmt.Sprintln(row.Line, row.Flaw, string(row.Source))
	}
}

var dialects = []Dialect{
	{Delimiter: ",", Quote: '"'}, {Delimiter: "\t", Quote: '"', Escape: '\\', Trim: true}, {Delimiter: "|||", Quote: '"', Comment: "##"}, {},
	{Delimiter: "\t", Backslashes: true}, {Delimiter: Aligned, Quote: '"'},
}

func checkEveryWindow(t *testing.T, data string) {
	for _, dialect := range dialects {
		want, wantTrace := scanAll(data, dialect, len(data)+1)
		for size := 1; size <= min(len(data), 64); size++ {
			if got, trace := scanAll(data, dialect, size); !reflect.DeepEqual(got, want) || trace != wantTrace {
				t.Fatalf("%q in %+v, window %d:\ngot  %q %s\nwant %q %s", data, dialect, size, got, trace, want, wantTrace)
			}
		}
	}
}

func randomText(random *rand.Rand, pieces int) (text string) {
	for range random.IntN(pieces) {
		all := []string{"a", "long word", "é", ",", `"`, `"`, "\n", "\r\n", "\r", "\t", " ", "  ", `\`, "|", "|||", "##"}
		text += all[random.IntN(len(all))]
	}
	return text
}

func TestWindowSizeNeverMatters(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 1000 {
		checkEveryWindow(t, randomText(random, 20))
	}
}

func TestWrittenRowsReadBack(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for range 500 {
		var rows [][]string
		for range 1 + random.IntN(4) {
			rows = append(rows, []string{randomText(random, 5), "x" + randomText(random, 5), randomText(random, 5)})
		}
		var out strings.Builder
		if err := csv.NewWriter(&out).WriteAll(rows); err != nil {
			t.Fatal(err)
		}
		if got, _ := scanAll(out.String(), dialects[0], 1+random.IntN(50)); !reflect.DeepEqual(got, rows) {
			t.Fatalf("got %q, want %q", got, rows)
		}
	}
}

func FuzzScanner(f *testing.F) {
	f.Add("a,\"b\"\"\n\",c\r\n\"x\" y|||\t\"\\\"\"")
	f.Fuzz(func(t *testing.T, data string) {
		if strings.HasSuffix(data, endOfFileMark) {
			return // encoding/csv takes it for a value
		}
		checkEveryWindow(t, data)
		reader := csv.NewReader(strings.NewReader(data))
		reader.FieldsPerRecord = -1
		want, err := reader.ReadAll()
		if err != nil || strings.Contains(data, "\r") {
			return // encoding/csv takes no CR for a line end, and drops some
		}
		got, _ := scanAll(data, dialects[0], 64)
		blank := func(row []string) bool { return strings.TrimSpace(strings.Join(row, "")) == "" }
		got, want = slices.DeleteFunc(got, blank), slices.DeleteFunc(want, blank)
		if !slices.EqualFunc(got, want, slices.Equal) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
