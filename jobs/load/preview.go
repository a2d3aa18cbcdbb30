package load

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"sluice/connectors/format"
	"sluice/db/fault"
	"sluice/db/record"
	"sluice/db/storage"
	"sluice/jobs/load/convert"
)

const (
	// sampleBytes is how much of the input a preview settles its types on.
	sampleBytes    = 64 << 20
	sampleRejects  = 20
	sampleExamples = 3
)

// Sample is what a load would store, shown before it does.
type Sample struct {
	// Grid is the first rows, typed as they would be stored, with time.
	Grid record.Grid `json:"grid"`
	// Fields has each input field after the filters, dropped ones too.
	Fields []SampleField `json:"fields"`
	// Parser is the first file's settings, with what was guessed filled in.
	Parser format.Settings `json:"parser"`
	Notes  []format.Note   `json:"notes,omitempty"`
	// Sheets has the names of the first file's sheets, if it is a workbook.
	Sheets []string `json:"sheets,omitempty"`
	// Log is what the load would say of names, types and time.
	Log Log `json:"log,omitempty"`
	// Rejects are the first few invalid rows.
	Rejects []record.Reject `json:"rejects,omitempty"`
	Counts  record.Counts   `json:"counts"`
	// Partial says that the input goes on past what was read.
	Partial bool   `json:"partial,omitempty"`
	Effect  Effect `json:"effect"`
	// TimeFrom is the column that fills time, or "" for the load's start.
	TimeFrom string `json:"time_from,omitempty"`
}

// SampleField is one input field and what becomes of it.
type SampleField struct {
	// Key names the field in Output.ColumnOptions.
	Key     string `json:"key"`
	Column  string `json:"column"`
	Dropped bool   `json:"dropped,omitempty"`
	// Guessed is the type that the field gets in a new table if nobody chooses one.
	Guessed record.Type `json:"guessed"`
	Type    record.Type `json:"type"`
	Format  string      `json:"format,omitempty"`
	// Spelling is the date order or number format that the values settled, if they are not as programs write them.
	Spelling string `json:"spelling,omitempty"`
	// Remarks say what was decided of the values, each to follow the field's name.
	Remarks []string `json:"remarks,omitempty"`
	// Examples are a few values as the input spells them.
	Examples []string `json:"examples,omitempty"`
	// Choices, if any, are the ways to read a field that no value settles.
	Choices []convert.Choice `json:"choices,omitempty"`
}

// Scope is where a preview's load would go, and how much of it to look at.
type Scope struct {
	// Database and Table are nil if they do not exist yet.
	Database *storage.Database
	Table    *storage.Table
	// Rows is how many rows to show.
	Rows int
	// Whole reads all of the files, and Sampled says that they may not be all of the input.
	Whole, Sampled bool
	// Reading, if set, is told of the progress.
	Reading func(rows, bytes, totalBytes int64)
}

// Preview takes the path of Commit and loads nothing.
func Preview(ctx context.Context, request Request, scope Scope) (Sample, error) {
	if err := request.Output.Check(); err != nil {
		return Sample{}, err
	}
	r, err := newReading(request, scope.Table)
	if err != nil {
		return Sample{}, err
	}
	if !scope.Whole {
		r.limit = sampleBytes
	}
	if r.repeats, err = findRepeats(ctx, request, scope.Database, scope.Table); err != nil {
		return Sample{}, err
	}
	s := &sampler{scope: scope, bytes: r.size(), schema: r.schema, fields: map[string]*sampledField{}}
	s.forecast = forecast{ctx: ctx, request: request, scope: scope, widens: nameSet{}, keys: keyTally{start: request.Start}}
	defer s.forecast.keys.close()
	s.forecast.restart()
	if err := s.forecast.checkFiles(&s.Log); err != nil {
		return Sample{}, err
	}
	p, err := r.run(ctx, s)
	if err == nil && !scope.Whole && !request.Records && len(p.empty) > 0 && len(p.empty) == len(p.files) {
		err = fault.New(fault.Invalid, "%s is empty, without even a header; export it again", p.empty[0])
	}
	if err != nil {
		return Sample{}, err
	}
	s.finish(p)
	err = s.forecast.finish(p, s.Grid.Columns, &s.Log)
	s.Effect, s.Counts = s.forecast.Effect, p.counts
	return s.Sample, err
}

// sampler is the sink that keeps the first rows.
type sampler struct {
	Sample
	scope    Scope
	bytes    int64
	forecast forecast
	schema   *schema
	// values has the rows by column name, since columns can appear late.
	values  []map[string]record.Value
	fields  map[string]*sampledField
	scratch []record.Cell
}

