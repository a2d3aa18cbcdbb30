package sqlite

import (
	"math"
	"strings"
	"testing"

	"sluice/db/record"
)

// numbered returns rows of a key and a text whose length is the key's last three digits.
func numbered(rows int, key func(row int) int64) *record.Batch {
	batch := &record.Batch{Vectors: make([]record.Vector, 2), Lines: make([]int64, rows)}
	for row := range rows {
		n := key(row)
		batch.Vectors[0].Cells = append(batch.Vectors[0].Cells, record.IntCell(n))
		batch.Vectors[1].Cells = append(batch.Vectors[1].Cells, batch.Store(record.Text, []byte(strings.Repeat("x", int(n%1000)))))
	}
	return batch
}

func expect(t *testing.T, c *Conn, query string, want int64) {
	t.Helper()
	if got, err := c.Int(query); got != want || err != nil {
		t.Fatalf("%s: got %d, %v; want %d", query, got, err, want)
	}
}

const intact = "SELECT integrity_check = 'ok' FROM pragma_integrity_check"

func write(t *testing.T, b *Batcher, batch *record.Batch) {
	t.Helper()
	written, err := b.Write(batch)
	if err != nil || written != int64(batch.Len()) {
		t.Fatalf("wrote %d of %d rows: %v", written, batch.Len(), err)
	}
}

func TestAppendingPacksOnlyItsIndex(t *testing.T) {
	c := open(t, "CREATE TABLE t (k, s); CREATE INDEX packed ON t (k); CREATE INDEX plain ON t (k)")
	rootPage, err := c.Int("SELECT rootpage FROM sqlite_schema WHERE name = 'packed'")
	check(t, err)
	inserter := c.NewInserter("t", []string{"k", "s"})
	defer inserter.Close()
	inserter.Appending(rootPage)
	write(t, inserter, numbered(1000, func(row int) int64 { return int64(row) * 1000 }))
	// Evening out leaves the last pages equally full; packing leaves all the room in the last.
	const roomy = "SELECT count(*) FROM dbstat WHERE pagetype = 'leaf' AND unused > 30 AND name = "
	expect(t, c, roomy+"'packed'", 1)
	expect(t, c, roomy+"'plain'", 3)

	// A promise that is broken costs nothing but time and space.
	write(t, inserter, numbered(1000, func(row int) int64 { return int64(row*7919%1000) * 1000 }))
	expect(t, c, intact, 1)
}

func TestOddCells(t *testing.T) {
	c := open(t, "CREATE TABLE t (k, s)")
	inserter := c.NewInserter("t", []string{"k", "s"})
	defer inserter.Close()
	batch := numbered(1, func(int) int64 { return 5 })
	batch.Vectors[0].Cells[0] = record.FloatCell(math.NaN())
	write(t, inserter, batch)
	// A change of schema compiles the statement again, and moves its parameters.
	check(t, c.Exec("CREATE INDEX i ON t (s)"))
	write(t, inserter, batch)
	write(t, inserter, batch)
	expect(t, c, "SELECT count(*) FROM t WHERE k IS NULL AND s = 'xxxxx'", 3)

	batch.Data = batch.Data[:4]
	if _, err := inserter.Write(batch); err == nil {
		t.Fatal("a cell past the batch's text was taken")
	}
}
