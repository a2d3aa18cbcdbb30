// Package msgpackfile reads a run of MessagePack maps, or arrays of them.
package msgpackfile

import (
	"bufio"
	"errors"
	"io"

	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"

	"sluice/connectors/format/object"
	"sluice/db/fault"
	"sluice/db/record"
)

// Reader turns MessagePack into batches. A record's line is its number.
type Reader struct {
	source  *bufio.Reader
	decoder *msgpack.Decoder
	fields  object.Fields
	members []object.Member
	// names has the name that plainMembers last met at each place.
	names   [][]byte
	scratch []byte
	number  int64
	// inArray counts the records that are left in an array of them.
	inArray int
	// room is how much more the record may hold, and flaw why it is to be rejected.
	room int
	flaw string
}

func NewReader(r *bufio.Reader) *Reader { return &Reader{source: r, decoder: msgpack.NewDecoder(r)} }

// Opens reports whether a file starts with a map whose first key is text, or
// with an array of those. No UTF-8 text does.
func Opens(head []byte) bool {
	if len(head) > 0 && isArray(head[0]) {
		head = head[min(headerSize(head[0]), len(head)):]
	}
	if len(head) == 0 || !isMap(head[0]) || len(head) <= headerSize(head[0]) {
		return false
	}
	return msgpcode.IsString(head[headerSize(head[0])])
}

func headerSize(code byte) int {
	switch code {
	case msgpcode.Map16, msgpcode.Array16:
		return 3
	case msgpcode.Map32, msgpcode.Array32:
		return 5
	}
	return 1
}

func isMap(code byte) bool {
	return msgpcode.IsFixedMap(code) || code == msgpcode.Map16 || code == msgpcode.Map32
}

func isArray(code byte) bool {
	return msgpcode.IsFixedArray(code) || code == msgpcode.Array16 || code == msgpcode.Array32
}

// Fill adds rows to an empty batch, and returns io.EOF with the last of them.
func (r *Reader) Fill(b *record.Batch) error {
	r.fields.Start(b)
	for !b.Full() {
		code, err := r.decoder.PeekCode()
		switch {
		case errors.Is(err, io.EOF) && r.inArray == 0:
			return io.EOF
		case err != nil:
		case isArray(code) && r.inArray == 0:
			r.inArray, err = r.decoder.DecodeArrayLen()
		default:
			r.inArray = max(r.inArray-1, 0)
			r.number++
			err = r.record(b, code)
		}
		if err != nil {
			return r.explain(err)
		}
	}
	return nil
}

func (r *Reader) explain(err error) error {
	switch {
	case fault.KindOf(err) != fault.Internal:
		return err
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return fault.New(fault.Invalid, "the MessagePack is cut off at record %d; export or send the file again", r.number)
	}
	return fault.New(fault.Invalid, "record %d is not valid MessagePack: %w", r.number, err)
}

func (r *Reader) record(b *record.Batch, code byte) error {
	r.room, r.flaw, r.members = record.MaxRecordBytes, "", r.members[:0]
	if !isMap(code) {
		value, err := r.cell(b, 0)
		b.Rejects = append(b.Rejects, record.Reject{Line: r.number, Cause: "is not a MessagePack map", Record: string(b.AppendJSON(nil, value))})
		return err
	}
	size, err := r.decoder.DecodeMapLen()
	if err != nil {
		return err
	} else if size > record.MaxColumns {
		return object.TooWide(r.number)
	}
	for r.plainMembers(b, size); len(r.members) < size; r.plainMembers(b, size) {
		key, err := r.cell(b, 1)
		if err != nil {
			return err
		}
		if !key.HasText() {
			key = b.Store(record.Text, b.AppendJSON(nil, key))
		}
		name := b.Bytes(key)
		value, err := r.cell(b, 1)
		if err != nil {
			return err
		}
		r.members = append(r.members, object.Member{Name: name, Value: value})
	}
	if r.flaw == "" {
		return r.fields.Add(b, r.number, r.members)
	}
	source := []byte{'{'}
	for _, member := range r.members {
		source = append(b.AppendJSON(object.AppendKey(source, b, b.Store(record.Text, member.Name)), member.Value), ',')
	}
	source[len(source)-1] = '}'
	b.Rejects = append(b.Rejects, record.Reject{Line: r.number, Cause: r.flaw, Record: string(source)})
	return nil
}
