package convert

import (
	"fmt"
	"slices"
	"strings"

	"sluice/db/record"
)

// Example is a value as the input spells it, cut to a length fit for a message.
type Example struct {
	Text string
	Line int64
}

func (in *Input) example(row int) Example {
	return Example{Text: Excerpt(in.Batch, in.Cells[row]), Line: in.Batch.Lines[row]}
}

// Excerpt returns a cell's text, shortened if it is long.
func Excerpt(b *record.Batch, cell record.Cell) string {
	const longest = 80
	if cell.HasText() && len(b.Bytes(cell)) > longest {
		return strings.ToValidUTF8(string(b.Bytes(cell)[:longest]), "") + "…"
	}
	return b.Value(cell).Text
}

// Choice is one reading of an ambiguous column. Saving its Type and Format for
// the field settles the question.
type Choice struct {
	Type   record.Type `json:"type"`
	Format string      `json:"format"`
	// Label shows the reading on a value, as in "01/02/2024 is 2024-02-01".
	Label string `json:"label"`
}

// Choices returns the ways to read the column if it is ambiguous.
func (c *Column) Choices() []Choice {
	if !c.verdict.Ambiguous {
		return nil
	}
	var choices []Choice
	for side, alive := range c.alive {
		if alive == 0 {
			continue
		}
		label := c.puzzle.Text + " is " + c.puzzleSides[side].show(alive.first())
		if len(choices) == 0 || choices[0].Label != label {
			choices = append(choices, Choice{Type: alive.first(), Format: alive.formats()[side], Label: label})
		}
	}
	return choices
}

func (v value) show(t record.Type) string {
	var b record.Batch
	return b.Value(v.cell(&b, t)).Text
}

// Remark is something to tell of a column, and the setting that changes it.
type Remark struct{ Fact, Remedy string }

func (r Remark) String() string { return strings.TrimSuffix(r.Fact+"; "+r.Remedy, "; ") }

// WhyText says why a guessed column is text although values in it look typed, if it is.
func (c *Column) WhyText() Remark {
	const asNumbers = "to load numbers, give the column the type long or double in out.column_options"
	at := func(e Example, fact string) string { return fmt.Sprintf("%q on line %d %s", e.Text, e.Line, fact) }
	switch {
	case !c.guessed() || c.verdict.Type != record.String:
	case c.verdict.Ambiguous:
		return c.question(c.puzzle.Text, c.puzzleSides)
	case c.mayBeCodes():
		return Remark{at(c.puzzle, "may be a code"), asNumbers}
	case c.amount.Text != "":
		return Remark{at(c.amount, "has a currency or percent sign, which a double would drop"), "to load numbers, give the column that type in out.column_options"}
	case c.quoted.Text != "":
		return Remark{at(c.quoted, "is stored as text in the file"), asNumbers}
	case len(c.spoiler.Text) > 1 && c.spoiler.Text[0] == '0' && strings.Trim(c.spoiler.Text, "0123456789") == "":
		return Remark{at(c.spoiler, "has a leading zero, which a number would drop"), asNumbers}
	case c.spoiler.Text != "":
		return Remark{Fact: at(c.spoiler, "is not like the values around it")}
	}
	return Remark{}
}

// question names the readings of a value and the option that chooses one.
func (c *Column) question(text string, sides [2]value) Remark {
	var readings []string
	for side, alive := range c.alive {
		if fits := alive & sides[side].fits; fits != 0 {
			readings = append(readings, sides[side].show(fits.first()))
		}
	}
	alive := c.alive[0] | c.alive[1]
	readings = slices.Compact(readings)
	if len(readings) == 1 && c.doubtful && alive&times != 0 {
		return Remark{
			fmt.Sprintf("%q has a year of two digits", text),
			fmt.Sprintf("to read it as %s, set --date-order (out.date_order) to %s", readings[0], DateOrders[c.side]),
		}
	}
	return Remark{fmt.Sprintf("%q may be %s, and no value settles it", text, strings.Join(readings, " or ")), alive.option()}
}

// Spelling returns the date order or number format that the values were read in,
// unless they are written as programs write them.
func (c *Column) Spelling() string {
	if c.pattern != nil || c.verdict.Format == record.DecimalPoint && !c.commas {
		return ""
	}
	return c.verdict.Format
}

// WhySpelling says what rests on the file's habit alone, if anything does.
func (c *Column) WhySpelling() Remark {
	if c.Spelling() != record.DecimalPoint || c.alive[1] == 0 || c.rule.NumberFormat != "" {
		return Remark{}
	}
	return Remark{
		fmt.Sprintf("%q is %s, as the rest of the file suggests", c.puzzle.Text, c.puzzleSides[0].show(c.verdict.Type)),
		fmt.Sprintf("if not, set --number-format (out.number_format) to %q", record.DecimalComma),
	}
}

func (t types) option() string {
	if t&numbers != 0 {
		return fmt.Sprintf("set --number-format (out.number_format) to %q or %q", record.DecimalPoint, record.DecimalComma)
	}
	return fmt.Sprintf("set --date-order (out.date_order) to %s or %s", record.DayFirst, record.MonthFirst)
}

// cause says why a cell does not fit a column whose type is fixed.
func (c *Column) cause(in *Input, row int, sides [2]value) string {
	cell, own := in.Cells[row], typeSet(c.verdict.Type)
	text := Excerpt(in.Batch, cell)
	lenient := *in
	lenient.Declared = c.rule.Type
	switch {
	case c.verdict.Ambiguous && c.puzzles(sides):
		return c.question(text, sides).String()
	case c.pattern != nil:
		return fmt.Sprintf("%q is not a %s in the format %s", text, c.verdict.Type, c.rule.Format)
	case sides[c.side].fits&own.family() != 0, own&numbers != 0 && sides[c.side].double != 0:
		return fmt.Sprintf("a %s column cannot hold %s exactly", c.verdict.Type, text)
	case sides[1-c.side].fits&own.family() != 0:
		return fmt.Sprintf("%q is not in the column's format, %s; if the whole input is in the other, %s", text, c.verdict.Format, own.option())
	case cell.Kind == record.Text && own&times == 0 && c.parse(&lenient, cell, c.side, own).fits&own != 0:
		return fmt.Sprintf("%q is quoted text, not a %s", text, c.verdict.Type)
	case c.parse(&lenient, cell, c.side, own).fits&own != 0:
		return fmt.Sprintf("%q would not stay as written in a %s column; give the column that type in out.column_options to convert it", text, c.verdict.Type)
	case own == isJSON:
		return fmt.Sprintf("%q is not JSON", text)
	}
	return fmt.Sprintf("%q is not a %s", text, c.verdict.Type)
}
