package load

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"sluice/db/record"
	"sluice/jobs/load/convert"
)

// logger is the part of an Observer that takes lines.
type logger interface {
	Logf(format string, args ...any)
	Flagf(format string, args ...any)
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
		if note.Ask {
			log.Flagf("%s: %s", note.file, note.Text)
		} else {
			log.Logf("%s: %s", note.file, note.Text)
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
	told, used := map[*column]bool{}, nameSet{}
	for _, f := range fields {
		used[f.optionKey] = true
		if f.column == nil {
			continue
		}
		switch change := fmt.Sprintf("%q is %s", f.key, f.column.Name); {
		case f.column.Name == f.key, f.column == p.time.absorbed:
		case f.column.Name == normalise(f.input.Name):
			respelled = append(respelled, change)
		default:
			renames = append(renames, change)
		}
		if !told[f.column] {
			told[f.column] = true
			p.tellColumn(log, f.column)
		}
	}
	if len(respelled) > 0 {
		log.Logf("Respelled %s in lower case and with _, so %s.", count(int64(len(respelled)), "column name"), respelled[0])
	}
	for some := range slices.Chunk(renames, 25) {
		log.Logf("Renamed: %s.", list(some))
	}
	for _, key := range slices.Sorted(maps.Keys(p.request.Output.ColumnOptions)) {
		if !used[key] {
			log.Logf("out.column_options names the field %q, which this input does not have.", key)
		}
	}
	if err := p.chain.Unmatched(); err != nil && !p.partial {
		log.Logf("In this run %s.", err)
	}
	if asked, err := record.Zone(p.request.Output.DefaultTimezone); err == nil && p.request.Output.DefaultTimezone != "" && asked.String() != p.schema.zone.String() {
		log.Flagf("The table keeps the time zone that it was made with, %s, not %s. To say which zone the input is in, set in.parser.default_timezone.", p.schema.zone, asked)
	}
	if n := len(p.schema.existing); n > 0 && !slices.ContainsFunc(p.schema.columns[:n], func(c *column) bool { return c.first != nil }) {
		log.Flagf("The input has none of the table's columns, so all of its own are added beside them. Check its header, and that this is the right table.")
	}
	if p.repeats > 0 {
		log.Logf("Skipped %s that an earlier run loaded.", count(p.repeats, "row"))
	}
	p.tellTime(log)
}

func (p *pass) tellColumn(log logger, c *column) {
	verdict := c.values.Verdict()
	if why := c.values.WhyText(); why != "" {
		log.Logf("Column %s is kept as text: %s.", c.Name, why)
	}
	if declared := c.first.declared().Type; declared != record.Untyped && declared != verdict.Type {
		log.Logf("Column %s stays a %s, as the table has it, though its field is declared as a %s.", c.Name, verdict.Type, declared)
	}
	if spelling, ok := spellings[verdict.Format]; ok {
		log.Logf("Column %s is read with %s.", c.Name, spelling)
	}
	if n := p.markers[c]; n > 0 {
		log.Logf("Column %s has %s such as N/A, stored as null.", c.Name, count(n, "null marker"))
	}
}

var spellings = map[string]string{record.DayFirst: "the day first", record.MonthFirst: "the month first", record.DecimalComma: "a decimal comma"}

func (p *pass) tellTime(log logger) {
	from := p.time.from
	if from == nil {
		log.Logf("time is the start of the load, since no column supplies it.")
		return
	}
	_, most := from.values.Sizes()
	switch {
	case from == p.time.absorbed:
		log.Logf("time comes from the field %q.", from.first.key)
	case from.is(record.Long, record.Double):
		log.Logf("time comes from column %s, read as a Unix time in the unit %s.", from.Name, cmp.Or(p.time.unit, "that each value's size suggests"))
	default:
		log.Logf("time comes from column %s.", from.Name)
	}
	if most > 0 && most < convert.EarliestUnix && p.time.unit == "" && from != p.time.absorbed {
		log.Flagf("Read as Unix seconds, every value of %s is before 1974. If it holds dates such as 20260921, give it the type date in out.column_options.", from.Name)
	}
	if p.nullTimes > 0 {
		log.Logf("time is the start of the load in %s without a value there.", count(p.nullTimes, "row"))
	}
}
