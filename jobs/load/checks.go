package load

import (
	"maps"
	"slices"

	"sluice/connectors/format"
	"sluice/db/fault"
	"sluice/db/record"
)

// checkMergedFiles refuses a merge that would empty a column of the table in
// the rows of one file, only because another file has that column.
func (p *pass) checkMergedFiles() error {
	if p.request.Output.Mode != record.Merge || !slices.Contains([]string{format.CSV, format.TSV, format.Excel, format.Parquet}, p.parser.Type) {
		return nil
	}
	for i, file := range p.files {
		filled := map[*column]bool{}
		for _, f := range p.schema.layout(i).fields {
			filled[f.column] = true
		}
		for _, c := range p.schema.columns {
			if c.Type != record.Untyped && c.first != nil && !filled[c] && !slices.Contains(p.empty, file.Name) && len(filled) > 0 {
				return fault.New(fault.Invalid, "%s lacks the column %s, which another of the files has. Merged together, they would empty it "+
					"in this file's rows, so nothing was loaded. Merge them one at a time", file.Name, c.Name)
			}
		}
	}
	return nil
}

// checkNumberFormats refuses to let one file's number format change another's values.
func (p *pass) checkNumberFormats() error {
	for _, f := range p.schema.fields {
		if f.column == nil {
			continue
		}
		if value, disputed := f.column.values.Disputed(); disputed {
			return fault.New(fault.Invalid, "The files write the numbers of column %s in different formats, so %q on line %d would be read as a thousand times "+
				"what its own file suggests. Nothing was loaded. Load them one at a time, each with its own number format", f.column.Name, value.Text, value.Line)
		}
	}
	return nil
}

// unusedOptions returns the keys of column_options that no field took.
func (p *pass) unusedOptions() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(p.request.Output.ColumnOptions)), func(key string) bool {
		return slices.ContainsFunc(p.schema.fields, func(f *field) bool { return f.optionKey == key })
	})
}
