package record

import (
	"math"
	"math/rand/v2"
	"reflect"
	"strconv"
	"strings"
	"testing"
)

func TestLateVectorIsNullInEarlierRowsAfterReuse(t *testing.T) {
	var b Batch
	b.AddVector(Field{Name: "a"})
	b.Vectors[0].Cells = append(b.Vectors[0].Cells, IntCell(1), IntCell(2))
	b.Reset()
	b.Lines = append(b.Lines, 1, 2)
	late := b.AddVector(Field{Name: "late"})
	if got := b.Vectors[late].Cells; !reflect.DeepEqual(got, []Cell{{}, {}}) {
		t.Errorf("cells = %v, want two nulls", got)
	}
}

func TestKeepRemovesRowsFromEveryVector(t *testing.T) {
	b := Batch{Lines: []int64{1, 2, 3}}
	b.Vectors = []Vector{{Cells: []Cell{IntCell(1), IntCell(2), b.Store(Text, []byte("x"))}}}
	b.Keep([]bool{false, false, true})
	if b.Len() != 1 || b.Lines[0] != 3 || b.Row(0)[0] != (Value{Text, "x"}) {
		t.Errorf("lines %v, row %v", b.Lines, b.Row(0))
	}
}

func TestCellsAsJSON(t *testing.T) {
	var b Batch
	for want, cell := range map[string]Cell{
		`null`:                {},
		`true`:                BoolCell(true),
		`9100000000000000001`: IntCell(9100000000000000001),
		`2.0`:                 FloatCell(2),
		`1e+21`:               FloatCell(1e21),
		`"+Inf"`:              FloatCell(math.Inf(1)),
		`"<a \"b\">"`:         b.Store(Bare, []byte(`<a "b">`)),
		`{"a":1.50}`:          b.Store(Nested, []byte(`{"a":1.50}`)),
	} {
		if got := string(b.AppendJSON(nil, cell)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestDoublesAreSpelledAsShortAsTheyReadBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200_000 {
		digits := float64(random.Int64N(int64(math.Pow10(1+random.IntN(17)))) + 1)
		f := math.Copysign(digits/math.Pow10(random.IntN(7)), random.NormFloat64())
		if random.IntN(4) == 0 {
			f = math.Nextafter(f, math.Inf(int(math.Copysign(1, f))))
		}
		want := strconv.FormatFloat(f, 'f', -1, 64)
		if !strings.Contains(want, ".") {
			want += ".0"
		}
		if got := string(appendFloat(nil, f)); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	}
}

func TestZoneTakesOnlyIANANames(t *testing.T) {
	for _, name := range ZoneNames() {
		if _, err := Zone(name); err != nil {
			t.Error(err)
		}
	}
	for _, name := range []string{"PST", "EST", "Local", "../etc/passwd"} {
		if _, err := Zone(name); err == nil {
			t.Errorf("%s was accepted", name)
		}
	}
	if _, err := Zone("America/Los Angeles"); err == nil || !strings.Contains(err.Error(), `"America/Los_Angeles"`) {
		t.Errorf("no suggestion in: %v", err)
	}
}
