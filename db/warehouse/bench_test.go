package warehouse

import (
	"math/rand/v2"
	"testing"

	"sluice/db/record"
)

func BenchmarkLoad(b *testing.B) {
	const rows, batchRows = 2_000_000, 2500
	const shape = "id:long at:timestamp name:string email:string country:string n:long price:double ok:boolean day:date note:string"
	sample := make([]row, batchRows)
	for i := range sample {
		sample[i] = row{i, "2026-09-21 14:13:20", "Customer name", "someone@example.com", "JP", i * 7, float64(i) / 8, i%2 == 0, "2026-09-21", "a short note", 0}
	}
	batch := batchOf(sample...)
	random := rand.New(rand.NewPCG(1, 2))
	fill := func(s *shop, mode record.Mode, count int, value func(int) int64) {
		load := s.begin(into(mode, "id"), shape)
		for first := 0; first < count; first += batchRows {
			for i := range batchRows {
				batch.Vectors[0].Cells[i] = record.IntCell(value(first + i))
				batch.Vectors[10].Cells[i] = record.IntCell(1_700_000_000 + value(first+i))
			}
			s.ok(load.Write(s.Context(), columns(shape), batch))
		}
		s.commit(load, loaded(count))
	}
	rising := func(i int) int64 { return int64(i) }
	scattered := func(int) int64 { return random.Int64N(rows) }
	for _, c := range []struct {
		name          string
		mode          record.Mode
		before, count int
		value         func(int) int64
	}{
		{"new/rising", record.Append, 0, rows, rising},
		{"new/scattered", record.Append, 0, rows, scattered},
		{"append/scattered", record.Append, rows, rows, scattered},
		{"merge/adjacent", record.Merge, rows, 10_000, rising},
		{"merge/scattered", record.Merge, rows, 10_000, scattered},
	} {
		b.Run(c.name, func(b *testing.B) {
			for range b.N {
				b.StopTimer()
				s := newShop(b)
				fill(s, c.mode, c.before, rising)
				s.tidyNow()
				b.StartTimer()
				fill(s, c.mode, c.count, c.value)
				b.StopTimer()
				s.close()
			}
		})
	}
}
