package browse

import (
	"time"

	"sluice/db/record"
)

const (
	maxPeriods = 100
	day        = 24 * time.Hour
	// The years 1 to 9999.
	earliestTime, latestTime = -62135596800, 253402300799
)

var (
	periodLengths = []time.Duration{
		time.Second, 10 * time.Second, time.Minute, 5 * time.Minute, 15 * time.Minute, time.Hour, 3 * time.Hour, 6 * time.Hour, day, 7 * day,
	}
	periodMonths = []int{1, 3, 12, 120, 2400}
)

// Period counts the rows in a range of time.
type Period struct {
	record.Range
	Rows int64
}

// periods covers the Unix times from first to last, within the view's range.
func (v View) periods(first, last int64) (timeline []Period) {
	moment := func(seconds int64) time.Time { return time.Unix(min(max(seconds, earliestTime), latestTime), 0).UTC() }
	for _, span := range periods(moment(first), moment(last)) {
		if !span.Start.After(v.Range.Start) {
			span.Start = v.Range.Start
		}
		if !v.Range.End.IsZero() && !span.End.Before(v.Range.End) {
			span.End = v.Range.End
		}
		timeline = append(timeline, Period{Range: span})
	}
	return timeline
}

// periods covers two times with ranges that start on round times.
func periods(first, last time.Time) (spans []record.Range) {
	cover := func(start time.Time, next func(time.Time) time.Time) bool {
		for spans = nil; !start.After(last) && len(spans) < maxPeriods; start = next(start) {
			spans = append(spans, record.Range{Start: start, End: next(start)})
		}
		return start.After(last)
	}
	for _, length := range periodLengths {
		if cover(first.Truncate(length), func(t time.Time) time.Time { return t.Add(length) }) {
			return spans
		}
	}
	for _, months := range periodMonths {
		start := time.Date(0, time.Month((first.Year()*12+int(first.Month())-1)/months*months+1), 1, 0, 0, 0, 0, time.UTC)
		if cover(start, func(t time.Time) time.Time { return t.AddDate(0, months, 0) }) {
			break
		}
	}
	return spans
}
