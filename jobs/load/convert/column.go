package convert

import (
	"bytes"
	"math"

	"sluice/db/fault"
	"sluice/db/record"
)

// Column converts the cells of one column, batch after batch, and learns from them.
type Column struct {
	rule          Rule
	pattern       *pattern
	zone, storage *zone

	evidence
	// least and most are the sizes of the numbers seen, zero aside.
	least, most float64
	// spoiler made a typed column text; puzzle left it ambiguous or in doubt.
	spoiler, puzzle Example
	// otherUnit has a sign that the column does not, quoted is a number that its
	// file holds as text, and clashing one that is also written in another way.
	otherUnit, quoted, clashing Example
	places                      places
	puzzleSides                 [2]value
	dispute                     dispute

	verdict Verdict
	side    int
	changed bool
	// given is the verdict of the last Convert.
	given Verdict
}

func NewColumn(rule Rule) *Column {
	rule = rule.resolved()
	c := &Column{rule: rule, storage: newZone(rule.Storage), least: math.Inf(1)}
	c.zone = c.storage
	if rule.Zone != nil && rule.Zone.String() != rule.Storage.String() {
		c.zone = newZone(rule.Zone)
	}
	if isPattern(rule.Format) && typeSet(rule.Type)&times != 0 {
		c.pattern = newPattern(rule.Format)
	}
	c.alive, c.unit = rule.readings(), rule.Unit
	c.decide()
	return c
}

// Input is a column's cells in one batch.
type Input struct {
	Batch *record.Batch
	Cells []record.Cell
	// Declared is the type that a person, a connector or the file gave the
	// cells. If the column has it too, they are read leniently.
	Declared record.Type
	Habit    FileNumberStyle
}

// text returns a cell's text without the spaces around it.
func (in *Input) text(cell record.Cell) []byte {
	if !cell.HasText() {
		return nil
	}
	return bytes.TrimSpace(in.Batch.Bytes(cell))
}

// Result is what Convert met.
type Result struct {
	Invalid []Invalid
	// Markers counts the texts such as N/A that became null.
	Markers int64
	// Misfit says that the cells of earlier calls were read by a verdict that has fallen.
	Misfit bool
	// Widened says that the misfit is only from long to double, and that each of those cells is exact as a double.
	Widened bool
	// Unsettled says that cells are invalid which a later value may yet make valid.
	Unsettled bool
	// Again says that the cells of earlier calls have to be seen again, even if the whole input has been seen before.
	Again bool
}

// Invalid is a cell that does not fit a column whose type is fixed.
type Invalid struct {
	Row   int
	Cause fault.Note
}

// Convert fills out, which is as long as the input, with the cells as they are
// stored. New text is added to the input's batch; its cells stay as they were.
func (c *Column) Convert(in Input, out []record.Cell) Result {
	size, hadValues, hadClash := len(in.Batch.Data), c.values, c.clash
	c.places.grew = false
	c.changed, c.dispute.met[in.Habit.side()] = false, true
	result := c.convert(&in, out)
	grew := c.places.grew
	for c.changed || c.places.grew {
		c.changed, c.places.grew = false, false
		in.Batch.Data = in.Batch.Data[:size]
		result = c.convert(&in, out)
	}
	result.Again = hadValues && !hadClash && (c.clash || grew && c.verdict.Type != record.String)
	was := c.given
	c.given = c.verdict
	result.Misfit = was.Type != record.Untyped &&
		(was.Type != c.verdict.Type || was.Format != "" && was.Format != c.verdict.Format)
	result.Widened = was.Type == record.Long && c.verdict.Type == record.Double &&
		(was.Format == "" || was.Format == c.verdict.Format) && c.most < 1<<53
	result.Unsettled = c.verdict.Ambiguous && len(result.Invalid) > 0
	return result
}

func (c *Column) convert(in *Input, out []record.Cell) (result Result) {
	for row := c.convertPlain(in, out, 0); row < len(out); row = c.convertPlain(in, out, row+1) {
		out[row] = c.convertCell(in, row, &result)
	}
	return result
}

func (c *Column) convertCell(in *Input, row int, result *Result) record.Cell {
	cell := in.Cells[row]
	if cell.Kind == record.Null {
		return record.Cell{}
	}
	sides, blank := c.observe(in, row)
	switch {
	case c.verdict.Type == record.String:
		return asText(in.Batch, cell)
	case c.verdict.Type == record.JSON && cell.Kind == record.Text:
		return asJSON(in, cell)
	case blank:
		if !cell.HasText() || len(in.text(cell)) > 0 {
			result.Markers++
		}
	case c.verdict.Ambiguous && c.puzzles(sides), sides[c.side].fits&typeSet(c.verdict.Type) == 0:
		result.Invalid = append(result.Invalid, Invalid{Row: row, Cause: c.cause(in, row, sides)})
	default:
		return c.store(in, cell, sides[c.side])
	}
	return record.Cell{}
}

// puzzles reports whether a value is one of those that make a column ambiguous.
func (c *Column) puzzles(sides [2]value) bool {
	return sides[c.side].doubtful || sides[0].fits&c.alive[0] != 0 && sides[1].fits&c.alive[1] != 0 && !sides[0].same(sides[1])
}

func (c *Column) store(in *Input, cell record.Cell, v value) record.Cell {
	if c.verdict.Type == record.JSON {
		return asJSON(in, cell)
	}
	return v.cell(in.Batch, c.verdict.Type)
}

func (c *Column) Verdict() Verdict { return c.verdict }

// HasValues reports whether a typed column has held more than nulls.
func (c *Column) HasValues() bool { return c.values }

// Sizes returns the least and the greatest size of the numbers seen, zero aside.
func (c *Column) Sizes() (least, most float64) { return c.least, c.most }
