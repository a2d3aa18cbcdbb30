package convert

import (
	"bytes"

	"sluice/db/record"
)

// FileNumberStyle is what a file as a whole says of how it writes numbers. It is weaker
// than a column's own values, and decides only 1,234 and 1.234.
type FileNumberStyle uint8

const (
	// NoHabit takes 1.234 for a decimal, as programs write it, and leaves 1,234 open.
	NoHabit FileNumberStyle = iota
	// Points takes the point for the decimal mark in both.
	Points
	// Commas leaves both open, since such files often have columns with points too.
	Commas
	// Semicolons is Commas, in a file that has semicolons between its fields.
	Semicolons
)

const (
	habitRows = 200
	// enoughValues is how many such as 1,234, and such as 776, it takes to show a pattern.
	enoughValues = 5
)

// HabitOf judges a file by its first batch.
func HabitOf(b *record.Batch, semicolons bool) FileNumberStyle {
	if semicolons {
		return Semicolons
	}
	habit := NoHabit
	for _, vector := range b.Vectors {
		switch habitOf(b, vector.Cells[:min(len(vector.Cells), habitRows)]) {
		case Commas:
			return Commas
		case Points:
			habit = Points
		}
	}
	return habit
}

// habitOf returns what a column proves, if it holds only numbers. 8.50 proves nothing of
// commas: versions and coordinates have points in files whose amounts have decimal commas. $8.50 does.
func habitOf(b *record.Batch, cells []record.Cell) FileNumberStyle {
	point, comma, marked, amounts := true, true, false, false
	groups, hundreds, round := 0, 0, false
	for _, cell := range cells {
		if cell.Kind != record.Bare {
			continue
		}
		if n, _, decimals, plain := plainNumber(b.Bytes(cell), '.'); plain && decimals != len("234") {
			comma = comma && decimals == 0
			if decimals == 0 && 100 <= n && n < 1000 {
				hundreds++
			}
			marked = marked || decimals > 0
			continue
		} else if IsBlank(b, cell) {
			continue
		}
		text, unit := cutUnit(bytes.TrimSpace(b.Bytes(cell)))
		sides := [2]value{parseNumber(text, numberStyle{}), parseNumber(text, numberStyle{comma: true})}
		point, comma = point && sides[0].fits != 0, comma && sides[1].fits != 0
		if !point && !comma {
			return NoHabit
		}
		marked = marked || sides[0].sided && (sides[0].marked || sides[1].marked)
		amounts = amounts || unit != ""
		if bytes.IndexByte(text, ',') >= 0 {
			groups, round = groups+1, round || text[len(text)-1] == '0'
		}
	}
	switch {
	case !point && !comma:
	case marked && !point:
		return Commas
	// As decimals, 2,010 would have a fixed three places, and then 776 would be 776,000.
	case marked && !comma && (groups > 0 || amounts), min(groups, hundreds) >= enoughValues && round:
		return Points
	}
	return NoHabit
}
