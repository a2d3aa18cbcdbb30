package storage

import (
	"context"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"sluice/db/record"
	"sluice/db/storage/browse"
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

// BenchmarkBrowse reports the mean and the slowest page of a table of 10 million rows.
func BenchmarkBrowse(b *testing.B) {
	const rows, batchRows, start = 10_000_000, 2500, 1_700_000_000
	const shape = "id:long name:string email:string price:double"
	s := newShop(b)
	batch := batchOf(slices.Repeat([]row{{0, "Customer name", "someone@example.com", 8.5, 0}}, batchRows)...)
	write := func(load *Load, first int) {
		for i := range batchRows {
			batch.Vectors[0].Cells[i], batch.Vectors[4].Cells[i] = record.IntCell(int64(first+i)), record.IntCell(int64(start+(first+i)/3))
		}
		s.ok(load.Write(s.Context(), columns(shape), batch))
	}
	load := s.begin(into(record.Append), shape)
	for first := 0; first < rows; first += batchRows {
		write(load, first)
	}
	s.commit(load, loaded(rows))
	s.tidyNow()

	deep := strconv.FormatInt(rows-100_000, 36)
	hour := record.Range{Start: time.Unix(start+3_000_000, 0), End: time.Unix(start+3_003_600, 0)}
	page := func(b *testing.B) {
		for _, c := range []struct {
			name string
			view browse.View
		}{
			{"first", browse.View{}},
			{"deep", browse.View{After: deep}},
			{"hour", browse.View{Range: hour}},
			{"deep in a range", browse.View{After: deep, Range: record.Range{Start: time.Unix(start, 0)}}},
			{"back in a range", browse.View{Before: "zz", Range: record.Range{End: hour.End}}},
		} {
			b.Run(c.name, func(b *testing.B) {
				var slowest time.Duration
				for b.Loop() {
					began := time.Now()
					s.equal(len(must(s.db.Browse(b.Context(), "t", c.view)).Rows), "100")
					slowest = max(slowest, time.Since(began))
				}
				b.ReportMetric(slowest.Seconds()*1000, "slowest-ms")
			})
		}
	}
	b.Run("idle", page)

	loading, stop := context.WithCancel(b.Context())
	var loads sync.WaitGroup
	loads.Go(func() {
		for first := rows; loading.Err() == nil; {
			load, written := s.begin(into(record.Append), shape), 0
			for ; written < 1_000_000 && loading.Err() == nil; written, first = written+batchRows, first+batchRows {
				write(load, first)
			}
			s.commit(load, loaded(written))
		}
	})
	b.Run("loading", page)
	stop()
	loads.Wait()
	b.Run("timeline", func(b *testing.B) {
		for b.Loop() {
			must(s.db.Timeline(b.Context(), "t", browse.View{}))
		}
	})
}
