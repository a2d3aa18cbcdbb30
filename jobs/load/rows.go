package load

import (
	"slices"

	"sluice/db/record"
	"sluice/jobs/load/convert"
	"sluice/jobs/load/filter"
)

// convert makes a chunk's stored rows from its source rows.
func (p *pass) convert(c *chunk) error {
	source, stored := &c.source, &c.stored
	stored.Reset()
	stored.Lines = append(stored.Lines, source.Lines...)
	c.fields, c.columns, c.mistyped = p.fields, c.columns[:0], c.mistyped[:0]

	var invalid filter.Rejection
	filled := make([]*column, 0, len(p.layout.fields))
	for at, f := range p.layout.fields {
		if f.column == nil {
			continue
		}
		i := stored.AddVector(record.Field{})
		if in := c.input(f, at); in.Batch != nil {
			p.convertField(c, f, in, stored.Vectors[i].Cells, &invalid)
		}
		filled, c.columns = append(filled, f.column), append(c.columns, f.column.stored())
	}
	if err := p.plan(source.Len()); err != nil {
		return err
	}
	p.checkKeys(c, filled, &invalid)
	stored.Data = source.Data
	invalid.RemoveFrom(stored)
	c.time, c.invalid = p.time, invalid
	p.nullTimes += p.fillTime(c, filled)
	return nil
}

// input returns a field's cells, or nothing if the batch lacks it. The field is
// most likely at the given place.
func (c *chunk) input(f *field, at int) convert.Input {
	if at >= len(c.fields) || c.fields[at] != f {
		at = slices.Index(c.fields, f)
		if at < 0 {
			return convert.Input{}
		}
	}
	return convert.Input{Batch: &c.source, Cells: c.source.Vectors[at].Cells, Declared: f.declared().Type, Habit: c.habit}
}

func (p *pass) convertField(c *chunk, f *field, in convert.Input, out []record.Cell, invalid *filter.Rejection) {
	if f.column == p.choice.own && f.column.Type == record.Untyped && f.declared().Type == record.Untyped {
		unquoteUnixTimes(in)
	}
	result := f.column.values.Convert(in, out)
	f.column.respell(in, out)
	if result.Markers > 0 {
		p.markers[f.column] += result.Markers
	}
	// The column's own field may turn up yet, and send this one to another.
	borrowed := len(result.Invalid) > 0 && f.column.Field != "" && f.column.Field != f.identity()
	p.again = p.again || result.Again
	misfit := result.Misfit && (!result.Widened || !p.widens)
	p.void = p.void || misfit || result.Again || !p.settled && (result.Unsettled || borrowed)
	for _, cell := range result.Invalid {
		first := invalid.Add(&c.source, cell.Row, f.column.Name, cell.Cause.Text, cell.Cause.Remedies...)
		if first && f.column.Type != record.Untyped {
			c.mistyped = append(c.mistyped, c.source.Lines[cell.Row])
		}
	}
}

// plan finds the time and the merge keys. What is wrong with them is an error
// only once the whole input is known.
func (p *pass) plan(rows int) error {
	plan, problem := p.planTime(p.choice)
	if problem == nil && len(p.choice.all)+rows > 0 {
		problem = p.keysMissing
	}
	p.void = p.void || problem != nil || p.started && plan != p.time
	p.time, p.started = plan, true
	if p.settled {
		return problem
	}
	return nil
}

// checkKeys rejects the rows that a merge could not match.
func (p *pass) checkKeys(c *chunk, filled []*column, invalid *filter.Rejection) {
	c.keys = c.keys[:0]
	if len(p.keys) == 0 && p.keysMissing != nil {
		c.keys = append(c.keys, record.TimeColumn) // with neither fields nor rows, any key will do
	}
	for _, key := range p.keys {
		if key == p.time.absorbed {
			c.keys = append(c.keys, record.TimeColumn)
		} else {
			c.keys = append(c.keys, key.Name)
		}
		at := slices.Index(filled, key)
		for row := range c.source.Len() {
			if at >= 0 && c.stored.Vectors[at].Cells[row].Kind != record.Null {
				continue
			}
			invalid.Add(&c.source, row, key.Name, "a merge key cannot be null")
			// N/A is a key like any other if the column turns out to be text.
			p.void = p.void || !p.settled && key.Type == record.Untyped && p.markers[key] > 0
		}
	}
}
