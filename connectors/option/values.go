package option

import (
	"fmt"
	"maps"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Values holds options as they were written. Its getters are for values that
// Set.Resolve has checked, and return zero for one that is absent.
type Values map[string]string

const now = "now"

func (v Values) Bool(name string) bool      { return v[name] == "true" }
func (v Values) List(name string) []string  { return splitList(v[name], ",") }
func (v Values) Lines(name string) []string { return splitList(v[name], "\n") }

func (v Values) Int(name string) int64 {
	n, _ := strconv.ParseInt(v[name], 10, 64)
	return n
}

func (v Values) Duration(name string) time.Duration {
	d, _ := ParseDuration(v[name])
	return d
}

// Time reads a Time or a TimeOrNow.
func (v Values) Time(name string, present time.Time) time.Time {
	if v[name] == now {
		return present
	}
	t, _ := ParseTime(v[name])
	return t
}

// With returns a copy of v with other laid over it.
func (v Values) With(other Values) Values {
	merged := Values{}
	maps.Copy(merged, v)
	maps.Copy(merged, other)
	return merged
}

func splitList(value, separator string) []string {
	var items []string
	for item := range strings.SplitSeq(value, separator) {
		item = strings.TrimSpace(item)
		if item != "" {
			items = append(items, item)
		}
	}
	return items
}

var timeLayouts = []string{
	time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04Z07:00",
	"2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly,
}

// ParseTime reads an ISO 8601 date or time; one without a zone is in UTC.
func ParseTime(value string) (time.Time, error) {
	compact := strings.ReplaceAll(strings.Replace(strings.TrimSuffix(value, " UTC"), " ", "T", 1), " ", "")
	for _, layout := range timeLayouts {
		if t, err := time.Parse(layout, compact); err == nil {
			return t.UTC(), nil
		}
	}
	return time.Time{}, fmt.Errorf("%q is not a date such as 2026-09-07 or 2026-09-07T14:30:00Z", value)
}

var (
	spaceAfterUnit = regexp.MustCompile(`([a-z]) +`)
	days           = regexp.MustCompile(`^\d{1,5}d`)
)

// ParseDuration reads Go's durations, and whole days as in "7d".
func ParseDuration(value string) (time.Duration, error) {
	inHours := days.ReplaceAllStringFunc(spaceAfterUnit.ReplaceAllString(value, "$1"), func(length string) string {
		n, _ := strconv.Atoi(strings.TrimSuffix(length, "d")) // the pattern has only digits
		return strconv.Itoa(n*24) + "h"
	})
	if d, err := time.ParseDuration(inHours); err == nil && d >= 0 {
		return d, nil
	}
	return 0, fmt.Errorf("%q is not a length of time such as 15m, 24h or 7d", value)
}
