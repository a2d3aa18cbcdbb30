package relational

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"

	"sluice/db/fault"
	"sluice/db/record"
)

// A row whose key was loaded before passes for an edit of that row. To notice a table that has
// been emptied and counts from the start again, a cursor keeps hashes of its first rows, which seldom change.
const (
	firstRowsKey   = "first_rows"
	firstRowsCount = 10
)

// firstRows is the rows with the least values of a counter.
type firstRows struct {
	// layout is plan.sum, since other columns give other hashes.
	layout string
	least  int64
	hashes []string
}

func (r firstRows) String() string {
	return fmt.Sprint(r.layout, " ", r.least, " ", strings.Join(r.hashes, ","))
}

// parseFirstRows returns a value without a layout if the cursor has none.
func parseFirstRows(text string) firstRows {
	var r firstRows
	var hashes string
	if _, err := fmt.Sscan(text, &r.layout, &r.least, &hashes); err != nil {
		return firstRows{}
	}
	r.hashes = strings.Split(hashes, ",")
	return r
}

// replace reports whether other rows stand where the earlier ones did. If those have only been deleted, the least value has risen.
func (r firstRows) replace(earlier firstRows) bool {
	anyKept := slices.ContainsFunc(r.hashes, func(hash string) bool { return slices.Contains(earlier.hashes, hash) })
	return r.layout == earlier.layout && r.least <= earlier.least && !anyKept
}

// startedAgain reports whether the integer key that a run follows seems to have started again, and notes the first rows in the next cursor.
func (f *fetch) startedAgain(ctx context.Context, all string, p plan, follow *increment, next record.Cursor) (bool, error) {
	followsKey := slices.Contains(p.key, follow.column) && len(follow.identity) > 0
	if !followsKey || !p.columns[follow.index].Kind.whole() {
		return false, nil
	}
	now, err := f.readFirstRows(ctx, all, p, follow)
	if err != nil {
		return false, err
	}
	earlier := f.run.Cursor[firstRowsKey]
	if len(now.hashes) > 0 {
		next[firstRowsKey] = now.String()
		return isFromARun(f.run.Cursor) && now.replace(parseFirstRows(earlier)), nil
	}
	// An empty table shows nothing yet.
	if earlier != "" {
		next[firstRowsKey] = earlier
	}
	return false, nil
}

func (f *fetch) readFirstRows(ctx context.Context, all string, p plan, follow *increment) (firstRows, error) {
	first := firstRows{layout: p.sum()}
	column := f.quote(follow.column)
	sql := fmt.Sprintf("%s WHERE %s IS NOT NULL ORDER BY %[2]s, %s LIMIT %d", subquery(all), column, f.quoteAll(follow.identity), firstRowsCount)
	_, err := each(ctx, f.session, func(row []string) {
		if len(first.hashes) == 0 {
			first.least, _ = strconv.ParseInt(row[follow.index], 10, 64) // A value past the range gives its end.
		}
		hash := xxh3.HashString(strings.Join(row, "\x00"))
		first.hashes = append(first.hashes, fmt.Sprintf("%08x", uint32(hash)))
	}, sql)
	return first, err
}

func errStartedAgain(column string) error {
	return fault.New(fault.Unconfirmed, "The first rows are no longer those that were loaded, as if the table had been emptied and %s had started again. "+
		"An append would take the new rows for edits and leave them out, so nothing was loaded. If they are new, reset the cursor", column).
		WithRemedy(fault.Set("Leave them out, since they are edits", "in."+skipLateOption, "true").ForOneRun(),
			fault.Set("Always leave edits and late rows out", "in."+skipLateOption, "true"))
}
