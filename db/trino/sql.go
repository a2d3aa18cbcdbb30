package trino

import (
	"fmt"
	"math"
	"strings"

	"sluice/db/record"
)

// Quote returns names as SQL, with commas between them.
func Quote(names ...string) string {
	return list(names, func(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` })
}

// Literal returns text as SQL.
func Literal(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

func list[T any](items []T, sql func(T) string) string {
	parts := make([]string, len(items))
	for i, item := range items {
		parts[i] = sql(item)
	}
	return strings.Join(parts, ", ")
}

// sqlType keeps times as the text that SQLite holds: Iceberg's timestamps have
// neither nanoseconds nor an offset.
func sqlType(t record.Type) string {
	switch t {
	case record.Long:
		return "bigint"
	case record.Double, record.Boolean:
		return string(t)
	}
	return "varchar"
}

func cast(value string, to record.Type) string { return "CAST(" + value + " AS " + sqlType(to) + ")" }

const (
	daySeconds = 86400
	// maxPartitions stays under the 100 that Trino lets one statement write by default.
	maxPartitions = 96
)

// partitioning is by day, or by as many days (8, 64, ...) as it takes for one
// statement to write these times.
func partitioning(oldest, newest int64) string {
	width := int64(daySeconds)
	for newest/width-oldest/width >= maxPartitions && width < math.MaxInt32 {
		width = min(width*8, math.MaxInt32)
	}
	return fmt.Sprintf("partitioning = ARRAY['truncate(time, %d)']", width)
}
