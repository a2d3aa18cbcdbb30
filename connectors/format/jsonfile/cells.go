package jsonfile

import (
	"errors"
	"strconv"

	"sluice/connectors/format/object"
	"sluice/db/record"
)

var errTooWide = errors.New("too many keys")

// members reads the object at the cursor.
func (c *cursor) members(b *record.Batch, members []object.Member) ([]object.Member, error) {
	c.at++
	var unreadable error
	for {
		if more, err := c.nextItem('{', len(members)); err != nil {
			return members, err
		} else if !more {
			return members, unreadable
		}
		if len(members) == record.MaxColumns {
			return members, errTooWide
		}
		name, escaped, err := c.key()
		if err != nil {
			return members, err
		}
		if escaped {
			if name, err = appendUnescaped(nil, name); err != nil {
				unreadable = err
			}
		}
		value, err := c.cell(b)
		if err != nil {
			if !errors.Is(err, errSurrogate) {
				return members, err
			}
			unreadable = err
		}
		members = append(members, object.Member{Name: name, Value: value})
	}
}

// cell reads the value at the cursor.
func (c *cursor) cell(b *record.Batch) (record.Cell, error) {
	first := c.peek()
	start, stored, spaces, unreal := c.at, len(b.Data), c.spaces, c.unreal
	if first == '"' {
		escaped, err := c.skipString()
		if err != nil {
			return record.Cell{}, err
		}
		if !escaped {
			return b.Store(record.Text, c.in[start+1:c.at-1]), nil
		}
		b.Data, err = appendUnescaped(b.Data, c.in[start+1:c.at-1])
		return record.Span(record.Text, stored, len(b.Data)), err
	}
	if err := c.skipValue(1); err != nil {
		return record.Cell{}, err
	}
	switch first {
	case 'n', 'N':
		return record.Cell{}, nil
	case 't', 'f':
		return record.BoolCell(first == 't'), nil
	case '{', '[':
		if c.spaces == spaces && c.unreal == unreal {
			return b.Store(record.Nested, c.in[start:c.at]), nil
		}
		b.Data = appendCompact(b.Data, c.in[start:c.at])
		return record.Span(record.Nested, stored, len(b.Data)), nil
	default:
		if c.unreal > unreal {
			infinity, err := strconv.ParseFloat(string(c.in[start:c.at]), 64)
			return record.FloatCell(infinity), err
		}
		return b.Store(record.Digits, c.in[start:c.at]), nil
	}
}

// enter moves from the start of an object or array to the value of one key or index.
func (c *cursor) enter(step string) bool {
	bracket := c.peek()
	if bracket != '{' && bracket != '[' {
		return false
	}
	c.at++
	for n := 0; ; n++ {
		if more, _ := c.nextItem(bracket, n); !more {
			return false
		}
		name, err := c.itemName(bracket, n)
		if err == nil && name == step {
			return true
		}
		if err != nil || c.skipValue(1) != nil {
			return false
		}
	}
}

// itemName reads the key of an object's next member; an array's items are named by index.
func (c *cursor) itemName(bracket byte, n int) (string, error) {
	if bracket == '[' {
		return strconv.Itoa(n), nil
	}
	name, _, err := c.key()
	if err == nil {
		name, err = appendUnescaped(nil, name)
	}
	return string(name), err
}

// Element returns what lies at a path within a nested cell, or null.
func Element(b *record.Batch, cell record.Cell, path Path) (record.Cell, error) {
	if len(path) == 0 {
		return cell, nil
	}
	if cell.Kind != record.Nested {
		return record.Cell{}, nil
	}
	c := cursor{in: b.Bytes(cell)}
	for _, step := range path {
		if !c.enter(step) {
			return record.Cell{}, nil
		}
	}
	return c.cell(b)
}
