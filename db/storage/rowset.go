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

// lists yields the ids in order, some at a time, as JSON arrays.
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

// idList writes row ids as a JSON array.
func idList(ids []int64) string {
	text := []byte{'['}
	for i, id := range ids {
		if i > 0 {
			text = append(text, ',')
		}
		text = strconv.AppendInt(text, id, 10)
	}
	return string(append(text, ']'))
}

// amongIDs is the condition that a row's id is in the list that ?1 holds.
const amongIDs = "_rowid_ IN (SELECT value FROM json_each(?1))"
