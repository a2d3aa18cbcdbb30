package jsonfile

import (
	"errors"
	"io"
	"strconv"

	"sluice/connectors/format/note"
	"sluice/connectors/format/object"
	"sluice/connectors/format/text"
	"sluice/db/fault"
	"sluice/db/record"
)

// ColumnReader reads an object whose members are columns: lists of values, or objects that have them under the rows' keys.
// The first row's values lie all over the file, so it holds the whole text and has a cursor in each column.
type ColumnReader struct {
	columns []columnCursor
	// bracket opens each column.
	bracket byte
	// idName names the field for the rows' keys. It is empty if they have none, or only count from 0.
	idName  string
	rows    int
	fields  object.Fields
	members []object.Member
}

type columnCursor struct {
	cursor
	name string
}

// NewColumnReader finds the columns at the layout's root. If some members are lists, the others are left out.
func NewColumnReader(window *text.Window, layout Layout) (*ColumnReader, error) {
	whole, err := readWhole(window, layout.Escapes)
	if err != nil {
		return nil, err
	}
	c, found := at(whole, layout.Root)
	members := membersAt(c)
	r := &ColumnReader{bracket: members.columnBracket(), idName: "id"}
	for _, m := range members {
		if m.start.opens(r.bracket) {
			r.columns = append(r.columns, columnCursor{m.start, m.name})
		}
		if isID(m.name) {
			r.idName = "key"
		}
	}
	if !found || len(r.columns) == 0 {
		return nil, notColumns("the file has no object of columns")
	}
	if r.bracket == '[' || countsFromZero(r.columns[0].cursor) {
		r.idName = ""
	}
	return r, nil
}

// readWhole returns the file's one value, which is valid JSON.
func readWhole(window *text.Window, escapes string) ([]byte, error) {
	for !window.AtEnd() {
		if len(window.Bytes()) > record.MaxRecordBytes {
			return nil, fault.New(fault.TooLarge, `JSON that is written by column has a limit of %d MiB; write it as records (orient="records" in pandas)`, record.MaxRecordBytes>>20)
		}
		if err := window.More(); err != nil {
			return nil, err
		}
	}
	whole := window.Bytes()
	if escapes != "" {
		whole = mendEscapes(whole, escapes)
	}
	c := cursor{in: whole}
	err := c.skipValue(0)
	if err == nil && c.peek() != 0 {
		err = errTrailing
	}
	if errors.Is(err, errCutShort) {
		return nil, cutOff(window.Line + int64(c.lineEnds))
	}
	if err != nil {
		return nil, invalid(window.Line+int64(c.lineEnds), err)
	}
	return whole, nil
}

// countsFromZero reports whether the keys within an object are 0, 1, 2 and so on, as far as its text goes.
func countsFromZero(c cursor) bool {
	for n := 0; ; n++ {
		if more, _ := c.nextItem('{', n); !more {
			return n > 0
		}
		key, err := c.itemName('{', n)
		if err == nil && key != strconv.Itoa(n) {
			return false
		}
		if err != nil || c.skipValue(0) != nil {
			return n > 0
		}
	}
}

// Fill adds rows to an empty batch, and returns io.EOF with the last of them. A row's line is its number.
func (r *ColumnReader) Fill(b *record.Batch) error {
	r.fields.Start(b)
	for !b.Full() {
		if err := r.readRow(b); err != nil {
			return err
		}
		r.rows++
		if err := r.fields.Add(b, int64(r.rows), r.members); err != nil {
			return err
		}
	}
	return nil
}

// readRow takes the next value of each column, or returns io.EOF if all of them end.
func (r *ColumnReader) readRow(b *record.Batch) error {
	r.members = r.members[:0]
	var rowKey string
	var hasRow bool
	for i := range r.columns {
		column := &r.columns[i]
		key, more, err := column.nextKey(r.bracket, r.rows)
		if i == 0 {
			rowKey, hasRow = key, more
		}
		if err == nil && (key != rowKey || more != hasRow) {
			return notColumns("the columns %.40q and %.40q do not have the same rows, from row %d on", r.columns[0].name, column.name, r.rows+1)
		}
		if i == 0 && r.idName != "" {
			r.members = append(r.members, object.Member{Name: []byte(r.idName), Value: b.Store(record.Bare, []byte(key))})
		}
		var value record.Cell
		if err == nil && more {
			value, err = column.cell(b)
		}
		if err != nil {
			return fault.New(fault.Invalid, "row %d of the column %.40q: %w", r.rows+1, column.name, err)
		}
		r.members = append(r.members, object.Member{Name: []byte(column.name), Value: value})
	}
	if !hasRow {
		return io.EOF
	}
	return nil
}

// nextKey moves to a column's next value, if it has one.
func (c *cursor) nextKey(bracket byte, n int) (key string, more bool, err error) {
	if more, err = c.nextItem(bracket, n); more && bracket == '{' {
		key, err = c.itemName(bracket, n)
	}
	return key, more, err
}

func notColumns(format string, args ...any) error {
	return fault.New(fault.Invalid, format, args...).WithRemedy(note.Set("Load the object as one row", ShapeOption, Objects))
}
