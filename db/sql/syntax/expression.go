package syntax

import "strings"

func (p *parser) call(start int, name string, args ...Expr) *Call {
	return &Call{Span: p.from(start), Name: name, Args: args}
}

func (p *parser) expression() Expr {
	defer p.nest()()
	return p.chain("or", func() Expr { return p.chain("and", p.negation) })
}

// chain makes one call of a AND b AND c, so that a long list is not deep.
func (p *parser) chain(operator string, operand func() Expr) Expr {
	start := p.peek().Start
	operands := []Expr{operand()}
	for p.accept(operator) {
		operands = append(operands, operand())
	}
	if len(operands) == 1 {
		return operands[0]
	}
	return p.call(start, operator, operands...)
}

func (p *parser) negation() Expr {
	start := p.peek().Start
	if !p.accept("not") {
		return p.predicate()
	}
	defer p.nest()()
	return p.call(start, "not", p.negation())
}

var comparisons = map[string]string{"=": "=", "==": "=", "<>": "<>", "!=": "<>", "<": "<", "<=": "<=", ">": ">", ">=": ">="}

func (p *parser) predicate() Expr {
	start := p.peek().Start
	left := p.value()
	if t := p.peek(); t.kind == symbolToken && comparisons[t.text] != "" {
		p.next()
		return p.comparison(start, comparisons[t.text], left)
	}
	var test Expr
	var negated bool
	switch {
	case p.accept("<=>"):
		test, negated = p.call(start, "is distinct from", left, p.value()), true
	case p.accept("is"):
		negated = p.accept("not")
		test = p.isTest(start, left)
	default:
		before := p.at
		negated = p.accept("not")
		test = p.membership(start, left)
		if test == nil {
			p.at = before
			return left
		}
	}
	if negated {
		return p.call(start, "not", test)
	}
	return test
}

func (p *parser) comparison(start int, operator string, left Expr) Expr {
	if !p.is("all", "(") && !p.is("any", "(") && !p.is("some", "(") {
		return p.call(start, operator, left, p.value())
	}
	test := strings.Replace(p.next().text, "some", "any", 1)
	return &Subquery{Test: test, Operator: operator, Operand: left, Query: p.parenthesizedQuery(), Span: p.from(start)}
}

func (p *parser) isTest(start int, left Expr) Expr {
	switch {
	case p.accept("null"):
		return p.call(start, "is null", left)
	case p.accept("distinct", "from"):
		return p.call(start, "is distinct from", left, p.value())
	case p.is("true"), p.is("false"):
		return p.call(start, "not", p.call(start, "is distinct from", left, p.primary()))
	}
	p.expected("NULL or DISTINCT FROM")
	return nil
}

// membership reads the tests that NOT can come before, or returns nil.
func (p *parser) membership(start int, left Expr) Expr {
	switch operator := p.acceptOne("between", "in", "like", "ilike", "rlike", "regexp", "glob"); operator {
	case "":
		return nil
	case "between":
		low := p.value()
		p.expect("and")
		return p.call(start, operator, left, low, p.value())
	case "in":
		if p.opensQuery() {
			return &Subquery{Test: "any", Operator: "=", Operand: left, Query: p.parenthesizedQuery(), Span: p.from(start)}
		}
		return p.call(start, operator, append([]Expr{left}, parenthesized(p, p.expression)...)...)
	default:
		args := []Expr{left, p.value()}
		if p.accept("escape") {
			args = append(args, p.value())
		}
		return p.call(start, operator, args...)
	}
}

// levels has the operators of values, from those that bind least.
var levels = [][]string{{"||"}, {"+", "-"}, {"*", "/", "%"}}

func (p *parser) value() Expr { return p.binary(0) }

func (p *parser) binary(level int) Expr {
	if level == len(levels) {
		return p.signed()
	}
	depth, start := p.depth, p.peek().Start
	left := p.binary(level + 1)
	for {
		operator := p.acceptOne(levels[level]...)
		if operator == "" {
			p.depth = depth
			return left
		}
		p.deepen()
		left = p.call(start, operator, left, p.binary(level+1))
	}
}

