package convert

import (
	"slices"
	"strings"

	"sluice/db/fault"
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

// FormatNames has the words for each Format of a Choice.
var FormatNames = map[string]string{
	record.DayFirst: "Day first", record.MonthFirst: "Month first", record.DecimalPoint: "Decimal point", record.DecimalComma: "Decimal comma",
	DayCount: "As a spreadsheet's day counts",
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

// SetType is the remedy of giving the column's field a type.
func (c *Column) SetType(label string, t record.Type) fault.Remedy {
	return fault.Set(label, fault.ColumnKey(c.rule.Field, "type"), string(t))
}

// WhyText says why a guessed column is text although values in it look typed, if it is.
func (c *Column) WhyText() fault.Note {
	at := func(e Example, fact string) fault.Note { return fault.Notef("%q on line %d %s", e.Text, e.Line, fact) }
	switch {
	case !c.guessed() || c.verdict.Type != record.String:
	case c.verdict.Ambiguous:
		return c.question(c.puzzle.Text, c.puzzleSides)
	case c.alive != [2]types{} && c.mayBeCodes():
		return at(c.puzzle, "may be a code").WithRemedy(c.asNumbers(c.puzzle)...)
	case c.otherUnit.Text != "" && c.unit != "":
		return at(c.otherUnit, "is not in "+c.unit+", as the values before it are")
	case c.otherUnit.Text != "":
		return at(c.otherUnit, "has a percent sign, and the values before it have none").WithRemedy(c.SetType("Load it as decimal numbers", record.Double))
	case c.quoted.Text != "":
		return at(c.quoted, "is stored as text in the file").WithRemedy(c.asNumbers(c.quoted)...)
	case c.spoiler.Text != "":
		reason, remedies := c.whySpoiled()
		return at(c.spoiler, reason).WithRemedy(remedies...)
	case c.clash:
		return at(c.clashing, "is also written with other decimal places, as versions are, and a number would make the two one").
			WithRemedy(c.SetType("Load it as decimal numbers", record.Double))
	}
	return fault.Note{}
}

func (c *Column) whySpoiled() (reason string, remedies []fault.Remedy) {
	number, _ := cutUnit([]byte(c.spoiler.Text))
	isNumber := parseNumber(number, numberStyle{}).fits|parseNumber(number, numberStyle{comma: true}).fits != 0
	kind := lookalikeOf(c.spoiler.Text)
	switch {
	case isNumber && c.rule.Key:
		return "is in a merge key, which is never guessed to be a double", nil
	case kind == nil || c.mixes(c.spoiler.Text):
		return "is not like the values around it", nil
	case kind.remedies == nil:
		return kind.reason, nil
	}
	return kind.reason, kind.remedies(c)
}

// mixes reports whether a text would have a type in a column of its own.
func (c *Column) mixes(text string) bool {
	b := record.Batch{Lines: []int64{1}}
	cell := b.Store(record.Bare, []byte(text))
	return c.finite && c.trial(Input{Batch: &b, Cells: []record.Cell{cell}}) != 0
}

// The remedies that choose a side, in the order of the sides.
var (
	dateOrderRemedies = []fault.Remedy{
		fault.Set("Read the day first", "out.date_order", record.DayFirst),
		fault.Set("Read the month first", "out.date_order", record.MonthFirst),
	}
	numberFormatRemedies = []fault.Remedy{
		fault.Set("Read commas as between thousands", "out.number_format", record.DecimalPoint),
		fault.Set("Read commas as decimal commas", "out.number_format", record.DecimalComma),
	}
)

// question names the readings of a value, with a remedy for each.
func (c *Column) question(text string, sides [2]value) fault.Note {
	var readings []string
	for side, alive := range c.alive {
		if fits := alive & sides[side].fits; fits != 0 {
			readings = append(readings, sides[side].show(fits.first()))
		}
	}
	alive := c.alive[0] | c.alive[1]
	readings = slices.Compact(readings)
	if len(readings) == 1 && c.doubtful && alive&times != 0 {
		return fault.Notef("%q has a year of two digits", text).
			WithRemedy(fault.Set("Read it as "+readings[0], "out.date_order", DateOrders[c.side]))
	}
	return fault.Notef("%q may be %s, and no value settles it", text, strings.Join(readings, " or ")).WithRemedy(alive.sideRemedies()...)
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
func (c *Column) WhySpelling() fault.Note {
	if c.Spelling() != record.DecimalPoint || c.alive[1] == 0 || c.rule.NumberFormat != "" {
		return fault.Note{}
	}
	return fault.Notef("%q is %s, as the rest of the file suggests", c.puzzle.Text, c.puzzleSides[0].show(c.verdict.Type)).
		WithRemedy(numberFormatRemedies[1])
}

func (t types) sideRemedies() []fault.Remedy {
	if t&numbers != 0 {
		return numberFormatRemedies
	}
	return dateOrderRemedies
}

// cause says why a cell does not fit a column whose type is fixed.
func (c *Column) cause(in *Input, row int, sides [2]value) fault.Note {
	cell, own := in.Cells[row], typeSet(c.verdict.Type)
	text := Excerpt(in.Batch, cell)
	lenient := *in
	lenient.Declared = c.rule.Type
	switch {
	case c.verdict.Ambiguous && c.puzzles(sides):
		return c.question(text, sides)
	case sides[c.side].wrongUnit && c.unit != "":
		return fault.Notef("%q is not in %s, as the column's numbers are", text, c.unit)
	case c.pattern != nil:
		return fault.Notef("%q is not a %s in the format %s", text, c.verdict.Type, c.rule.Format)
	case sides[c.side].fits&own.family() != 0, own&numbers != 0 && sides[c.side].double != 0:
		return fault.Notef("a %s column cannot hold %s exactly", c.verdict.Type, text)
	case sides[1-c.side].fits&own.family() != 0:
		return fault.Notef("%q is not in the column's format (%s), so the whole input may be written the other way", text, strings.ToLower(FormatNames[c.verdict.Format])).
			WithRemedy(own.sideRemedies()[1-c.side])
	case c.parse(&lenient, cell, c.side, own).fits&own != 0:
		return fault.Notef("%q would not stay as written in a %s column", text, c.verdict.Type).
			WithRemedy(c.SetType("Convert it all the same", c.verdict.Type))
	case own == isJSON:
		return fault.Notef("%q is not JSON", text)
	}
	return fault.Notef("%q is not a %s", text, c.verdict.Type)
}
