package load

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"sluice/db/fault"
	"sluice/db/record"
)

// absentField is a field that earlier files had and this load lacks.
type absentField struct {
	name string
	// column is empty if the field was left out.
	column string
	option ColumnOption
}

// renamedColumn asks whether a field that is new took the place of one that is gone.
// If it did, its values would split over two columns, or come back after being left out.
func renamedColumn(_ context.Context, c *Case) (*Risk, error) {
	request, p := c.Request, c.pass
	isSaved := request.Source != ""
	// A command that replaces a table asks for the file's own columns.
	if c.Table == nil || !request.hasPeoplesFiles() || !isSaved && len(p.schema.existing) == 0 {
		return nil, nil
	}
	absent, arrived := p.absentFields(c.Table.Columns), p.newFields(c.Table.Columns)
	// A key is often missing from JSON by chance, and commands append files of all kinds.
	keepsSome := len(arrived) < len(p.schema.fields)
	anyPairCounts := isSaved && p.hasHeader() && keepsSome
	for _, f := range arrived {
		candidates := slices.DeleteFunc(slices.Clone(absent), func(old absentField) bool {
			return !anyPairCounts && !old.option.Drop && !areAlike(old.name, f.key)
		})
		if len(candidates) > 0 {
			return renameRisk(f, candidates), nil
		}
	}
	return nil, nil
}

func renameRisk(f *field, candidates []absentField) *Risk {
	const mostOffered = 3
	slices.SortStableFunc(candidates, func(a, b absentField) int { return nameDistance(a.name, f.key) - nameDistance(b.name, f.key) })
	risk := newRisk(ColumnRenamed, Ask, "The field %q is gone and %q is new, so it may have been renamed", candidates[0].name, f.key)
	// Leaving the field out is one answer, however many were left out before.
	isDropped := func(old absentField) bool { return old.option.Drop }
	afterFirst := slices.IndexFunc(candidates, isDropped) + 1
	candidates = slices.Concat(candidates[:afterFirst], slices.DeleteFunc(candidates[afterFirst:], isDropped))
	for _, old := range candidates[:min(len(candidates), mostOffered)] {
		risk = risk.withRemedy(old.handOver(f.key))
	}
	// A field that was given a name is one that a person has seen.
	return risk.withRemedy(fault.Set("Load it as a new column", fault.ColumnKey(f.key, "name"), f.column.Name))
}

// handOver is the remedy of giving another field this one's column and options.
func (old absentField) handOver(key string) fault.Remedy {
	if old.option.Drop {
		return fault.Set("Leave it out, as "+old.name+" was", fault.ColumnKey(key, "drop"), "true")
	}
	remedy := fault.Set("Load it into the column "+old.column, fault.ColumnKey(key, "name"), old.column)
	for _, setting := range []fault.Setting{
		{Key: "type", Value: string(old.option.Type)}, {Key: "format", Value: old.option.Format}, {Key: "timezone", Value: old.option.Timezone},
	} {
		if setting.Value != "" {
			remedy = remedy.And(fault.ColumnKey(key, setting.Key), setting.Value)
		}
	}
	return remedy
}

// absentFields returns the table's columns that no field fills, and the dropped fields that the input lacks.
func (p *pass) absentFields(columns []record.Column) (absent []absentField) {
	options, unused := p.request.Output.ColumnOptions, p.unusedOptions()
	for _, c := range columns {
		fills := func(f *field) bool {
			return f.column != nil && f.column.Name == c.Name || f.column == nil && ColumnName(f.identity()) == c.Name
		}
		// A column without a field was added by hand.
		if c.Field == "" || c.Name == record.TimeColumn || slices.ContainsFunc(p.schema.fields, fills) {
			continue
		}
		old := absentField{name: c.Field, column: c.Name}
		at := slices.IndexFunc(unused, func(key string) bool { return normalise(cmp.Or(options[key].Name, key)) == normalise(c.Field) })
		if at >= 0 {
			old.name, old.option = unused[at], options[unused[at]]
		}
		if !old.option.Drop {
			absent = append(absent, old)
		}
	}
	for _, key := range unused {
		if options[key].Drop {
			absent = append(absent, absentField{name: key, option: options[key]})
		}
	}
	return absent
}

// newFields returns the fields that would add a column, and that nobody has given a name.
func (p *pass) newFields(columns []record.Column) []*field {
	known := record.ColumnNames(columns)
	return slices.DeleteFunc(slices.Clone(p.schema.fields), func(f *field) bool {
		return f.column == nil || f.option.Name != "" || f.column == p.time.absorbed || slices.Contains(known, f.column.Name)
	})
}

func lettersAndDigits(name string) string { return strings.ReplaceAll(normalise(name), "_", "") }

// nameDistance counts the letters and digits by which two names differ.
func nameDistance(a, b string) int {
	return levenshtein.ComputeDistance(lettersAndDigits(a), lettersAndDigits(b))
}

// areAlike reports names such as "Email", "E-mail" and "Email address", or "Color" and "Colour". Numbered names are not.
func areAlike(a, b string) bool {
	const shortestWord = 5
	a, b = lettersAndDigits(a), lettersAndDigits(b)
	if len(a) > len(b) {
		a, b = b, a
	}
	if len(a) < shortestWord || strings.ContainsAny(a+b, "0123456789") {
		return a == b
	}
	return strings.Contains(b, a) || len(b) == len(a)+1 && levenshtein.ComputeDistance(a, b) == 1
}
