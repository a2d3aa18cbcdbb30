package library

import (
	"fmt"
	"slices"
	"time"

	"sluice/db/sql/types"
)

// bounded refuses an array that is past the size of a value.
func bounded(items []Value) []Value {
	room(int64(types.Size(items, MaxValueBytes)))
	return items
}

func copied(a Args) Value { return bounded(append([]Value{}, a.Values...)) }

func ordersItems(s *Site) {
	if !s.Types[0].Orderable() {
		types.Fail("values of type %s have no order", s.Types[0].Args[0])
	}
}

func arrayFunctions() []*Function {
	return []*Function{
		{Signature: "array() array(T)", Eval: copied, Trino: spelled("ARRAY[]")},
		{Signature: "array(T...) array(T)", SeesNulls: true, Eval: copied, Trino: spelled("ARRAY[$*]")},
		{Signature: "row(any...) row", SeesNulls: true, Eval: copied, Trino: spelled("ROW($*)"), Refine: func(s *Site) {
			s.Result.Args = slices.Clone(s.Types)
			for i := range s.Result.Args {
				s.Result.Args[i].Field = ""
			}
		}},
		{Signature: "$field(any, bigint) any", Trino: func(s *Site) string { return fmt.Sprintf("$1[%d]", s.Constants[1]) },
			Eval:   func(a Args) Value { return a.List(0)[a.Int(1)-1] },
			Refine: func(s *Site) { s.Result = s.Types[0].Args[s.Constants[1].(int64)-1] }},
		{Signature: "[](array(T), bigint) T", Trino: spelled("$1[$2]"), Eval: func(a Args) Value {
			if a.Int(1) < 1 || a.Int(1) > int64(len(a.List(0))) {
				types.Fail("an array of %d items has no item %d; they count from 1, and element_at gives null past the end", len(a.List(0)), a.Int(1))
			}
			return a.List(0)[a.Int(1)-1]
		}},
		{Signature: "element_at(array(T), index bigint) T", Help: "An item, from 1 or from -1 at the end, or null past the end. `array[index]` fails there.", Eval: func(a Args) Value {
			return slices.Concat(slice(a.List(0), a.Int(1), 1), []Value{nil})[0]
		}},
		{Signature: "cardinality(array(T)) bigint", Help: "The number of items, or of a map's entries.", Eval: func(a Args) Value { return int64(len(a.List(0))) }},
		{Signature: "cardinality(json) bigint", As: "json_size(nullif($1, JSON 'null'), '$')"},
		{Signature: "contains(array(T), T) boolean", Help: "Whether the array holds a value.", Eval: func(a Args) Value { return among(a.Values[1], a.List(0)) }},
		{Signature: "array_position(array(T), T) bigint", Help: "Where it first does, from 1, or 0.", Eval: func(a Args) Value {
			return int64(1 + slices.IndexFunc(a.List(0), func(item Value) bool { return types.Equal(item, a.Values[1]) == true }))
		}},
		{Signature: "array_join(array(T), separator varchar) varchar", Help: "The items as one text. Nulls are left out, or replaced by a third argument.",
			As: "$join(CAST($1 AS array(varchar)), $2)"},
		{Signature: "array_join(array(T), separator varchar, for_null varchar) varchar",
			As: "IF($3 IS NOT NULL, $join(transform($1, item -> coalesce(CAST(item AS varchar), $3)), $2))"},
		{Signature: "$join(array(varchar), varchar) varchar", Trino: spelled("array_join($*)"), Eval: func(a Args) Value { return joined(a.List(0), a.Values[1]) }},
		{Signature: "array_distinct(array(T)) array(T)", Help: "The array without repeats.", Eval: func(a Args) Value { return distinctAmong(a.List(0), nil, false) }},
		{Signature: "array_sort(array(T)) array(T)", Help: "The items in order, with nulls last.", Refine: ordersItems, Trino: trinoSorted, Eval: func(a Args) Value {
			return append([]Value{}, slices.SortedStableFunc(slices.Values(a.List(0)), types.Compare)...)
		}},
		{Signature: "array_max(array(T)) T", Help: "The greatest item, or null if one is null.", Eval: extremeItem(slices.MaxFunc),
			Refine: ordersItems, Trino: trinoExtremeItem("-1")},
		{Signature: "array_min(array(T)) T", Help: "The least.", Eval: extremeItem(slices.MinFunc), Refine: ordersItems, Trino: trinoExtremeItem("1")},
		{Signature: "array_remove(array(T), T) array(T)", Help: "The array without a value.", Eval: func(a Args) Value {
			return slices.DeleteFunc(slices.Clone(a.List(0)), func(item Value) bool { return types.Equal(item, a.Values[1]) == true })
		}},
		{Signature: "array_union(array(T), array(T)) array(T)", Help: "The distinct items of both.", As: "array_distinct($1 || $2)"},
		{Signature: "array_intersect(array(T), array(T)) array(T)", Help: "The distinct items that are in both.", Eval: func(a Args) Value {
			if len(a.List(0)) < len(a.List(1)) {
				return distinctAmong(a.List(1), a.List(0), true)
			}
			return distinctAmong(a.List(0), a.List(1), true)
		}},
		{Signature: "array_except(array(T), array(T)) array(T)", Help: "The distinct items that only the first has.",
			Eval: func(a Args) Value {
				if len(a.List(1)) == 0 {
					// Trino then leaves the repeats in.
					return a.Values[0]
				}
				return distinctAmong(a.List(0), a.List(1), false)
			}},
		{Signature: "arrays_overlap(array(T), array(T)) boolean", Help: "Whether they share an item.", Eval: overlap},
		{Signature: "||(array(T), array(T)) array(T)", As: "concat($1, $2)"},
		{Signature: "||(array(T), T) array(T)", As: "IF($2 IS NOT NULL, concat($1, ARRAY[$2]))"},
		{Signature: "||(T, array(T)) array(T)", As: "IF($1 IS NOT NULL, concat(ARRAY[$1], $2))"},
		{Signature: "concat(array(T), array(T)...) array(T)", Help: "The arrays joined. Also `||`.", Eval: func(a Args) Value { return flatten(a.Values) }},
		{Signature: "flatten(array(array(T))) array(T)", Help: "The inner arrays joined.", Eval: func(a Args) Value { return flatten(a.List(0)) }},
		{Signature: "reverse(array(T)) array(T)", Eval: func(a Args) Value {
			items := slices.Clone(a.List(0))
			slices.Reverse(items)
			return items
		}},
		{Signature: "slice(array(T), start bigint, length bigint) array(T)", Help: "A part of the array.", Eval: func(a Args) Value { return slice(a.List(0), a.Int(1), a.Int(2)) }},
		{Signature: "repeat(T, count integer) array(T)", Help: "An array of one value.", SeesNulls: true, Eval: func(a Args) Value {
			if a.Values[1] == nil {
				return nil
			}
			return slices.Repeat(a.Values[:1], sequenceLength(a.Int(1), int64(types.Size(a.Values[0], MaxValueBytes))))
		}},
		{Signature: "sequence(from bigint, to bigint, step bigint?) array(bigint)", Help: "The numbers from one to another, at most 10,000.", Eval: numberSequence},
		{Signature: "sequence(from date, to date) array(date)", As: "sequence($1, $2, INTERVAL '1' DAY * IF($2 < $1, -1, 1))"},
		{Signature: "sequence(from D, to D, step days) array(D)", Help: "The dates or timestamps from one to another.", Eval: timeSequence},
		{Signature: "sequence(from D, to D, step months) array(D)", Eval: timeSequence},
		{Signature: "zip(array(T), array(U)) array(row(T, U))", Help: "Rows of the items at each index.", Eval: func(a Args) Value { return Zip(a.Values) }},
	}
}

