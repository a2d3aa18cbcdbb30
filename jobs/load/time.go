package load

import (
	"regexp"
	"slices"

	"sluice/db/fault"
	"sluice/db/record"
	"sluice/jobs/load/convert"
)

var timeColumn = record.Column{Name: record.TimeColumn, Type: record.Long}

// timePlan says where the rows' time comes from.
type timePlan struct {
	// from is nil if every row gets the load's start.
	from *column
	unit convert.Unit
	// absorbed is the column of the input's own time field, if time says all that it would.
	absorbed *column
}

// timeChoice is what planTime chooses among. It changes only with the fields.
type timeChoice struct {
	chosen, connectors, own *column
	// all are the columns that the input fills, in its order.
	all []*column
	// missing is why there is no chosen column, though one was asked for.
	missing error
}

func (p *pass) timeChoice() (choice timeChoice) {
	for _, f := range p.schema.fields {
		if f.column == nil {
			continue
		}
		choice.all = append(choice.all, f.column)
		if choice.own == nil && normalise(f.identity()) == record.TimeColumn || f.column.isTime() {
			choice.own = f.column
		}
		if f.key == p.request.Shape.TimeField {
			choice.connectors = f.column
		}
	}
	if name := p.request.Output.TimeColumn; name != "" && len(choice.all) > 0 {
		choice.chosen, choice.missing = p.schema.find("time_column", name)
	}
	return choice
}

// planTime follows the types so far.
func (p *pass) planTime(choice timeChoice) (plan timePlan, err error) {
	switch own := choice.own; {
	case choice.missing != nil:
		return plan, choice.missing
	case choice.chosen != nil:
		if !choice.chosen.mayBeTime() {
			return plan, choice.chosen.notTime()
		}
		plan.from, plan.unit = choice.chosen, convert.Unit(p.request.Output.UnixTimestampUnit)
	case choice.connectors != nil && choice.connectors.mayBeTime():
		plan.from = choice.connectors
	case own != nil && own.isTime():
		plan.from = own
	case own != nil && own.holdsTimes(p.request.Records):
		plan.from, plan.unit = own, convert.Unit(p.request.Output.UnixTimestampUnit)
	case p.request.InferTime:
		plan.from = p.inferTime(choice.all)
	}
	if own := choice.own; own != nil && own.isTime() {
		plan.absorbed = own
		if plan.from == own {
			plan.unit = convert.Seconds
		}
	} else if own != nil && !slices.ContainsFunc(p.schema.existing, func(c record.Column) bool { return c.Name == own.Name }) {
		_, most := own.values.Sizes()
		seconds := plan.unit == convert.Seconds || plan.unit == "" && most < convert.MostSeconds
		if own.is(record.Untyped) || own == plan.from && own.is(record.Long) && seconds {
			plan.absorbed = own
		}
	}
	return plan, nil
}

// inferTime finds the first timestamp, or else the first long that is a recent Unix time.
func (p *pass) inferTime(columns []*column) *column {
	const year2000 = 946684800
	latest := float64(p.request.Start.AddDate(1, 0, 0).Unix())
	for _, suits := range []func(*column) bool{
		func(c *column) bool { return c.is(record.Timestamp) },
		func(c *column) bool {
			least, most := c.values.Sizes()
			recent := least >= year2000 && most <= latest || least >= year2000*1e3 && most <= latest*1e3
			return c.is(record.Long) && most > 0 && recent && !idName.MatchString(c.Name)
		},
	} {
		if i := slices.IndexFunc(columns, suits); i >= 0 {
			return columns[i]
		}
	}
	return nil
}

// unixTime matches seconds, and thousandths of them down to nanoseconds.
var unixTime = regexp.MustCompile(`^[1-9]\d{8}(\d(\d{3}){0,3})?(\.\d+)?$`)

// isCompactTime reports numbers that spell a date and its time, as 202609211230 and 20260921123000 do.
func isCompactTime(least, most float64) bool {
	return least >= 1900e8 && most < 2100e8 || least >= 1900e10 && most < 2100e10
}

// unquoteUnixTimes keeps one time that JSON has as text from costing every row its time.
func unquoteUnixTimes(in convert.Input) {
	for row, cell := range in.Cells {
		if cell.Kind == record.Text && unixTime.Match(in.Batch.Bytes(cell)) {
			in.Cells[row].Kind = record.Digits
		}
	}
}

// idName matches the names of columns whose numbers only happen to look like times.
var idName = regexp.MustCompile(`(^|_)id_|(id|key|number|code|phone|(^|_)(no|num|ref|sku|isbn|account|user|customer|order))$`)

func (c *column) is(types ...record.Type) bool {
	return slices.Contains(types, c.values.Verdict().Type)
}

func (c *column) isTime() bool { return c.Name == record.TimeColumn }

func (c *column) mayBeTime() bool {
	return c.is(record.Untyped, record.Long, record.Double, record.Timestamp, record.Date)
}

// holdsTimes tells a field named time that has Unix times from one that has durations.
// A person who declares it a long means Unix times, but a connector declares any column of integers so.
func (c *column) holdsTimes(fromConnector bool) bool {
	least, most := c.values.Sizes()
	areUnix := most >= convert.EarliestUnix && !isCompactTime(least, most)
	return c.is(record.Timestamp, record.Date) || c.is(record.Long, record.Double) && areUnix ||
		c.is(record.Long) && (c.first.declared().Type == record.Long && !fromConnector || c.first.option.Type == record.Long || c.first.exported)
}

func (c *column) notTime() error {
	const problem = "column %s is a %s, not a timestamp, a date or a Unix time"
	verdict := c.values.Verdict()
	if why := c.values.WhyText(); why.Text != "" {
		return fault.Field("time_column", problem+": %s", c.Name, verdict.Type, why.Text).WithRemedy(why.Remedies...)
	}
	asTimes := c.values.SetType("Read it as times, in a format that you give", record.Timestamp).And(fault.ColumnKey(c.first.key, "format"), "")
	return fault.Field("time_column", problem, c.Name, verdict.Type).WithRemedy(asTimes)
}

// fillTime gives the stored rows their time, as the last vector. It returns how
// many got the load's start in place of a null.
func (p *pass) fillTime(c *chunk, filled []*column) (nulls int64) {
	b := &c.stored
	last := b.AddVector(record.Field{})
	cells := b.Vectors[last].Cells
	if i := slices.Index(filled, p.time.from); i >= 0 {
		p.time.from.values.UnixSeconds(b, b.Vectors[i].Cells, cells, p.time.unit)
	}
	start := record.IntCell(p.request.Start.Unix())
	for row, cell := range cells {
		if cell.Kind == record.Null {
			cells[row] = start
			nulls++
		}
	}
	c.columns = append(c.columns, timeColumn)
	if i := slices.Index(filled, p.time.absorbed); i >= 0 {
		spare := b.Vectors[i]
		b.Vectors, c.columns = slices.Delete(b.Vectors, i, i+1), slices.Delete(c.columns, i, i+1)
		b.Vectors[:last+1][last] = spare // for the batch to reuse
	}
	return nulls
}
