package library

import (
	"fmt"
	"slices"

	"sluice/db/sql/types"
)

// In an aggregate's template, DISTINCT comes with the first argument and ORDER BY with the last.

func aggregate(f Function) *Function {
	f.Kind = Aggregate
	return &f
}

// keeping is an aggregate that keeps the value of the row whose last argument wins against the others'.
func keeping(signature, help string, sign int, native Spelling) *Function {
	return aggregate(Function{
		Signature: signature, Help: help, SeesNulls: true, SQLite: native, Refine: mustOrder,
		Trino: func(s *Site) string {
			last := len(s.Types)
			if by := s.Types[last-1]; by.Kind == types.Variant {
				return s.Name[:len("max")] + "_by($1, " + TrinoOrderKey(by, fmt.Sprint("$", last)) + ")"
			}
			return s.Name + "($*)"
		},
		Fold: func(s *Site) Fold { return &best{sign: sign, env: s.Env} },
	})
}

func aggregates() []*Function {
	return []*Function{
		aggregate(Function{Signature: "count() bigint", SQLite: spelled("count(*)"), Trino: spelled("count(*)")}),
		aggregate(Function{Signature: "count(T) bigint", Help: "The number of values that are not null. `count(*)` counts rows.", SQLite: spelled("count($1)")}),
		aggregate(Function{Signature: "count_if(boolean) bigint", Help: "The number of rows that meet a condition.", As: "count(IF($1, true))"}),
		aggregate(Function{Signature: "sum(N) N", Help: "The sum.", SQLite: spelled("sum($1)"), Refine: func(s *Site) {
			if s.Result.Kind.IsWhole() {
				s.Result = types.Of(types.Bigint)
			}
		}}),
		aggregate(Function{Signature: "avg(N) double", Help: "The average.", SQLite: spelled("avg($1)"), Refine: func(s *Site) {
			if s.Types[0].Kind == types.Decimal {
				s.Result = types.Of(types.Decimal)
			}
		}}),
		aggregate(Function{Signature: "avg(days) days", As: "INTERVAL '0.001' SECOND * round(avg(to_milliseconds($1)))"}),
		aggregate(Function{Signature: "sum(days) days", As: "INTERVAL '0.001' SECOND * sum(to_milliseconds($1))"}),
		keeping("min(T) T", "The least value.", -1, simple("min($1)")),
		keeping("max(T) T", "The greatest value.", 1, simple("max($1)")),
		keeping("min_by(T, by U) T", "The value in the row with the least `by`.", -1, nil),
		keeping("max_by(T, by U) T", "The value in the row with the greatest.", 1, nil),
		aggregate(Function{Signature: "min(T, count bigint) array(T)", Help: "So many of the least values. `max`, `min_by` and `max_by` take a count too.", As: "min_by($1, $1, $2)"}),
		aggregate(Function{Signature: "max(T, count bigint) array(T)", As: "max_by($1, $1, $2)"}),
		aggregate(Function{Signature: "min_by(T, by U, count bigint) array(T)", SeesNulls: true, Fold: func(s *Site) Fold { return &leaders{sign: -1, env: s.Env} }}),
		aggregate(Function{Signature: "max_by(T, by U, count bigint) array(T)", SeesNulls: true, Fold: func(s *Site) Fold { return &leaders{sign: 1, env: s.Env} }}),
		aggregate(Function{Signature: "arbitrary(T) T", Aliases: "any_value", Help: "Some value that is not null.", Ordered: true,
			Fold: func(s *Site) Fold { return &best{env: s.Env} }}),
		aggregate(Function{Signature: "bool_and(boolean) boolean", Aliases: "every", Help: "Whether every value is true.", SQLite: spelled("min($1)")}),
		aggregate(Function{Signature: "bool_or(boolean) boolean", Help: "Whether any is.", SQLite: spelled("max($1)")}),
		aggregate(Function{Signature: "approx_distinct(T, error double?) bigint", Help: "About how many distinct values there are. On SQLite it is exact.",
			SQLite: spelled("count(DISTINCT $1)"),
			Fold: collecting(func(m *mapBuilder, row []Value) bool {
				_, added := m.add(row[0], nil)
				return added
			}, func(m *mapBuilder) Value { return int64(len(m.Keys)) })}),
		aggregate(Function{Signature: "array_agg(T) array(T)", Help: "The values as an array, which may have its own `ORDER BY`.", SeesNulls: true, Ordered: true,
			Fold: collecting(func(m *mapBuilder, row []Value) bool {
				m.Values = append(m.Values, row[0])
				return true
			}, func(m *mapBuilder) Value {
				if m.Values == nil {
					return nil
				}
				return m.Values
			})}),
		aggregate(Function{Signature: "listagg(varchar, separator varchar?) varchar", Help: "The texts joined, `WITHIN GROUP (ORDER BY …)`.",
			As: "IF(count($1) > 0, array_join(array_agg($1), coalesce($2, '')))"}),
		aggregate(Function{Signature: "map_agg(key K, V) map(K, V)", Help: "A map of the keys and their values.", SeesNulls: true, Ordered: true,
			Fold: collecting(func(m *mapBuilder, row []Value) (added bool) {
				if row[0] != nil {
					_, added = m.add(row[0], row[1])
				}
				return added
			}, entriesOrNull)}),
		aggregate(Function{Signature: "multimap_agg(key K, V) map(K, array(V))", Help: "A map of the keys and all their values.", SeesNulls: true, Ordered: true,
			Fold: collecting(func(m *mapBuilder, row []Value) bool {
				if row[0] != nil {
					i, _ := m.add(row[0], []Value{})
					m.Values[i] = append(m.Values[i].([]Value), row[1])
				}
				return row[0] != nil
			}, entriesOrNull)}),
		aggregate(Function{Signature: "map_union(map(K, V)) map(K, V)", Help: "The maps joined. The first value of a key stands.", Ordered: true,
			Fold: collecting(func(m *mapBuilder, row []Value) bool {
				before := len(m.Keys)
				m.addAll(row[0].(types.Entries))
				return len(m.Keys) > before
			}, entriesOrNull)}),
		aggregate(Function{Signature: "histogram(K) map(K, bigint)", Help: "A map of each value and its count.",
			Fold: collecting(func(m *mapBuilder, row []Value) bool {
				i, added := m.add(row[0], int64(0))
				m.Values[i] = m.Values[i].(int64) + 1
				return added
			}, entriesOrNull)}),
	}
}

