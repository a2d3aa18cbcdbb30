package load

import (
	"slices"
	"sort"
)

// hashes is a list with repeats, in which each occurrence can be marked. At 8 bytes
// and a bit for each, it suits tens of millions of rows where a map would not.
type hashes struct {
	sorted []uint64
	// marks has a bit for each. Among equal hashes, the marked ones come first.
	marks []uint64
}

// newHashes takes the list over.
func newHashes(list []uint64) hashes {
	slices.Sort(list)
	return hashes{sorted: list, marks: make([]uint64, len(list)/64+1)}
}

func (h hashes) len() int64 { return int64(len(h.sorted)) }

// repeats counts the occurrences that are not the first of their hash.
func (h hashes) repeats() (n int64) {
	for i := 1; i < len(h.sorted); i++ {
		if h.sorted[i] == h.sorted[i-1] {
			n++
		}
	}
	return n
}

// find returns where a hash's occurrences start, how many there are, and how many of them are marked.
func (h hashes) find(hash uint64) (first, count, marked int) {
	first, found := slices.BinarySearch(h.sorted, hash)
	if !found {
		return first, 0, 0
	}
	count = 1
	if rest := h.sorted[first+1:]; len(rest) > 0 && rest[0] == hash {
		count += sort.Search(len(rest), func(i int) bool { return rest[i] != hash })
	}
	return first, count, sort.Search(count, func(i int) bool { return h.marks[(first+i)/64]>>((first+i)%64)&1 == 0 })
}

func (h hashes) count(hash uint64) int {
	_, count, _ := h.find(hash)
	return count
}

func (h hashes) marked(hash uint64) int {
	_, _, marked := h.find(hash)
	return marked
}

// mark marks one more occurrence, and reports whether there was one left.
func (h hashes) mark(hash uint64) bool {
	first, count, marked := h.find(hash)
	if marked == count {
		return false
	}
	h.marks[(first+marked)/64] |= 1 << ((first + marked) % 64)
	return true
}

func (h hashes) unmarkAll() { clear(h.marks) }
