package record

import (
	"encoding/json"
	"math"

	"github.com/go-json-experiment/json/jsontext"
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
	case c.Kind == Bare, c.Kind == Text:
		dst, _ = jsontext.AppendQuote(dst, b.Bytes(c)) // it replaces invalid UTF-8, which JSON cannot hold
		return dst
	case c.Kind == Float && (math.IsInf(c.Float(), 0) || math.IsNaN(c.Float())):
		return append(b.AppendText(append(dst, '"'), c), '"')
	default:
		return b.AppendText(dst, c)
	}
}

// Grid is a few rows with their columns: a preview, or a page of a table.
type Grid struct {
	Columns []Column
	Rows    [][]Value
}
