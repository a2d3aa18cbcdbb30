package library

import (
	"slices"

	"sluice/db/sql/types"
)

func newMap(keys, values []Value) types.Entries {
	if len(keys) != len(values) || slices.ContainsFunc(keys, isNull) || len(distinctAmong(keys, nil, false)) < len(keys) {
		types.Fail("a map needs a value for each key, and keys that are distinct and not null")
	}
	return types.Entries{Keys: append([]Value{}, keys...), Values: append([]Value{}, values...)}
}

func keyIndex(a Args) int {
	return slices.IndexFunc(a.Map(0).Keys, func(key Value) bool { return types.Compare(key, a.Values[1]) == 0 })
}

func mapFunctions() []*Function {
	return []*Function{
		{Signature: "map(keys array(K), values array(V)) map(K, V)", Help: "A map of keys and their values.", Eval: func(a Args) Value { return newMap(a.List(0), a.List(1)) }},
		{Signature: "map() map(K, V)", Eval: func(Args) Value { return newMap(nil, nil) }},
		{Signature: "[](map(K, V), K) V", Trino: spelled("$1[$2]"), Eval: func(a Args) Value {
			i := keyIndex(a)
			if i < 0 {
				types.Fail("the map has no key %s; element_at(map, key) gives null for such a key", types.Excerpt(a.Values[1]))
			}
			return a.Map(0).Values[i]
		}},
		{Signature: "element_at(map(K, V), key K) V", Help: "The value of a key, or null if it is absent. `map[key]` then fails.", Eval: func(a Args) Value {
			if i := keyIndex(a); i >= 0 {
				return a.Map(0).Values[i]
			}
			return nil
		}},
		{Signature: "cardinality(map(K, V)) bigint", Eval: func(a Args) Value { return int64(len(a.Map(0).Keys)) }},
		{Signature: "map_keys(map(K, V)) array(K)", Help: "The keys.", Eval: func(a Args) Value { return a.Map(0).Keys }},
		{Signature: "map_values(map(K, V)) array(V)", Help: "The values.", Eval: func(a Args) Value { return a.Map(0).Values }},
		{Signature: "map_entries(map(K, V)) array(row(K, V))", Help: "A row for each key and its value.", As: "zip(map_keys($1), map_values($1))"},
		{Signature: "map_from_entries(array(row(K, V))) map(K, V)", Help: "The map of such rows.", As: "map(transform($1, entry -> entry[1]), transform($1, entry -> entry[2]))"},
		{Signature: "map_concat(map(K, V), map(K, V)...) map(K, V)", Help: "The maps joined. The last value of a key stands.", Eval: func(a Args) Value {
			var all mapBuilder
			for _, entries := range slices.Backward(bounded(a.Values)) {
				all.addAll(entries.(types.Entries))
			}
			return all.entries()
		}},
		{Signature: "map_filter(map(K, V), function(K, V, boolean)) map(K, V)", Help: "The entries that meet a condition.", Eval: func(a Args) Value {
			var kept mapBuilder
			for i, key := range a.Map(0).Keys {
				if value := a.Map(0).Values[i]; a.Lambda(1)(key, value) == true {
					kept.add(key, value)
				}
			}
			return kept.entries()
		}},
		{Signature: "transform_keys(map(K, V), function(K, V, U)) map(U, V)", Help: "Each key changed.", Eval: func(a Args) Value { return newMap(changedEntries(a), a.Map(0).Values) }},
		{Signature: "transform_values(map(K, V), function(K, V, U)) map(K, U)", Help: "Each value changed.", Eval: func(a Args) Value { return newMap(a.Map(0).Keys, changedEntries(a)) }},
	}
}

func changedEntries(a Args) []Value {
	entries := a.Map(0)
	return mapped(len(entries.Keys), func(i int) Value { return a.Lambda(1)(entries.Keys[i], entries.Values[i]) })
}

// mapBuilder keeps the first value of each key.
type mapBuilder struct {
	types.Entries
	index map[string]int
}

// add returns the key's index, and whether the key is new.
func (m *mapBuilder) add(key, value Value) (index int, added bool) {
	text := types.Key(key)
	if i, known := m.index[text]; known {
		return i, false
	}
	if m.index == nil {
		m.index = map[string]int{}
	}
	m.index[text] = len(m.Keys)
	m.Keys, m.Values = append(m.Keys, key), append(m.Values, value)
	return len(m.Keys) - 1, true
}

func (m *mapBuilder) addAll(entries types.Entries) {
	for i, key := range entries.Keys {
		m.add(key, entries.Values[i])
	}
}

func (m *mapBuilder) entries() types.Entries {
	return types.Entries{Keys: append([]Value{}, m.Keys...), Values: append([]Value{}, m.Values...)}
}
