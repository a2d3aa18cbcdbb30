package httpsource

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"sluice/connectors"
	"sluice/connectors/option"
	"sluice/connectors/window"
	"sluice/db/fault"
	"sluice/db/record"
)

const (
	day = 24 * time.Hour
	// A Unix time is in the unit that puts it between these many seconds, from 1973 on.
	leastSeconds, mostSeconds = 1e8, 1e11
)

// span is the time that an incremental source reads. Without a field it is all of time.
type span struct {
	record.Range
	run   *connectors.Run
	field string
	// ahead counts the records that the next run reads again.
	ahead int64
}

// aheadKey keeps that count in a cursor, with the lookback for which it holds.
const aheadKey = "records_ahead"

func planSpan(run *connectors.Run) *span {
	s := &span{run: run, field: run.Options[timeFieldOption]}
	if s.field != "" {
		s.Range = window.Plan(run, s.knownBy(), record.Range{Start: run.Options.Time("start_time", run.Start), End: run.Start})
	}
	return s
}

// ask adds the time parameters. It asks for one step more at each end, since
// an API's bounds may be exclusive, and contains then cuts exactly.
func (s *span) ask(r request) request {
	options, step := s.run.Options, time.Second
	if options["time_format"] == "date" {
		step = day
	}
	if name := options["start_parameter"]; name != "" && !s.Start.IsZero() {
		r = r.with(name, spell(s.Start.Add(-step), options["time_format"]))
	}
	if name := options["end_parameter"]; name != "" {
		r = r.with(name, spell(s.End.Add(step), options["time_format"]))
	}
	return r
}

// spell returns a string, or a json.Number.
func spell(t time.Time, format string) any {
	t = t.UTC()
	switch format {
	case "datetime":
		return t.Format(time.DateTime)
	case "date":
		return t.Format(time.DateOnly)
	case "unix":
		return number(t.Unix())
	case "unix_ms":
		return number(t.UnixMilli())
	}
	return t.Format(time.RFC3339)
}

// contains leaves later records to the next run, and earlier ones to those before.
func (s *span) contains(item gjson.Result) (bool, error) {
	if s.field == "" {
		return true, nil
	}
	value := text(at(item, s.field))
	t, ok := readTime(value)
	if !ok {
		return false, fault.Field(timeFieldOption, "a record has %.40q at %s, which is neither an ISO 8601 time nor a Unix time; choose a field that every record has", value, s.field)
	}
	if _, err := time.Parse(time.DateOnly, value); err == nil && s.lookback() < 2*day {
		return false, fault.Field("lookback", "must be at least 2d, since %s holds bare dates and the later records of a day would be missed", s.field)
	}
	if !s.Contains(t) {
		return false, nil
	}
	if !t.Before(s.End.Add(-s.lookback())) {
		s.ahead++
	}
	return true, nil
}

func (s *span) lookback() time.Duration { return s.run.Options.Duration("lookback") }

func readTime(value string) (time.Time, bool) {
	seconds, err := strconv.ParseFloat(value, 64)
	if err != nil {
		t, err := option.ParseTime(value)
		return t, err == nil
	}
	for range 3 {
		if seconds >= mostSeconds {
			seconds /= 1000
		}
	}
	// The bounds of a span are whole seconds, so the fraction decides nothing.
	return time.Unix(int64(seconds), 0), seconds >= leastSeconds && seconds < mostSeconds
}

func (s *span) knownBy() string { return s.run.Options[keyOption] }

func (s *span) result(key []string, records int64) connectors.Result {
	if s.field == "" {
		return connectors.Result{}
	}
	if s.Start.IsZero() {
		s.run.Logf("Records are kept whose %s is before %s", s.field, s.End.Format(time.RFC3339))
	} else {
		s.run.Logf("Records are kept whose %s is from %s", s.field, s.Range)
	}
	result := window.Result(s.run, s.knownBy(), s.Range, s.field, key...)
	window.NoteCatchUp(s.run, result.Cursor, records)
	if len(key) == 0 && result.Cursor != nil {
		// A record without a key looks new once it is edited, which only its absence as it was can show.
		result.Cursor[aheadKey] = fmt.Sprint(s.ahead, " ", s.lookback())
		if count, lookback, _ := strings.Cut(s.run.Cursor[aheadKey], " "); lookback == s.lookback().String() {
			result.Overlap.Due, _ = strconv.ParseInt(count, 10, 64)
		}
	}
	return result
}
