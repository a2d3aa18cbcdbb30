package record

import (
	"time"

	"sluice/db/fault"
)

// Microseconds reads a stored timestamp of a column, for a system that keeps no finer times. The result is in UTC.
func Microseconds(column string, text []byte) (time.Time, error) {
	instant, err := time.Parse(time.DateTime, string(text))
	if err != nil {
		instant, err = time.Parse(time.DateTime+"Z07:00", string(text))
	}
	if err != nil {
		return instant, fault.New(fault.Invalid, "column %s is a timestamp, and %.40q is not one. Cast the column to varchar", column, text)
	}
	if instant.Nanosecond()%int(time.Microsecond) != 0 {
		return instant, fault.New(fault.Invalid, "column %s holds %s, and only microseconds can be kept. Round the column, or cast it to varchar", column, text)
	}
	return instant.UTC(), nil
}
