package msgpackfile

import (
	"bytes"
	"unsafe"

	"github.com/vmihailenco/msgpack/v5"

	"sluice/db/record"
)

// Encoder gathers MessagePack in memory, where writing cannot fail.
type Encoder struct {
	bytes.Buffer
	out *msgpack.Encoder
}

func NewEncoder() *Encoder {
	e := &Encoder{}
	e.out = msgpack.NewEncoder(&e.Buffer)
	return e
}

func (e *Encoder) StartMap(members int) { _ = e.out.EncodeMapLen(members) }
func (e *Encoder) StartArray(items int) { _ = e.out.EncodeArrayLen(items) }

func (e *Encoder) Text(text []byte) {
	_ = e.out.EncodeString(unsafe.String(unsafe.SliceData(text), len(text))) // copied at once
}

// Cell writes every kind of text as a string.
func (e *Encoder) Cell(b *record.Batch, cell record.Cell) {
	switch cell.Kind {
	case record.Null:
		_ = e.out.EncodeNil()
	case record.Bool:
		_ = e.out.EncodeBool(cell.Int() == 1)
	case record.Int:
		_ = e.out.EncodeInt(cell.Int())
	case record.Float:
		_ = e.out.EncodeFloat64(cell.Float())
	default:
		e.Text(b.Bytes(cell))
	}
}

// Key returns a map's key as it is encoded, to Write in each record.
func Key(name string) []byte {
	key, _ := msgpack.Marshal(name) // a string always encodes
	return key
}
