package emit

import (
	"fmt"
	"slices"
	"strings"

	"sluice/db/sql/plan"
)

// group has the SQL of the keys of the query that is being written. If an inner
// query works its groups out, it also has that of its aggregates and its set's number.
type group struct {
	query      *plan.Query
	keys       []string
	aggregates map[*plan.Expr]string
	set        string
}

// source is all that comes between the select list and ORDER BY.
func (w *writer) source(q *plan.Query) string {
	w.group.query = q
	isAggregate := func(e *plan.Expr) bool { return e.Op == plan.Aggregate }
	showsAggregate := slices.ContainsFunc(q.Outputs, func(output *plan.Expr) bool { return output.Find(isAggregate) != nil })
	// SQLite takes a query without keys for one group only if its select list has an aggregate.
	if len(q.Sets) > 1 || len(q.Sets) == 1 && len(q.Keys) == 0 && !showsAggregate || w.splits(q) {
		return w.groupingSets(q)
	}
	sql := w.input(q)
	if q.Sets != nil {
		w.group.keys = each(q.Keys, w.value)
		sql += w.groupBy(q, q.Sets[0], w.group.keys)
	}
	if q.Having != nil {
		sql += " HAVING " + w.condition(q.Having)
	}
	return sql
}

func (w *writer) groupBy(q *plan.Query, set []int, keys []string) string {
	if len(set) == 0 {
		return ""
	}
	return " GROUP BY " + commas(each(set, func(i int) string { return w.groupKey(q.Keys[i], keys[i]) }))
}

// aggregatesOf lists those that a query uses, each once.
func aggregatesOf(q *plan.Query) (aggregates []*plan.Expr) {
	all := append(slices.Clone(q.Outputs), q.Having)
	for _, order := range q.OrderBy {
		all = append(all, order.Value)
	}
	for _, e := range all {
		e.Find(func(e *plan.Expr) bool {
			if e.Op == plan.Aggregate && !slices.Contains(aggregates, e) {
				aggregates = append(aggregates, e)
			}
			return false
		})
	}
	return aggregates
}

// groupsOf selects the keys and the aggregates of one set's groups.
func (w *writer) groupsOf(q *plan.Query, number int, aggregates []*plan.Expr) string {
	set, items := q.Sets[number], []string{fmt.Sprint(number, " AS number")}
	var rest string
	var keys, values []string
	if w.splits(q) {
		rest = " FROM " + w.split(q, set, aggregates)
		columns := numbered("c", len(set)+len(aggregates))
		keys, values = make([]string, len(q.Keys)), columns[len(set):]
		for i, key := range set {
			keys[key] = columns[i]
		}
	} else {
		rest = w.input(q)
		keys, values = each(q.Keys, w.value), each(aggregates, w.value)
		rest += w.groupBy(q, set, keys)
		items = append(items, "count(*) AS size")
	}
	for i, key := range keys {
		if !slices.Contains(set, i) {
			key = w.constant(q.Keys[i].Type, nil)
		}
		items = append(items, fmt.Sprint(key, " AS k", i+1))
	}
	for i, value := range values {
		items = append(items, fmt.Sprint(value, " AS a", i+1))
	}
	return w.count("SELECT " + commas(items) + rest)
}

// groupingSets has a query for each set work out the keys and the aggregates, for the select list to read.
func (w *writer) groupingSets(q *plan.Query) string {
	aggregates := aggregatesOf(q)
	sets := make([]string, len(q.Sets))
	for number := range sets {
		sets[number] = w.groupsOf(q, number, aggregates)
	}

	alias := w.alias("g")
	w.group.keys, w.group.set, w.group.aggregates = numbered(alias+".k", len(q.Keys)), alias+".number", map[*plan.Expr]string{}
	for i, aggregate := range aggregates {
		w.group.aggregates[aggregate] = fmt.Sprint(alias, ".a", i+1)
	}
	// Subqueries read the keys as columns.
	for i, key := range q.Keys {
		if key.Op == plan.Reference {
			w.columns[key.Column] = w.group.keys[i]
			delete(w.raw, key.Column)
		}
	}
	sql := " FROM (" + strings.Join(sets, " UNION ALL ") + ") AS " + alias
	if q.Having != nil {
		sql += " WHERE " + w.condition(q.Having)
	}
	return sql
}
