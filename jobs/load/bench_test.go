package load

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"sluice/connectors/format"
	"sluice/db/person"
)

const benchRows = 200_000

func benchFiles() map[string]format.File {
	var csv, lines strings.Builder
	csv.WriteString("id,created_at,day,email,city,quantity,price,latitude,paid,note\n")
	random := rand.New(rand.NewPCG(9, 10))
	for i := range benchRows {
		at := time.Unix(1790000000+int64(i), 0).UTC()
		values := []any{
			i, at.Format(time.RFC3339), at.Format(time.DateOnly), fmt.Sprintf("user%d@example.com", random.IntN(1e6)), "Springfield",
			random.IntN(100), random.Float64() * 1000, random.Float64()*180 - 90, i%3 == 0, "left at the door",
		}
		fmt.Fprintf(&csv, "%d,%s,%s,%s,%s,%d,%.2f,%.6f,%t,%s\n", values...)
		fmt.Fprintf(&lines, `{"id":%d,"created_at":%q,"day":%q,"email":%q,"city":%q,"quantity":%d,"price":%.2f,"latitude":%.6f,"paid":%t,"note":%q}`+"\n", values...)
	}
	return map[string]format.File{"csv": file("orders.csv", csv.String()), "jsonl": file("orders.jsonl", lines.String())}
}

// manyErased has addresses of the lengths that the files have, and ids.
func manyErased() *person.Matcher {
	var rules []person.Rule
	for i := range 5000 {
		for _, identifier := range []string{fmt.Sprintf("gone%d@example.com", i*199), fmt.Sprint("id=", benchRows+i)} {
			rules = append(rules, person.Key("k").Rule(person.Parse(identifier), person.Treatment{}))
		}
	}
	return person.NewList(rules).All()
}

type discard struct{}

func (discard) take(*chunk) error { return nil }
func (discard) restart() error    { return nil }

// Read is the reading goroutine's share of a load; Commit is all of it.
func BenchmarkLoad(b *testing.B) {
	erased := manyErased()
	for name, input := range benchFiles() {
		request := Request{Files: []format.File{input}, Output: Output{TimeColumn: "created_at"}}
		measure := func(step string, run func(*shop)) {
			b.Run(name+"/"+step, func(b *testing.B) {
				s := newShop(b)
				b.SetBytes(input.Size)
				b.ReportAllocs()
				for b.Loop() {
					run(s)
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*benchRows), "ns/row")
			})
		}
		measure("Read", func(s *shop) {
			r, err := newReading(request, nil)
			s.ok(err)
			_, err = r.run(s.Context(), discard{})
			s.ok(err)
		})
		measure("Commit", func(s *shop) {
			s.fresh()
			s.load(request)
		})
		measure("CommitWith10000Erased", func(s *shop) {
			s.fresh()
			filtered := request
			filtered.erased = erased
			s.load(filtered)
		})
	}
}
