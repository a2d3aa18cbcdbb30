package jsonfile

import (
	"slices"
	"strings"

	"sluice/connectors/format/note"
)

// member is one of an object's values, with what its own items are like.
type member struct {
	name  string
	start cursor
	// bracket opens the value, and is 0 if that is a plain one.
	bracket byte
	items   int
	// kinds has the first byte of each kind of item but null, with 0 for numbers and t for booleans.
	kinds string
	// cutShort says that the text ends within the value.
	cutShort bool
}

type members []member

// membersAt describes the members of the object at the cursor, as far as its text goes.
func membersAt(c cursor) (all members) {
	if !c.opens('{') {
		return nil
	}
	for {
		name, more, err := c.nextKey('{', len(all))
		if !more || err != nil {
			return all
		}
		m := member{name: name, start: c}
		if first := c.peek(); first == '[' || first == '{' {
			m.bracket = first
			m.cutShort = !m.readItems(&c)
		} else {
			m.cutShort = c.skipValue(0) != nil
		}
		all = append(all, m)
		if m.cutShort {
			return all
		}
	}
}

// readItems passes the value at the cursor, and reports whether it reached its end.
func (m *member) readItems(c *cursor) bool {
	for c.at++; ; m.items++ {
		if _, more, err := c.nextKey(m.bracket, m.items); !more || err != nil {
			return err == nil
		}
		kind := kindOf(c.peek())
		if !strings.Contains(m.kinds, kind) {
			m.kinds += kind
		}
		if c.skipValue(0) != nil {
			return false
		}
	}
}

func kindOf(first byte) string {
	switch first {
	case 'n', 'N', 0:
		return ""
	case 't', 'f':
		return "t"
	case '"', '[', '{':
		return string(first)
	}
	return "0"
}

// columnBracket returns what opens the members that would be columns.
func (all members) columnBracket() byte {
	if slices.ContainsFunc(all, func(m member) bool { return m.bracket == '[' }) {
		return '['
	}
	return '{'
}

// columns returns the members that would be columns, if they are equally long and the first has plain values.
func (all members) columns() members {
	bracket := all.columnBracket()
	columns := slices.DeleteFunc(slices.Clone(all), func(m member) bool { return m.bracket != bracket })
	if len(columns) == 0 || columns[0].items == 0 || strings.ContainsAny(columns[0].kinds, "[{") ||
		slices.ContainsFunc(columns, func(m member) bool { return m.items != columns[0].items && !m.cutShort }) {
		return nil
	}
	return columns
}

func (all members) areNamed() bool {
	return slices.ContainsFunc(all, func(m member) bool { return !looksLikeID(m.name) })
}

// areColumns reports whether every member is surely a column: a list, or an object whose keys count from 0.
// Names such as 7 or u7 may be the ids of rows instead.
func (all members) areColumns() bool {
	if len(all) == 0 || len(all.columns()) < len(all) {
		return false
	}
	if all[0].bracket == '[' {
		// What follows the end of the sample may be no list.
		unsure := func(m member) bool {
			return m.cutShort || strings.ContainsAny(m.kinds, "[{") && slices.Contains(envelopeKeys, m.name)
		}
		return all.areNamed() && len(all)*all[0].items > 1 && !slices.ContainsFunc(all, unsure)
	}
	first := all[0].start
	return first.opens('{') && countsFromZero(first) && slices.ContainsFunc(all, func(m member) bool { return !startsWithDigit(m.name) })
}

// mayBeColumns reports whether members that have the same keys could be columns as well as records.
// A column's values are of one kind, and a table has more rows than a fraction of its columns.
func (all members) mayBeColumns() bool {
	columns := all.columns()
	if len(columns) == 0 || len(columns) == 1 && !columns[0].cutShort || columns[0].items < 2 {
		return false
	}
	if columns[0].bracket == '[' {
		return !slices.ContainsFunc(all, func(m member) bool { return isID(m.name) && m.bracket == 0 })
	}
	if len(columns) < len(all) || slices.ContainsFunc(all, func(m member) bool { return len(m.kinds) > 1 }) {
		return false
	}
	kindsDiffer := slices.ContainsFunc(all, func(m member) bool { return m.kinds != "" && all[0].kinds != "" && m.kinds != all[0].kinds })
	return kindsDiffer || all.areNamed() && len(all) < 4*all[0].items
}

// HoldsColumns reports whether the value at a root is surely a table that is written by column.
func HoldsColumns(sample []byte, root Path) bool {
	c, found := at(sample, root)
	return found && membersAt(c).areColumns() && isOneValue(sample)
}

// AskOfShape asks about an object that may be one record, several, or the columns of a table.
func AskOfShape(sample []byte, root Path, notes *note.List) {
	c, found := at(sample, root)
	if !found || !isOneValue(sample) {
		return
	}
	k, all := readKeyed(c), membersAt(c)
	switch byColumn := all.mayBeColumns(); {
	case byColumn && all.columnBracket() == '[':
		notes.Ask(ShapeOption, "The file is one object with lists that may be columns, such as %.40q. What is a row?", all.columns()[0].name).
			Or("One value from each list, leaving out what is no list", Columns).Or("The whole file", Objects)
	case k.isPossible():
		asked := notes.Ask(ShapeOption, "The file is one object of objects, such as %.40q. What is a row?", k.ids[0])
		if byColumn || k.isByColumn() {
			asked.Or("One value from each of the objects, which are columns", Columns)
		}
		asked.Or("Each of the objects", Keyed).Or("The whole file", Objects)
	}
}
