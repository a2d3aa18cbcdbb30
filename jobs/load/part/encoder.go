package part

import (
	"bytes"
	"math"
	"unsafe"

	"github.com/vmihailenco/msgpack/v5"

	"sluice/db/record"
)

// encoder gathers rows as MessagePack maps. Writing to a buffer cannot fail.
type encoder struct {
	buffer bytes.Buffer
	out    *msgpack.Encoder
	// keys has each column's encoded name, and kinds the usual kind of its text.
	keys    [][]byte
	kinds   []record.Kind
	scratch []byte
}

func (e *encoder) start(rows Rows, label Label) {
	e.out, e.keys, e.kinds = msgpack.NewEncoder(&e.buffer), e.keys[:0], e.kinds[:0]
	for _, column := range rows.Columns {
		key, _ := msgpack.Marshal(column.Name)
		e.keys, e.kinds = append(e.keys, key), append(e.kinds, label.kindOf(column.Name))
	}
}

func (e *encoder) add(rows Rows, row int) {
	_ = e.out.EncodeMapLen(len(rows.Columns) + 1)
	for i := range rows.Columns {
		column := &rows.Columns[i]
		e.buffer.Write(e.keys[i])
		switch cell := e.choose(rows.Batch, column.Source[row], column.Converted[row]); cell.Kind {
		case record.Null:
			_ = e.out.EncodeNil()
		case record.Bool:
			_ = e.out.EncodeBool(cell.Int() == 1)
		case record.Int:
			_ = e.out.EncodeInt(cell.Int())
		case record.Float:
			_ = e.out.EncodeFloat64(cell.Float())
		default:
			e.text(rows.Batch.Bytes(cell), cell.Kind, e.kinds[i])
		}
	}
	_ = e.out.EncodeString(Time.Name)
	_ = e.out.EncodeInt(rows.Time[row].Int())
}

// choose returns the converted cell if it spells the source's text.
func (e *encoder) choose(b *record.Batch, source, converted record.Cell) record.Cell {
	if source.Kind != record.Bare && source.Kind != record.Digits || converted.Kind == record.Null || converted.HasText() {
		return source
	}
	text := b.Bytes(source)
	if converted.Kind == record.Float {
		switch point := bytes.IndexByte(text, '.'); {
		case point < 0 && math.Abs(converted.Float()) < 1e15:
			converted = record.IntCell(int64(converted.Float()))
		case source.Kind == record.Bare && len(text)-point == len(".000"):
			return source // a thousand and more, in a column with decimal commas
		}
	}
	if e.scratch = b.AppendText(e.scratch[:0], converted); bytes.Equal(e.scratch, text) {
		return converted
	}
	return source
}

func (e *encoder) text(text []byte, kind, usual record.Kind) {
	if kind != usual || len(text) > 0 && isTextKind(record.Kind(text[0])) {
		e.scratch = append(append(e.scratch[:0], byte(kind)), text...)
		text = e.scratch
	}
	_ = e.out.EncodeString(unsafe.String(unsafe.SliceData(text), len(text))) // copied at once
}
