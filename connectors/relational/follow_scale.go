package relational

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"strconv"
	"time"

	"sluice/connectors"
	"sluice/connectors/option"
	"sluice/db/fault"
	"sluice/db/record"
)

// unset is below every position.
const unset = int64(record.FirstMark)

// scaleFollower follows an integer, or a time as Unix microseconds. Values off
// the scale, such as NULL, infinity and zero dates, are read by every run.
type scaleFollower struct {
	column   string
	kind     Kind
	lookback int64
	// from is where this run starts, and was is how far earlier runs had read.
	from, was, position int64
	// due is as in connectors.Overlap.
	due int64
	// limit keeps a row dated in the future from taking the cursor past rows yet to come.
	limit int64
}

func newScaleFollower(run *connectors.Run, cursor record.Cursor, column string, kind Kind) (*scaleFollower, error) {
	s := &scaleFollower{
		column: column, kind: kind, from: unset, was: unset, position: unset,
		lookback: run.Options.Duration(timeLookbackOption).Microseconds(), limit: run.Start.UnixMicro(),
	}
	if kind.whole() {
		s.lookback, s.limit = run.Options.Int(idLookbackOption), math.MaxInt64
	}
	// A catch-up goes on from another cursor than the one that earlier runs left.
	if was, err := s.parse(run.Cursor[positionKey]); err == nil {
		s.was = was
	}
	if position, found := cursor[positionKey]; found {
		was, err := s.parse(position)
		floor, floorErr := s.parse(cmp.Or(cursor[floorKey], position))
		if err != nil || floorErr != nil {
			return nil, fault.New(fault.Invalid, "the cursor %q is not a value of %s; reset the cursor", position, column)
		}
		s.position = was
		s.from = max(s.behind(), floor)
		// A lookback that was lowered reads fewer rows again than were counted.
		if s.from == floor {
			s.due = rowsAhead(cursor)
		}
		run.Logf("Reading the rows whose %s is %s or more, or NULL", column, s.format(s.from))
	}
	return s, nil
}

func (s *scaleFollower) parse(text string) (int64, error) {
	if s.kind.whole() {
		return strconv.ParseInt(text, 10, 64)
	}
	t, err := option.ParseTime(text)
	return t.UnixMicro(), err
}

func (s *scaleFollower) format(n int64) string {
	if s.kind.whole() {
		return strconv.FormatInt(n, 10)
	}
	return time.UnixMicro(n).UTC().Format(s.layout())
}

func (s *scaleFollower) layout() string {
	if s.kind == Date {
		return time.DateOnly
	}
	return time.DateTime + ".999999"
}

// behind is the lookback before the position, as a value that the column can hold.
func (s *scaleFollower) behind() int64 {
	n := max(s.position, unset+1+s.lookback) - s.lookback
	if !s.kind.whole() {
		n = max(n, time.Time{}.UnixMicro())
	}
	n, _ = s.parse(s.format(n))
	return n
}

// where writes its own literals, since MySQL compares a text argument with an integer as doubles.
func (s *scaleFollower) where(dialect Dialect, column string) selection {
	switch {
	case s.from == unset:
		return selection{}
	case s.kind.whole():
		return selection{clause: fmt.Sprintf(" WHERE %s >= %d OR %[1]s IS NULL", column, s.from)}
	}
	return selection{clause: fmt.Sprintf(" WHERE %s >= '%s' OR %[1]s IS NULL OR "+dialect.BeforeYearOne, column, s.format(s.from))}
}

func (s *scaleFollower) advance(value []byte) {
	var n int64
	var err error
	if s.kind.whole() {
		n, err = strconv.ParseInt(string(value), 10, 64)
	} else {
		var t time.Time
		t, err = time.Parse(s.layout(), string(bytes.TrimSuffix(value, []byte("Z"))))
		n = t.UnixMicro()
	}
	if err == nil && n <= s.limit {
		s.position = max(s.position, n)
	}
}

func (s *scaleFollower) finish(cursor record.Cursor) *connectors.Overlap {
	floor := s.from
	if s.position != unset {
		floor = max(s.behind(), s.from)
		cursor[positionKey], cursor[floorKey] = s.format(s.position), s.format(floor)
	}
	overlap := &connectors.Overlap{
		Field: s.column, Counter: s.kind.whole(), From: record.Mark(s.from), Remember: record.Mark(floor), Position: record.Mark(s.was), Due: s.due,
	}
	s.from = floor
	return overlap
}