func entriesOrNull(m *mapBuilder) Value {
	if m.Keys == nil {
		return nil
	}
	return m.Entries
}

// collection is an aggregate that grows with its rows.
type collection struct {
	mapBuilder
	env *Env
	// add reports whether it has kept the row.
	add    func(*mapBuilder, []Value) bool
	result func(*mapBuilder) Value
}

func collecting(add func(*mapBuilder, []Value) bool, result func(*mapBuilder) Value) func(*Site) Fold {
	return func(s *Site) Fold { return &collection{env: s.Env, add: add, result: result} }
}

func (c *collection) Result() Value { return c.result(&c.mapBuilder) }

func (c *collection) Add(row []Value) {
	if c.add(&c.mapBuilder, row) {
		c.env.Hold(types.Size(row, MaxValueBytes))
	}
}

// best keeps the first argument of the row whose last is furthest towards a sign.
// Without a sign that is the first row.
type best struct {
	env        *Env
	sign, size int
	value, by  Value
}

func (b *best) Result() Value { return b.value }

func (b *best) Add(row []Value) {
	by := row[len(row)-1]
	if by == nil || b.by != nil && types.Compare(by, b.by)*b.sign <= 0 {
		return
	}
	size := types.Size(row, MaxValueBytes)
	b.env.Hold(size - b.size)
	b.value, b.by, b.size = row[0], by, size
}

// leaders is best for a count of rows.
type leaders struct {
	env        *Env
	sign       int
	values, by []Value
}

func (l *leaders) Result() Value {
	if l.values == nil {
		return nil
	}
	return l.values
}

func (l *leaders) Add(row []Value) {
	count := int(optional(row, 2, int64(0)))
	if count < 1 || count > 10_000 {
		types.Fail("the count is from 1 to 10000")
	}
	at, _ := slices.BinarySearchFunc(l.by, row[1], func(kept, by Value) int { return 2*types.Compare(by, kept)*l.sign - 1 })
	if row[1] == nil || at >= count {
		return
	}
	l.env.Hold(types.Size(row[0], MaxValueBytes) + types.Size(row[1], MaxValueBytes))
	l.values, l.by = slices.Insert(l.values, at, row[0]), slices.Insert(l.by, at, row[1])
	if len(l.by) > count {
		l.env.Release(types.Size(l.values[count], MaxValueBytes) + types.Size(l.by[count], MaxValueBytes))
		l.values, l.by = l.values[:count], l.by[:count]
	}
}

func windowFunction(signature, help string) *Function {
	return &Function{Signature: signature, Help: help, Kind: Window, SQLite: func(s *Site) string { return fmt.Sprint(s.Name, "($*)") }}
}

// skippingNulls is first_value, last_value or nth_value, which SQLite cannot have ignore nulls.
func skippingNulls(f *Function, wins func(seen int64, row []Value) bool) *Function {
	f.Fold = func(*Site) Fold { return &picked{wins: wins} }
	return f
}

type picked struct {
	wins  func(seen int64, row []Value) bool
	seen  int64
	value Value
}

func (p *picked) Result() Value { return p.value }

func (p *picked) Add(row []Value) {
	p.seen++
	if p.wins(p.seen, row) {
		p.value = row[0]
	}
}

// counting has a function take a constant of at least some size, since SQLite reads others in its own way.
func counting(f *Function, index int, least int64) *Function {
	f.Refine = func(s *Site) {
		if index < len(s.Types) && optional(s.Constants, index, least-1) < least {
			types.Fail("the %s of %s must be a constant of at least %d", f.parameter(index).name, f.Name, least)
		}
	}
	return f
}

func shifting(name, help string) *Function {
	return counting(windowFunction(name+"(T, offset bigint?, default T?) T", help), 1, 0)
}

func windowFunctions() []*Function {
	return []*Function{
		windowFunction("row_number() bigint", "The row's number, from 1."),
		windowFunction("rank() bigint", "Its rank, with gaps after ties."),
		windowFunction("dense_rank() bigint", "Its rank, without gaps."),
		windowFunction("percent_rank() double", "Its rank, from 0 to 1."),
		windowFunction("cume_dist() double", "The share of rows up to it and its ties."),
		counting(windowFunction("ntile(count bigint) bigint", "Which of so many even buckets holds it."), 0, 1),
		shifting("lag", "The value in an earlier row."),
		shifting("lead", "The value in a later row."),
		skippingNulls(windowFunction("first_value(T) T", "The first value in the frame. These five take `IGNORE NULLS`."), func(seen int64, _ []Value) bool { return seen == 1 }),
		skippingNulls(windowFunction("last_value(T) T", "The last value in the frame."), func(int64, []Value) bool { return true }),
		skippingNulls(counting(windowFunction("nth_value(T, index bigint) T", "The value at an index of the frame."), 1, 1),
			func(seen int64, row []Value) bool { return row[1] == seen }),
	}
}
