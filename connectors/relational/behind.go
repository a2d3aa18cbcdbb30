package relational

import (
	"context"
	"fmt"
	"maps"
	"strconv"
	"strings"

	"sluice/connectors/window"
	"sluice/db/record"
)

const (
	// behindKey keeps in a cursor how many rows lay behind it, and at which position they were counted.
	behindKey = "rows_behind"
	// aheadKey keeps how many the next run reads again.
	aheadKey = "rows_ahead"
	// inStepKey marks the cursor of a run that followed deletions, and so remembered no row.
	inStepKey = "in_step"
)

// catchUpIsDue is also true for the first run that no longer follows deletions, which has all the rows to remember.
func (f *fetch) catchUpIsDue() bool {
	takesOver := f.run.Cursor[inStepKey] != "" && f.run.Keys == nil && isFromARun(f.run.Cursor)
	return (window.CatchUpIsDue(f.run) || takesOver) && !f.run.Options.Bool(skipLateOption)
}

// isFromARun is false for a cursor that was set by hand, which has no catch-up planned even if it is a copy of one that a run left.
func isFromARun(cursor record.Cursor) bool { return cursor[record.CursorCatchUp] != "" }

// countBehind reports whether rows have appeared behind the cursor, as those of a very long
// transaction or an import do. It notes in the next cursor how many rows the next run passes over.
func (f *fetch) countBehind(ctx context.Context, all string, p plan, follow *increment, next record.Cursor) (appeared bool, err error) {
	total, err := f.count(ctx, all, selection{})
	if err != nil {
		return false, err
	}
	ahead, err := f.count(ctx, all, follow.where(f.Dialect, f.quote(follow.column)))
	if err != nil {
		return false, err
	}
	next[behindKey] = fmt.Sprint(total-ahead, " ", next[positionKey])
	next[aheadKey] = fmt.Sprint(ahead)
	switch {
	case p.reshaped:
		// This run has begun with the first row.
		return false, nil
	case !isFromARun(f.run.Cursor):
		// A person who has moved the cursor means to pass over the rows behind it.
		copyKeys(next, startPrefix, f.run.Cursor, "")
		return false, nil
	}
	copyKeys(next, startPrefix, f.run.Cursor, startPrefix)
	before, counted := rowsBehind(f.run.Cursor)
	return counted && total-f.copied > before, nil
}

func rowsBehind(cursor record.Cursor) (rows int64, counted bool) {
	number, position, _ := strings.Cut(cursor[behindKey], " ")
	rows, err := strconv.ParseInt(number, 10, 64)
	return rows, err == nil && position == cursor[positionKey]
}

// rowsAhead is 0 for a cursor that was set by hand.
func rowsAhead(cursor record.Cursor) int64 {
	rows, _ := strconv.ParseInt(cursor[aheadKey], 10, 64)
	return rows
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

// startOf returns a cursor as it was first set. It has no position if its source began with the first row.
func startOf(cursor record.Cursor) record.Cursor {
	start := maps.Clone(cursor)
	for _, key := range []string{positionKey, floorKey, aheadKey} {
		delete(start, key)
	}
	copyKeys(start, "", cursor, startPrefix)
	return start
}

// count counts some of a statement's rows.
func (f *fetch) count(ctx context.Context, all string, rows selection) (int64, error) {
	var counted string
	sql := "SELECT count(*) FROM (\n" + all + "\n) AS source" + rows.clause
	if _, err := each(ctx, f.session, func(row []string) { counted = row[0] }, sql, rows.args...); err != nil {
		return 0, err
	}
	return strconv.ParseInt(counted, 10, 64)
}
