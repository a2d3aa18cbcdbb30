package load

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"sluice/db/fault"
	"sluice/db/record"
)

// logger is the part of an Observer that takes lines.
type logger interface {
	Logf(format string, args ...any)
	Flagf(format string, args ...any)
	Log(note fault.Note)
	Flag(note fault.Note)
}

func count(n int64, noun string) string {
	return humanize.Comma(n) + " " + english.PluralWord(int(n), noun, "")
}

// tellFiles logs what the parser decided, which also helps to explain a failure.
func (p *pass) tellFiles(log logger) {
	if p.request.Records {
		return
	}
	for _, note := range p.notes {
		// A question is the load's error.
		if !note.Ask {
			log.Log(fault.Notef("%s: %s", note.file, note.Text).WithRemedy(note.Remedies...))
		}
	}
	if len(p.empty) > 0 {
		log.Flagf("There is nothing in %s.", list(p.empty))
	}
}

// tellColumns logs each decision about names, types and time.
func (p *pass) tellColumns(log logger) {
	fields := p.schema.fields
	if len(fields) == 0 {
		return
	}
	var respelled, renames []string
	told := map[*column]bool{}
	for _, f := range fields {
		if f.column == nil {
			continue
		}
		switch change := fmt.Sprintf("%.80q is %s", f.key, f.column.Name); {
		case f.column.Name == f.key, f.column == p.time.absorbed:
		case f.column.Name == normalise(f.input.Name):
			respelled = append(respelled, change)
		default:
			renames = append(renames, change)
		}
		if !told[f.column] {
			told[f.column] = true
			for _, remark := range p.remarks(f.column) {
				log.Log(fault.Notef("Column %s %s.", f.column.Name, remark.Text).WithRemedy(remark.Remedies...))
			}
		}
	}
	if len(respelled) > 0 {
		log.Logf("Respelled %s in lower case and with _, so %s.", count(int64(len(respelled)), "column name"), respelled[0])
	}
	const mostTold = 100
	for some := range slices.Chunk(renames[:min(len(renames), mostTold)], 25) {
		log.Logf("Renamed: %s.", list(some))
	}
	if len(renames) > mostTold {
		log.Logf("Renamed %s more, as the table's schema shows.", humanize.Comma(int64(len(renames)-mostTold)))
	}
	for _, key := range p.unusedOptions() {
		log.Logf("The field %q has column options, but this input does not have it.", key)
	}
	if err := p.chain.Unmatched(); err != nil && !p.partial {
		log.Logf("In this run %s.", err)
	}
	if asked, err := record.Zone(p.request.Output.DefaultTimezone); err == nil && p.request.Output.DefaultTimezone != "" && asked.String() != p.schema.zone.String() {
		log.Flag(fault.Notef("The table keeps the time zone that it was made with, %s, not %s.", p.schema.zone, asked).
			WithRemedy(fault.Set("Read the input's times in "+asked.String(), "in.parser.default_timezone", asked.String())))
	}
	if p.counts.Seen > 0 {
		log.Logf("Skipped %s that an earlier run loaded.", count(p.counts.Seen, "row"))
	}
	if p.counts.Erased > 0 {
		log.Logf("Left out %s of people who were erased.", count(p.counts.Erased, "row"))
	}
	if p.counts.Blanked > 0 {
		log.Logf("Blanked %s of people who were erased.", count(p.counts.Blanked, "row"))
	}
	p.tellTime(log)
}

// remarks returns what was decided of a column's values, each to follow its name.
func (p *pass) remarks(c *column) (remarks []fault.Note) {
	add := func(format string, args ...any) {
		remarks = append(remarks, fault.Notef(format, args...))
	}
	verdict := c.values.Verdict()
	if why := c.values.WhyText(); why.Text != "" {
		why.Text = "is kept as text: " + why.Text
		remarks = append(remarks, why)
	}
	if declared := c.first.declared().Type; declared != record.Untyped && declared != verdict.Type {
		add("stays a %s, as the table has it, though its field is declared as a %s", verdict.Type, declared)
	}
	if spelling, ok := spellings[c.values.Spelling()]; ok {
		if why := c.values.WhySpelling(); why.Text != "" {
			why.Text = "is read with " + spelling + ": " + why.Text
			remarks = append(remarks, why)
		} else {
			add("is read with %s", spelling)
		}
	}
	switch unit := c.values.Unit(); unit {
	case "":
	case record.Percent:
		add("holds percentages, so 12.5%% is stored as 0.125")
	default:
		add("holds amounts in %s, stored without the sign", unit)
	}
	if n := p.markers[c]; n > 0 {
		add("has %s such as N/A or #DIV/0!, stored as null", count(n, "null marker"))
	}
	return remarks
}

var spellings = map[string]string{
	record.DayFirst: "the day first", record.MonthFirst: "the month first",
	record.DecimalComma: "a decimal comma", record.DecimalPoint: "commas between thousands",
}

func (p *pass) tellTime(log logger) {
	from := p.time.from
	if from == nil {
		log.Logf("time is the start of the load, since no column supplies it.")
		return
	}
	switch {
	case from == p.time.absorbed:
		log.Logf("time comes from the field %q.", from.first.key)
	case from.is(record.Long, record.Double):
		log.Logf("time comes from column %s, read as a Unix time in the unit %s.", from.Name, cmp.Or(p.time.unit, "that each value's size suggests"))
	default:
		log.Logf("time comes from column %s.", from.Name)
	}
	if p.nullTimes > 0 {
		log.Logf("time is the start of the load in %s without a value there.", count(p.nullTimes, "row"))
	}
}
