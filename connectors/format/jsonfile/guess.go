package jsonfile

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"sluice/connectors/format/note"
)

var opening = regexp.MustCompile(`^\s*(\{\s*["}]|\[\s*([{\[]|\]\s*$|("[^"]*"|[-\d.]+)\s*(,|\]\s*$)))`)

// Opens reports whether text starts as JSON does, and not as a header such as "[id],[name]".
func Opens(text []byte) bool { return opening.Match(text) }

// IsLines reports whether the start of a file has an object on each line, bad lines
// apart. If that is expected, it takes evidence to say no.
func IsLines(sample []byte, expected bool) bool {
	c := cursor{in: sample}
	if c.peek() == '[' {
		// An array is the whole file, unless it is only a first line before objects.
		if before := c.lineEnds; c.skipValue(0) != nil || c.lineEnds > before || c.peek() != '{' {
			return false
		}
	}
	objects, others := 0, 0
	for line := range bytes.FieldsFuncSeq(sample, func(r rune) bool { return r == '\n' || r == '\r' }) {
		line = bytes.TrimRight(line, " \t")
		if len(line) > 1 && line[0] == '{' && line[len(line)-1] == '}' {
			objects++
		} else if len(line) > 0 && (line[0] == ' ' || line[0] == '\t' || len(line) == 1) {
			others++
		}
	}
	// One object below a comment is a document, whose records would be lost in a single row.
	if objects == 1 && c.peek() == '/' {
		return expected
	}
	return objects > others || expected && others == 0
}

// list is some records within an envelope.
type list struct {
	path  Path
	items int
}

var envelopeKeys = []string{"data", "items", "result", "results", "records", "rows", "value", "values", "features", "entries", "hits"}

// GuessRoot finds the records in a file that is one object around an array of
// them. It returns nil if the object may as well be a record itself.
func GuessRoot(sample []byte, notes *note.List) Path {
	c := cursor{in: sample, anyEscape: true}
	if c.peek() != '{' || readKeyed(c).isCertain() || membersAt(c).areColumns() {
		return nil
	}
	var e envelope
	// More values may follow a whole object, and a broken one says nothing.
	if whole := e.search(&c, nil); whole && c.peek() != 0 || !whole && len(sample)-c.at > unicodeEscape {
		return nil
	}
	// Lists of equal length may be a pair of points, so they count only where there are no records.
	if len(e.lists) == 0 && !e.hasID {
		e.lists = e.tables
	}
	named := slices.DeleteFunc(slices.Clone(e.lists), func(l list) bool { return !slices.Contains(envelopeKeys, l.path[len(l.path)-1]) })
	filled := slices.DeleteFunc(e.lists, func(l list) bool { return l.items == 0 })
	var root Path
	switch {
	case e.hasID:
	case len(named) == 1 && (named[0].items > 0 || len(filled) == 0):
		root = named[0].path
	case len(filled) == 1 && (filled[0].items > 1 || e.others == 0):
		root = filled[0].path
	}
	switch {
	case root != nil:
		notes.Tell("root", "The records are those at %s; what is around them is left out.", root).Or("Load the whole object as one row", "/")
	case len(filled) > 0:
		paths := make([]string, min(len(filled), 5))
		for i := range paths {
			paths[i] = filled[i].path.String()
		}
		asked := notes.Ask("root", "The file is one object, with lists at %s. Where are the records?", strings.Join(paths, " and "))
		for _, path := range paths {
			asked.Or("Load the records at "+path, path)
		}
		asked.Or("Load the whole object as one row", "/")
	}
	return root
}

// envelope is what a search of a file's one object found.
type envelope struct {
	lists []list
	// tables are objects that are written by column.
	tables []list
	others int
	hasID  bool
}

// search walks the object at the cursor, and reports whether it reached its end.
func (e *envelope) search(c *cursor, path Path) bool {
	const deepest = 3
	c.at++
	for n := 0; ; n++ {
		if more, err := c.nextItem('{', n); !more {
			return err == nil
		}
		name, err := c.itemName('{', n)
		if err != nil {
			return false
		}
		e.hasID = e.hasID || len(path) == 0 && isID(name)
		here := append(slices.Clone(path), name)
		isEnvelopeKey := slices.Contains(envelopeKeys, name)
		keyed := readKeyed(*c)
		holdsRecords := isEnvelopeKey && isListOfRows(*c) || keyed.isCertain() && (isEnvelopeKey || keyed.hasIDs())
		holdsRecords = holdsRecords || isEnvelopeKey && keyed.others > 0 && keyed.isPossible()
		if within := membersAt(*c); within.mayBeColumns() && (within.areColumns() || within[len(within)-1].cutShort && within.columnBracket() == '[') {
			e.tables = append(e.tables, list{here, 1})
		}
		if c.peek() == '{' && len(here) < deepest && !holdsRecords {
			if !e.search(c, here) {
				return false
			}
			continue
		}
		if holdsRecords {
			e.lists = append(e.lists, list{here, 2})
		} else if items, ok := countObjects(*c); ok {
			e.lists = append(e.lists, list{here, items})
		} else {
			e.others++
		}
		if c.skipValue(0) != nil {
			return false
		}
	}
}

// countObjects counts up to two items of an array of objects.
func countObjects(c cursor) (int, bool) {
	if !c.opens('[') {
		return 0, false
	}
	if first := c.peek(); first != '{' {
		return 0, first == ']'
	}
	if c.skipValue(0) == nil && c.peek() == ']' {
		return 1, true
	}
	return 2, true
}
