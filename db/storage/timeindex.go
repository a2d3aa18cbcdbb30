package storage

import (
	"runtime"

	"sluice/db/record"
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
	// rootPage is the index's, once it is looked up. The table is built by then.
	rootPage int64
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
	if expected := l.plan.ExpectedRows; l.plan.Mode != record.Merge && added < expected && expected <= added*sampleFraction {
		cost, added = cost*expected/added, expected
	}
	if cost > l.table.Rows+added {
		l.order.deferred = true
		l.exec("DROP INDEX IF EXISTS " + l.table.timeIndex())
	}
}

// restoreTimeIndex builds a deferred index. SQLite sorts a cache's worth of rows
// at a time, and a small one is faster. Its threads are tested only on Linux.
// Rollback, which ends every load, puts both settings back.
func (l *Load) restoreTimeIndex() {
	if l.order.deferred && runtime.GOOS == "linux" {
		l.exec("PRAGMA main.cache_size = -4000; PRAGMA threads = 2")
	}
	l.indexTime()
}

// packTimeIndex spares SQLite leaving room in the index while times only rise.
func (l *Load) packTimeIndex() {
	if !l.order.rising || l.order.deferred {
		l.inserter.Appending(0)
		return
	}
	if l.order.rootPage == 0 {
		l.order.rootPage = l.number("SELECT rootpage FROM main.sqlite_schema WHERE name = ?", l.table.timeIndex())
	}
	l.inserter.Appending(l.order.rootPage)
}
