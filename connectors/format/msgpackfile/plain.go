package msgpackfile

import (
	"bytes"
	"encoding/binary"
	"math"
	"unicode/utf8"

	"github.com/vmihailenco/msgpack/v5/msgpcode"

	"sluice/connectors/format/object"
	"sluice/db/record"
)

// longestPlain is the size of the longest value that PlainValue reads.
const longestPlain = 2 + math.MaxUint8

// plainMembers reads members in place, up to so many, for as long as they have
// the short spellings that nearly all do. The decoder, at several calls a byte,
// gets the rest.
func (r *Reader) plainMembers(b *record.Batch, most int) {
	buffered, _ := r.source.Peek(min(r.source.Buffered(), r.room))
	in, members := buffered, r.members
	for len(r.names) < most {
		r.names = append(r.names, nil)
	}
	for len(members) < most && len(in) >= longestPlain {
		name, at := plainText(in)
		if at == 0 {
			break
		}
		// Names repeat, so the last record's needs neither checking nor copying.
		known := &r.names[len(members)]
		if !bytes.Equal(name, *known) {
			if !utf8.Valid(name) {
				break
			}
			*known = append((*known)[:0], name...)
		}
		value, size := PlainValue(b, in[at:])
		if size == 0 {
			break
		}
		members, in = append(members, object.Member{Name: *known, Value: value}), in[at+size:]
	}
	used, _ := r.source.Discard(len(buffered) - len(in))
	r.members, r.room = members, r.room-used
}

func plainText(in []byte) (text []byte, size int) {
	switch code := in[0]; {
	case msgpcode.IsFixedString(code):
		size = 1 + int(code&msgpcode.FixedStrMask)
		return in[1:size], size
	case code == msgpcode.Str8:
		size = 2 + int(in[1])
		return in[2:size], size
	}
	return nil, 0
}

// PlainValue reads the value at the start of in. Its size is 0 unless it has a
// short spelling, and in is long enough to hold any such.
func PlainValue(b *record.Batch, in []byte) (cell record.Cell, size int) {
	if len(in) < longestPlain {
		return cell, 0
	}
	switch code := in[0]; code {
	case msgpcode.Nil:
		return record.Cell{}, 1
	case msgpcode.True, msgpcode.False:
		return record.BoolCell(code == msgpcode.True), 1
	case msgpcode.Uint8, msgpcode.Uint16, msgpcode.Uint32:
		size = 1 << (code - msgpcode.Uint8)
		return record.IntCell(int64(binary.BigEndian.Uint32(in[1:]) >> (32 - 8*size))), 1 + size
	case msgpcode.Double:
		return record.FloatCell(math.Float64frombits(binary.BigEndian.Uint64(in[1:]))), 9
	}
	if msgpcode.IsFixedNum(in[0]) {
		return record.IntCell(int64(int8(in[0]))), 1
	}
	if text, size := plainText(in); size > 0 && utf8.Valid(text) {
		return b.Store(record.Text, text), size
	}
	return cell, 0
}
