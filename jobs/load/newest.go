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
	// byKey has the latest time of each merge key so far, and byLine the time of each record of the present batch.
	byKey  map[xxh3.Uint128]record.Mark
	byLine map[int64]record.Mark
}

func newNewest(request Request) *newest {
	if request.Output.Mode != record.Merge || request.DatedBy == "" {
		return nil
	}
	return &newest{
		field: request.DatedBy, times: convert.NewTimeReader("", time.UTC, ""),
		byKey: map[xxh3.Uint128]record.Mark{}, byLine: map[int64]record.Mark{},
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

// dropOlder removes the stored rows whose key has come with a later time, and returns how many.
func (n *newest) dropOlder(c *chunk) (dropped int64) {
	if n == nil {
		return 0
	}
	keep := make([]bool, c.stored.Len())
	var key []byte
	for row, line := range c.stored.Lines {
		key = key[:0]
		for i, column := range c.columns {
			if slices.Contains(c.keys, column.Name) {
				key = c.stored.AppendKey(key, c.stored.Vectors[i].Cells[row])
			}
		}
		hash := xxh3.Hash128(key)
		mark, dated := n.byLine[line]
		if latest, found := n.byKey[hash]; found && dated && mark < latest {
			dropped++
			continue
		}
		keep[row] = true
		if dated {
			n.byKey[hash] = mark
		}
	}
	c.stored.Keep(keep)
	return dropped
}
