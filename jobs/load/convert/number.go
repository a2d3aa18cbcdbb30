package convert

import (
	"bytes"
	"math"
	"strconv"

	"sluice/db/record"
)

const (
	// maxExact is the integer up to which a double holds every one.
	maxExact = 1 << 53
	// A double keeps any safeDigits digits, and some runs of up to mostDigits.
	safeDigits, mostDigits = 15, 17
	longDigits             = 19
)

// powersOfTen are those that a double holds exactly.
var powersOfTen = [...]float64{1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22}

type numberStyle struct {
	// comma makes the comma the decimal mark, and the point a thousands mark.
	comma bool
	// lenient takes padded zeros, full-width digits, any plus sign, and any exponent.
	lenient bool
	// wholeIsLong lets 5.0 be a long.
	wholeIsLong bool
	source      record.Kind
	// unit is the currency or percent sign that was taken off the text.
	unit string
}

func parseNumber(text []byte, style numberStyle) value {
	v := value{sided: style.source != record.Digits && (bytes.IndexByte(text, '.') >= 0 || bytes.IndexByte(text, ',') >= 0)}
	decimal, thousands := ".", ","
	if style.comma {
		decimal, thousands = thousands, decimal
	}
	scale := 0
	if style.unit == record.Percent {
		scale = -2
	}
	s := scanner{text}
	negative, accountants := s.sign(style.lenient || style.unit != "" || hasCents(text, decimal[0]))
	var buffer [48]byte
	digits, mark, ok := s.groupedDigits(buffer[:0], thousands)
	padded := len(digits) > 1 && digits[0] == '0'
	if !ok || padded && (!style.lenient || mark != "") {
		return v
	}
	whole := len(digits)
	pointed := s.take(decimal)
	if pointed {
		digits = append(digits, s.digits()...)
		if len(digits) == whole && !style.lenient {
			return v
		}
	}
	exponent, signed, raised := s.exponent()
	// 12E3 is as likely a code as a number.
	code := raised && !pointed && (!signed || whole != 1) && !style.lenient && style.source != record.Digits
	if !s.done() || len(digits) == 0 || code {
		return v
	}

	if !raised {
		v.places, v.placesNeeded = len(digits)-whole, max(0, len(bytes.TrimRight(digits, "0"))-whole)
	}
	exponent += scale + whole - len(bytes.TrimRight(digits, "0"))
	digits = bytes.Trim(digits, "0")
	if len(digits) == 0 {
		exponent = 0
	}
	integer := !pointed && !raised && scale == 0
	var long, double bool
	v.long, long = exactLong(digits, exponent, negative)
	v.double, double = exactDouble(digits, exponent)
	v.fits = when(long && (integer || style.wholeIsLong), isLong) |
		when(double && (!integer || style.lenient || v.double <= maxExact), isDouble)
	if negative && v.double != 0 {
		v.double = -v.double
	}
	v.unit, v.decimal = style.unit, !raised && style.unit == "" && style.source == record.Bare
	v.doubtful = integer && style.unit == "" && (accountants || mark == " " || mark == "." && isAddress(text) || mark == "," && hasLakhs(text))
	v.marked = !v.doubtful && (pointed || mark != "" || style.unit != "")
	return v
}

// sign takes a minus sign, or the brackets or trailing minus that accountants use.
func (s *scanner) sign(plus bool) (negative, accountants bool) {
	switch {
	case s.take("-"), s.take("\u2212"):
		return true, false
	case plus && s.take("+"):
		return false, false
	case s.peek() == '(' && s.dropEnd(')'):
		return s.take("("), true
	}
	negative = s.dropEnd('-')
	return negative, negative
}

// groupedDigits appends the digits of a whole number, and returns its thousands mark.
func (s *scanner) groupedDigits(dst []byte, thousands string) (digits []byte, mark string, ok bool) {
	dst = append(dst, s.digits()...)
	mark = s.takeAny(thousands, "\u00a0", "\u202f", "'", "’", " ")
	if mark == "" {
		return dst, "", true
	}
	ok = len(dst) >= 1 && len(dst) <= 3
	// India groups all but the last three digits in twos: 12,34,567.
	lakhs := mark == "," && len(dst) <= 2
	for more, first := true, true; ok && more; first = false {
		group := s.digits()
		more = s.take(mark)
		lakhs = lakhs && (!first || more && len(group) == 2)
		if lakhs && more {
			ok = len(group) == 2
		} else {
			ok = len(group) == 3
		}
		dst = append(dst, group...)
	}
	return dst, mark, ok
}

// exponent takes a power of ten, if a whole one comes next.
func (s *scanner) exponent() (power int, signed, found bool) {
	ahead := *s
	if ahead.takeAny("e", "E") == "" {
		return 0, false, false
	}
	sign := ahead.takeAny("-", "+")
	digits := ahead.digits()
	if len(digits) == 0 || len(digits) > 4 {
		return 0, false, false
	}
	*s = ahead
	power = atoi[int](digits)
	if sign == "-" {
		power = -power
	}
	return power, sign != "", true
}

// hasLakhs reports whether a whole number has a group of two digits, as a list of numbers may too.
func hasLakhs(text []byte) bool {
	last := bytes.LastIndexByte(text, ',')
	return last >= 3 && text[last-3] == ','
}

// isAddress reports whether digits grouped by points could be an IPv4 address.
func isAddress(text []byte) bool {
	groups := 0
	for group := range bytes.SplitSeq(text, []byte(".")) {
		groups++
		if atoi[int](group) > math.MaxUint8 {
			return false
		}
	}
	return groups == 4
}

// exactLong returns digits × 10^exponent if a long holds it.
func exactLong(digits []byte, exponent int, negative bool) (int64, bool) {
	if exponent < 0 || len(digits)+exponent > longDigits {
		return 0, false
	}
	n := atoi[uint64](digits)
	for range exponent {
		n *= 10
	}
	if negative {
		return int64(-n), n <= 1<<63
	}
	return int64(n), n < 1<<63
}

// exactDouble returns digits × 10^exponent, and whether a double keeps every digit.
func exactDouble(digits []byte, exponent int) (float64, bool) {
	if len(digits) <= safeDigits && max(exponent, -exponent) < len(powersOfTen) {
		if exponent < 0 {
			return float64(atoi[int64](digits)) / powersOfTen[-exponent], true
		}
		return float64(atoi[int64](digits)) * powersOfTen[exponent], true
	}
	var buffer [32]byte
	text := strconv.AppendInt(append(append(buffer[:0], digits...), 'e'), int64(exponent), 10)
	f, err := strconv.ParseFloat(string(text), 64)
	if err != nil || len(digits) > mostDigits {
		return f, false
	}
	// Programs print either the shortest digits or a fixed number of them.
	for _, precision := range [...]int{-1, len(digits) - 1} {
		text = strconv.AppendFloat(buffer[:0], f, 'e', precision, 64)
		text = text[:bytes.IndexByte(text, 'e')]
		if text[0] == digits[0] && bytes.Equal(text[min(2, len(text)):], digits[1:]) {
			return f, true
		}
	}
	return f, false
}

// parseInfinity reads what programs write for a number too large for a double.
func parseInfinity(text []byte) value {
	s := scanner{text}
	sign := 1
	if s.takeAny("-", "+") == "-" {
		sign = -1
	}
	infinite := equalFold(s.rest, "inf") || equalFold(s.rest, "infinity") || string(s.rest) == "∞"
	if !infinite {
		return value{}
	}
	return value{fits: isDouble, double: math.Inf(sign)}
}
