package load

import (
	"context"
	"regexp"
	"slices"

	"sluice/connectors/format"
	"sluice/db/fault"
	"sluice/db/record"
	"sluice/jobs/load/convert"
)

// hasHeader reports whether the input is people's files, of a format that names its columns once for all rows.
func (p *pass) hasHeader() bool {
	return p.request.hasPeoplesFiles() && slices.Contains([]string{format.CSV, format.TSV, format.Excel, format.Parquet}, p.parser.Type)
}

// fillsNoColumn reports whether the table has columns, and the input fills none of them.
func (p *pass) fillsNoColumn() bool {
	existing := p.schema.columns[:len(p.schema.existing)]
	return len(existing) > 0 && len(p.schema.fields) > 0 && !slices.ContainsFunc(existing, func(c *column) bool { return c.first != nil })
}

// otherColumns asks before a file that lacks its header, or belongs elsewhere, is put beside a table's columns.
func otherColumns(_ context.Context, c *Case) (*Risk, error) {
	if !c.pass.fillsNoColumn() || c.Read.Loaded == 0 {
		return nil, nil
	}
	risk := newRisk(OtherColumns, Flag, "The input has none of the columns of %s, so it may lack its header or belong in another table", c.Request.Table)
	if c.pass.hasHeader() && !c.Request.Output.Force && c.Entry.RowsBefore > 0 {
		risk.Level = Ask
		risk = risk.withRemedy(fault.Set("Add its columns beside the others", "out.force", "true").ForOneRun())
	}
	return risk, nil
}

// replacedByOther asks before a source's table is replaced by a file that has none of its columns, such as a server's error message.
func replacedByOther(_ context.Context, c *Case) (*Risk, error) {
	request, fields := c.Request, c.pass.schema.fields
	asks := request.Source != "" && !request.Records && !request.Output.Force
	if !asks || !c.Entry.Replaced() || c.Entry.RowsBefore == 0 || len(fields) == 0 {
		return nil, nil
	}
	if slices.ContainsFunc(fields, func(f *field) bool { return f.column != nil && named(c.Table.Columns, f.column.Name).Name != "" }) {
		return nil, nil
	}
	risk := newRisk(OtherColumns, Ask, "The input has none of the columns of %s, and starts with %.60q, so it may be an error message or belong in another table",
		request.Table, fields[0].key)
	return risk.withRemedy(fault.Set("Replace the table all the same", "out.force", "true").ForOneRun()), nil
}

// dateName matches words for dates.
var dateName = regexp.MustCompile(`(^|_)(dates?|dob|born|birthday|deadline|expiry|expires|fecha|datetime)$|^(date|fecha)_|^(due|when)$|` +
	`(birth|start|end|order|ship|hire|due)date$|datum$|_(at|on|dt)$|(日付|年月日|日期)$`)

// mentionsDate matches the names of amounts and ids that only mention a date, such as year_to_date, amount_due and date_id.
var mentionsDate = regexp.MustCompile(`_to_date|(^|_)(amount|total|sum|count)(_(due|paid|sent|\pL+ed))?$|(^|_)(id|key|number|code|no|num)(_|$)`)

func (c *column) isNamed(names *regexp.Regexp) bool {
	return names.MatchString(c.Name) && !mentionsDate.MatchString(c.Name)
}

// eventName matches words that may name a date or an amount, such as day, paid and opened.
var eventName = regexp.MustCompile(`(^|_)(dates?|day|tag|jour|month|week|period|time|timestamp|due|start|end|from|to|until|since|paid|sent)(_|$)|\pL{3}ed$|日`)

// isGuessedNumber reports a column of numbers whose type nobody chose.
func (c *column) isGuessedNumber() bool {
	return c.first != nil && c.is(record.Long, record.Double) && c.first.declared().Type == record.Untyped
}

// spans reports whether all of a column's numbers lie between two bounds.
func (c *column) spans(lowest, highest float64) bool {
	least, most := c.values.Sizes()
	return most > 0 && least >= lowest && most <= highest
}

// daysChoice is the reading of a column as a spreadsheet's day counts.
func (c *column) daysChoice() convert.Choice {
	choice := convert.Choice{Type: record.Date, Format: convert.DayCount, Label: "46286 is 2026-09-21"}
	if c.is(record.Double) {
		choice.Type = record.Timestamp
	}
	return choice
}

func (c *column) asDays() fault.Remedy {
	choice := c.daysChoice()
	return c.values.SetType("Load them as dates", choice.Type).And(fault.ColumnKey(c.first.key, "format"), choice.Format)
}

// mayBeDayCounts reports a new column whose numbers a spreadsheet would show as 1908 to 2099, if
// it is named for dates. Under a name that may also be an amount's, they must show as 1990 to 2039.
func (p *pass) mayBeDayCounts(c *column) bool {
	if !p.hasHeader() || !c.isGuessedNumber() || !p.isNew(c) {
		return false
	}
	return c.spans(3_000, 73_000) && c.isNamed(dateName) || c.spans(32_874, 51_135) && c.isNamed(eventName)
}

// isNew reports whether the table has no type for a column yet.
func (p *pass) isNew(c *column) bool {
	return p.table == nil || named(p.table.Columns, c.Name).Type == record.Untyped
}

func dayCounts(_ context.Context, c *Case) (*Risk, error) {
	for _, found := range c.pass.schema.columns {
		if c.pass.mayBeDayCounts(found) {
			risk := newRisk(DayCounts, Ask, "Column %s holds numbers that may be a spreadsheet's day counts, in which %s", fault.Subject(found.Name), found.daysChoice().Label)
			keep := found.values.SetType("Keep them as numbers", found.values.Verdict().Type)
			return risk.withRemedy(found.asDays(), keep), nil
		}
	}
	return nil, nil
}

// datesAsTime reports a time column whose numbers may be dates, since as Unix seconds they all fall before 1974.
func datesAsTime(_ context.Context, c *Case) (*Risk, error) {
	plan := c.pass.time
	if plan.from == nil || plan.unit != "" || plan.from == plan.absorbed || !plan.from.spans(0, convert.EarliestUnix-1) {
		return nil, nil
	}
	level := Flag
	if c.pass.isNew(plan.from) && plan.from.spans(1900_01_01, 2099_12_31) {
		level = Ask
	}
	risk := newRisk(DatesAsTime, level, "Read as Unix seconds, every value of %s is before 1974. It may hold dates such as 20260921", plan.from.Name)
	return risk.withRemedy(
		plan.from.values.SetType("Load it as dates", record.Date),
		fault.Set("Read it as Unix seconds", "out.unix_timestamp_unit", string(convert.Seconds))), nil
}