// Zip returns a row for each index of some arrays, which may be null.
func Zip(arrays []Value) []Value {
	rows := []Value{}
	for column, array := range arrays {
		items, _ := array.([]Value)
		for i, item := range items {
			if i == len(rows) {
				rows = append(rows, make([]Value, len(arrays)))
				room(int64(len(rows) * len(arrays) * itemBytes))
			}
			rows[i].([]Value)[column] = item
		}
	}
	return rows
}

// distinctAmong returns the distinct items that are in the others, or those that are not.
func distinctAmong(items, others []Value, in bool) []Value {
	known, taken := map[string]bool{}, map[string]bool{}
	for _, other := range others {
		known[types.Key(other)] = true
	}
	kept := []Value{}
	for _, item := range items {
		if key := types.Key(item); known[key] == in && !taken[key] {
			kept, taken[key] = append(kept, item), true
		}
	}
	return kept
}

func isNull(v Value) bool { return v == nil }

func overlap(a Args) Value {
	shared := distinctAmong(a.List(0), a.List(1), true)
	switch {
	case len(slices.DeleteFunc(shared, isNull)) > 0:
		return true
	case len(a.List(0)) > 0 && len(a.List(1)) > 0 && slices.ContainsFunc(slices.Concat(a.List(0), a.List(1)), isNull):
		return nil
	}
	return false
}

func extremeItem(pick func([]Value, func(a, b Value) int) Value) func(Args) Value {
	return func(a Args) Value {
		if len(a.List(0)) == 0 || slices.ContainsFunc(a.List(0), isNull) {
			return nil
		}
		return pick(a.List(0), types.Compare)
	}
}

func trinoSorted(s *Site) string {
	item := s.Types[0].Args[0]
	if item.Kind != types.Variant {
		return "array_sort($1)"
	}
	a, b := TrinoOrderKey(item, "a"), TrinoOrderKey(item, "b")
	return fmt.Sprintf("array_sort($1, (a, b) -> CASE WHEN a IS NOT DISTINCT FROM b THEN 0 WHEN b IS NULL OR %s < %s THEN -1 ELSE 1 END)", a, b)
}

func trinoExtremeItem(index string) Spelling {
	return func(s *Site) string {
		if s.Result.Kind != types.Variant {
			return s.Name + "($1)"
		}
		return "IF(none_match($1, item -> item IS NULL), element_at(" + trinoSorted(s) + ", " + index + "))"
	}
}

