package convert

import (
	"bytes"
	"cmp"
	"math"
	"math/bits"
	"slices"

	"sluice/db/record"
)

// Verdict is how a column is read, given the values so far.
type Verdict struct {
	Type record.Type
	// Format is empty while no value depends on one.
	Format string
	// Ambiguous says that values can be read two ways and none settles it. A
	// guessed column is then text; in a typed one those values are invalid.
	Ambiguous bool
}

// evidence is all that the values so far have shown. It only ever narrows, and
// seeing a value again changes nothing.
type evidence struct {
	// alive has, for each side, the types that every value fits.
	alive [2]types
	// values and blanks say that a value, and an empty text or null marker, were seen.
	values, blanks bool
	// twoWays says that some value means one thing on each side; contested, that
	// the decimal point cannot be taken for granted in it.
	twoWays, contested bool
	// doubtful and marked gather the flags of the same name in value.
	doubtful, marked bool
	// commas says that a number was written with one.
	commas bool
	// finite says that a value other than inf was seen, which alone may be a word.
	finite bool
	// unit is the first that a number had; a declared type may take mixedUnits.
	unit       string
	mixedUnits bool
	// clash says that a number was written with different decimal places.
	clash bool
}

// observe narrows the evidence by one cell that is not null, and returns its
// value on each side.
func (c *Column) observe(in *Input, row int) (sides [2]value, blank bool) {
	cell, was := in.Cells[row], c.evidence
	among := c.alive[0] | c.alive[1]
	// Once a side is ruled out, it is read only to explain a value that is amiss.
	if c.alive[1-c.side] == 0 {
		sides[c.side] = c.parse(in, cell, c.side, among)
	}
	if v := &sides[c.side]; v.fits&among == 0 || v.doubtful {
		sides[0] = c.parse(in, cell, 0, among)
		sides[1] = sides[0]
		if sides[0].sided {
			sides[1] = c.parse(in, cell, 1, among)
		}
	}
	fits := [2]types{sides[0].fits & c.alive[0], sides[1].fits & c.alive[1]}
	switch {
	case fits != [2]types{}:
		c.accept(in, row, sides, fits)
	case IsBlank(in.Batch, cell) && (!c.rule.TrueNulls || len(in.text(cell)) == 0):
		blank, c.blanks = true, true
		if c.guessed() && cell.Kind == record.Text && len(in.text(cell)) > 0 {
			// Among JSON values, "N/A" is a string like any other.
			c.alive = [2]types{c.alive[0] &^ isJSON, c.alive[1] &^ isJSON}
		}
	case c.guessed():
		switch {
		case sides[0].wrongUnit || sides[1].wrongUnit:
			c.otherUnit = in.example(row)
		case c.isQuotedNumber(*in, row):
			c.quoted = in.example(row)
		case c.values || lookalikeOf(Excerpt(in.Batch, cell)) != nil || c.typedAfter(*in, row):
			c.spoiler = in.example(row)
		}
		c.alive, c.values = fits, true
	}
	if c.evidence != was {
		c.decide()
	}
	return sides, blank
}

// isQuotedNumber reports whether a cell and the next few would be numbers, had their file not marked them as text.
func (c *Column) isQuotedNumber(in Input, row int) bool {
	if in.Cells[row].Kind != record.Text || c.values && (c.alive[0]|c.alive[1])&numbers == 0 {
		return false
	}
	in.Cells = slices.Clone(in.Cells[row:min(len(in.Cells), row+lookAhead)])
	for i, cell := range in.Cells {
		if cell.Kind == record.Text {
			in.Cells[i].Kind = record.Bare
		}
	}
	return c.trial(in)&numbers != 0
}

// lookAhead is how many cells show what a column would have been.
const lookAhead = 20

// trial returns the types that some cells fit on their own.
func (c *Column) trial(in Input) types {
	rest := NewColumn(c.rule)
	rest.Convert(in, make([]record.Cell, len(in.Cells)))
	return when(rest.values && (rest.verdict.Type != record.String || rest.verdict.Ambiguous), rest.alive[0]|rest.alive[1])
}

// typedAfter reports whether the cells after a column's first value have a type
// of their own, which makes that value worth pointing out.
func (c *Column) typedAfter(in Input, row int) bool {
	in.Cells = in.Cells[row+1 : min(len(in.Cells), row+1+lookAhead)]
	return c.trial(in) != 0
}

