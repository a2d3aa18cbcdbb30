package storage

import (
	"fmt"
	"runtime"

	"sluice/db/record"
	"sluice/db/sqlite"
)

// Keeping the time index up is almost free while times rise. When they jump
// about it costs more, and much more where the index's pages are not in the
// cache. These costs are in rows of an index that is built afresh. Half of the
// rows that are out of order jump backwards.
const (
	jumpSeconds  = 60
	rowsPerJump  = 3
	rowsPerMiss  = 16
	minimumJumps = 256
	// A row whose time changes leaves the index and enters it again.
	rowsPerRetime = 3
	// Once a load is this part of the way, the rest is taken to be alike.
	sampleFraction = 20
)

// timeOrder measures how far a load's times are out of order.
type timeOrder struct {
	previous, jumps, missesBefore int64
	// newest is the latest time in the table, and rising says that each row of
	// the last batch came after all before it.
	newest int64
	rising bool
	// deferred is set once the index is dropped, to be built at the commit.
	deferred bool
}

func (o *timeOrder) observe(times []record.Cell) {
	o.rising = true
	for _, cell := range times {
		o.rising = o.rising && cell.Int() >= o.newest
		o.newest = max(o.newest, cell.Int())
		if cell.Int() < o.previous-jumpSeconds {
			o.jumps++
		}
		o.previous = cell.Int()
	}
}

// deferTimeIndex drops the index if keeping it up costs more than building it
// again. So many rows are added, and so many pages read for them.
func (l *Load) deferTimeIndex(added, misses int64) {
	jumps := min(l.order.jumps, added)
	if l.order.deferred || jumps < minimumJumps {
		return
	}
	cost := jumps*rowsPerJump + min(misses, 2*jumps)*rowsPerMiss
	l.deferTimeIndexAt(cost, added)
}

// deferTimeIndexToRetime is deferTimeIndex for a merge that has changed the time of so many rows.
func (l *Load) deferTimeIndexToRetime(rows int64) {
	if !l.order.deferred && rows >= minimumJumps {
		l.deferTimeIndexAt(rows*rowsPerRetime, l.inserted)
	}
}

func (l *Load) deferTimeIndexAt(cost, added int64) {
	taken, expected := max(l.written, added, 1), l.plan.ExpectedRows
	if taken < expected && expected <= taken*sampleFraction {
		cost, added = cost*expected/taken, added*expected/taken
	}
	if cost > l.table.Rows+added {
		l.order.deferred = true
		l.dropIndex(l.table.timeIndex())
	}
}

// restoreTimeIndex builds the index again, if it was dropped.
func (l *Load) restoreTimeIndex() { l.buildIndex(l.table.timeIndex(), record.TimeColumn) }

// buildIndex indexes columns, which are SQL, unless that is done. SQLite sorts a
// cache's worth of rows at a time, and a small one is faster. Its threads are tested only on Linux.
func (l *Load) buildIndex(name, columns string) {
	if l.number("SELECT 1 FROM main.sqlite_schema WHERE name = ?", name) != 0 {
		return
	}
	if runtime.GOOS == "linux" {
		l.exec("PRAGMA main.cache_size = -1000; PRAGMA threads = 2")
		defer l.conn.Exec(cacheSettings) //nolint:errcheck // without them, later loads are only slower
	}
	l.exec(fmt.Sprintf("CREATE INDEX main.%s ON %s (%s)", name, sqlite.Quote(l.target), columns))
}

func (l *Load) dropIndex(name string) {
	l.exec("DROP INDEX IF EXISTS main." + name)
	// SQLite moves another root into the page that is freed.
	clear(l.rootPages)
}

// packIndexes spares SQLite leaving room in the indexes whose values only rise.
func (l *Load) packIndexes() {
	var roots []int64
	if l.order.rising && !l.order.deferred {
		roots = append(roots, l.rootPage(l.table.timeIndex()))
	}
	if l.keysRise {
		roots = append(roots, l.rootPage(keyIndex(l.table, l.plan.MergeKeys)))
	}
	l.inserter.Appending(roots...)
}

func (l *Load) rootPage(index string) int64 {
	if l.rootPages[index] == 0 {
		l.rootPages[index] = l.number("SELECT rootpage FROM main.sqlite_schema WHERE name = ?", index)
	}
	return l.rootPages[index]
}
