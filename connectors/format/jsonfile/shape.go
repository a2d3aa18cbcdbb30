package jsonfile

import (
	"encoding/json"
	"slices"
	"strings"
)

// The shapes in which a file holds its records.
const (
	// Objects name their values.
	Objects = "objects"
	// Arrays are rows, whose names are in the first of them or beside them.
	Arrays = "arrays"
	// Keyed records are the members of one object, under their ids.
	Keyed = "keyed"
	// Columns are the members of one object, each with a value for every record.
	Columns = "columns"
)

// ShapeOption is the setting that chooses a shape.
const ShapeOption = "record_shape"

// at returns a cursor on the value at a path, and whether the sample has one.
func at(sample []byte, path Path) (cursor, bool) {
	c := cursor{in: sample, anyEscape: true}
	for _, step := range path {
		if !c.enter(step) {
			return c, false
		}
	}
	return c, true
}

// opens moves past a bracket, if it comes next after any spaces.
func (c *cursor) opens(bracket byte) bool { return c.peek() == bracket && c.take(bracket) }

// isRow reports whether the cursor is at an array that starts with a plain value.
func isRow(c cursor) bool { return c.opens('[') && !strings.ContainsRune("[]{\x00", rune(c.peek())) }

// isListOfRows reports whether the cursor is at an array of rows.
func isListOfRows(c cursor) bool { return c.opens('[') && isRow(c) }

// IsRunOfRows reports whether a file has arrays one after another, with no list around them.
func IsRunOfRows(sample []byte) bool {
	c := cursor{in: sample, anyEscape: true}
	return isRow(c) && c.skipValue(0) == nil && c.peek() == '['
}

// HoldsRows reports whether the records at a root are arrays.
func HoldsRows(sample []byte, root Path) bool {
	c, found := at(sample, root)
	return found && isListOfRows(c) || len(root) == 0 && IsRunOfRows(sample)
}

// ColumnNames returns the names that an envelope lists beside its rows, as texts or as objects with a name.
func ColumnNames(sample []byte, root Path) []string {
	if len(root) == 0 {
		return nil
	}
	for _, key := range []string{"columns", "fields", "headers", "header", "cols", "column_names", "columnHeaders"} {
		c, found := at(sample, append(slices.Clone(root[:len(root)-1]), key))
		start := c.at
		if !found || c.skipValue(0) != nil {
			continue
		}
		var names []string
		if json.Unmarshal(sample[start:c.at], &names) == nil {
			return names
		}
		var described []struct{ Name string }
		if json.Unmarshal(sample[start:c.at], &described) == nil && len(described) > 0 && described[0].Name != "" {
			names = nil
			for _, column := range described {
				names = append(names, column.Name)
			}
			return names
		}
	}
	return nil
}

// keyedObject is an object whose members may be records.
type keyedObject struct {
	// ids name the members that are objects, and others counts the rest.
	ids    []string
	others int
	// uses counts the members that have each key.
	uses map[string]int
}

// readKeyed looks at the start of the value at the cursor.
func readKeyed(c cursor) keyedObject {
	const enough = 100
	k := keyedObject{uses: map[string]int{}}
	if !c.opens('{') {
		return k
	}
	for len(k.ids)+k.others < enough {
		more, _ := c.nextItem('{', len(k.ids)+k.others)
		if !more {
			break
		}
		id, err := c.itemName('{', 0)
		if err != nil {
			break
		}
		if !c.opens('{') {
			k.others++
			if c.skipValue(0) != nil {
				break
			}
			continue
		}
		k.ids = append(k.ids, id)
		for n := 0; ; n++ {
			if more, _ := c.nextItem('{', n); !more {
				break
			}
			key, err := c.itemName('{', n)
			if err != nil || c.skipValue(0) != nil {
				return k // The sample ends here.
			}
			k.uses[key]++
		}
	}
	return k
}

func looksLikeID(key string) bool { return strings.ContainsAny(key, "0123456789@") }

func isID(key string) bool { return strings.EqualFold(key, "id") }

func startsWithDigit(key string) bool { return key != "" && key[0] >= '0' && key[0] <= '9' }

func (k keyedObject) hasIDs() bool {
	return len(k.ids) > 0 && !slices.ContainsFunc(k.ids, func(id string) bool { return !looksLikeID(id) })
}

// isAlike reports whether there are several members, and most have some key in common.
func (k keyedObject) isAlike() bool {
	for _, uses := range k.uses {
		if uses > 1 && uses*2 > len(k.ids) {
			return true
		}
	}
	return false
}

// isByColumn reports the default of pandas, in which each member is a column with its values under row numbers.
func (k keyedObject) isByColumn() bool {
	for key := range k.uses {
		if !startsWithDigit(key) {
			return false
		}
	}
	return len(k.uses) > 0
}

func (k keyedObject) isCertain() bool {
	return k.others == 0 && k.isAlike() && !k.isByColumn() && (k.hasIDs() || len(k.ids) > 2)
}

// isPossible takes more signs if some members are no objects, since most single records are so.
func (k keyedObject) isPossible() bool {
	if k.others > 0 {
		return k.isAlike() && k.hasIDs() && len(k.ids) >= k.others
	}
	return k.isAlike() || k.hasIDs() || k.isByColumn()
}

// isOneValue reports whether nothing follows the sample's first value.
func isOneValue(sample []byte) bool {
	c := cursor{in: sample, anyEscape: true}
	return c.skipValue(0) != nil || c.peek() == 0
}

// HoldsKeyed reports whether the value at a root is surely records under their ids.
func HoldsKeyed(sample []byte, root Path) bool {
	c, found := at(sample, root)
	return found && readKeyed(c).isCertain() && !membersAt(c).mayBeColumns() && isOneValue(sample)
}

// IDName returns the name for the ids of keyed records, which is not one that they have themselves.
func IDName(sample []byte, root Path) string {
	c, _ := at(sample, root)
	for key := range readKeyed(c).uses {
		if isID(key) {
			return "key"
		}
	}
	return "id"
}
