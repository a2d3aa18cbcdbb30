package convert

import (
	"bytes"
	"math"
	"strconv"

	"sluice/db/record"
)

// The loops in this file convert the spellings that programs write, which are
// nearly all cells. Each takes only cells that can teach the column nothing,
// and returns the first row that it leaves to observe.

const (
	dateLength      = len("2026-09-21")
	timestampLength = len("2026-09-21 14:13:20")
)

func (c *Column) convertPlain(in *Input, out []record.Cell, row int) int {
	if c.alive == [2]types{} {
		return plainTexts(in, out, row)
	}
	if !c.values || c.pattern != nil {
		return row
	}
	switch c.verdict.Type {
	case record.Long, record.Double:
		if c.unit == record.Percent {
			return row
		}
		return c.plainNumbers(in, out, row)
	case record.Boolean:
		return plainBooleans(in, out, row)
	case record.Date:
		return c.settledTimes(in, out, plainDates(in, out, row))
	case record.Timestamp:
		return c.settledTimes(in, out, c.plainTimestamps(in, out, row))
	}
	return row
}

func plainTexts(in *Input, out []record.Cell, row int) int {
	for ; row < len(out); row++ {
		cell := in.Cells[row]
		if cell.HasText() {
			cell.Kind = record.Text
		} else if cell.Kind != record.Null {
			cell = asText(in.Batch, cell)
		}
		out[row] = cell
	}
	return row
}

func (c *Column) plainNumbers(in *Input, out []record.Cell, row int) int {
	double, guessed := c.verdict.Type == record.Double, c.guessed()
	noLongs := (c.alive[0]|c.alive[1])&isLong == 0
	for ; row < len(out); row++ {
		cell := in.Cells[row]
		var n int64
		var f float64
		switch cell.Kind {
		case record.Null:
			out[row] = cell
			continue
		case record.Bare, record.Digits:
			var decimals int
			var ok bool
			mark, settled := byte('.'), c.alive[1] == 0 || cell.Kind == record.Digits
			if !settled && c.alive[0] == 0 && c.commas {
				mark, settled = ',', true
			}
			text := in.Batch.Bytes(cell)
			n, f, decimals, ok = plainNumber(text, mark)
			if !ok || decimals > 0 && (!settled || !noLongs || !c.marked) {
				return row
			}
			if guessed && cell.Kind == record.Bare && n != 0 && !c.places.isUsual(decimals, placesNeeded(text, decimals)) {
				return row
			}
		case record.Int:
			n, f = cell.Int(), float64(cell.Int())
			if math.Abs(f) >= maxExact {
				return row
			}
		case record.Float:
			f = cell.Float()
			if !noLongs || math.IsNaN(f) {
				return row
			}
		default:
			return row
		}
		out[row] = record.IntCell(n)
		if double {
			out[row] = record.FloatCell(f)
		}
		c.measure(f)
	}
	return row
}

// plainNumber reads -123.45 as the digits -12345, the double, and 2 decimals.
// It fails unless the double plainly keeps every digit.
func plainNumber(text []byte, mark byte) (n int64, f float64, decimals int, ok bool) {
	digits := text
	negative := len(text) > 0 && text[0] == '-'
	if negative {
		digits = text[1:]
	}
	if len(digits) == 0 || len(digits) > longDigits || digits[0] == '0' && len(digits) > 1 && digits[1] != mark {
		return 0, 0, 0, false
	}
	var size uint64
	for i, b := range digits {
		switch {
		case isDigit(b):
			size = size*10 + uint64(b-'0')
		case b == mark && decimals == 0 && i < len(digits)-1:
			decimals = len(digits) - 1 - i
		default:
			return 0, 0, 0, false
		}
	}
	n = int64(size)
	if negative {
		n = -n
	}
	switch {
	case size < 1e15 && decimals == 0:
		return n, float64(n), 0, true
	case size < 1e15:
		return n, float64(n) / powersOfTen[decimals], decimals, true
	case size >= 1e17 || decimals == 0 || mark != '.':
		return 0, 0, 0, false
	}
	// The last digit is kept if the double is off by less than half of it.
	f, err := strconv.ParseFloat(string(text), 64)
	near := float64(n)
	off := math.FMA(f, powersOfTen[decimals], -near) - float64(n-int64(near))
	return n, f, decimals, err == nil && math.Abs(off) < 0.499
}

