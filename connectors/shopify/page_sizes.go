package shopify

import "slices"

// sizedList is a nested list whose passes suit the lengths that it has in this
// store. A pass that leaves most lists cut only makes Shopify charge twice for their start.
type sizedList struct {
	nestedList
	// declared has the sizes of all passes, and chosen those that are worth their cost.
	declared, chosen []int
	// comesWithParent is false for a list that most records lack.
	comesWithParent bool
	// lengths counts the lists of each length so far, and measured all of them.
	lengths  map[int]int
	measured int
}

func newSizedLists(selected *selection) []*sizedList {
	var lists []*sizedList
	for _, l := range selected.nestedLists() {
		if len(l.laterPages) == 0 {
			continue
		}
		sizes := l.laterPages
		if l.pageSize > 0 {
			sizes = slices.Concat([]int{l.pageSize}, sizes)
		}
		lists = append(lists, &sizedList{nestedList: l, declared: sizes, chosen: sizes, comesWithParent: l.pageSize > 0, lengths: map[int]int{}})
	}
	return lists
}

func (l *sizedList) hasLaterPass(size int) bool {
	return size > l.pageSize && slices.Contains(l.chosen, size)
}

// measureLists learns from a complete record.
func (r *reader) measureLists(listed node) {
	if r.idSearchFails {
		// Without later passes, a list that is left out of its parent takes a query of its own.
		return
	}
	for _, l := range r.sized {
		for _, owner := range l.owners(listed) {
			l.measure(len(items(follow(owner[l.step], "nodes"))))
		}
	}
}

func (l *sizedList) measure(length int) {
	l.lengths[length]++
	l.measured++
	if l.measured%cheapestPage != 0 {
		return
	}
	l.chosen = l.worthwhileSizes()
	l.pageSize = 0
	if l.comesWithParent && l.chosen[0] <= longestFirstPage {
		l.pageSize = l.chosen[0]
	}
}

// worthwhileSizes returns the largest size, and each other that completes at least half of the lists that reach it.
func (l *sizedList) worthwhileSizes() []int {
	var sizes []int
	completed := 0
	for _, size := range l.declared {
		fitting := l.countUpTo(size)
		if fitting-completed >= l.measured-fitting || size == slices.Max(l.declared) {
			sizes = append(sizes, size)
			completed = fitting
		}
	}
	return sizes
}

func (l *sizedList) countUpTo(longest int) int {
	count := 0
	for length := range longest + 1 {
		count += l.lengths[length]
	}
	return count
}
