package load

import (
	"cmp"
	"strings"

	"sluice/db/record"
	"sluice/jobs/load/convert"
	"sluice/jobs/load/part"
)

// column is a column of the table as the load will leave it.
type column struct {
	// Column is as it was before the load; a new one is Untyped.
	record.Column
	// values and first, the field that first filled it, are nil until one does.
	values *convert.Column
	first  *field
	// times reads the values of a text column that once held times, to spell them as its older rows do.
	times *convert.Column
}

// field is one field of a file, after the filters.
type field struct {
	key       string
	input     record.Field
	optionKey string
	option    ColumnOption
	// exported marks the time of a table's export: another field has the name of its column.
	exported bool
	// column is nil if the field is dropped.
	column *column
}

// identity is what a column knows its field by, in later loads too.
func (f *field) identity() string { return cmp.Or(strings.TrimSpace(f.option.Name), f.key) }

// title is the identity without the number of a repeat.
func (f *field) title() string { return cmp.Or(strings.TrimSpace(f.option.Name), f.input.Name) }

// isTime reports whether the field is declared to be the table's time itself.
func (f *field) isTime() bool { return f.declared() == part.Time && f.identity() == record.TimeColumn }

func (f *field) declared() record.Field { return f.option.apply(f.input) }

// stored describes the column as the values so far have it.
func (c *column) stored() record.Column {
	verdict := c.values.Verdict()
	stored := c.Column
	stored.Type, stored.Unit = verdict.Type, c.values.Unit()
	stored.Field, stored.Format = cmp.Or(c.Field, c.first.identity()), cmp.Or(verdict.Format, c.Format)
	return stored
}

// respell overwrites the texts that are times.
func (c *column) respell(in convert.Input, out []record.Cell) {
	if c.times == nil {
		return
	}
	times := make([]record.Cell, len(out))
	c.times.Convert(in, times)
	for row, cell := range times {
		if cell.Kind != record.Null {
			out[row] = cell
		}
	}
}
