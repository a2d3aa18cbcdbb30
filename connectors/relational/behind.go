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
	// checksumKey keeps the checksum of those rows.
	checksumKey = "checksum_behind"
	// aheadKey keeps how many the next run reads again.
	aheadKey = "rows_ahead"
)

// mostChecksummed bounds the tables that an append reads again on suspicion, since it holds a hash of each row meanwhile.
const mostChecksummed = 1_000_000

// countBehind reports whether rows may have appeared behind the cursor, as those of a very long
// transaction or an import do. It notes in the next cursor which rows the next run passes over.
func (f *fetch) countBehind(ctx context.Context, all string, read selection, follow *increment, next record.Cursor) (appeared bool, err error) {
	const count = "count(*)"
	reread := follow.where(f.Dialect, f.quote(follow.column))
	total, err := f.aggregate(ctx, count, all, selection{})
	if err != nil {
		return false, err
	}
	ahead, err := f.aggregate(ctx, count, all, reread)
	if err != nil {
		return false, err
	}
	next[behindKey] = fmt.Sprint(total-ahead, " ", next[positionKey])
	next[aheadKey] = fmt.Sprint(ahead)

	// Rows that leave can hide as many that come. A merge finds those when it catches up.
	var changed bool
	if !follow.merges && total <= mostChecksummed {
		if changed, err = f.checksumBehind(ctx, all, read, reread, follow, next); err != nil {
			return false, err
		}
	}
	counted, position, _ := strings.Cut(f.run.Cursor[behindKey], " ")
	before, err := strconv.ParseInt(counted, 10, 64)
	if err == nil && position == f.run.Cursor[positionKey] {
		copyKeys(next, startPrefix, f.run.Cursor, startPrefix)
		return changed || total-f.copied > before, nil
	}
	// A person who has moved the cursor means to pass over the rows behind it.
	copyKeys(next, startPrefix, f.run.Cursor, "")
	return false, nil
}

// checksumBehind reports whether the rows that this run passed over differ from those that the last one left behind.
func (f *fetch) checksumBehind(ctx context.Context, all string, read, reread selection, follow *increment, next record.Cursor) (changed bool, err error) {
	columns := follow.identity
	if len(columns) == 0 {
		columns = []string{follow.column}
	}
	checksum := "coalesce(sum(" + fmt.Sprintf(f.Checksum, f.quoteAll(columns)) + "), 0)"
	var sums [3]int64
	for i, rows := range []selection{{}, read, reread} {
		if sums[i], err = f.aggregate(ctx, checksum, all, rows); err != nil {
			return false, err
		}
	}
	next[checksumKey] = fmt.Sprint(sums[0] - sums[2])
	before, known := f.run.Cursor[checksumKey]
	return known && before != fmt.Sprint(sums[0]-sums[1]), nil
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

// startOf returns a cursor as it was first set, or nil if its source began with the first row.
func startOf(cursor record.Cursor) record.Cursor {
	if _, wasSet := cursor[startPrefix+positionKey]; !wasSet {
		return nil
	}
	start := maps.Clone(cursor)
	delete(start, behindKey)
	delete(start, aheadKey)
	delete(start, checksumKey)
	delete(start, floorKey)
	copyKeys(start, "", cursor, startPrefix)
	return start
}

// aggregate computes one integer over some of a statement's rows.
func (f *fetch) aggregate(ctx context.Context, expression, all string, rows selection) (int64, error) {
	var value string
	sql := "SELECT " + expression + " FROM (\n" + all + "\n) AS source" + rows.clause
	if _, err := each(ctx, f.session, func(row []string) { value = row[0] }, sql, rows.args...); err != nil {
		return 0, err
	}
	return strconv.ParseInt(value, 10, 64)
}
