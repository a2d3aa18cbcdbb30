package jsonfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"sluice/connectors/format/note"
	"sluice/connectors/format/text"
	"sluice/db/record"
)

func read(data string, layout Layout, window int) (*record.Batch, error) {
	b := new(record.Batch)
	return b, NewReader(text.NewWindow(strings.NewReader(data), window), layout, new(note.List)).Fill(b)
}

func trace(data string, layout Layout, window int) string {
	b, err := read(data, layout, window)
	out := fmt.Sprint(b.Lines, b.Rejects, err)
	for i := range b.Len() {
		out += fmt.Sprint(b.Row(i))
	}
	return out
}

func checkEveryWindow(t *testing.T, data string) {
	for _, layout := range []Layout{{Lines: true}, {Flatten: true}, {Flatten: true, Root: Path{"a"}, Escapes: Unescape}} {
		want := trace(data, layout, len(data)+1)
		for size := 1; size <= min(len(data), 64); size++ {
			if got := trace(data, layout, size); got != want {
				t.Fatalf("%q in %+v, window %d:\ngot  %s\nwant %s", data, layout, size, got, want)
			}
		}
	}
}

func TestWindowSizeNeverMatters(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	pieces := []string{`{"a":12}`, `{"b":"\ud83d\ude00é"}`, `{"a":[{"c":true}, {"d":"\q"}]}`, "\n", "\n", "\r\n", "\r", " ", "[", "]", ",", `{"a":`, "}", "-1.5e3", "null", `"`, `{"e":[NaN],"f":-Infinity}`}
	for range 1000 {
		data := ""
		for range random.IntN(8) {
			data += pieces[random.IntN(len(pieces))]
		}
		checkEveryWindow(t, data)
	}
}

func FuzzReader(f *testing.F) {
	for _, seed := range []string{`"a\u00e9\n"`, `[1, {"a": -0.5e+3}, null]`, "true}\n{\"a\":1", `"\ud83d\ude00"`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, value string) {
		if !utf8.ValidString(value) || len(value) > 900 || strings.Contains(value, "NaN") || strings.Contains(value, "Infinity") {
			return
		}
		data := `{"a":` + value + `}`
		checkEveryWindow(t, data)
		b, err := read(data, Layout{}, 16)
		if accepted := errors.Is(err, io.EOF) && b.Len()+len(b.Rejects) == 1; accepted != json.Valid([]byte(data)) {
			t.Fatalf("accepted is %v: %v", accepted, err)
		}
		if b.Len() != 1 || !json.Valid([]byte(value)) {
			return
		}
		var compact bytes.Buffer
		_ = json.Compact(&compact, []byte(value))
		want := compact.String()
		if want[0] == '"' || want == "null" {
			want = ""
			_ = json.Unmarshal([]byte(value), &want)
		}
		if got := b.Row(0)[0].Text; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
