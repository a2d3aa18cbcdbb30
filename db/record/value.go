package record

import (
	"bytes"
	"encoding/json"
	"math"
)

// Value is a cell that has left its batch, for the few rows that are shown.
// It keeps numbers as text, so that no digit is lost on the way to a page.
type Value struct {
	Kind Kind
	Text string
}

// JSON returns the value as JSON.
func (v Value) JSON() json.RawMessage {
	if v.Kind == Null {
		return json.RawMessage("null")
	}
	var b Batch
	if v.Kind == Bare || v.Kind == Text || !json.Valid([]byte(v.Text)) {
		return b.AppendJSON(nil, b.Store(Text, []byte(v.Text)))
	}
	return json.RawMessage(v.Text)
}

// Value copies a cell out of the batch.
func (b *Batch) Value(c Cell) Value {
	return Value{Kind: c.Kind, Text: string(b.AppendText(nil, c))}
}

// Row copies one row out of the batch.
func (b *Batch) Row(row int) []Value {
	values := make([]Value, len(b.Vectors))
	for i, vector := range b.Vectors {
		values[i] = b.Value(vector.Cells[row])
	}
	return values
}

// AppendJSON appends any cell as a JSON value.
func (b *Batch) AppendJSON(dst []byte, c Cell) []byte {
	switch {
	case c.Kind == Null:
		return append(dst, "null"...)
	case c.Kind == Bare, c.Kind == Text, c.Kind == Float && (math.IsInf(c.Float(), 0) || math.IsNaN(c.Float())):
		out := bytes.NewBuffer(dst)
		encoder := json.NewEncoder(out)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(string(b.AppendText(nil, c))) // a string always encodes
		return bytes.TrimSuffix(out.Bytes(), []byte("\n"))
	default:
		return b.AppendText(dst, c)
	}
}

// Grid is a few rows with their columns: a preview, or a page of a table.
type Grid struct {
	Columns []Column
	Rows    [][]Value
}
