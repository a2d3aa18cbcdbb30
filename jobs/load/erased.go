package load

import (
	"encoding/json"
	"slices"

	"sluice/db/person"
	"sluice/db/record"
	"sluice/jobs/load/filter"
)

// keepOutBeforeFilters finds erased people by the values that filters are about to drop or hash,
// and returns how many rows it blanked. Short identifiers wait, since a filter may rename their columns.
func (p *pass) keepOutBeforeFilters(b *record.Batch) (blanked int64) {
	if p.request.erased == nil || !filter.LoseValues(p.request.Filters) {
		return 0
	}
	names := make([][]string, len(b.Vectors))
	for i, vector := range b.Vectors {
		names[i] = []string{normalise(vector.Name)}
	}
	hits := p.request.erased.If(func(rule *person.Rule) bool { return rule.Telling }).Rows(b, names)
	for _, hit := range hits {
		// An identifier that passes the filters is still needed, to find the columns that they make or rename.
		hit.Holders = nil
	}
	return p.treat(b, hits, names)
}

// keepOutErased drops or blanks the rows of people who were erased, and returns how many it blanked.
// It comes before the rows are converted, so that no reject, preview or line of the log can quote them.
func (p *pass) keepOutErased(b *record.Batch) (blanked int64) {
	if p.request.erased == nil {
		return 0
	}
	names := make([][]string, len(p.fields))
	for i, f := range p.fields {
		names[i] = []string{normalise(f.title())}
		if f.column != nil {
			names[i] = append(names[i], f.column.Name)
		}
	}
	hits := p.request.erased.Rows(b, names)
	for _, hit := range hits {
		hit.Delete = hit.Delete || p.blanksKey(hit, names)
	}
	return p.treat(b, hits, names)
}

// treat drops or blanks the rows that were hit.
func (p *pass) treat(b *record.Batch, hits map[int]*person.Hit, names [][]string) (blanked int64) {
	if len(hits) == 0 {
		return 0
	}
	keep := slices.Repeat([]bool{true}, b.Len())
	for row, hit := range hits {
		if hit.Delete {
			keep[row] = false
			p.counts.Erase(1)
			continue
		}
		for i := range b.Vectors {
			if hit.Blanks(i, names[i]) {
				b.Vectors[i].Cells[row] = record.Cell{}
			}
		}
		blanked++
	}
	b.Keep(keep)
	return blanked
}

// blanksKey reports whether a row would lose a merge key, without which it cannot be merged.
func (p *pass) blanksKey(hit *person.Hit, names [][]string) bool {
	for i, f := range p.fields {
		if slices.Contains(p.keys, f.column) && hit.Blanks(i, names[i]) {
			return true
		}
	}
	return false
}

// withholdErased hides the invalid records that mention someone who was erased. They
// still count as invalid, since a broken line may have swallowed other people's rows.
func (p *pass) withholdErased(rejects []record.Reject) {
	if p.request.erased == nil {
		return
	}
	for i, reject := range rejects {
		matcher, text := p.request.erased, []byte(reject.Record)
		// A line that was not understood does not say which column a value is in.
		if !json.Valid(text) {
			matcher = matcher.Loose()
		}
		if matcher.Mentions(text) {
			rejects[i].Record = person.Mark
			rejects[i].Cause = "the record is invalid, and is not shown since it may be of someone who was erased"
		}
	}
}
