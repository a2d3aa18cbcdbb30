// Package tally compares the rows of a merge with each other and with a table's,
// by key, and writes to neither. It keeps a hash of each row in a temporary file,
// so its memory does not grow with them.
package tally

import (
	"context"
	"slices"

	"github.com/zeebo/xxh3"

	"sluice/db/record"
	"sluice/db/sqlite"
)

// linesShown is how many lines of a repeated key are reported.
const linesShown = 5

var fields = []string{"key", "hash", "time", "file", "line"}

// Tally is for one goroutine at a time, and must be closed.
type Tally struct {
	conn             *sqlite.Conn
	arriving, stored *sqlite.Batcher
	// digests and scratch are reused from batch to batch.
	digests record.Batch
	scratch []byte
}

// Rows is a batch in which Vectors[i] fills Columns[i].
type Rows struct {
	*record.Batch
	Columns []record.Column
	Keys    []string
	// File is the place of the rows' file among those of the load.
	File int
	// DefaultTime is null, or a time that only stands in for a missing one.
	DefaultTime record.Cell
}

// Open starts an empty tally.
func Open() (*Tally, error) {
	conn, err := sqlite.Open("", sqlite.ReadWrite)
	if err != nil {
		return nil, err
	}
	t := &Tally{conn: conn, arriving: conn.NewInserter("arriving", fields), stored: conn.NewInserter("stored", fields)}
	columns := sqlite.Quote(fields...)
	err = conn.Exec("PRAGMA journal_mode = OFF; BEGIN; CREATE TABLE arriving (" + columns + "); CREATE TABLE stored (" + columns + ")")
	if err != nil {
		t.Close()
		return nil, err
	}
	return t, nil
}

// Close removes the temporary file. The tally may be nil.
func (t *Tally) Close() {
	if t != nil {
		t.arriving.Close()
		t.stored.Close()
		t.conn.Close()
	}
}

// AddArriving takes rows of the load, in its order.
func (t *Tally) AddArriving(rows Rows) error { return t.add(t.arriving, rows) }

// AddStored takes rows of the table, with only the columns that the merge sets.
func (t *Tally) AddStored(rows Rows) error { return t.add(t.stored, rows) }

func (t *Tally) add(to *sqlite.Batcher, rows Rows) error {
	names := record.ColumnNames(rows.Columns)
	var keys [][]record.Cell
	for _, name := range rows.Keys {
		i := slices.Index(names, name)
		if i < 0 {
			return nil // rows without a key match nothing
		}
		keys = append(keys, rows.Vectors[i].Cells)
	}
	digests := &t.digests
	digests.Reset()
	digests.Lines = append(digests.Lines, rows.Lines...)
	for range fields {
		digests.AddVector(record.Field{})
	}
	times := rows.Vectors[slices.Index(names, record.TimeColumn)].Cells
	for row, hash := range t.hashes(rows) {
		t.scratch = t.scratch[:0]
		for _, cells := range keys {
			t.scratch = rows.AppendKey(t.scratch, cells[row])
		}
		time := times[row]
		if time == rows.DefaultTime {
			time = record.Cell{}
		}
		key := digests.Store(record.Text, t.scratch)
		for i, cell := range [...]record.Cell{key, record.IntCell(hash), time, record.IntCell(int64(rows.File)), record.IntCell(rows.Lines[row])} {
			digests.Vectors[i].Cells[row] = cell
		}
	}
	_, err := to.Write(digests)
	return err
}

// hashes sums up each row but for its time. Neither the order of the columns nor one that is null counts.
func (t *Tally) hashes(rows Rows) []int64 {
	sums := make([]int64, rows.Len())
	for i, column := range rows.Columns {
		if column.Name == record.TimeColumn {
			continue
		}
		seed := xxh3.HashString(column.Name)
		for row, cell := range rows.Vectors[i].Cells {
			if cell.Kind != record.Null {
				t.scratch = rows.AppendKey(t.scratch[:0], cell)
				sums[row] += int64(xxh3.HashSeed(t.scratch, seed))
			}
		}
	}
	return sums
}

// Repeat is the first key that one file has in rows that differ.
type Repeat struct {
	Key  string
	File int
	// Lines are the first few of its Rows.
	Lines []int64
	Rows  int64
	// Keys counts all such keys.
	Keys int64
}

// FirstRepeat returns nil if no file has a key in rows that differ.
func (t *Tally) FirstRepeat(ctx context.Context) (*Repeat, error) {
	defer t.conn.Watch(ctx)()
	var file int64
	found, err := sqlite.Collect(t.conn, func(r *Repeat) []any { return []any{&r.Key, &file, &r.Rows, &r.Keys} }, `
		SELECT key, file, rows, count(*), min(first) FROM (
			SELECT key, file, count(*) AS rows, min(rowid) AS first FROM arriving
			GROUP BY key, file HAVING min(hash) != max(hash) OR min(time) != max(time))`)
	if err != nil || found[0].Keys == 0 {
		return nil, err
	}
	repeat := &found[0]
	repeat.File = int(file)
	repeat.Lines, err = sqlite.Collect(t.conn, func(line *int64) []any { return []any{line} },
		"SELECT line FROM arriving WHERE key = ? AND file = ? ORDER BY rowid LIMIT ?", repeat.Key, file, linesShown)
	return repeat, err
}

// Count returns what a merge would make of the counts of its rows.
func (t *Tally) Count(ctx context.Context, counts record.Counts) (record.Counts, error) {
	defer t.conn.Watch(ctx)()
	if err := t.conn.Exec("CREATE INDEX by_key ON stored (key, hash, time)"); err != nil {
		return counts, err
	}
	var keys int64
	// A key's verdict is null if the table lacks it, and otherwise says whether any of its rows differs.
	_, err := sqlite.Collect(t.conn, func(*struct{}) []any { return []any{&keys, &counts.Changed, &counts.Unchanged} }, `
		WITH last AS (SELECT key, hash, time, max(rowid) FROM arriving GROUP BY key),
		verdicts AS MATERIALIZED (
			SELECT (SELECT max(s.hash != last.hash OR coalesce(s.time != last.time, 0)) FROM stored s WHERE s.key = last.key) AS differs FROM last)
		SELECT count(*), sum(differs), sum(NOT differs) FROM verdicts`)
	counts.Supersede(counts.Loaded - keys)
	return counts, err
}