func plainBooleans(in *Input, out []record.Cell, row int) int {
	for ; row < len(out); row++ {
		cell := in.Cells[row]
		if cell.Kind == record.Bare {
			switch string(in.Batch.Bytes(cell)) {
			case "true", "True", "TRUE":
				cell = record.BoolCell(true)
			case "false", "False", "FALSE":
				cell = record.BoolCell(false)
			}
		}
		if cell.Kind != record.Bool && cell.Kind != record.Null {
			return row
		}
		out[row] = cell
	}
	return row
}

func plainDates(in *Input, out []record.Cell, row int) int {
	for ; row < len(out); row++ {
		cell := in.Cells[row]
		if cell.Kind != record.Null {
			if !cell.HasText() {
				return row
			}
			if text := in.Batch.Bytes(cell); len(text) != dateLength || !isISODate(text) {
				return row
			}
			cell.Kind = record.Text
		}
		out[row] = cell
	}
	return row
}

func (c *Column) plainTimestamps(in *Input, out []record.Cell, row int) int {
	b := in.Batch
	for ; row < len(out); row++ {
		cell := in.Cells[row]
		if cell.Kind == record.Null {
			out[row] = cell
			continue
		}
		if !cell.HasText() || !isISOTimestamp(b.Bytes(cell)) {
			return row
		}
		text, start := b.Bytes(cell), len(b.Data)
		m, s := moment{}, scanner{text[timestampLength:]}
		if !s.fraction(&m) {
			return row
		}
		length := timestampLength
		if m.nanos != 0 {
			length = len(bytes.TrimRight(text[:len(text)-len(s.rest)], "0"))
		}
		inUTC := string(s.rest) == "Z" || s.done() && c.zone.utc
		switch {
		case !inUTC || !c.storage.utc || m.nanos != 0 && text[timestampLength] != '.':
			m.wall = isoWall(text)
			if !s.offset(&m) || !s.done() {
				return row
			}
			m = c.storage.place(m, c.zone)
			if !m.inRange() {
				return row
			}
			b.Data = m.appendTimestamp(b.Data)
			length = len(b.Data) - start
		case text[dateLength] == 'T':
			b.Data = append(b.Data, text[:length]...)
			b.Data[start+dateLength] = ' '
		default:
			start, _ = cell.Bounds()
		}
		out[row] = record.Span(record.Text, start, start+length)
	}
	return row
}

// settledTimes takes the other spellings of times, at half the cost of observing them.
func (c *Column) settledTimes(in *Input, out []record.Cell, row int) int {
	alive, ordered, lenient := c.alive[0]|c.alive[1], c.alive[1-c.side] == 0, c.lenient(in)
	for ; row < len(out) && !c.verdict.Ambiguous; row++ {
		cell := in.Cells[row]
		if cell.Kind == record.Bare || cell.Kind == record.Text {
			v := c.parseTime(in.text(cell), c.side, lenient)
			if v.fits&alive != alive || v.sided && !ordered || v.doubtful && !c.doubtful {
				return row
			}
			cell = v.cell(in.Batch, c.verdict.Type)
		} else if cell.Kind != record.Null {
			return row
		}
		out[row] = cell
	}
	return row
}

// isISOTimestamp reports whether text starts with a time such as 2026-09-21T14:13:20.
func isISOTimestamp(text []byte) bool {
	return len(text) >= timestampLength && isISODate(text) && (text[10] == ' ' || text[10] == 'T') && text[13] == ':' && text[16] == ':' &&
		pairAt(text, 11) < 24 && pairAt(text, 14) < 60 && pairAt(text, 17) < 60
}

func isoWall(text []byte) int64 {
	return midnight(isoDate(text)) + int64(pairAt(text, 11)*3600+pairAt(text, 14)*60+pairAt(text, 17))
}

// isISODate reports whether text starts with a date such as 2026-09-21.
func isISODate(text []byte) bool {
	if len(text) < dateLength || text[4] != '-' || text[7] != '-' {
		return false
	}
	year, month, day := isoDate(text)
	return year <= 9999 && validDate(year, month, day)
}

func isoDate(text []byte) (year, month, day int) {
	return pairAt(text, 0)*100 + pairAt(text, 2), pairAt(text, 5), pairAt(text, 8)
}

// pairAt reads two digits. For other bytes it returns a number too large for any part of a time.
func pairAt(text []byte, i int) int {
	if tens, ones := text[i]-'0', text[i+1]-'0'; tens < 10 && ones < 10 {
		return int(tens)*10 + int(ones)
	}
	return 10000
}
