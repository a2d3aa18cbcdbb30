package person

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"sluice/db/record"
)

// Matcher finds the identifiers of some of a list's rules. Goroutines can share it.
type Matcher struct {
	list    *List
	accepts func(*Rule) bool
	// loose has every rule match under any name.
	loose bool

	// lengths are those of the identifiers, shortest first.
	lengths   []int
	hasLength [MaxLength + 1]bool
	// columns are those that rules name. anyColumn is set if a rule names none, and
	// anyKey if one names a column but no table, and so also a key in JSON.
	columns           map[string]bool
	anyColumn, anyKey bool
	// shortestAnywhere is the least length of a value that a rule without a column can match.
	shortestAnywhere int
	// known are the telling rules that still have their value.
	known []*Rule
}

// If narrows the matcher. The function is asked only about rules whose value was found.
func (m *Matcher) If(accepts func(*Rule) bool) *Matcher {
	narrower := *m
	narrower.accepts = func(rule *Rule) bool { return m.accepts(rule) && accepts(rule) }
	return &narrower
}

// Loose returns a matcher that takes no notice of columns' names.
func (m *Matcher) Loose() *Matcher {
	loose := *m
	loose.loose, loose.anyColumn = true, true
	return &loose
}

// Names reports whether a rule names a column, under one of its names.
func (m *Matcher) Names(column []string) bool {
	return m.loose || slices.ContainsFunc(column, func(name string) bool { return m.columns[name] })
}

// ReadsText reports whether any column of text may match.
func (m *Matcher) ReadsText() bool { return m.anyColumn || m.anyKey }

// Hit is a row that belongs to someone on the list.
type Hit struct {
	// Holders are the vectors that hold an identifier.
	Holders []int
	// Delete is set if a rule takes the whole row. Otherwise the Holders and the columns in Blank are blanked.
	Delete bool
	Blank  []string
}

// Blanks reports whether a vector, which goes by some names, is to be blanked.
func (h *Hit) Blanks(vector int, names []string) bool {
	return slices.Contains(h.Holders, vector) || slices.ContainsFunc(names, func(name string) bool { return slices.Contains(h.Blank, name) })
}

// Rows returns a batch's hits by row. columns has the names that each vector goes by.
func (m *Matcher) Rows(batch *record.Batch, columns [][]string) map[int]*Hit {
	hits := map[int]*Hit{}
	var number []byte
	for vector, names := range columns {
		named := m.Names(names)
		if !named && !m.ReadsText() {
			continue
		}
		for row, cell := range batch.Vectors[vector].Cells {
			var rules []*Rule
			switch {
			case cell.HasText():
				text := batch.Bytes(cell)
				// This spares most cells of most loads any further look.
				if !named && len(text) < m.shortestAnywhere && !looksLikeJSON(text) {
					continue
				}
				rules = m.inValue(text, names, named)
			case named && cell.Kind != record.Null:
				number = batch.AppendText(number[:0], cell)
				rules = m.inValue(number, names, named)
			}
			if len(rules) > 0 {
				hits[row] = hits[row].with(vector, rules)
			}
		}
	}
	return hits
}

func (h *Hit) with(vector int, rules []*Rule) *Hit {
	if h == nil {
		h = &Hit{}
	}
	h.Holders = append(h.Holders, vector)
	for _, rule := range rules {
		h.Delete = h.Delete || !rule.Redact
		h.Blank = append(h.Blank, rule.Blank...)
	}
	return h
}

// inValue returns the rules that a cell matches, as a whole or by a value inside its JSON.
func (m *Matcher) inValue(value []byte, column []string, named bool) []*Rule {
	rules := m.whole(value, named)
	if len(rules) > 0 {
		rules = slices.DeleteFunc(rules, func(rule *Rule) bool {
			return !m.loose && rule.Column != "" && !slices.Contains(column, rule.Column)
		})
	}
	if looksLikeJSON(value) {
		rules = append(rules, m.inJSON(value, column)...)
	}
	return rules
}

func (m *Matcher) inJSON(document []byte, column []string) (rules []*Rule) {
	eachScalar(document, func(key, value []byte, _ span) {
		for _, rule := range m.whole(value, m.anyKey) {
			inItsColumn := rule.Telling && slices.Contains(column, rule.Column)
			underItsKey := rule.Table == "" && sameName(string(key), rule.Column)
			if m.loose || rule.Column == "" || inItsColumn || underItsKey {
				rules = append(rules, rule)
			}
		}
		if looksLikeJSON(value) {
			rules = append(rules, m.inJSON(value, column)...)
		}
	})
	return rules
}

var wholeNumber = regexp.MustCompile(`^(-?\d+|-?\d{1,3}(?:,\d{3})+)(?:\.0+)?$`)

// whole returns the rules for a value. If it may be a number, then 1,234.0 counts as 1234 too.
func (m *Matcher) whole(value []byte, mayBeNumber bool) []*Rule {
	value = normalise(value)
	rules := m.exactly(value)
	if !mayBeNumber || !bytes.ContainsAny(value, ",.") {
		return rules
	}
	if parts := wholeNumber.FindSubmatch(value); parts != nil {
		rules = append(rules, m.exactly(bytes.ReplaceAll(parts[1], []byte(","), nil))...)
	}
	return rules
}

func (m *Matcher) exactly(value []byte) []*Rule {
	if len(value) > MaxLength || !m.hasLength[len(value)] {
		return nil
	}
	rules := m.list.lookup(value)
	if len(rules) == 0 {
		return nil
	}
	return slices.DeleteFunc(rules, func(rule *Rule) bool { return !m.accepts(rule) })
}

// sameName takes "Order ID" and orderId for order_id.
func sameName(a, b string) bool {
	letters := func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}
	return strings.Map(letters, a) == strings.Map(letters, b)
}

func looksLikeJSON(value []byte) bool {
	return len(value) > 2 && (value[0] == '{' || value[0] == '[')
}

// eachScalar visits the strings and numbers of JSON text, with the key that came last before each.
// A key is visited too, with no key of its own. It is many times faster than decoding.
func eachScalar(document []byte, visit func(key, value []byte, at span)) {
	var key []byte
	for i := 0; i < len(document); i++ {
		start := i
		switch c := document[i]; {
		case c == '"':
			var value []byte
			value, i = readString(document, i)
			if bytes.HasPrefix(bytes.TrimLeft(document[i:], " "), []byte(":")) {
				visit(nil, value, span{start, i})
				key = value
			} else {
				visit(key, value, span{start, i})
			}
			i--
		case c == '-' || '0' <= c && c <= '9':
			for i+1 < len(document) && strings.IndexByte("0123456789.eE+-", document[i+1]) >= 0 {
				i++
			}
			visit(key, document[start:i+1], span{start, i + 1})
		}
	}
}

// readString decodes the JSON string that opens at start, and returns where it ends.
func readString(document []byte, start int) (value []byte, end int) {
	escaped := false
	for end = start + 1; end < len(document) && document[end] != '"'; end++ {
		if document[end] == '\\' {
			escaped = true
			end++
		}
	}
	if end >= len(document) {
		return document[start+1:], len(document)
	}
	if escaped {
		var text string
		if json.Unmarshal(document[start:end+1], &text) == nil {
			return []byte(text), end + 1
		}
	}
	return document[start+1 : end], end + 1
}
