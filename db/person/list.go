package person

import (
	"bytes"
	"math"
	"slices"
)

// sieveBits is large enough that 10,000 rules let one value in a hundred through.
const sieveBits = 1 << 20

// List is a set of rules, arranged for looking values up. It never changes, and the nil List is empty.
type List struct {
	rules []Rule
	// indexes has one for each key. There are several only after two directories' lists have met in a restore.
	indexes []*index
}

type index struct {
	key    Key
	seed   uint64
	sieve  [sieveBits / 64]uint64
	byHint map[uint32][]*Rule
}

// NewList arranges some rules.
func NewList(rules []Rule) *List {
	list := &List{rules: rules}
	for i := range rules {
		rule := &rules[i]
		at := slices.IndexFunc(list.indexes, func(x *index) bool { return x.key == rule.Key })
		if at < 0 {
			at = len(list.indexes)
			list.indexes = append(list.indexes, &index{key: rule.Key, seed: rule.Key.seed(), byHint: map[uint32][]*Rule{}})
		}
		x := list.indexes[at]
		x.sieve[rule.Hint%sieveBits/64] |= 1 << (rule.Hint % 64)
		x.byHint[rule.Hint] = append(x.byHint[rule.Hint], rule)
	}
	return list
}

// lookup returns the rules for a normalised value.
func (l *List) lookup(value []byte) (found []*Rule) {
	for _, x := range l.indexes {
		h := hint(value, x.seed)
		if x.sieve[h%sieveBits/64]&(1<<(h%64)) == 0 || x.byHint[h] == nil {
			continue
		}
		hash := x.key.hash(value)
		for _, rule := range x.byHint[h] {
			if bytes.Equal(rule.Hash, hash) {
				found = append(found, rule)
			}
		}
	}
	return found
}

// For returns a matcher of the rules that hold for a table, or nil if none does.
func (l *List) For(database, table string) *Matcher {
	return l.Where(func(rule *Rule) bool { return rule.Applies(database, table) })
}

// All returns a matcher of every rule, or nil if there is none.
func (l *List) All() *Matcher { return l.Where(func(*Rule) bool { return true }) }

// Where returns a matcher of the rules that a function accepts, or nil if it accepts none.
func (l *List) Where(accepts func(*Rule) bool) *Matcher {
	if l == nil {
		return nil
	}
	m := &Matcher{list: l, accepts: accepts, columns: map[string]bool{}, shortestAnywhere: math.MaxInt}
	for i := range l.rules {
		rule := &l.rules[i]
		if !accepts(rule) {
			continue
		}
		if !m.hasLength[rule.Length] {
			m.hasLength[rule.Length] = true
			m.lengths = append(m.lengths, rule.Length)
		}
		if rule.value != "" && rule.Telling {
			m.known = append(m.known, rule)
		}
		if rule.Column == "" {
			// Lower case can take three bytes where upper case took two.
			m.anyColumn, m.shortestAnywhere = true, min(m.shortestAnywhere, rule.Length*2/3)
			continue
		}
		m.columns[rule.Column] = true
		m.anyKey = m.anyKey || rule.Table == ""
	}
	if len(m.lengths) == 0 {
		return nil
	}
	slices.Sort(m.lengths)
	return m
}
