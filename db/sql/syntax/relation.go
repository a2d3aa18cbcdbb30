package syntax

// relations reads what follows FROM. A comma binds less tightly than JOIN.
func (p *parser) relations() Relation {
	defer p.nest()()
	left := p.joins(p.sampled())
	for p.is(",") {
		p.deepen()
		join := &Join{Span: p.next().Span, Kind: "cross", Left: left, Right: p.sampled()}
		derived, _ := join.Right.(*Derived)
		if _, unnests := join.Right.(*Unnest); unnests || derived != nil && derived.Lateral {
			// It reads the relations before the comma.
			left = p.joins(join)
			continue
		}
		join.Right = p.joins(join.Right)
		left = join
	}
	return left
}

func (p *parser) joins(left Relation) Relation {
	defer p.nest()()
	for {
		join := &Join{Span: p.peek().Span, Left: left}
		switch {
		case p.is("natural"):
			p.fail(join.Span, "NATURAL JOIN is not supported; name the columns with USING")
		case p.is("left", "semi"):
			p.fail(join.Span, "LEFT SEMI JOIN is not supported; use WHERE EXISTS")
		case p.accept("lateral", "view"):
			p.lateralView(join)
		case p.accept("cross", "join"):
			join.Kind, join.Right = "cross", p.sampled()
		case p.accept("join"), p.accept("inner", "join"):
			join.Kind = "inner"
			p.joinedTo(join)
		case p.is("left"), p.is("right"), p.is("full"):
			join.Kind = p.next().text
			p.accept("outer")
			p.expect("join")
			p.joinedTo(join)
		default:
			return left
		}
		p.deepen()
		left = join
	}
}

func (p *parser) joinedTo(join *Join) {
	join.Right = p.sampled()
	_, unnests := join.Right.(*Unnest)
	switch {
	case p.accept("on"):
		join.On = p.expression()
	case p.accept("using"):
		join.Using = parenthesized(p, p.name)
	case p.dialect == Hive, unnests:
		join.On = &Literal{join.Span, Boolean, "true"}
	default:
		p.expected("ON or USING (for every pair of rows, write CROSS JOIN)")
	}
}

func (p *parser) lateralView(join *Join) {
	if p.dialect != Hive {
		p.fail(join.Span, "LATERAL VIEW is Hive's; write CROSS JOIN UNNEST(array) AS t (item)")
	}
	join.Kind = "cross"
	if p.accept("outer") {
		join.Kind, join.On = "left", &Literal{join.Span, Boolean, "true"}
	}
	unnest := &Unnest{Span: p.peek().Span, Function: p.acceptOne("explode", "posexplode")}
	if unnest.Function == "" {
		p.expected("explode or posexplode")
	}
	unnest.Args = parenthesized(p, p.expression)
	unnest.Alias = Alias{Span: p.peek().Span, Name: p.name()}
	p.expect("as")
	unnest.Alias.Columns = list(p, p.name)
	join.Right = unnest
}

func (p *parser) sampled() Relation {
	relation := p.relation()
	at := p.peek().Span
	if !p.accept("tablesample") {
		return relation
	}
	if p.acceptOne("bernoulli", "system") == "" {
		p.expected("BERNOULLI or SYSTEM")
	}
	return &Sample{Span: at, Of: relation, Percent: p.primary()}
}

func (p *parser) relation() Relation {
	defer p.nest()()
	start := p.peek().Start
	switch {
	case p.is("lateral", "("):
		p.next()
		return &Derived{Lateral: true, Query: p.parenthesizedQuery(), Span: p.from(start), Alias: p.alias()}
	case p.is("table", "("):
		p.fail(p.peek().Span, "table functions are not supported")
	case p.is("unnest"), p.is("json_each", "("):
		unnest := &Unnest{Function: p.next().text, Args: parenthesized(p, p.expression), Ordinality: p.accept("with", "ordinality")}
		unnest.Span, unnest.Alias = p.from(start), p.alias()
		return unnest
	case p.opensQuery():
		return &Derived{Query: p.parenthesizedQuery(), Span: p.from(start), Alias: p.alias()}
	case p.accept("("):
		inner := p.joins(p.sampled())
		p.expect(")")
		if alias := p.alias(); alias.Name != "" {
			span := p.from(start)
			all := &Select{Span: span, Items: []Item{{Span: span}}, From: inner}
			return &Derived{Span: span, Query: &Query{Span: span, Body: all}, Alias: alias}
		}
		return inner
	}
	name := p.tableName()
	if p.is("(") {
		p.fail(name.Span, "table functions are not supported, other than UNNEST and json_each")
	}
	return &Table{Span: name.Span, Name: name, Alias: p.alias()}
}
