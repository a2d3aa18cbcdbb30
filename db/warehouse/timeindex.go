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
	// deferred is set once the index is dropped, to be built at the commit.
	deferred bool
}

func (o *timeOrder) observe(times []record.Cell) {
	for _, cell := range times {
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