func (p *parser) signed() Expr {
	start := p.peek().Start
	sign := p.acceptOne("-", "+")
	if sign == "" {
		return p.postfix()
	}
	if sign == "-" && p.peek().kind == numberToken {
		return &Literal{Kind: Number, Text: "-" + p.next().text, Span: p.from(start)}
	}
	defer p.nest()()
	return p.call(start, sign, p.signed())
}

func (p *parser) postfix() Expr {
	depth, start := p.depth, p.peek().Start
	value := p.primary()
	for ; ; p.deepen() {
		switch {
		case p.accept("["):
			index := p.expression()
			p.expect("]")
			value = p.call(start, "[]", value, index)
		case p.is(".") && !p.is(".", "*"):
			p.next()
			value = &Field{Row: value, Name: p.nameAfterDot(), Span: p.from(start)}
		case p.accept("at", "time", "zone"):
			value = p.call(start, "at_timezone", value, p.primary())
		case p.is("->>"), p.is("->"):
			value = p.call(start, p.next().text, value, p.primary())
		case p.is("::"):
			p.fail(p.peek().Span, "there is no :: operator; write CAST(x AS type)")
		default:
			p.depth = depth
			return value
		}
	}
}

func (p *parser) primary() Expr {
	t := p.peek()
	switch {
	case t.kind == numberToken:
		return &Literal{p.next().Span, Number, t.text}
	case t.kind == stringToken:
		return &Literal{p.next().Span, String, t.text}
	case p.accept("null"):
		return &Literal{t.Span, Null, ""}
	case p.accept("true"), p.accept("false"):
		return &Literal{t.Span, Boolean, t.text}
	case p.accept("?"):
		p.parameters++
		return &Parameter{t.Span, p.parameters - 1}
	case p.opensQuery():
		return &Subquery{Query: p.parenthesizedQuery(), Span: p.from(t.Start)}
	case p.is("("):
		values := parenthesized(p, p.expression)
		if len(values) == 1 {
			return values[0]
		}
		return p.call(t.Start, "row", values...)
	}
	if special := p.special(); special != nil {
		return special
	}
	if t.kind == wordToken && p.ahead(1).is("(") && (t.isName() || t.is("left") || t.is("right")) {
		return p.function()
	}
	if !t.isName() {
		p.expected("a value")
	}
	return p.dottedName()
}

func (p *parser) function() Expr {
	start := p.peek().Start
	call := &Call{Name: p.next().text}
	p.expect("(")
	switch {
	case p.accept("*"):
		call.Star = true
	case !p.is(")"):
		call.Distinct = p.acceptOne("distinct", "all") == "distinct"
		call.Args = list(p, p.argument)
		call.OrderBy = p.orderBy()
	}
	p.expect(")")
	if p.accept("within", "group", "(") {
		call.OrderBy = p.orderBy()
		p.expect(")")
	}
	if p.accept("filter", "(") {
		p.expect("where")
		call.Filter = p.expression()
		p.expect(")")
	}
	p.accept("respect", "nulls")
	call.IgnoreNulls = p.accept("ignore", "nulls")
	if p.accept("over") {
		call.Over = p.window()
	}
	call.Span = p.from(start)
	return call
}

// argument reads a lambda or an expression. SQLite's j -> '$.a' looks like a lambda,
// and is told apart by its path.
func (p *parser) argument() Expr {
	start, lambda := p.peek().Start, &Lambda{}
	path := p.ahead(2).kind == stringToken && strings.HasPrefix(p.ahead(2).text, "$")
	switch {
	case p.peek().isName() && p.ahead(1).is("->") && !path:
		lambda.Parameters = []string{p.name()}
	case p.opensParameters():
		lambda.Parameters = parenthesized(p, p.name)
	default:
		return p.expression()
	}
	p.expect("->")
	lambda.Body, lambda.Span = p.expression(), p.from(start)
	return lambda
}

func (p *parser) opensParameters() bool {
	i := 1
	for p.ahead(i).isName() && p.ahead(i+1).is(",") {
		i += 2
	}
	return p.is("(") && p.ahead(i).isName() && p.ahead(i+1).is(")") && p.ahead(i+2).is("->")
}
