// Package dialect adds Treasure Data's time functions to SQLite's SQL and Trino's,
// and catches the habits from Presto and Hive that SQLite would answer wrongly.
package dialect

import (
	"regexp"
	"strings"
)

// token is a word, a quoted name, a string or one other character.
type token struct {
	text       string
	start, end int
	// closes is, for an opening parenthesis, the index of its partner.
	closes int
}

// lexeme matches space or a comment in its first group, or else one token.
var lexeme = regexp.MustCompile(`(?s)^(?:([ \t\n\f\r]+|--[^\n]*|/\*.*?(?:\*/|$))|` +
	`'(?:[^']|'')*'|"(?:[^"]|"")*"|` + "`(?:[^`]|``)*`|" + `\[[^\]]*\]|[\w$[:^ascii:]]+|.)`)

// Statement is SQL that SQLite has accepted, so its quotes and parentheses pair up.
type Statement struct {
	sql    string
	tokens []token
}

func Parse(sql string) Statement { return parse(sql, lexeme) }

func parse(sql string, lexeme *regexp.Regexp) Statement {
	s := Statement{sql: sql}
	var open []int
	for at := 0; at < len(sql); {
		found := lexeme.FindStringSubmatchIndex(sql[at:])
		t := token{text: sql[at : at+found[1]], start: at, end: at + found[1]}
		at = t.end
		if found[2] >= 0 {
			continue
		}
		if t.text == "(" {
			open = append(open, len(s.tokens))
		} else if last := len(open) - 1; t.text == ")" && last >= 0 {
			s.tokens[open[last]].closes, open = len(s.tokens), open[:last]
		}
		s.tokens = append(s.tokens, t)
	}
	return s
}

// name returns a token in lower case, without the quotes of a name. A string keeps its own.
func (s Statement) name(i int) string {
	if i < 0 || i >= len(s.tokens) {
		return ""
	}
	text := s.tokens[i].text
	if len(text) > 2 && strings.ContainsAny(text[:1], "\"`[") {
		text = text[1 : len(text)-1]
	}
	return strings.ToLower(text)
}

// call returns the index of the parenthesis that ends the call named by token i, or 0.
func (s Statement) call(i int) int {
	if i+1 == len(s.tokens) {
		return 0
	}
	return s.tokens[i+1].closes
}

// source is the SQL from one token up to and including another.
func (s Statement) source(first, last int) string {
	return s.sql[s.tokens[first].start:s.tokens[last].end]
}
