package syntax

import "slices"

// MaxGroupingSets bounds what ROLLUP, CUBE and GROUPING SETS stand for.
const MaxGroupingSets = 64

// startsQuery reports whether a query comes next, after any opening parentheses.
func (p *parser) startsQuery() bool {
	i := 0
	for p.ahead(i).is("(") && i < maxDepth {
		i++
	}
	t := p.ahead(i)
	return t.is("select") || t.is("with") || t.is("values") || t.is("table")
}

// opensQuery reports whether the next parenthesis holds a query and nothing more.
// In ((SELECT 1) + 2) it does not.
func (p *parser) opensQuery() bool {
	if !p.is("(") || !p.startsQuery() {
		return false
	}
	if !p.is("(", "(") {
		return true
	}
	depth := 0
	for i := 1; p.ahead(i).kind != endToken; i++ {
		switch t := p.ahead(i); {
		case t.is("("):
			depth++
		case t.is(")"):
			depth--
		}
		if depth == 0 {
			return slices.ContainsFunc([]string{"union", "intersect", "except", "order", "limit", "offset", "fetch"}, p.ahead(i+1).is)
		}
	}
	return false
}

func (p *parser) parenthesizedQuery() *Query {
	p.expect("(")
	q := p.query()
	p.expect(")")
	return q
}

func (p *parser) query() *Query {
	defer p.nest()()
	start, q := p.peek().Start, &Query{}
	p.with(q)
	return p.queryAfterWith(start, q)
}

func (p *parser) with(q *Query) {
	if !p.accept("with") {
		return
	}
	q.Recursive = p.accept("recursive")
	q.With = list(p, func() NamedQuery {
		alias := p.aliasWithColumns()
		p.expect("as")
		return NamedQuery{alias, p.parenthesizedQuery()}
	})
}

func (p *parser) queryAfterWith(start int, q *Query) *Query {
	q.Body = p.setOperations(p.intersections, "union", "except")
	q.OrderBy = p.orderBy()
	if p.is("cluster", "by") || p.is("distribute", "by") || p.is("sort", "by") {
		p.fail(p.peek().Span, "CLUSTER BY, DISTRIBUTE BY and SORT BY are not supported; use ORDER BY, or a window")
	}
	p.offset(q)
	switch {
	case p.accept("limit", "all"):
	case p.accept("limit"):
		q.Limit = p.primary()
		if p.is(",") {
			p.fail(p.peek().Span, "LIMIT takes one number; write OFFSET skipped LIMIT count")
		}
		p.offset(q)
	case p.accept("fetch", "first"), p.accept("fetch", "next"):
		q.Limit = &Literal{p.peek().Span, Number, "1"}
		if p.acceptOne("row", "rows") == "" {
			q.Limit = p.primary()
			p.acceptOne("row", "rows")
		}
		q.Ties = p.accept("with", "ties")
		if !q.Ties {
			p.expect("only")
		}
	}
	q.Span = p.from(start)
	return q
}

func (p *parser) offset(q *Query) {
	if q.Offset == nil && p.accept("offset") {
		q.Offset = p.primary()
		p.acceptOne("row", "rows")
	}
}

func (p *parser) orderBy() []Order {
	if !p.accept("order", "by") {
		return nil
	}
	return list(p, func() Order {
		order := Order{Value: p.expression(), Descending: p.acceptOne("asc", "desc") == "desc"}
		if p.is("nulls", "first") || p.is("nulls", "last") {
			p.next()
			order.Nulls = p.next().text
		}
		return order
	})
}

func (p *parser) intersections() Expr { return p.setOperations(p.queryTerm, "intersect") }

func (p *parser) setOperations(operand func() Expr, operators ...string) Expr {
	defer p.nest()()
	left := operand()
	for {
		at := p.peek().Span
		operator := p.acceptOne(operators...)
		if operator == "" {
			return left
		}
		p.deepen()
		left = &SetOperation{Span: at, Operator: operator, All: p.acceptOne("all", "distinct") == "all", Left: left, Right: operand()}
	}
}

func (p *parser) queryTerm() Expr {
	start := p.peek().Start
	switch {
	case p.is("("):
		return p.parenthesizedQuery()
	case p.accept("values"):
		rows := list(p, func() []Expr {
			value := p.expression()
			if row, ok := value.(*Call); ok && row.Name == "row" {
				return row.Args
			}
			return []Expr{value}
		})
		return &Values{p.from(start), rows}
	case p.accept("table"):
		name := p.tableName()
		return &Select{Span: p.from(start), Items: []Item{{Span: name.Span}}, From: &Table{Span: name.Span, Name: name}}
	}
	return p.selectClauses()
}