// sampledField guesses a field's type afresh, whatever was chosen for it.
type sampledField struct {
	guess    *convert.Column
	examples []string
}

func (s *sampler) take(c *chunk) error {
	if s.scope.Reading != nil {
		s.scope.Reading(c.rows, c.bytes, s.bytes)
	}
	if c.void {
		return nil
	}
	for row := range min(c.stored.Len(), s.scope.Rows-len(s.values)) {
		values := map[string]record.Value{}
		for i, value := range c.stored.Row(row) {
			values[c.columns[i].Name] = value
		}
		s.values = append(s.values, values)
	}
	s.Rejects = append(s.Rejects, c.source.Rejects[:min(len(c.source.Rejects), sampleRejects-len(s.Rejects))]...)
	for at, f := range c.fields {
		s.sampleField(f, c.input(f, at))
	}
	return s.forecast.take(c)
}

func (s *sampler) sampleField(f *field, in convert.Input) {
	sampled := s.fields[f.key]
	if sampled == nil {
		sampled = &sampledField{guess: convert.NewColumn(s.schema.rule(f.key, f.input, record.Column{}))}
		s.fields[f.key] = sampled
	}
	s.scratch = slices.Grow(s.scratch[:0], len(in.Cells))[:len(in.Cells)]
	in.Declared = f.input.Type
	sampled.guess.Convert(in, s.scratch)
	for row := 0; row < min(len(in.Cells), 200) && len(sampled.examples) < sampleExamples; row++ {
		if text := convert.Excerpt(in.Batch, in.Cells[row]); text != "" && !slices.Contains(sampled.examples, text) {
			sampled.examples = append(sampled.examples, text)
		}
	}
}

func (s *sampler) restart() error {
	s.values, s.Rejects = nil, nil
	clear(s.fields)
	s.forecast.restart()
	return nil
}

// Log is the lines that a load would log.
type Log []fault.Note

func (l *Log) Log(note fault.Note)              { *l = append(*l, note) }
func (l *Log) Flag(note fault.Note)             { l.Log(note) }
func (l *Log) Logf(format string, args ...any)  { l.Log(fault.Notef(format, args...)) }
func (l *Log) Flagf(format string, args ...any) { l.Logf(format, args...) }

// UnmarshalJSON also reads the previews of the first release, whose lines are plain text.
func (l *Log) UnmarshalJSON(data []byte) error {
	var texts []string
	if json.Unmarshal(data, &texts) != nil {
		return json.Unmarshal(data, (*[]fault.Note)(l))
	}
	for _, text := range texts {
		l.Log(fault.Note{Text: text})
	}
	return nil
}

func (s *sampler) finish(p *pass) {
	s.Parser, s.Sheets, s.Partial = p.parser, p.sheets, p.partial
	for _, note := range p.notes {
		s.Notes = append(s.Notes, note.Note)
	}
	p.tellColumns(&s.Log)
	nameOf := func(c *column) string {
		if c == p.time.absorbed {
			return record.TimeColumn
		}
		return c.Name
	}
	if p.time.from != nil {
		s.TimeFrom = nameOf(p.time.from)
	}
	for _, f := range p.schema.fields {
		sampled := s.fields[f.key]
		described := SampleField{Key: f.key, Dropped: f.column == nil, Guessed: sampled.guess.Verdict().Type, Examples: sampled.examples}
		if f.column == nil {
			described.Column, described.Type = ColumnName(f.identity()), cmp.Or(f.option.Type, described.Guessed)
		} else {
			stored := f.column.stored()
			described.Column, described.Type, described.Format = nameOf(f.column), stored.Type, stored.Format
			described.Choices, described.Spelling = f.column.values.Choices(), f.column.values.Spelling()
			if p.mayBeDayCounts(f.column) {
				described.Choices = []convert.Choice{f.column.daysChoice()}
			}
			for _, remark := range p.remarks(f.column) {
				described.Remarks = append(described.Remarks, remark.Text)
			}
			if f.column != p.time.absorbed && !slices.Contains(s.Grid.Columns, stored) {
				s.Grid.Columns = append(s.Grid.Columns, stored)
			}
		}
		s.Fields = append(s.Fields, described)
	}
	s.Grid.Columns = append(s.Grid.Columns, timeColumn)
	for _, values := range s.values {
		row := make([]record.Value, len(s.Grid.Columns))
		for i, column := range s.Grid.Columns {
			row[i] = values[column.Name]
		}
		s.Grid.Rows = append(s.Grid.Rows, row)
	}
}
