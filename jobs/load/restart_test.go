package load

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"sluice/db/record"
)

// randomInput returns files in which fields appear, and columns change their spelling, at random rows.
func randomInput(random *rand.Rand) (texts []string) {
	spellings := [][]string{
		{"1", "1.5", "XL"}, {"NA", "7", "n/a"}, {"05/06/2027", "19/06/2027", "01/02/2027"}, {"05/06/2027", "06/19/2027", "19/06/2027"},
		{"1,234", "1,5", "7"}, {"1,234", "8.50", "9007199254740993"}, {"", "2027-01-02", "2027-01-02 03:04:05"}, {"1790000001", "1790000001000", "soon"},
	}
	type column struct {
		name      string
		spellings []string
		// from has the row at which the field appears, and those at which its spelling changes.
		from [3]int
	}
	const rows = 400
	var columns []column
	for _, name := range []string{"a", "B", "b", "time"}[:2+random.IntN(3)] {
		early := random.IntN(rows / 2)
		columns = append(columns, column{name, spellings[random.IntN(len(spellings))], [3]int{random.IntN(2) * random.IntN(rows/2), early, early + random.IntN(2*rows)}})
	}
	asJSON, files := random.IntN(2) == 0, 1+random.IntN(8)
	for file := range files {
		var text strings.Builder
		first := file * rows / files
		for row := first; row < (file+1)*rows/files; row++ {
			key := fmt.Sprint(random.IntN(rows))
			if random.IntN(300) == 0 {
				key = []string{"", "NA", "k"}[random.IntN(3)]
			}
			// A long value makes batches short.
			names, values := []string{"id", "pad"}, []string{key, strings.Repeat("x", 16<<10)}
			for _, c := range columns {
				value := c.spellings[0]
				for i, from := range c.from {
					if row >= from {
						value = c.spellings[i]
					}
				}
				if first >= c.from[0] || asJSON && row >= c.from[0] {
					names, values = append(names, c.name), append(values, value)
				}
			}
			if row == first && !asJSON {
				text.WriteString(strings.Join(names, "\t") + "\n")
			}
			if asJSON {
				text.WriteString(jsonLine(names, values))
			} else {
				text.WriteString(strings.Join(values, "\t") + strings.Repeat("\textra", random.IntN(400)/399) + "\n")
			}
		}
		texts = append(texts, text.String())
	}
	return texts
}

func jsonLine(names, values []string) string {
	var pairs []string
	for i, value := range values {
		if value == "" || strings.Trim(value, "0123456789.") != "" {
			value = `"` + value + `"`
		}
		pairs = append(pairs, `"`+names[i]+`":`+value)
	}
	return "{" + strings.Join(pairs, ",") + "}\n"
}

func TestStartingOverEarlyChangesNoResult(t *testing.T) {
	s, random := newShop(t), rand.New(rand.NewPCG(7, 3))
	defer func(share float64) { spareShare = share }(spareShare)
	shortcuts := 0
	for round := range 16 {
		texts, existing := randomInput(random), []string{"", "", "id,a,b\n1,2,x", "id,a\n1,2027-01-01"}[random.IntN(4)]
		request := out(Output{ColumnOptions: map[string]ColumnOption{"pad": {Drop: true}}})
		request.SkipInvalid, request.InferTime = random.IntN(4) > 0, random.IntN(2) == 0
		if random.IntN(2) == 0 {
			request.Output.Mode, request.Output.MergeKeys = record.Merge, []string{"id", "a"}[:1+random.IntN(2)]
		}
		var results [2]string
		var parsed [2]int
		for i, share := range []float64{-1, 0.5} {
			s.fresh()
			if existing != "" {
				s.load(Request{}, existing)
			}
			spareShare, request.Amend = share, func(b *record.Batch) { parsed[i] += b.Len() }
			entry, err := s.try(request, texts...)
			// A failing load may name either of two faults, and a late column may stand on either side of time.
			columns := slices.DeleteFunc(s.grid().Columns, func(c record.Column) bool { return c == timeColumn })
			results[i] = fmt.Sprint(entry.Counts, columns, s.show())
			if err == nil {
				results[i] += fmt.Sprint(s.rejects)
			}
		}
		if results[0] != results[1] {
			t.Fatalf("round %d gives\n%s\nand with the shortcut\n%s", round, results[0], results[1])
		}
		if parsed[1] < parsed[0] {
			shortcuts++
		}
	}
	if shortcuts == 0 {
		t.Error("no load took the shortcut")
	}
}

func TestALateTypeSparesWritingTheRowsTwice(t *testing.T) {
	s := newShop(t)
	line := "1," + strings.Repeat("x", 1000) + "\n"
	rows := "n,pad\n" + strings.Repeat(line, lookAheadFrom/len(line)+1)
	request := out(Output{ColumnOptions: map[string]ColumnOption{"pad": {Drop: true}}})
	for last, want := range map[string]bool{"2,x": false, "0.5,x": false, "XL,x": true} {
		request.Files = files(rows + last)
		r, err := newReading(request, nil)
		s.ok(err)
		if r.endsInOtherTypes(t.Context()) != want {
			t.Errorf("an ending of %s does not give %t", last, want)
		}
	}
	s.fresh()
	request.Files = nil
	s.load(request, rows+"XL,x")
	s.says(s.show(), "n:string; 1; 1;", "; XL")
}