func (p *parser) selectClauses() *Select {
	start := p.peek().Start
	p.expect("select")
	if p.is("top") && p.ahead(1).kind == numberToken {
		p.fail(p.peek().Span, "there is no TOP; end the query with LIMIT %s", p.ahead(1).text)
	}
	if p.is("distinct", "on") {
		p.fail(p.ahead(1).Span, "there is no DISTINCT ON; use max_by, or row_number() in a subquery")
	}
	s := &Select{Distinct: p.acceptOne("distinct", "all") == "distinct", Items: list(p, p.item)}
	if p.accept("from") {
		s.From = p.relations()
	}
	s.Filter = p.clause("where")
	if p.accept("group", "by") {
		if p.is("distinct") || p.is("all") {
			p.fail(p.peek().Span, "GROUP BY DISTINCT and GROUP BY ALL are not supported; list the keys, or their numbers")
		}
		s.GroupBy = list(p, p.grouping)
	}
	s.Having = p.clause("having")
	if p.accept("window") {
		s.Windows = map[string]*Window{}
		list(p, func() string {
			name := p.name()
			p.expect("as")
			s.Windows[name] = p.window()
			return name
		})
	}
	s.Span = p.from(start)
	return s
}

func (p *parser) item() Item {
	start := p.peek().Start
	if p.accept("*") {
		return Item{Span: p.from(start)}
	}
	value := p.expression()
	if name, ok := value.(*Name); ok && p.accept(".", "*") {
		return Item{Span: p.from(start), Qualifier: name.Parts}
	}
	item := Item{Span: p.from(start), Value: value}
	switch {
	case p.dialect == Hive && p.is("as") && p.ahead(1).kind == stringToken:
		p.next()
		item.Alias = p.text()
	case p.startsAlias():
		item.Alias = p.spelledName()
	}
	return item
}

// startsAlias reads AS if it is there.
func (p *parser) startsAlias() bool {
	t := p.peek()
	return p.accept("as") || t.isName() && (t.kind == quotedToken || !clauseWords[t.text])
}

func (p *parser) aliasWithColumns() Alias {
	alias := Alias{Span: p.peek().Span, Name: p.name()}
	if p.is("(") {
		alias.Columns = parenthesized(p, p.name)
	}
	return alias
}

func (p *parser) alias() Alias {
	if !p.startsAlias() {
		return Alias{}
	}
	return p.aliasWithColumns()
}

func (p *parser) grouping() Grouping {
	at := p.peek().Span
	var sets Grouping
	switch {
	case p.accept("grouping", "sets"):
		sets = parenthesized(p, p.groupingSet)
	case p.is("rollup", "("):
		p.next()
		parts := parenthesized(p, p.groupingSet)
		for n := len(parts); n >= 0 && len(sets) <= MaxGroupingSets; n-- {
			sets = append(sets, slices.Concat(parts[:n]...))
		}
	case p.is("cube", "("):
		p.next()
		sets = Grouping{nil}
		for _, part := range parenthesized(p, p.groupingSet) {
			for _, set := range sets[:min(len(sets), MaxGroupingSets)] {
				sets = append(sets, slices.Concat(set, part))
			}
		}
	default:
		sets = Grouping{p.groupingSet()}
	}
	if len(sets) > MaxGroupingSets {
		p.fail(at, "GROUP BY may stand for %d grouping sets", MaxGroupingSets)
	}
	return sets
}

func (p *parser) groupingSet() []Expr {
	if p.accept("(", ")") {
		return nil
	}
	key := p.expression()
	if row, ok := key.(*Call); ok && row.Name == "row" {
		return row.Args
	}
	return []Expr{key}
}

func (p *parser) window() *Window {
	start, w := p.peek().Start, &Window{}
	if !p.accept("(") {
		w.Base, w.Span = p.name(), p.from(start)
		return w
	}
	if p.peek().isName() && !slices.ContainsFunc([]string{"partition", "rows", "range", "groups"}, p.peek().is) {
		w.Base = p.name()
	}
	if p.accept("partition", "by") {
		w.PartitionBy = list(p, p.expression)
	}
	w.OrderBy = p.orderBy()
	w.Unit = p.acceptOne("rows", "range", "groups")
	if w.Unit != "" {
		between := p.accept("between")
		w.Start = p.bound()
		if between {
			p.expect("and")
			w.End = p.bound()
		}
	}
	p.expect(")")
	w.Span = p.from(start)
	return w
}

func (p *parser) bound() (b Bound) {
	if p.accept("current", "row") {
		return b
	}
	if !p.accept("unbounded") {
		b.Offset = p.value()
	}
	b.Side = 1
	if p.accept("preceding") {
		b.Side = -1
	} else if !p.accept("following") {
		p.expected("PRECEDING or FOLLOWING")
	}
	return b
}
