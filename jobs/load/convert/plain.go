package convert

import "sluice/db/record"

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
		return c.plainNumbers(in, out, row)
	case record.Boolean:
		return plainBooleans(in, out, row)
	case record.Date:
		return plainDates(in, out, row)
	case record.Timestamp:
		if c.storage.utc && c.zone.utc {
			return plainTimestamps(in, out, row)
		}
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
	double := c.verdict.Type == record.Double
	noLongs := (c.alive[0]|c.alive[1])&isLong == 0
	pointSettled := c.alive[1] == 0 && c.marked
	for ; row < len(out); row++ {
		cell := in.Cells[row]
		if cell.Kind == record.Null {
			out[row] = cell
			continue
		}
		if cell.Kind != record.Bare && cell.Kind != record.Digits {
			return row
		}
		n, decimals, ok := plainNumber(in.Batch.Bytes(cell))
		if !ok || decimals > 0 && !(noLongs && c.marked && (pointSettled || cell.Kind == record.Digits)) {
			return row
		}
		f := float64(n)
		if double {
			f /= powersOfTen[decimals]
			out[row] = record.FloatCell(f)
		} else {
			out[row] = record.IntCell(n)
		}
		c.measure(f)
	}
	return row
}

// plainNumber reads -123.45 as -12345 and 2, if it has few enough digits.
func plainNumber(text []byte) (n int64, decimals int, ok bool) {
	negative := len(text) > 0 && text[0] == '-'
	if negative {
		text = text[1:]
	}
	if len(text) == 0 || len(text) > safeDigits || text[0] == '0' && len(text) > 1 && text[1] != '.' {
		return 0, 0, false
	}
	for i, b := range text {
		switch {
		case isDigit(b):
			n = n*10 + int64(b-'0')
		case b == '.' && decimals == 0 && i < len(text)-1:
			decimals = len(text) - 1 - i
		default:
			return 0, 0, false
		}
	}
	if negative {
		n = -n
	}
	return n, decimals, true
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

func plainTimestamps(in *Input, out []record.Cell, row int) int {
	b := in.Batch
	for ; row < len(out); row++ {
		cell := in.Cells[row]
		if cell.Kind != record.Null {
			if !cell.HasText() {
				return row
			}
			text := b.Bytes(cell)
			length := plainTimestamp(text)
			if length == 0 {
				return row
			}
			start, _ := cell.Bounds()
			if text[dateLength] == 'T' {
				start = len(b.Data)
				b.Data = append(b.Data, text[:length]...)
				b.Data[start+dateLength] = ' '
			}
			cell = record.Span(record.Text, start, start+length)
		}
		out[row] = cell
	}
	return row
}

// plainTimestamp returns how much of an ISO time in UTC is stored, or 0 for other text.
func plainTimestamp(text []byte) int {
	if len(text) < timestampLength || !isISODate(text) || text[10] != ' ' && text[10] != 'T' || text[13] != ':' || text[16] != ':' ||
		pairAt(text, 11) > 23 || pairAt(text, 14) > 59 || pairAt(text, 17) > 59 {
		return 0
	}
	length, end := timestampLength, timestampLength
	if len(text) > end+1 && text[end] == '.' && isDigit(text[end+1]) {
		for end++; end < len(text) && end <= timestampLength+9 && isDigit(text[end]); end++ {
			if text[end] != '0' {
				length = end + 1
			}
		}
	}
	if zone := string(text[end:]); zone != "" && zone != "Z" && zone != "+00:00" {
		return 0
	}
	return length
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
