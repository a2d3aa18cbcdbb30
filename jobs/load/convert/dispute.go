package convert

import "bytes"

// dispute notices 1.234 or 1,234 being read as a thousand on the word of a file from
// another place: one of the two has semicolons, and the other does not.
type dispute struct {
	// met has, for each side, whether a file leans to it; against has a value that would be a decimal in its own file.
	met     [2]bool
	against [2]Example
}

func (h FileNumberStyle) side() int {
	if h == Semicolons {
		return 1
	}
	return 0
}

func (d *dispute) observe(in *Input, row int) {
	own, text := in.Habit.side(), in.text(in.Cells[row])
	mark := bytes.IndexAny(text, ".,")
	if d.against[1-own].Text == "" && mark >= 0 && mark == len(text)-len(",234") && text[mark] == ".,"[own] {
		d.against[1-own] = in.example(row)
	}
}

// Disputed returns a value that the column's number format makes a thousand times what its own file suggests.
func (c *Column) Disputed() (Example, bool) {
	chosen := c.rule.Format != "" || c.rule.NumberFormat != ""
	found := c.dispute.against[c.side]
	return found, found.Text != "" && c.dispute.met[c.side] && !chosen && typeSet(c.verdict.Type)&numbers != 0
}
