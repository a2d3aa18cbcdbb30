package storage

import (
	"iter"
	"maps"
	"math/bits"
	"slices"
	"strconv"
)

// rowsAtOnce bounds the list of row ids that one statement is given.
const rowsAtOnce = 8192

// rowSet is a set of row ids. Ids that lie together take a few bits each.
type rowSet map[int64]uint64

func (s rowSet) add(id int64)      { s[id>>6] |= 1 << (id & 63) }
func (s rowSet) has(id int64) bool { return s[id>>6]&(1<<(id&63)) != 0 }

// lists yields the ids in order, some at a time, each as an idList.
func (s rowSet) lists() iter.Seq[string] {
	return func(yield func(string) bool) {
		var ids []int64
		words := slices.Sorted(maps.Keys(s))
		for i, word := range words {
			for rest := s[word]; rest != 0; rest &= rest - 1 {
				ids = append(ids, word<<6+int64(bits.TrailingZeros64(rest)))
			}
			if len(ids) < rowsAtOnce && i < len(words)-1 {
				continue
			}
			if !yield(idList(ids)) {
				return
			}
			ids = ids[:0]
		}
	}
}

// idList writes row ids as a JSON object from the first of each unbroken run to
// its last. SQLite reads a run much faster than it finds each of its rows.
func idList(ids []int64) string {
	text := []byte{'{'}
	for first := 0; first < len(ids); {
		last := first
		for last+1 < len(ids) && ids[last+1] == ids[last]+1 {
			last++
		}
		if first > 0 {
			text = append(text, ',')
		}
		text = strconv.AppendInt(append(text, '"'), ids[first], 10)
		text = strconv.AppendInt(append(text, `":`...), ids[last], 10)
		first = last + 1
	}
	return string(append(text, '}'))
}

// listedRows is a FROM clause in which t has the table's rows whose ids are in the idList ?1.
func (c *change) listedRows() string {
	return "json_each(?1) run CROSS JOIN " + c.targetSQL() + " t ON t._rowid_ BETWEEN CAST(run.key AS INTEGER) AND run.value"
}
