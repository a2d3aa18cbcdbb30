package groups

import (
	"bytes"
	"encoding/binary"
	"math"

	"sluice/db/sqlite"
)

// The first byte of a key, in SQLite's order of classes.
const (
	nullKey byte = iota + 1
	numberKey
	textKey
	blobKey
)

// appendKey writes bytes that sort as the value does. No value's key is the start of another's.
func (in Input) appendKey(key []byte, row []sqlite.Cell) []byte {
	switch cell := &row[in.Index]; cell.Class {
	case sqlite.IntegerClass:
		nearest := float64(cell.Int)
		if nearest >= 1<<63 {
			return appendNumberKey(key, nearest, cell.Int-math.MaxInt64-1)
		}
		return appendNumberKey(key, nearest, cell.Int-int64(nearest))
	case sqlite.RealClass:
		return appendNumberKey(key, cell.Real, 0)
	case sqlite.TextClass:
		if in.Compared != nil {
			return appendTextKey(append(key, textKey), in.Compared(cell.Bytes))
		}
		return appendTextKey(append(key, textKey), cell.Bytes)
	case sqlite.BlobClass:
		return appendTextKey(append(key, blobKey), cell.Bytes)
	}
	return append(key, nullKey)
}

// appendNumberKey takes a number as the nearest double and what that leaves over, so that 1 and 1.0 are alike.
func appendNumberKey(key []byte, nearest float64, over int64) []byte {
	bits := math.Float64bits(nearest) | 1<<63
	if nearest < 0 {
		bits = ^bits
	}
	key = binary.BigEndian.AppendUint64(append(key, numberKey), bits)
	return binary.BigEndian.AppendUint16(key, uint16(over+1<<15))
}

// appendTextKey ends with two zeros, and writes a zero within as a zero and a one.
func appendTextKey(key, text []byte) []byte {
	for {
		zero := bytes.IndexByte(text, 0)
		if zero < 0 {
			return append(append(key, text...), 0, 0)
		}
		key, text = append(append(key, text[:zero]...), 0, 1), text[zero+1:]
	}
}

// appendCell writes a value so that readCell gives it back exactly.
func appendCell(data []byte, cell *sqlite.Cell) []byte {
	data = append(data, byte(cell.Class))
	switch cell.Class {
	case sqlite.IntegerClass:
		return binary.LittleEndian.AppendUint64(data, uint64(cell.Int))
	case sqlite.RealClass:
		return binary.LittleEndian.AppendUint64(data, math.Float64bits(cell.Real))
	case sqlite.TextClass, sqlite.BlobClass:
		return appendBytes(data, cell.Bytes)
	}
	return data
}

func readCell(data []byte) (cell sqlite.Cell, rest []byte) {
	cell.Class, rest = sqlite.Class(data[0]), data[1:]
	switch cell.Class {
	case sqlite.IntegerClass:
		cell.Int, rest = int64(binary.LittleEndian.Uint64(rest)), rest[8:]
	case sqlite.RealClass:
		cell.Real, rest = math.Float64frombits(binary.LittleEndian.Uint64(rest)), rest[8:]
	case sqlite.TextClass, sqlite.BlobClass:
		cell.Bytes, rest = readBytes(rest)
	case sqlite.NullClass:
	}
	return cell, rest
}

func appendBytes(data, value []byte) []byte {
	return append(binary.AppendUvarint(data, uint64(len(value))), value...)
}

func readBytes(data []byte) (value, rest []byte) {
	size, rest := readNumber(data)
	return rest[:size], rest[size:]
}

func readNumber(data []byte) (number uint64, rest []byte) {
	number, size := binary.Uvarint(data)
	return number, data[size:]
}
