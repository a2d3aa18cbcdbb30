package storage

import (
	"iter"
	"maps"
	"math/bits"
	"slices"
	"strconv"

	"sluice/db/sqlite"
)

// rowsAtOnce bounds the list of row ids that one statement is given.
const rowsAtOnce = 8192

// rowSet is a set of row ids. Ids that lie together take a few bits each.
type rowSet map[int64]uint64

func (s rowSet) add(id int64)      { s[id>>6] |= 1 << (id & 63) }
func (s rowSet) has(id int64) bool { return s[id>>6]&(1<<(id&63)) != 0 }

// chunks yields the ids in order, some at a time. The slice is reused.
func (s rowSet) chunks() iter.Seq[[]int64] {
	return func(yield func([]int64) bool) {
		var ids []int64
		words := slices.Sorted(maps.Keys(s))
		for i, word := range words {
			for rest := s[word]; rest != 0; rest &= rest - 1 {
				ids = append(ids, word<<6+int64(bits.TrailingZeros64(rest)))
			}
			if len(ids) < rowsAtOnce && i < len(words)-1 {
				continue
			}
			if !yield(ids) {
				return
			}
			ids = ids[:0]
		}
	}
}

// lists yields each chunk as an idList.
func (s rowSet) lists() iter.Seq[string] {
	return func(yield func(string) bool) {
		for ids := range s.chunks() {
			if !yield(idList(ids)) {
				return
			}
		}
	}
}

// picking returns a condition that holds for the rows of t with some ids, which are in order. Where they lie
// close, it passes over their whole range. SQLite can then delete as it goes, which it does not with a subquery.
func picking(ids []int64) (condition string, args []any) {
	const near = 8
	first, last := ids[0], ids[len(ids)-1]
	const between = "t._rowid_ BETWEEN ?1 AND ?2"
	switch span := uint64(last - first); {
	case span < uint64(len(ids)):
		return between, []any{first, last}
	case span < near*uint64(len(ids)):
		marks := make([]byte, span+1)
		for _, id := range ids {
			marks[id-first] = 1
		}
		return between + " AND substr(?3, t._rowid_ - ?1 + 1, 1) = X'01'", []any{first, last, marks}
	}
	return "t._rowid_ IN (SELECT value FROM json_each(?1))", []any{sqlite.JSON{Value: ids}}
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