func flatten(arrays []Value) []Value {
	all := []Value{}
	for _, array := range bounded(arrays) {
		items, _ := array.([]Value)
		all = append(all, items...)
	}
	return all
}

func slice(items []Value, start, count int64) []Value {
	if start == 0 || count < 0 {
		types.Fail("an array's items count from 1, and a length cannot be negative")
	}
	size := int64(len(items))
	if start < 0 {
		start += size + 1
	}
	if start < 1 || start > size {
		return []Value{}
	}
	return items[start-1:][:min(count, size-start+1)]
}

func sequenceLength(count, itemSize int64) int {
	const most = 10_000
	if count < 0 || count > most {
		types.Fail("the array would have %d items; it may have from 0 to %d, and a step must lead towards the end", count, most)
	}
	room(count * itemSize)
	return int(count)
}

func numberSequence(a Args) Value {
	from, to := a.Int(0), a.Int(1)
	step := optional(a.Values, 2, 1-2*types.Bit(to < from))
	if step == 0 || from != to && (to < from) != (step < 0) || (to < from) != (to-from < 0) {
		types.Fail("the step must lead from the start towards the end")
	}
	items := make([]Value, sequenceLength((to-from)/step+1, itemBytes))
	for i := range items {
		items[i] = from + int64(i)*step
	}
	return items
}

func timeSequence(a Args) Value {
	from, to, step := a.Time(0), a.Time(1), a.Int(2)
	u := unitNamed(map[types.Kind]string{types.Days: "millisecond", types.Months: "month"}[a.Types[2].Kind])
	if step == 0 || !from.Equal(to) && to.Before(from) != (step < 0) {
		types.Fail("the step must lead from the start towards the end")
	}
	if a.Types[0].Kind == types.Date && u.clock > 0 && time.Duration(step)%(day/time.Millisecond) != 0 {
		types.Fail("the step between dates is a number of days")
	}
	items := make([]Value, sequenceLength(u.count(from, to)/step+1, itemBytes))
	for i := range items {
		items[i] = u.add(from, int64(i)*step)
	}
	return items
}

// building collects the items of an array that a lambda makes, within the size of a value.
type building struct {
	items []Value
	size  int
}

func (b *building) add(item Value) {
	b.items, b.size = append(b.items, item), b.size+types.Size(item, MaxValueBytes)
	room(int64(b.size))
}

func mapped(count int, item func(i int) Value) []Value {
	b := building{items: []Value{}}
	for i := range count {
		b.add(item(i))
	}
	return b.items
}

// matching is any_match, all_match or none_match: the answer once an item has a result, and its opposite if none has.
func matching(name string, result, answer bool) *Function {
	return &Function{
		Signature: name + "_match(array(T), function(T, boolean)) boolean", Help: fmt.Sprintf("Whether %s of the items meet a condition.", name),
		Eval: func(a Args) Value {
			found := among(result, each(a.List(0), func(item Value) Value { return a.Lambda(1)(item) }))
			if answer {
				return found
			}
			return not(found)
		},
	}
}

func lambdaFunctions() []*Function {
	return []*Function{
		{Signature: "transform(array(T), function(T, U)) array(U)", Help: "Each item changed, as in `transform(prices, p -> p * 2)`.", Eval: func(a Args) Value {
			return mapped(len(a.List(0)), func(i int) Value { return a.Lambda(1)(a.List(0)[i]) })
		}},
		{Signature: "filter(array(T), function(T, boolean)) array(T)", Help: "The items that meet a condition.", Eval: func(a Args) Value {
			return slices.DeleteFunc(slices.Clone(a.List(0)), func(item Value) bool { return a.Lambda(1)(item) != true })
		}},
		matching("any", true, true),
		matching("all", false, false),
		matching("none", true, false),
		{Signature: "reduce(array(T), start K, function(K, T, K), function(K, U)) U", Help: "Folds the items into a state, and that into a result.", SeesNulls: true,
			Eval: func(a Args) Value {
				if a.Values[0] == nil {
					return nil
				}
				state := a.Values[1]
				for _, item := range a.List(0) {
					state = a.Lambda(2)(state, item)
				}
				return a.Lambda(3)(state)
			}},
		{Signature: "array_sort(array(T), function(T, T, integer)) array(T)", Help: "The items in the order of a comparison that gives -1, 0 or 1.", Eval: func(a Args) Value {
			items := slices.Clone(a.List(0))
			slices.SortStableFunc(items, func(x, y Value) int {
				order, known := a.Lambda(1)(x, y).(int64)
				if !known || order < -1 || order > 1 {
					types.Fail("the comparison must give -1, 0 or 1")
				}
				return int(order)
			})
			return items
		}},
		{Signature: "zip_with(array(T), array(U), function(T, U, V)) array(V)", Help: "Combines the items at each index.", Eval: func(a Args) Value {
			rows := Zip(a.Values[:2])
			return mapped(len(rows), func(i int) Value { return a.Lambda(2)(rows[i].([]Value)...) })
		}},
	}
}
