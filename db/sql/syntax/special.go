package syntax

import (
	"slices"
	"strconv"
	"strings"
)

var (
	literalTypes  = wordSet("date timestamp time json decimal double real bigint integer smallint tinyint varchar boolean uuid")
	intervalUnits = wordSet("year quarter month week day hour minute second")
)

// special reads the expressions that have a syntax of their own, or returns nil.
func (p *parser) special() Expr {
	t := p.peek()
	if t.kind != wordToken {
		return nil
	}
	second := p.ahead(1)
	switch {
	case t.text[0] == '$' && len(t.text) > 1 && isDigit(rune(t.text[1])):
		index, _ := strconv.Atoi(p.next().text[1:])
		return &Parameter{t.Span, index - 1}
	case t.text == "x" && second.kind == stringToken && second.Start == t.End:
		p.next()
		return &Literal{Kind: Binary, Text: p.text(), Span: p.from(t.Start)}
	case literalTypes[t.text] && second.kind == stringToken:
		p.next()
		return &Cast{Type: TypeName{Span: t.Span, Name: t.text}, Literal: true, Value: p.primary(), Span: p.from(t.Start)}
	case t.text == "interval" && (second.kind == stringToken || second.kind == numberToken || second.is("-") || second.is("+")):
		return p.interval()
	case p.accept("case"):
		return p.caseExpression(t.Start)
	case p.accept("cast", "("), p.accept("try_cast", "("):
		cast := &Cast{Try: t.text == "try_cast", Value: p.expression()}
		p.expect("as")
		cast.Type = p.typeName()
		p.expect(")")
		cast.Span = p.from(t.Start)
		return cast
	case p.accept("exists"):
		return &Subquery{Test: "exists", Query: p.parenthesizedQuery(), Span: p.from(t.Start)}
	case p.accept("array", "["):
		var items []Expr
		if !p.is("]") {
			items = list(p, p.expression)
		}
		p.expect("]")
		return p.call(t.Start, "array", items...)
	case p.accept("current_date"), p.accept("current_timestamp"), p.accept("localtimestamp"):
		p.accept("(", ")")
		return p.call(t.Start, t.text)
	case p.accept("extract", "("):
		field := p.name()
		p.expect("from")
		return p.closeCall(t.Start, field, p.value())
	case p.accept("position", "("):
		part := p.value()
		p.expect("in")
		return p.closeCall(t.Start, "strpos", p.value(), part)
	case p.accept("substring", "("):
		args := []Expr{p.expression()}
		for p.acceptOne(",", "from", "for") != "" {
			args = append(args, p.expression())
		}
		return p.closeCall(t.Start, "substr", args...)
	case p.accept("trim", "("):
		return p.trim(t.Start)
	}
	return nil
}

func (p *parser) closeCall(start int, name string, args ...Expr) Expr {
	p.expect(")")
	return p.call(start, name, args...)
}

func (p *parser) trim(start int) Expr {
	name := map[string]string{"leading": "ltrim", "trailing": "rtrim", "both": "trim", "": "trim"}[p.acceptOne("leading", "trailing", "both")]
	p.accept("from")
	args := list(p, p.expression)
	if p.accept("from") {
		args = slices.Insert(args, 0, p.expression())
	}
	return p.closeCall(start, name, args...)
}

func (p *parser) caseExpression(start int) Expr {
	c := &Case{}
	if !p.is("when") {
		c.Operand = p.expression()
	}
	for len(c.Whens) == 0 || p.is("when") {
		p.expect("when")
		c.Whens = append(c.Whens, p.expression())
		p.expect("then")
		c.Thens = append(c.Thens, p.expression())
	}
	c.Else = p.clause("else")
	p.expect("end")
	c.Span = p.from(start)
	return c
}

func (p *parser) interval() Expr {
	start := p.next().Start
	negative := p.acceptOne("-", "+") == "-"
	amount := p.next()
	interval := &Interval{Text: strings.TrimSpace(amount.text), Unit: strings.TrimSuffix(p.peek().text, "s")}
	if p.peek().kind != wordToken || !intervalUnits[interval.Unit] {
		p.fail(p.from(start), "an interval is written as INTERVAL '7' DAY, with YEAR, MONTH, DAY, HOUR, MINUTE or SECOND")
	}
	p.next()
	if p.accept("to") {
		interval.To = p.name()
	}
	interval.Span = p.from(start)
	if negative {
		return p.call(start, "-", interval)
	}
	return interval
}

func (p *parser) typeName() TypeName {
	defer p.nest()()
	start := p.peek().Start
	t := TypeName{Name: p.name()}
	switch {
	case t.Name == "double":
		p.accept("precision")
	case t.Name == "interval":
		t.Name += " " + p.name()
		p.expect("to")
		t.Name += " to " + p.name()
	case p.accept("<"):
		t.Args = list(p, p.typeName)
		p.expect(">")
	case p.is("(") && p.ahead(1).kind == numberToken:
		t.Sizes = parenthesized(p, p.size)
	case p.is("(") && t.Name == "row":
		t.Args = parenthesized(p, p.rowField)
	case p.is("("):
		t.Args = parenthesized(p, p.typeName)
	}
	p.accept("without", "time", "zone")
	if p.accept("with", "time", "zone") {
		t.Name += " with time zone"
	}
	t.Span = p.from(start)
	return t
}

func (p *parser) size() int {
	n, err := strconv.ParseInt(p.peek().text, 10, 32)
	if err != nil || p.peek().kind != numberToken {
		p.expected("a whole number")
	}
	p.next()
	return int(n)
}

func (p *parser) rowField() TypeName {
	var name string
	if p.ahead(1).isName() {
		name = p.name()
	}
	t := p.typeName()
	t.Field = name
	return t
}
