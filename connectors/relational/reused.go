package relational

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"

	"sluice/db/fault"
	"sluice/db/record"
)

const landmarksKey = "landmarks"

// keyedRows reads a few rows at a time in the order of an integer key.
type keyedRows struct {
	*fetch
	all     string
	columns []Column
	follow  *increment
}

// startedAgain reports whether the integer key that a run follows seems to have started again, and notes the landmarks in the next cursor.
func (f *fetch) startedAgain(ctx context.Context, all string, p plan, follow *increment, next record.Cursor) (bool, error) {
	followsKey := slices.Contains(p.key, follow.column) && len(follow.identity) > 0
	if !followsKey || !p.columns[follow.index].Kind.whole() {
		return false, nil
	}
	table := keyedRows{f, all, p.columns, follow}
	now, err := table.landmarks(ctx)
	if err != nil {
		return false, err
	}
	var earlier landmarks
	stored := f.run.Cursor[landmarksKey]
	known := isFromARun(f.run.Cursor) && json.Unmarshal([]byte(stored), &earlier) == nil
	if now == nil {
		if known {
			next[landmarksKey] = stored
		}
		return false, nil
	}
	text, _ := json.Marshal(now) // plain values
	next[landmarksKey] = string(text)
	if !known {
		return false, nil
	}
	again, err := table.differsFrom(ctx, earlier, now.Last.Greatest)
	if !again && now.Last.Greatest < earlier.Last.Greatest {
		// The keys that have gone may yet be used again.
		next[landmarksKey] = stored
	}
	return again, err
}

// differsFrom reports whether the last rows have all gone with none after them, or most rows at either end are others.
func (k keyedRows) differsFrom(ctx context.Context, earlier landmarks, greatest int64) (bool, error) {
	last, err := k.changesTo(ctx, earlier.Last)
	if err != nil || len(earlier.Last.Columns) > 0 && areMost(last, change.isNone) {
		return false, err
	}
	first, err := k.changesTo(ctx, earlier.First)
	// A queue that has been worked off may keep a few old rows.
	endsInOldRow := slices.ContainsFunc(first, func(c change) bool { return c.key == greatest && !c.mayBeAnotherRow() })
	wentBack := greatest < earlier.Last.Least && !endsInOldRow
	// The last rows are often edited, so it takes more to doubt them than the first.
	return wentBack || areMost(first, change.mayBeAnotherRow) || areOtherRows(last), err
}

// changesTo compares some landmarks with the rows that have their keys now.
func (k keyedRows) changesTo(ctx context.Context, earlier ending) (changes []change, err error) {
	rows, err := k.read(ctx, fmt.Sprint(">= ", earlier.Least), "ASC")
	for _, row := range rows {
		if _, found := earlier.Rows[k.key(row)]; found {
			changes = append(changes, earlier.changeTo(k.key(row), k.columns, row))
		}
	}
	return changes, err
}

// landmarks returns nil for a table without rows.
func (k keyedRows) landmarks(ctx context.Context) (*landmarks, error) {
	first, err := k.read(ctx, "IS NOT NULL", "ASC")
	if err != nil || len(first) == 0 {
		return nil, err
	}
	last, err := k.read(ctx, "IS NOT NULL", "DESC")
	if err != nil || len(last) == 0 {
		return nil, err
	}
	slices.Reverse(last)
	return &landmarks{First: k.ending(first), Last: k.ending(last)}, nil
}

// read keeps the first row of each value, since the column may be only a part of the key.
func (k keyedRows) read(ctx context.Context, condition, direction string) (rows [][]string, err error) {
	sql := fmt.Sprintf("%s WHERE %s %s ORDER BY %[2]s %[4]s, %s LIMIT %d",
		subquery(k.all), k.quote(k.follow.column), condition, direction, k.quoteAll(k.follow.identity), landmarkRows)
	_, err = each(ctx, k.session, func(row []string) { rows = append(rows, row) }, sql)
	return slices.CompactFunc(rows, func(a, b []string) bool { return k.key(a) == k.key(b) }), err
}

func (k keyedRows) key(row []string) int64 {
	key, _ := strconv.ParseInt(row[k.follow.index], 10, 64) // A value past the range gives its end.
	return key
}

func errStartedAgain(column string) error {
	return fault.New(fault.Unconfirmed, "The table's first or last rows have changed or gone, as if %s had started again. "+
		"An append would take new rows for edits and leave them out, so nothing was loaded. "+
		"If it has started again, reset the cursor, and then choose to add the rows that differ", column).
		WithRemedy(fault.Set("Go on, since rows were only edited or deleted", "in."+skipLateOption, "true").ForOneRun(),
			fault.Set("Always go on, though late rows and keys that are used again will be left out", "in."+skipLateOption, "true"))
}
