package types

import "time"

// StartsWithClock reports whether text starts as a stored timestamp does, in a year from 1000 on.
func StartsWithClock(text []byte) bool {
	return len(text) >= len(time.DateTime) && '1' <= text[0] && text[0] <= '9' &&
		text[4] == '-' && text[7] == '-' && text[10] == ' ' && text[13] == ':' && text[16] == ':'
}

// AppendStoredZoned writes a stored timestamp of a zone as ToSQLite would, by changing only its digits.
// It reports false if that takes a calendar.
func AppendStoredZoned(out, stored []byte, zone string) (_ []byte, done bool) {
	const day = 24 * 60
	cut := len(stored) - len("+00:00")
	if !StartsWithClock(stored) || cut < len(time.DateTime) || stored[cut] != '+' && stored[cut] != '-' || stored[cut+3] != ':' {
		return out, false
	}
	two := func(at int) int { return int(stored[at]-'0')*10 + int(stored[at+1]-'0') }
	offset := two(cut+1)*60 + two(cut+4)
	if stored[cut] == '-' {
		offset = -offset
	}
	minutes := two(8)*day + two(11)*60 + two(14) - offset
	if date := minutes / day; date != two(8) && (date < 1 || date > 28) {
		return out, false
	}
	out = append(append(out, zoneMark...), stored[:cut]...)
	clock := out[len(out)-cut:]
	for i, n := range [...]int{minutes / day, minutes % day / 60, minutes % 60} {
		clock[8+3*i], clock[9+3*i] = '0'+byte(n/10), '0'+byte(n%10)
	}
	return append(append(out, zoneMark...), zone...), true
}
