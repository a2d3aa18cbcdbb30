package object

import (
	"encoding/hex"
	"math"
	"strconv"
	"time"
	"unicode/utf8"

	"sluice/db/record"
)

// LocalTime is the layout of a time that names no zone.
const LocalTime = "2006-01-02T15:04:05.999999999"

// Time stores a time in a layout, as seen in UTC.
func Time(b *record.Batch, t time.Time, layout string) record.Cell {
	var text [40]byte
	return b.Store(record.Text, t.UTC().AppendFormat(text[:0], layout))
}

// Uint keeps every digit of a number that may be too large for an Int.
func Uint(b *record.Batch, n uint64) record.Cell {
	if n <= math.MaxInt64 {
		return record.IntCell(int64(n))
	}
	return b.Store(record.Digits, strconv.AppendUint(nil, n, 10))
}

// Float32 keeps 0.1 from becoming 0.10000000149.
func Float32(f float32) record.Cell {
	wide, _ := strconv.ParseFloat(strconv.FormatFloat(float64(f), 'g', -1, 32), 64)
	return record.FloatCell(wide)
}

// Binary stores bytes as they are if they are text, which many writers do not
// mark, and otherwise as \x and hex digits.
func Binary(b *record.Batch, data []byte) record.Cell {
	if !utf8.Valid(data) {
		data = hex.AppendEncode([]byte(`\x`), data)
	}
	return b.Store(record.Text, data)
}

// AppendKey appends a cell as the key of a JSON object, with its colon.
func AppendKey(dst []byte, b *record.Batch, key record.Cell) []byte {
	if key.Kind != record.Text {
		key = b.Store(record.Text, b.AppendJSON(nil, key))
	}
	return append(b.AppendJSON(dst, key), ':')
}
