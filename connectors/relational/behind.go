package relational

import (
	"context"
	"fmt"
	"maps"
	"strconv"
	"strings"

	"sluice/db/record"
)

const (
	// behindKey keeps in a cursor how many rows lay behind it, and at which position they were counted.
	behindKey = "rows_behind"
	// aheadKey keeps how many the next run reads again.
	aheadKey = "rows_ahead"
)

// countBehind reports whether rows have appeared behind the cursor, as those of a very long
// transaction or an import do. It notes in the next cursor how many rows the next run passes over.
func (f *fetch) countBehind(ctx context.Context, all string, follow *increment, next record.Cursor) (appeared bool, err error) {
	total, err := f.count(ctx, subquery(all))
	if err != nil {
		return false, err
	}
	clauses, args := follow.where(f.Dialect, f.quote(follow.column))
	ahead, err := f.count(ctx, subquery(all)+clauses, args...)
	if err != nil {
		return false, err
	}
	next[behindKey] = fmt.Sprint(total-ahead, " ", next[positionKey])
	next[aheadKey] = fmt.Sprint(ahead)
	counted, position, _ := strings.Cut(f.run.Cursor[behindKey], " ")
	before, err := strconv.ParseInt(counted, 10, 64)
	if err == nil && position == f.run.Cursor[positionKey] {
		copyKeys(next, startPrefix, f.run.Cursor, startPrefix)
		return total-f.copied > before, nil
	}
	// A person who has moved the cursor means to pass over the rows behind it.
	copyKeys(next, startPrefix, f.run.Cursor, "")
	return false, nil
}

// startPrefix goes before the keys with which a cursor keeps the place where it was first set.
const startPrefix = "first_"

func copyKeys(to record.Cursor, toPrefix string, from record.Cursor, fromPrefix string) {
	for _, key := range []string{positionKey, floorKey} {
		if value, found := from[fromPrefix+key]; found {
			to[toPrefix+key] = value
		}
	}
}

// startOf returns a cursor as it was first set, or nil if its source began with the first row.
func startOf(cursor record.Cursor) record.Cursor {
	if _, wasSet := cursor[startPrefix+positionKey]; !wasSet {
		return nil
	}
	start := maps.Clone(cursor)
	delete(start, behindKey)
	delete(start, aheadKey)
	delete(start, floorKey)
	copyKeys(start, "", cursor, startPrefix)
	return start
}

func (f *fetch) count(ctx context.Context, sql string, args ...string) (int64, error) {
	var counted string
	if _, err := each(ctx, f.session, func(row []string) { counted = row[0] }, "SELECT count(*) FROM (\n"+sql+"\n) AS counted", args...); err != nil {
		return 0, err
	}
	return strconv.ParseInt(counted, 10, 64)
}
