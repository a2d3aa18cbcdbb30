package syntax

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

type tokenKind uint8

const (
	endToken tokenKind = iota
	wordToken
	quotedToken
	stringToken
	numberToken
	symbolToken
)

type token struct {
	Span
	kind tokenKind
	// text is in lower case for a word, and without its quotes for a string or a quoted name.
	text string
}

// symbols has the longer ones first.
var symbols = strings.Fields("->> <=> -> => <= >= <> != == || :: ( ) [ ] , . ; + - * / % < > = ?")

func (p *parser) scan() {
	for at := p.skipSpace(0); at < len(p.source); {
		t := p.scanToken(at)
		p.tokens = append(p.tokens, t)
		at = p.skipSpace(t.End)
	}
	p.tokens = append(p.tokens, token{Span: Span{len(p.source), len(p.source)}})
}

func (p *parser) skipSpace(at int) int {
	for {
		rest := strings.TrimLeftFunc(p.source[at:], func(r rune) bool { return unicode.IsSpace(r) || r == '\uFEFF' })
		at = len(p.source) - len(rest)
		switch {
		case strings.HasPrefix(rest, "--"):
			at += prefixLength(rest, func(r rune) bool { return r != '\n' && r != '\r' })
		case strings.HasPrefix(rest, "/*"):
			length := strings.Index(rest[2:], "*/")
			if length < 0 {
				p.fail(Span{at, at + 2}, "this comment is never closed with */")
			}
			at += length + len("/**/")
		default:
			return at
		}
	}
}

func prefixLength(text string, belongs func(rune) bool) int {
	return len(text) - len(strings.TrimLeftFunc(text, belongs))
}

func isDigit(r rune) bool { return '0' <= r && r <= '9' }

func inWord(r rune) bool {
	return r == '_' || unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark)
}

func (p *parser) scanToken(at int) token {
	rest := p.source[at:]
	first, size := utf8.DecodeRuneInString(rest)
	switch {
	case first == '\'', first == '"' && p.dialect == Hive:
		return p.scanQuoted(at, stringToken)
	case first == '"', first == '`':
		return p.scanQuoted(at, quotedToken)
	case isDigit(first), first == '.' && len(rest) > 1 && isDigit(rune(rest[1])):
		return p.scanNumber(at)
	case inWord(first), first == '$' && p.dialect == definition:
		size += prefixLength(rest[size:], inWord)
		return token{Span{at, at + size}, wordToken, strings.ToLower(rest[:size])}
	}
	for _, symbol := range symbols {
		if strings.HasPrefix(rest, symbol) {
			return token{Span{at, at + len(symbol)}, symbolToken, symbol}
		}
	}
	if strings.ContainsRune("‘’“”", first) {
		p.fail(Span{at, at + size}, "%c is a curly quote; write text in straight single quotes", first)
	}
	p.fail(Span{at, at + size}, "%q has no meaning here", first)
	return token{}
}

func (p *parser) scanNumber(at int) token {
	end := at
	digits := func() { end += prefixLength(p.source[end:], func(r rune) bool { return isDigit(r) || r == '_' }) }
	digits()
	if strings.HasPrefix(p.source[end:], ".") {
		end++
		digits()
	}
	if rest := p.source[end:]; len(rest) > 1 && rest[0]|0x20 == 'e' {
		exponent := 1
		if rest[1] == '+' || rest[1] == '-' {
			exponent++
		}
		if length := prefixLength(rest[exponent:], isDigit); length > 0 {
			end += exponent + length
		}
	}
	if length := prefixLength(p.source[end:], inWord); length > 0 {
		p.fail(Span{at, end + length}, "a name that starts with a digit needs double quotes: \"%.40s\"", p.source[at:end+length])
	}
	return token{Span{at, end}, numberToken, strings.ReplaceAll(p.source[at:end], "_", "")}
}

func (p *parser) scanQuoted(at int, kind tokenKind) token {
	quote, escapes := p.source[at], kind == stringToken && p.dialect == Hive
	var text strings.Builder
	for i := at + 1; i < len(p.source); i++ {
		c, last := p.source[i], i+1 == len(p.source)
		switch {
		case c == '\\' && escapes && !last:
			i += unescapeHive(&text, p.source[i+1:])
		case c != quote:
			text.WriteByte(c)
		case last || p.source[i+1] != quote:
			return token{Span{at, i + 1}, kind, text.String()}
		case escapes:
			p.fail(Span{i, i + 2}, "Hive drops a doubled quote; write \\%c", quote)
		default:
			text.WriteByte(quote)
			i++
		}
	}
	p.fail(Span{at, at + 1}, "this %c is never closed", quote)
	return token{}
}

// unescapeHive writes what follows a backslash, and returns its length.
func unescapeHive(text *strings.Builder, rest string) int {
	escape := rest[:min(len(rest), len("u0000"))]
	r, _, tail, err := strconv.UnquoteChar(`\`+escape, 0)
	if err == nil && strings.ContainsAny(rest[:1], "ntrbu01") {
		text.WriteRune(r)
		return len(escape) - len(tail)
	}
	if rest[0] == '%' || rest[0] == '_' {
		text.WriteByte('\\')
	}
	text.WriteByte(rest[0])
	return 1
}
