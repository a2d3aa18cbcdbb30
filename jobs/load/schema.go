package load

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"sluice/db/fault"
	"sluice/db/record"
	"sluice/db/storage"
	"sluice/jobs/load/convert"
)

// schema is what a load has learned of its fields and columns. It outlives a
// pass over the input, so that the next one starts with the answers.
type schema struct {
	// trueNulls is the Shape's.
	trueNulls bool
	output    Output
	zone      *time.Location
	// existing are the table's columns that outlast the load, without time.
	existing []record.Column
	// narrow are the long columns that turned out to have no exact doubles.
	narrow  nameSet
	columns []*column
	layouts []*layout
	// alike has the first layout that each list of keys came in.
	alike map[string]*layout
	// fields has those of all files, one for each key.
	fields []*field
	// stale says that a late field took another's column or option, so that
	// columns have learned from the wrong values.
	stale bool
}

// layout is the fields of one file, or of all the parts of a connector's result.
type layout struct {
	fields []*field
	byKey  map[string]*field
	bound  bool
	// columnsBefore and fieldsBefore count the schema's, from earlier files.
	columnsBefore, fieldsBefore int
}

func newSchema(output Output, table *storage.Table) (*schema, error) {
	s := &schema{output: output, narrow: nameSet{}, alike: map[string]*layout{}}
	timezone := output.DefaultTimezone
	if table != nil {
		timezone = table.Timezone
		s.existing = lastingColumns(output, table)
	}
	s.forget()
	var err error
	s.zone, err = record.Zone(timezone)
	return s, err
}

// lastingColumns returns the columns that a load finds in its table, without time. A replace
// starts afresh, except for a fixed schema and for the names and types that a person chose.
func lastingColumns(output Output, table *storage.Table) (lasting []record.Column) {
	mode := output.mode()
	keepsAll := !mode.Replaces() || mode == record.Truncate || table.Settings.FixedSchema
	for _, c := range table.Columns {
		switch {
		case c.Name == record.TimeColumn:
		case keepsAll, c.RetypedFrom != record.Untyped && !output.declaresAnotherType(c):
			lasting = append(lasting, c)
		case c.Renamed:
			lasting = append(lasting, record.Column{Name: c.Name, Field: c.Field, Renamed: true})
		}
	}
	return lasting
}

func (o Output) declaresAnotherType(c record.Column) bool {
	for key, option := range o.ColumnOptions {
		same := normalise(cmp.Or(option.Name, key)) == normalise(cmp.Or(c.Field, c.Name))
		// The type that the column had is the one that the person has changed since.
		if same && !slices.Contains([]record.Type{record.Untyped, c.Type, c.RetypedFrom}, option.Type) {
			return true
		}
	}
	return false
}

// forget drops all that was learned, except which fields each file has.
func (s *schema) forget() {
	s.columns, s.fields, s.stale = nil, nil, false
	for _, existing := range s.existing {
		s.columns = append(s.columns, &column{Column: existing})
	}
	for _, l := range s.layouts {
		l.bound = false
	}
}

func (s *schema) layout(i int) *layout {
	for len(s.layouts) <= i {
		s.layouts = append(s.layouts, &layout{})
	}
	return s.layouts[i]
}

// share lets a file that has been read use an earlier file's equal layout, or
// many small files would fill the memory with theirs.
func (s *schema) share(i int) {
	l := s.layout(i)
	var keys strings.Builder
	for _, f := range l.fields {
		keys.WriteString(f.key + "\x00")
	}
	earlier := s.alike[keys.String()]
	if earlier == nil {
		s.alike[keys.String()] = l
	} else if slices.EqualFunc(l.fields, earlier.fields, func(a, b *field) bool {
		return a.key == b.key && a.input == b.input && a.column == b.column && a.optionKey == b.optionKey && a.exported == b.exported
	}) {
		s.layouts[i] = earlier
	}
}

// meet returns the field of each vector, taking in those that are new. If
// inOrder is set the vectors give the order of all, and moved says if it changed.
func (s *schema) meet(l *layout, vectors []record.Vector, inOrder bool) (met []*field, moved bool, err error) {
	if len(vectors) > 2*record.MaxColumns {
		return nil, false, fault.New(fault.TooLarge, "there are %d fields, and a table's limit is %d columns", len(vectors), record.MaxColumns)
	}
	names := fieldNames(vectors)
	fields := slices.Clone(l.fields)
	for i, key := range fieldKeys(names) {
		f := l.byKey[key]
		if f == nil {
			f = &field{key: key, input: vectors[i].Field}
			f.input.Name = names[i]
			fields = append(fields, f)
		}
		met = append(met, f)
	}
	if len(fields) == len(l.fields) && l.bound {
		return met, false, nil
	}
	if inOrder && len(met) == len(fields) {
		moved = !slices.Equal(met, fields)
		fields = slices.Clone(met)
	}
	s.bind(l, fields)
	for i, f := range met {
		met[i] = l.byKey[f.key]
	}
	return met, moved, nil
}

