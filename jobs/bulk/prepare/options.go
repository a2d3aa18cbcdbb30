package prepare

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"sluice/connectors/format"
	"sluice/db/fault"
	"sluice/db/record"
	"sluice/jobs/load"
	"sluice/jobs/load/filter"
	"sluice/jobs/load/part"
)

// Reading says how files are read. Errors name its options as the command line does.
type Reading struct {
	Parser format.Settings `json:"parser"`
	// Header says that the first line holds names. Columns replaces them, or supplies them.
	Header  bool     `json:"header,omitempty"`
	Columns []string `json:"columns,omitempty"`
	// Types go by position, and TypeOf entries are name:type.
	Types        []string `json:"types,omitempty"`
	TypeOf       []string `json:"type_of,omitempty"`
	AllText      bool     `json:"all_text,omitempty"`
	DateOrder    string   `json:"date_order,omitempty"`
	NumberFormat string   `json:"number_format,omitempty"`

	TimeColumn string `json:"time_column,omitempty"`
	TimeFormat string `json:"time_format,omitempty"`
	// TimeValue is a Unix time, or one and the hours to count through from it: T,HOURS.
	TimeValue string `json:"time_value,omitempty"`
}

// Request returns the load that reads files as Files would, straight into a table.
func (r Reading) Request() (load.Request, error) {
	p, err := Options{Reading: r}.plan()
	if err != nil {
		return load.Request{}, err
	}
	unmet := maps.Clone(p.named)
	request := p.request
	request.Amend = func(b *record.Batch) {
		p.declare(b)
		maps.DeleteFunc(unmet, func(name, _ string) bool {
			return slices.ContainsFunc(b.Vectors, func(v record.Vector) bool { return strings.EqualFold(v.Name, name) })
		})
	}
	request.Rules = []load.Rule{func(_ context.Context, c *load.Case) (*load.Risk, error) {
		// An option may also name a field by its column.
		columns := c.Entry.Added
		if c.Table != nil {
			columns = slices.Concat(columns, c.Table.Columns)
		}
		for _, column := range columns {
			delete(unmet, column.Name)
		}
		return nil, noColumn(unmet)
	}}
	return request, nil
}

// noColumn refuses the first of some names that no file has, as an error of its option.
func noColumn(unmet map[string]string) error {
	if len(unmet) == 0 {
		return nil
	}
	name := slices.Min(slices.Collect(maps.Keys(unmet)))
	return fault.Field(unmet[name], "the input has no column %q", name)
}

// Options say how files become parts.
type Options struct {
	Reading
	Only, Exclude []string
	// Start is the time of rows that have none.
	Start time.Time

	Folder    string
	PartBytes int64
	// Temporary says that no other program will see the parts.
	Temporary bool
	// Apart says that each part will be committed by itself, so that the first
	// has to know which columns the whole file makes text.
	Apart bool
	// SkipInvalid writes invalid rows to a file in ErrorFolder, and goes on.
	SkipInvalid bool
	ErrorFolder string
	Parallel    int
}

func typeNamed(flag, name string) (record.Type, error) {
	t := record.Type(strings.ToLower(strings.TrimSpace(name)))
	t = cmp.Or(map[record.Type]record.Type{"int": record.Long, "float": record.Double}[t], t)
	if !slices.Contains(record.Types, t) {
		return "", fault.Field(flag, "%q is not int or one of %v", name, record.Types)
	}
	return t, nil
}

// plan is the options as a load takes them.
type plan struct {
	Options
	request load.Request
	types   []record.Type
	// named are the columns that options name, with the option of each.
	named map[string]string
}

