package load

import "math"

// fewestCommon is how many rows two lists may have in common without a question, unless a list has no more.
const fewestCommon = 6

// commonRows is what a list of rows has in common with others, from which it tells two exports of one list.
type commonRows struct {
	// rows counts the list's rows, and shared those that the others have too.
	rows, shared int64
	// run counts the shared rows since the last that was not.
	run, longestRun int64
	// repeats counts the others that equal one before them. The more do, the more rows are shared by chance.
	others, repeats int64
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

// isNoChance reports that most rows are shared, or a run of them that is too long for chance.
func (c commonRows) isNoChance() bool {
	// A short list may have no repeats by luck, so one more is assumed.
	chance := c.chance() + 2/float64(max(c.others, 1))
	return c.isMost() || c.longestRun >= fewestCommon && math.Pow(chance, float64(c.longestRun)) < 1e-6
}
