// Package syntax parses SQL in Trino's dialect into trees. It knows no table, type or function.
package syntax

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"sluice/db/fault"
)

const (
	// MaxBytes bounds a script.
	MaxBytes = 1 << 20
	// maxDepth bounds nesting, which includes each link of a chain such as a + b + c.
	maxDepth = 600
)

// Dialect says how text is read.
type Dialect uint8

const (
	Trino Dialect = iota
	Hive
	// definition is Trino with $1 for arguments, and $name for functions that people cannot call.
	definition
)

// DialectOf returns the dialect of one of Treasure Data's engines: hive, presto or trino.
func DialectOf(engine string) Dialect {
	if engine == "hive" {
		return Hive
	}
	return Trino
}

// ParseScript returns the statements of a script, which semicolons part. There may be none.
func ParseScript(source string, dialect Dialect) (statements []Statement, err error) {
	defer Catch(&err)
	p := newParser(source, dialect)
	for p.peek().kind != endToken {
		if p.accept(";") {
			continue
		}
		statements = append(statements, p.statement())
		if p.peek().kind != endToken && !p.is(";") {
			p.expected("the end of the statement")
		}
	}
	return statements, nil
}

// Parse returns the one statement of source.
func Parse(source string, dialect Dialect) (Statement, error) {
	statements, err := ParseScript(source, dialect)
	switch {
	case err != nil:
		return Statement{}, err
	case len(statements) == 0:
		return Statement{}, fault.New(fault.Invalid, "there is no SQL statement to run")
	case len(statements) > 1:
		return Statement{}, Errorf(source, statements[1].Span, "only one SQL statement can run at a time")
	}
	return statements[0], nil
}

// ParseDefinition reads the expression that defines a function by others. $1 is its first argument.
func ParseDefinition(source string) (Expr, error) { return parseWhole(source, (*parser).expression) }

// ParseType reads the name of a type.
func ParseType(source string) (TypeName, error) { return parseWhole(source, (*parser).typeName) }

func parseWhole[T any](source string, read func(*parser) T) (node T, err error) {
	defer Catch(&err)
	p := newParser(source, definition)
	node = read(p)
	if p.peek().kind != endToken {
		p.expected("the end")
	}
	return node, nil
}

type parser struct {
	source  string
	dialect Dialect
	tokens  []token
	// at is the index of the next token.
	at, depth, parameters int
}

func newParser(source string, dialect Dialect) *parser {
	if len(source) > MaxBytes {
		Abort(fault.New(fault.Invalid, "SQL may have %s", humanize.IBytes(MaxBytes)))
	}
	if !utf8.ValidString(source) || strings.ContainsRune(source, 0) {
		Abort(fault.New(fault.Invalid, "SQL must be UTF-8 text without NUL characters"))
	}
	p := &parser{source: source, dialect: dialect}
	p.scan()
	return p
}

func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

var (
	reserved = wordSet(`alter and as between by case cast constraint create cross current_date current_timestamp delete distinct drop
		else end escape except exists false for from full group having in inner insert intersect into is join left like localtimestamp
		natural not null on or order outer right select table then true union unnest using values when where with`)
	// clauseWords can be names, but are not taken for an alias without AS.
	clauseWords = wordSet("limit offset fetch window lateral tablesample cluster distribute sort qualify")
)

func (t token) isName() bool {
	return t.kind == quotedToken || t.kind == wordToken && !reserved[t.text]
}

func (p *parser) ahead(n int) token { return p.tokens[min(p.at+n, len(p.tokens)-1)] }
func (p *parser) peek() token       { return p.ahead(0) }

func (p *parser) next() token {
	t := p.peek()
	p.at = min(p.at+1, len(p.tokens)-1)
	return t
}

// from is the span from an offset to the end of the last token read.
func (p *parser) from(start int) Span { return Span{start, max(start, p.tokens[max(p.at-1, 0)].End)} }

func (t token) is(text string) bool {
	return t.text == text && (t.kind == wordToken || t.kind == symbolToken)
}

// is reports whether these words or symbols come next.
func (p *parser) is(texts ...string) bool {
	for i, text := range texts {
		if !p.ahead(i).is(text) {
			return false
		}
	}
	return true
}

// accept reads the words or symbols if they all come next.
func (p *parser) accept(texts ...string) bool {
	found := p.is(texts...)
	if found {
		p.at += len(texts)
	}
	return found
}

// acceptOne reads and returns whichever of the words or symbols comes next, or "".
func (p *parser) acceptOne(texts ...string) string {
	for _, text := range texts {
		if p.accept(text) {
			return text
		}
	}
	return ""
}

func (p *parser) expect(texts ...string) {
	if !p.accept(texts...) {
		p.expected(strings.ToUpper(strings.Join(texts, " ")))
	}
}

func (p *parser) fail(at Span, format string, args ...any) {
	Abort(Errorf(p.source, at, format, args...))
}

func (p *parser) expected(what string) {
	t := p.peek()
	found := fmt.Sprintf("%.40s", p.source[t.Start:t.End])
	switch {
	case t.kind == endToken:
		found = "the end of the SQL"
	case p.at > 0 && p.tokens[p.at-1].is(",") && (t.is("from") || t.is(")")):
		found += "; remove the comma before it"
	case t.is("qualify"):
		found += "; to filter on a window function, put it in a subquery"
	}
	p.fail(t.Span, "expected %s, but found %s", what, found)
}

// nest counts one level of depth, until the function that it returns is called.
func (p *parser) nest() func() {
	depth := p.depth
	p.deepen()
	return func() { p.depth = depth }
}

func (p *parser) deepen() {
	p.depth++
	if p.depth > maxDepth {
		p.fail(p.peek().Span, "the SQL is nested more than %d deep", maxDepth)
	}
}

// spelledName reads a name in the case that it was written in.
func (p *parser) spelledName() string {
	t := p.peek()
	if t.kind == wordToken && reserved[t.text] {
		p.expected(fmt.Sprintf("a name (as a name, %q needs its double quotes)", t.text))
	}
	if !t.isName() || t.text == "" {
		p.expected("a name")
	}
	p.next()
	if t.kind == wordToken {
		return p.source[t.Start:t.End]
	}
	return t.text
}

func (p *parser) name() string { return strings.ToLower(p.spelledName()) }

func (p *parser) dottedName() *Name {
	start := p.peek().Start
	parts := []string{p.name()}
	for p.is(".") && !p.is(".", "*") {
		p.next()
		parts = append(parts, p.nameAfterDot())
	}
	return &Name{p.from(start), parts}
}

// nameAfterDot takes a reserved word too, since nothing else can follow a dot.
func (p *parser) nameAfterDot() string {
	if p.peek().kind == wordToken {
		return p.next().text
	}
	return p.name()
}

func (p *parser) text() string {
	if p.peek().kind != stringToken {
		p.expected("text in single quotes")
	}
	return p.next().text
}

// clause reads the expression after some words, or returns nil if they are absent.
func (p *parser) clause(words ...string) Expr {
	if !p.accept(words...) {
		return nil
	}
	return p.expression()
}

func list[T any](p *parser, read func() T) []T {
	items := []T{read()}
	for p.accept(",") {
		items = append(items, read())
	}
	return items
}

func parenthesized[T any](p *parser, read func() T) []T {
	p.expect("(")
	items := list(p, read)
	p.expect(")")
	return items
}