func (o Options) plan() (*plan, error) {
	p := &plan{Options: o, named: map[string]string{}}
	out := load.Output{TimeColumn: o.TimeColumn, DateOrder: o.DateOrder, NumberFormat: o.NumberFormat, ColumnOptions: map[string]load.ColumnOption{}}
	for _, name := range o.Types {
		t, err := typeNamed("--column-types", name)
		if err != nil {
			return nil, err
		}
		p.types = append(p.types, t)
	}
	for _, entry := range o.TypeOf {
		colon := strings.LastIndexByte(entry, ':')
		if colon < 1 {
			return nil, fault.Field("--column-type", "%q is not NAME:TYPE", entry)
		}
		t, err := typeNamed("--column-type", entry[colon+1:])
		if err != nil {
			return nil, err
		}
		out.ColumnOptions[entry[:colon]], p.named[entry[:colon]] = load.ColumnOption{Type: t}, "--column-type"
	}
	for flag, names := range map[string][]string{"--only-columns": o.Only, "--exclude-columns": o.Exclude} {
		for _, name := range names {
			p.named[name] = flag
		}
	}
	if o.TimeFormat != "" {
		out.TimeColumn = cmp.Or(o.TimeColumn, record.TimeColumn)
		out.ColumnOptions[out.TimeColumn] = load.ColumnOption{Type: record.Timestamp, Format: o.TimeFormat}
	}
	p.request = load.Request{Parser: o.parser(), Output: out, Start: o.Start, Amend: p.declare}
	if o.TimeValue != "" {
		from, err := o.timeValue()
		if err != nil {
			return nil, err
		}
		p.request.Filters = []filter.Spec{{Type: "add_time", ToColumn: timeColumn, FromValue: &from}}
	}
	return p, cmp.Or(p.request.Parser.Check(), out.Check())
}

var timeColumn = &filter.ToColumn{Name: record.TimeColumn}

func (o Options) parser() format.Settings {
	parser := o.Parser
	if o.Header || len(o.Columns) > 0 {
		parser.Header = new(len(o.Columns) == 0)
	}
	if o.Header && len(o.Columns) > 0 {
		parser.SkipLines = new(1)
	}
	for _, name := range o.Columns {
		parser.Columns = append(parser.Columns, format.Column{Name: name})
	}
	return parser
}

func (o Options) timeValue() (filter.FromValue, error) {
	if o.TimeColumn != "" || o.TimeFormat != "" {
		return filter.FromValue{}, fault.Field("--time-value", "cannot be used with a time column")
	}
	first, span, counts := strings.Cut(o.TimeValue, ",")
	seconds, err := strconv.ParseUint(first, 10, 36)
	hours, hoursErr := strconv.ParseUint(span, 10, 20)
	switch {
	case err != nil || counts && (hoursErr != nil || hours == 0):
		return filter.FromValue{}, fault.Field("--time-value", "%q is not Unix seconds, or those and a number of hours, as in 1790000000,24", o.TimeValue)
	case counts:
		return filter.FromValue{Mode: "incremental_time", From: first, To: strconv.FormatUint(seconds+hours*3600-1, 10)}, nil
	}
	return filter.FromValue{Value: first}, nil
}

// declare gives fields the types that options choose without naming them.
func (p *plan) declare(b *record.Batch) {
	for i := range b.Vectors {
		switch field := &b.Vectors[i].Field; {
		case i < len(p.types):
			field.Type = p.types[i]
		case p.AllText && !strings.EqualFold(field.Name, cmp.Or(p.TimeColumn, record.TimeColumn)):
			field.Type = record.String
		}
	}
}

func isNamed(column part.Column, name string) bool {
	return strings.EqualFold(column.Name, name) || column.Guess.Name == name
}

// shape leaves the columns that go into the parts, with what a commit has to know of them.
func (p *plan) shape(columns []part.Column) []part.Column {
	columns = slices.DeleteFunc(columns, func(column part.Column) bool {
		is := func(name string) bool { return isNamed(column, name) }
		return slices.ContainsFunc(p.Exclude, is) || len(p.Only) > 0 && !slices.ContainsFunc(p.Only, is)
	})
	for i := range columns {
		column := &columns[i]
		if p.Apart || p.DateOrder != "" || p.NumberFormat != "" {
			column.Format = cmp.Or(column.Format, column.Guess.Format)
		}
		if p.Apart && column.Guess.Type == record.String {
			column.Type = record.String
		}
	}
	return columns
}
