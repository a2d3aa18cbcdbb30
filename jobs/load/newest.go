package load

import (
	"slices"
	"time"

	"github.com/zeebo/xxh3"

	"sluice/db/record"
	"sluice/jobs/load/convert"
)

// newest keeps a merge from putting a record over a newer one with the same key,
// since a service may list its records in any order. A nil one drops nothing.
type newest struct {
	// field holds a record's time.
	field string
	times *convert.TimeReader
	byKey map[xxh3.Uint128]keyState
	// byLine has the time of each record of the present batch.
	byLine map[int64]record.Mark
}

// keyState is the latest time that a merge key has had so far, and whether this load has written its row.
type keyState struct {
	latest  record.Mark
	written bool
}

func (r Request) comparesTimes() bool { return r.Output.Mode == record.Merge && r.DatedBy != "" }

func newNewest(request Request) *newest {
	if !request.comparesTimes() {
		return nil
	}
	return &newest{
		field: request.DatedBy, times: convert.NewTimeReader("", time.UTC, ""),
		byKey: map[xxh3.Uint128]keyState{}, byLine: map[int64]record.Mark{},
	}
}

// noteTimes comes before the filters, which may remove the field.
func (n *newest) noteTimes(b *record.Batch) {
	if n == nil {
		return
	}
	clear(n.byLine)
	at := slices.IndexFunc(b.Vectors, func(v record.Vector) bool { return v.Name == n.field })
	if at < 0 {
		return
	}
	for row, cell := range b.Vectors[at].Cells {
		if t, ok := n.times.Read(b, cell); ok {
			n.byLine[b.Lines[row]] = record.MarkOf(t)
		}
	}
}

// dropOlder removes and counts the stored rows whose key has come with a later time, and the witnesses that no older row has got ahead of.
func (n *newest) dropOlder(c *chunk, counts *record.Counts) {
	if n == nil {
		return
	}
	isWitness := func(line int64) bool {
		_, found := slices.BinarySearch(c.witnesses, line)
		return found
	}
	// A witness is loaded already, even if the table would no longer take it.
	rejects := len(c.source.Rejects)
	c.source.Rejects = slices.DeleteFunc(c.source.Rejects, func(r record.Reject) bool { return isWitness(r.Line) })
	seen, superseded := int64(rejects-len(c.source.Rejects)), int64(0)

	keep := make([]bool, c.stored.Len())
	for row, line := range c.stored.Lines {
		keep[row] = n.admit(c.keyHash(row), line, isWitness(line))
		switch {
		case keep[row]:
		case isWitness(line):
			seen++
		default:
			superseded++
		}
	}
	c.stored.Keep(keep)
	counts.Seen += seen
	counts.Superseded += superseded
	counts.Skipped += seen + superseded
}

// admit reports whether a record is written. One without a time counts as the newest so far.
func (n *newest) admit(key xxh3.Uint128, line int64, isWitness bool) bool {
	state, found := n.byKey[key]
	if !found {
		state.latest = record.FirstMark
	}
	mark, dated := n.byLine[line]
	if !dated {
		mark = state.latest
	}
	if mark < state.latest {
		return false
	}
	// Of two with one time, the record that has just come wins over the loaded one.
	writes := !isWitness || state.written && mark > state.latest
	n.byKey[key] = keyState{mark, state.written || writes}
	return writes
}

func (c *chunk) keyHash(row int) xxh3.Uint128 {
	var buffer [64]byte
	key := buffer[:0]
	for i, column := range c.columns {
		if slices.Contains(c.keys, column.Name) {
			key = c.stored.AppendKey(key, c.stored.Vectors[i].Cells[row])
		}
	}
	return xxh3.Hash128(key)
}
