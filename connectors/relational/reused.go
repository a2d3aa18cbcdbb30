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
// started again or gone back, a cursor keeps landmarks: hashes of its first rows and of its last.
const (
	landmarksKey                  = "landmarks"
	landmarkRows, landmarkColumns = 10, 8
)

type landmarks struct {
	First ending `json:"first_rows"`
	Last  ending `json:"last_rows"`
}

// ending is the rows at one end of a table.
type ending struct {
	Least    int64 `json:"least"`
	Greatest int64 `json:"greatest"`
	// Columns are those that tell the rows apart, and Rows has for each key a byte of each one's hash.
	Columns []string         `json:"columns"`
	Rows    map[int64]uint64 `json:"rows"`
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
	again, err := table.differsFrom(ctx, earlier, now.Last.Greatest)
	if !again && now.Last.Greatest < earlier.Last.Greatest {
		// The keys that have gone may yet be used again.
		next[landmarksKey] = stored
	}
	return again, err
}

// differsFrom reports whether the last rows have all gone with none after them, or most rows at either end are others.
// The first rows seldom change at all. The last often do, but not in every column that tells them apart.
func (k keyedRows) differsFrom(ctx context.Context, earlier landmarks, greatest int64) (bool, error) {
	kept, replaced, err := k.compare(ctx, earlier.First, 1)
	if err != nil {
		return false, err
	}
	// A queue that has been worked off may keep a few old rows.
	wentBack := greatest < earlier.Last.Least && !slices.Contains(kept, greatest)
	if wentBack || len(replaced) > max(1, 2*len(kept)) {
		return true, nil
	}
	kept, replaced, err = k.compare(ctx, earlier.Last, max(1, len(earlier.Last.Columns)))
	// One edit of all the rows gives them the same values.
	slices.Sort(replaced)
	return len(slices.Compact(replaced)) > max(1, 2*len(kept)), err
}

// compare returns the hashes of the rows in which at least so many columns differ, and the keys of the rest.
func (k keyedRows) compare(ctx context.Context, earlier ending, columns int) (kept []int64, replaced []uint64, err error) {
	rows, err := k.read(ctx, fmt.Sprint(">= ", earlier.Least), "ASC")
	for key, hash := range k.hashes(rows, earlier.Columns) {
		was, found := earlier.Rows[key]
		if !found {
			continue
		}
		differing := 0
		for bits := was ^ hash; bits != 0; bits >>= 8 {
			differing += int(min(bits&0xFF, 1))
		}
		if differing >= columns {
			replaced = append(replaced, hash)
		} else {
			kept = append(kept, key)
		}
	}
	return kept, replaced, err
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
	// The last rows often get a new status, so only a column with another value in each of them counts.
	return &landmarks{First: k.ending(first, 2), Last: k.ending(last, max(2, len(last)))}, nil
}

// ending describes rows in the order of their keys, by the columns that have at least so many values among them.
func (k keyedRows) ending(rows [][]string, leastValues int) ending {
	end := ending{Least: k.key(rows[0]), Greatest: k.key(rows[len(rows)-1])}
	for i, column := range k.columns {
		values := map[string]bool{}
		for _, row := range rows {
			values[row[i]] = true
		}
		if len(values) >= leastValues && i != k.follow.index && len(end.Columns) < landmarkColumns {
			end.Columns = append(end.Columns, column.Name)
		}
	}
	end.Rows = k.hashes(rows, end.Columns)
	return end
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

// hashes returns the hashes of some columns for each key, or nothing if one of them is gone.
func (k keyedRows) hashes(rows [][]string, columns []string) map[int64]uint64 {
	hashes := map[int64]uint64{}
	for _, row := range rows {
		var hash uint64
		for _, name := range columns {
			at := indexOf(k.columns, name)
			if at < 0 {
				return nil
			}
			hash = hash<<8 | xxh3.HashString(row[at])&0xFF
		}
		hashes[k.key(row)] = hash
	}
	return hashes
}

func errStartedAgain(column string) error {
	return fault.New(fault.Unconfirmed, "The table's first or last rows have changed or gone, as if %s had started again. "+
		"An append would take new rows for edits and leave them out, so nothing was loaded. If it has started again, reset the cursor", column).
		WithRemedy(fault.Set("Go on, since rows were only edited or deleted", "in."+skipLateOption, "true").ForOneRun(),
			fault.Set("Always leave edits and late rows out", "in."+skipLateOption, "true"))
}