func (c *Column) accept(in *Input, row int, sides [2]value, fits [2]types) {
	v := sides[0]
	if fits[0] == 0 {
		v = sides[1]
	}
	twoWays := fits[0] != 0 && fits[1] != 0 && !sides[0].same(sides[1])
	if twoWays && !c.twoWays || v.doubtful && !c.doubtful {
		c.puzzle, c.puzzleSides = in.example(row), sides
	}
	comma := v.sided && v.fits&numbers != 0 && bytes.IndexByte(in.text(in.Cells[row]), ',') >= 0
	if twoWays {
		c.twoWays = true
		c.contested = c.contested || v.fits&times != 0 || in.Habit >= Commas || c.rule.Unsure || in.Habit != Points && mayBeOtherMark(v, comma)
	}
	if v.sided && v.fits&numbers != 0 {
		c.dispute.observe(in, row)
	}
	if c.guessed() {
		c.comparePlaces(in, row, v, fits)
	}
	c.commas = c.commas || comma
	c.mixedUnits = c.mixedUnits || v.unit != "" && c.unit != "" && v.unit != c.unit
	c.unit = cmp.Or(c.unit, v.unit)
	c.alive, c.values = fits, true
	c.doubtful = c.doubtful || v.doubtful
	c.marked = c.marked || v.marked
	if !math.IsInf(v.double, 0) || in.Cells[row].Kind == record.Float {
		c.finite = true
		c.measure(v.double)
	}
}

// mayBeOtherMark reports whether 1,234 may be a decimal, or 1.234 a thousand, in a file that says nothing of it.
func mayBeOtherMark(v value, comma bool) bool {
	if writesDecimalPoints(v.unit) {
		return false
	}
	return comma || v.unit != "" && v.unit != record.Percent
}

// comparePlaces follows the reading with a decimal point for as long as that is possible.
func (c *Column) comparePlaces(in *Input, row int, v value, fits [2]types) {
	if fits[0] == 0 && c.alive[0] != 0 {
		c.places.unusual, c.clash = nil, false
	}
	if v.decimal && !c.clash && c.places.clashes(v.double, v.places, v.placesNeeded) {
		c.clash, c.clashing = true, in.example(row)
	}
}

func (c *Column) measure(n float64) {
	n = math.Abs(n)
	if n > c.most {
		c.most = n
	}
	if n < c.least && n > 0 {
		c.least = n
	}
}

// decide draws the verdict from the evidence.
func (c *Column) decide() {
	was := c.verdict
	c.verdict, c.side = c.judge()
	c.changed = c.changed || c.verdict != was
}

func (c *Column) judge() (verdict Verdict, side int) {
	alive := c.alive[0] | c.alive[1]
	switch {
	case alive == 0, c.guessed() && (!c.values && c.blanks || c.values && !c.finite || c.mayBeCodes()):
		return Verdict{Type: record.String}, 0
	case c.guessed() && !c.values:
		return Verdict{}, 0
	}
	formats := alive.formats()
	preferred := slices.Index(formats, c.rule.preference(alive))
	both := c.alive[0] != 0 && c.alive[1] != 0
	switch {
	case c.alive[0] == 0:
		side = 1
	case both && c.twoWays && preferred >= 0:
		side = preferred
	}
	shortYears := alive&times != 0 && c.doubtful
	verdict.Ambiguous = preferred < 0 && (both && c.contested || shortYears && c.rule.Format == "")
	verdict.Type = c.alive[side].first()
	switch {
	case verdict.Ambiguous && c.guessed(), c.clash && (side == 0 || !both):
		verdict.Type = record.String
	case verdict.Ambiguous:
		verdict.Type = c.rule.Type
	case c.pattern != nil:
		verdict.Format = c.rule.Format
	case formats != nil && (!both || c.twoWays || shortYears):
		verdict.Format = formats[side]
	}
	return verdict, side
}

// mayBeCodes reports numbers that could as well be addresses or phone numbers.
func (c *Column) mayBeCodes() bool {
	return (c.alive[0]|c.alive[1])&numbers != 0 && c.doubtful && !c.marked
}

func (c *Column) guessed() bool { return c.rule.Type == record.Untyped }

func (t types) first() record.Type { return typeOrder[bits.TrailingZeros8(uint8(t))] }
