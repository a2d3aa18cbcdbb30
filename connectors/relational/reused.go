package relational

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"

	"github.com/zeebo/xxh3"

	"sluice/db/fault"
	"sluice/db/record"
)

// A row whose key was loaded before passes for an edit of that row. To notice a table whose integer key has
// started again or gone back, a cursor keeps landmarks: hashes of its first rows, which seldom change, and its last keys.
const (
	landmarksKey                  = "landmarks"
	landmarkRows, landmarkColumns = 10, 8
)

type landmarks struct {
	// Columns are those that were hashed. One with the same value in each row, such as now(), says nothing of a row.
	Columns []string         `json:"columns"`
	First   map[int64]uint32 `json:"first"`
	// Least and Greatest are the ends of the keys, and Late is the least key of the last rows.
	Least    int64 `json:"least"`
	Late     int64 `json:"late"`
	Greatest int64 `json:"greatest"`
}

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
	again, err := table.differsFrom(ctx, earlier, now.Greatest)
	if !again && now.Greatest < earlier.Greatest {
		// The keys that have gone may yet be used again.
		next[landmarksKey] = stored
	}
	return again, err
}

// differsFrom reports whether the last rows have all gone with none after them, or most of the first have other values.
func (k keyedRows) differsFrom(ctx context.Context, earlier landmarks, greatest int64) (bool, error) {
	rows, err := k.read(ctx, fmt.Sprint(">= ", earlier.Least), "ASC")
	var kept []int64
	changed := 0
	for key, hash := range k.hashes(rows, earlier.Columns) {
		if was, found := earlier.First[key]; found && was == hash {
			kept = append(kept, key)
		} else if found {
			changed++
		}
	}
	// A queue that has been worked off may keep a few old rows.
	wentBack := greatest < earlier.Late && !slices.Contains(kept, greatest)
	return wentBack || changed > max(1, 2*len(kept)), err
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
	marks := &landmarks{Least: k.key(first[0]), Late: k.key(last[len(last)-1]), Greatest: k.key(last[0])}
	for i, column := range k.columns {
		varies := slices.ContainsFunc(first, func(row []string) bool { return row[i] != first[0][i] })
		if varies && len(marks.Columns) < landmarkColumns {
			marks.Columns = append(marks.Columns, column.Name)
		}
	}
	marks.First = k.hashes(first, marks.Columns)
	return marks, nil
}

func (k keyedRows) read(ctx context.Context, condition, direction string) (rows [][]string, err error) {
	sql := fmt.Sprintf("%s WHERE %s %s ORDER BY %[2]s %[4]s, %s LIMIT %d",
		subquery(k.all), k.quote(k.follow.column), condition, direction, k.quoteAll(k.follow.identity), landmarkRows)
	_, err = each(ctx, k.session, func(row []string) { rows = append(rows, row) }, sql)
	return rows, err
}

func (k keyedRows) key(row []string) int64 {
	key, _ := strconv.ParseInt(row[k.follow.index], 10, 64) // A value past the range gives its end.
	return key
}

// hashes returns a hash of some columns for each key, or nothing if one of them is gone.
func (k keyedRows) hashes(rows [][]string, columns []string) map[int64]uint32 {
	hashes := map[int64]uint32{}
	for _, row := range rows {
		var hash uint64
		for _, name := range columns {
			at := indexOf(k.columns, name)
			if at < 0 {
				return nil
			}
			hash = xxh3.HashStringSeed(row[at], hash)
		}
		hashes[k.key(row)] = uint32(hash)
	}
	return hashes
}

func errStartedAgain(column string) error {
	return fault.New(fault.Unconfirmed, "The table's first rows have changed or its last ones have gone, as if %s had started again. "+
		"An append would take new rows for edits and leave them out, so nothing was loaded. If it has started again, reset the cursor", column).
		WithRemedy(fault.Set("Go on, since rows were only edited or deleted", "in."+skipLateOption, "true").ForOneRun(),
			fault.Set("Always leave edits and late rows out", "in."+skipLateOption, "true"))
}
