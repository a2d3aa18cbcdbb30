package msgpackfile

import (
	"errors"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"

	"sluice/connectors/format/object"
	"sluice/db/fault"
	"sluice/db/record"
)

// spend takes a declared length out of the record's room, before anything is allocated for it.
func (r *Reader) spend(size int) error {
	if size > r.room {
		return fault.New(fault.TooLarge, "record %d is longer than the limit of %d MiB", r.number, record.MaxRecordBytes>>20)
	}
	r.room -= size
	return nil
}

func (r *Reader) cell(b *record.Batch, depth int) (record.Cell, error) {
	code, err := r.decoder.PeekCode()
	switch {
	case err != nil:
		return record.Cell{}, err
	case msgpcode.IsString(code), msgpcode.IsBin(code):
		return r.text(b, code)
	case isMap(code), isArray(code):
		nested, err := r.appendJSON(nil, b, depth)
		return b.Store(record.Nested, nested), err
	case code == msgpcode.Nil:
		return record.Cell{}, r.decoder.DecodeNil()
	case code == msgpcode.True, code == msgpcode.False:
		value, err := r.decoder.DecodeBool()
		return record.BoolCell(value), err
	case code == msgpcode.Float:
		value, err := r.decoder.DecodeFloat32()
		return object.Float32(value), err
	case code == msgpcode.Double:
		value, err := r.decoder.DecodeFloat64()
		return record.FloatCell(value), err
	case code == msgpcode.Uint64:
		value, err := r.decoder.DecodeUint64()
		return object.Uint(b, value), err
	case msgpcode.IsExt(code):
		return r.extension(b)
	}
	value, err := r.decoder.DecodeInt64()
	return record.IntCell(value), err
}

func (r *Reader) read(size int) ([]byte, error) {
	if err := r.spend(size); err != nil {
		return nil, err
	}
	r.scratch = slices.Grow(r.scratch[:0], size)[:size]
	return r.scratch, r.decoder.ReadFull(r.scratch)
}

func (r *Reader) text(b *record.Batch, code byte) (record.Cell, error) {
	size, err := r.decoder.DecodeBytesLen()
	if err != nil {
		return record.Cell{}, err
	}
	data, err := r.read(size)
	if utf8.Valid(data) {
		return b.Store(record.Text, data), err
	} else if msgpcode.IsString(code) {
		r.flaw = "a string is not valid UTF-8"
	}
	return object.Binary(b, data), err
}

func (r *Reader) extension(b *record.Batch) (record.Cell, error) {
	const timestamp = -1
	id, size, err := r.decoder.DecodeExtHeader()
	if err != nil {
		return record.Cell{}, err
	}
	data, err := r.read(size)
	if err != nil {
		return record.Cell{}, err
	}
	// The library reads a timestamp only with its header, and without bounding its length.
	var t time.Time
	if id == timestamp && size <= 12 && msgpack.Unmarshal(append([]byte{msgpcode.Ext8, byte(size), byte(id)}, data...), &t) == nil {
		return object.Time(b, t, time.RFC3339Nano), nil
	}
	r.flaw = "holds an extension type other than a timestamp"
	return object.Binary(b, data), nil
}

// appendJSON appends the next value as JSON.
func (r *Reader) appendJSON(dst []byte, b *record.Batch, depth int) ([]byte, error) {
	code, err := r.decoder.PeekCode()
	if err != nil {
		return dst, err
	}
	stored := len(b.Data)
	defer func() { b.Data = b.Data[:stored] }()
	if !isMap(code) && !isArray(code) {
		value, err := r.cell(b, depth)
		before := len(dst)
		dst = b.AppendJSON(dst, value)
		return dst, errors.Join(err, r.spend(max(len(dst)-before-(len(b.Data)-stored), 0)))
	}
	if depth >= object.MaxDepth {
		return dst, fault.New(fault.TooLarge, "record %d is nested deeper than the limit of %d", r.number, object.MaxDepth)
	}
	brackets, length := "[]", r.decoder.DecodeArrayLen
	if isMap(code) {
		brackets, length = "{}", r.decoder.DecodeMapLen
	}
	size, err := length()
	if err == nil {
		err = r.spend(size)
	}
	dst = append(dst, brackets[0])
	for i := 0; i < size && err == nil; i++ {
		if i > 0 {
			dst = append(dst, ',')
		}
		if isMap(code) {
			if dst, err = r.appendKey(dst, b); err != nil {
				break
			}
		}
		dst, err = r.appendJSON(dst, b, depth+1)
	}
	return append(dst, brackets[1]), err
}

func (r *Reader) appendKey(dst []byte, b *record.Batch) ([]byte, error) {
	if code, _ := r.decoder.PeekCode(); isMap(code) || isArray(code) {
		return dst, errors.New("a key is itself a map or an array")
	}
	key, err := r.cell(b, 0)
	return object.AppendKey(dst, b, key), err
}