// bind gives a file's fields their options and columns. It makes new field
// values, since batches on their way to the table refer to the old ones.
func (s *schema) bind(l *layout, fields []*field) {
	earlier := l.byKey
	if !l.bound {
		l.bound, l.columnsBefore, l.fieldsBefore, earlier = true, len(s.columns), len(s.fields), nil
	}
	l.fields, l.byKey = nil, map[string]*field{}
	for _, f := range fields {
		f = &field{key: f.key, input: f.input}
		l.fields, l.byKey[f.key] = append(l.fields, f), f
	}
	chooseOptions(l.fields, s.output.ColumnOptions)
	names := chooseColumns(l.fields, s.columns[:l.columnsBefore])

	byName := map[string]*column{}
	for _, c := range s.columns {
		byName[c.Name] = c
	}
	s.columns, s.fields = s.columns[:l.columnsBefore], s.fields[:l.fieldsBefore]
	keys, export := nameSet{}, s.isExport(l)
	for _, f := range s.fields {
		keys[f.key] = true
	}
	for i, f := range l.fields {
		if keys.claim(f.key) {
			s.fields = append(s.fields, f)
		}
		if !f.option.Drop {
			f.column = cmp.Or(byName[names[i]], &column{Column: record.Column{Name: names[i], Field: f.identity()}})
			s.fill(f.column, f, l.columnsBefore, export)
		}
		if was := earlier[f.key]; was != nil && (was.column != f.column || was.optionKey != f.optionKey) {
			s.stale = true
		}
	}
}

// isExport reports whether a file's fields are the table's own columns, time among them.
func (s *schema) isExport(l *layout) bool {
	return len(l.fields) == len(s.existing)+1 && l.byKey[record.TimeColumn] != nil &&
		!slices.ContainsFunc(s.existing, func(c record.Column) bool { return l.byKey[c.Name] == nil })
}

func (s *schema) fill(c *column, f *field, before int, export bool) {
	if !slices.Contains(s.columns[:before], c) {
		s.columns = append(s.columns, c)
	}
	if c.values == nil {
		rule := s.rule(f.key, f.declared(), c.Column)
		rule.Export, rule.Key = export, s.isMergeKey(c, f)
		// An export has decimal points, however the table's files spelled their numbers.
		if export && rule.Kept == record.DecimalComma {
			rule.Kept, rule.Unsure = "", true
		}
		c.values, c.first = convert.NewColumn(rule), f
		if c.HoldsTimesAsText() && f.option.Type != record.String {
			c.times = convert.NewColumn(s.rule(f.key, f.declared(), record.Column{Type: c.RetypedFrom, Format: c.Format}))
		}
	}
}

func (s *schema) isMergeKey(c *column, f *field) bool {
	return slices.ContainsFunc(s.output.MergeKeys, func(name string) bool {
		return name == c.Name || name == f.key || normalise(name) == normalise(f.identity())
	})
}

// rule says how a field is read into a column. The column's type outranks the field's.
func (s *schema) rule(key string, declared record.Field, existing record.Column) convert.Rule {
	rule := convert.Rule{
		Field: key, Type: cmp.Or(existing.Type, declared.Type), Kept: existing.Format, Unit: existing.Unit,
		Widens:    existing.Type == record.Long && declared.Type != record.Long && !s.narrow[existing.Name],
		DateOrder: s.output.DateOrder, NumberFormat: s.output.NumberFormat, Storage: s.zone, TrueNulls: s.trueNulls,
	}
	if _, err := convert.CheckField(record.Field{Type: rule.Type, Format: declared.Format}); err == nil {
		rule.Format = declared.Format
	}
	if declared.Timezone != "" {
		rule.Zone, _ = record.Zone(declared.Timezone) // checked with its config
	}
	return rule
}

// find returns the column that the input fills under a field's or a column's
// name. Its error belongs to the given key of the out block.
func (s *schema) find(key, name string) (*column, error) {
	fields := s.fields
	for _, matches := range []func(*field) bool{
		func(f *field) bool { return f.identity() == name },
		func(f *field) bool { return f.column != nil && f.column.Name == name },
		func(f *field) bool { return f.key == name },
		func(f *field) bool { return normalise(f.identity()) == normalise(name) },
	} {
		if i := slices.IndexFunc(fields, matches); i >= 0 && fields[i].column != nil {
			return fields[i].column, nil
		} else if i >= 0 {
			return nil, fault.Field(key, "the column %q is one that the load drops", name)
		}
	}
	return nil, s.noColumn(key, name)
}

func (s *schema) noColumn(key, name string) error {
	var known []string
	for _, f := range s.fields {
		if f.column != nil {
			known = append(known, f.column.Name)
		}
	}
	return fault.Field(key, "the input has no column %q%s; it has %s", name, fault.Suggest(normalise(name), known), list(known))
}

func list(names []string) string {
	const most = 30
	if len(names) > most {
		names = append(names[:most:most], "…")
	}
	return strings.Join(names, ", ")
}
