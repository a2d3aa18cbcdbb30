package kit

import (
	"fmt"
	"time"

	"github.com/dustin/go-humanize"
)

const day = 24 * time.Hour

// Count writes 1234567 as 1,234,567.
func Count(n int64) string { return humanize.Comma(n) }

// Plural counts a noun whose plural ends in s: "1 row", "1,200 rows".
func Plural(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Count(n) + " " + noun
}

// Bytes writes a size in decimal units, as in 1.2 MB.
func Bytes(n int64) string { return humanize.Bytes(uint64(max(n, 0))) }

// Duration writes a length of time in at most two units.
func Duration(d time.Duration) string {
	switch {
	case d < time.Second:
		return fmt.Sprintf("%dms", max(d, 0).Milliseconds())
	case d < time.Minute:
		return fmt.Sprintf("%.1fs", d.Truncate(time.Second/10).Seconds())
	case d < time.Hour:
		return fmt.Sprintf("%dm %ds", d/time.Minute, d%time.Minute/time.Second)
	case d < day:
		return fmt.Sprintf("%dh %dm", d/time.Hour, d%time.Hour/time.Minute)
	default:
		return fmt.Sprintf("%dd %dh", d/day, d%day/time.Hour)
	}
}

// ExactTime writes a time to the second, in UTC.
func ExactTime(t time.Time) string { return t.UTC().Format(time.DateTime) + " UTC" }

// RunTime writes when a run is due, in its own zone, with seconds only if it has any.
func RunTime(t time.Time) string {
	if t.Second() != 0 {
		return t.Format("Mon 2 Jan 2006, 15:04:05")
	}
	return t.Format("Mon 2 Jan 2006, 15:04")
}

func relativeTime(t, now time.Time) string {
	var span string
	switch d := t.Sub(now).Abs(); {
	case d < time.Minute && t.Sub(now) < time.Second:
		return "just now"
	case d < time.Minute:
		span = "under a minute"
	case d < time.Hour:
		span = Plural(int64(d/time.Minute), "minute")
	case d < day:
		span = Plural(int64(d/time.Hour), "hour")
	case d < 30*day:
		span = Plural(int64(d/day), "day")
	default:
		return t.UTC().Format("2 Jan 2006")
	}
	if t.After(now) {
		return "in " + span
	}
	return span + " ago"
}
