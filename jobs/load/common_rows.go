package load

import "math"

// fewestCommon is how many rows it takes, away from a file's ends, to tell two exports of one list, unless a list has no more.
const fewestCommon = 6

// commonRows is what a list of rows has in common with others, from which it tells two exports of one list.
type commonRows struct {
	// rows counts the list's rows, and shared those that the others have too.
	rows, shared int64
	// run counts the shared rows since the last that was not.
	run, longestRun int64
	// repeats counts the others that equal one before them. The more do, the more rows are shared by chance.
	others, repeats int64
	// atEnds counts the shared rows with which the newer files start or end.
	atEnds int64
}

// countAtEnds counts the shared rows before the first that is not shared, and those after the last.
func countAtEnds(rows []uint64, isShared func(uint64) bool) int64 {
	inner := rows
	for len(inner) > 0 && isShared(inner[0]) {
		inner = inner[1:]
	}
	for len(inner) > 0 && isShared(inner[len(inner)-1]) {
		inner = inner[:len(inner)-1]
	}
	return int64(len(rows) - len(inner))
}

// add takes the list's next row. One that the others repeat, as a reading of zero may be, says nothing about a run.
func (c *commonRows) add(shared, repeated bool) {
	c.rows++
	if shared {
		c.shared++
	}
	switch {
	case repeated:
	case shared:
		c.run++
		c.longestRun = max(c.longestRun, c.run)
	default:
		c.run = 0
	}
}

// chance estimates how likely a row of the same kind is to be among the others. It errs on the high side.
func (c commonRows) chance() float64 { return 2 * float64(c.repeats) / float64(max(c.others, 1)) }

func (c commonRows) isMost() bool {
	most := min(c.rows, max(c.rows/2+1, fewestCommon))
	return c.shared > 0 && c.shared >= max(most, int64(float64(c.rows)*(0.1+c.chance())))
}

// isSeam reports rows that are shared only at a file's ends, as when two exports both have one day. Chance would scatter them.
func (c commonRows) isSeam() bool { return c.longestRun > 0 && c.shared == c.atEnds }

// isNoChance reports that most rows are shared, or a seam, or a run of them that is too long for chance.
func (c commonRows) isNoChance() bool {
	// A short list may have no repeats by luck, so one more is assumed.
	chance := c.chance() + 2/float64(max(c.others, 1))
	return c.isMost() || c.isSeam() || c.longestRun >= fewestCommon && math.Pow(chance, float64(c.longestRun)) < 1e-6
}
