package output

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"io"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/vmihailenco/msgpack/v5"
)

func pack[Row any](t testing.TB, rows ...Row) []byte {
	var packed bytes.Buffer
	for _, row := range rows {
		if err := msgpack.NewEncoder(&packed).Encode(row); err != nil {
			t.Fatal(err)
		}
	}
	return packed.Bytes()
}

func printed(t *testing.T, style Style, limit int, result []byte) string {
	t.Helper()
	var out strings.Builder
	if err := NewPrinter(&out, style, []string{"a", "b"}).PrintResult(bytes.NewReader(result), limit); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestFormats(t *testing.T) {
	result := pack(t, []any{int64(-1) << 63, `{"k":1}`}, []any{2.0, nil}, []any{"null", ""}, []any{"東京", "\x1b\t"})
	for style, want := range map[Style]string{
		{Format: CSV, Null: "null", Header: true}: "a,b\n-9223372036854775808,\"{\"\"k\"\":1}\"\n2.0,null\n\"null\",\n東京,\x1b\t\n",
		{Format: TSV}:  "-9223372036854775808\t{\"k\":1}\n2.0\t\nnull\t\"\"\n東京\t\"\x1b\t\"\n",
		{Format: JSON}: `[[-9223372036854775808,"{\"k\":1}"],` + "\n[2.0,null],\n" + `["null",""],` + "\n" + `["東京","\u001b\t"]]` + "\n",
		{Format: Table, Null: "-"}: `+----------------------+---------+
| a                    | b       |
+----------------------+---------+
| -9223372036854775808 | {"k":1} |
| 2.0                  | -       |
| null                 |         |
| 東京                 | ?\t     |
+----------------------+---------+
4 rows in set
`,
	} {
		if got := printed(t, style, 0, result); got != want {
			t.Errorf("%+v:\n%s\nwant\n%s", style, got, want)
		}
	}
	for format, want := range map[string]string{JSON: "[]\n", CSV: "a,b\n", Table: "0 rows in set\n"} {
		if got := printed(t, Style{Format: format, Header: true}, 0, nil); got != want {
			t.Errorf("no rows as %s: %q", format, got)
		}
	}
}

func TestAnyTextReadsBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"", "a", ",", "\t", "\n", `"`, `\`, " ", "é", "\u2028", "\x00", "null"}
	rows := make([][]string, 10_000)
	for i := range rows {
		rows[i] = make([]string, 2)
		for range 6 {
			rows[i][random.IntN(2)] += pieces[random.IntN(len(pieces))]
		}
	}
	result := pack(t, rows...)
	for format, delimiter := range map[string]rune{CSV: ',', TSV: '\t'} {
		reader := csv.NewReader(strings.NewReader(printed(t, Style{Format: format, Null: "null"}, 0, result)))
		reader.Comma, reader.LazyQuotes = delimiter, format == TSV
		if got, err := reader.ReadAll(); err != nil || !reflect.DeepEqual(got, rows) {
			t.Errorf("%s differs: %v", format, err)
		}
	}
	var got [][]string
	if err := json.Unmarshal([]byte(printed(t, Style{Format: JSON}, 9_000, result)), &got); err != nil || !reflect.DeepEqual(got, rows[:9_000]) {
		t.Errorf("json differs: %v", err)
	}
}

func TestAResultThatEndsWithinARowIsAnError(t *testing.T) {
	result := pack(t, []any{1000, "text"})
	for size := 1; size < len(result); size++ {
		if NewPrinter(io.Discard, Style{Format: CSV}, []string{"a", "b"}).PrintResult(bytes.NewReader(result[:size]), 0) == nil {
			t.Errorf("%d of %d bytes passed for a whole result", size, len(result))
		}
	}
}

func BenchmarkPrintResult(b *testing.B) {
	result := bytes.Repeat(pack(b, []any{1234567, "customer@example.com", 129.95, "2026-09-21 14:13:20", nil, 1790000000}), 100_000)
	for _, format := range []string{CSV, JSON} {
		b.Run(format, func(b *testing.B) {
			b.SetBytes(int64(len(result)))
			for b.Loop() {
				if err := NewPrinter(io.Discard, Style{Format: format}, make([]string, 6)).PrintResult(bytes.NewReader(result), 0); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
