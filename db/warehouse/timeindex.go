package warehouse

import "sluice/db/record"

// Keeping the time index up is almost free while times rise. When they jump
// about, each row touches another page of it, and costs as much as about 16 rows
// do when the index is built afresh. Half of such rows jump backwards.
const (
	jumpSeconds  = 60
	rowsPerJump  = 32
	minimumJumps = 256
)

// timeOrder measures how far a load's times are out of order.
type timeOrder struct {
	previous, jumps int64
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

// deferTimeIndex drops the index once keeping it up for the added rows costs as
// much as building it again, so a load never pays much over twice the best.
func (l *Load) deferTimeIndex(added int64) {
	jumps := min(l.order.jumps, added)
	if !l.order.deferred && jumps >= minimumJumps && jumps*rowsPerJump > l.table.Rows+added {
		l.order.deferred = true
		l.exec("DROP INDEX IF EXISTS " + l.table.timeIndex())
	}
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
