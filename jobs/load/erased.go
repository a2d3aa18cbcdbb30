package load

import (
	"encoding/json"
	"slices"

	"sluice/db/person"
	"sluice/db/record"
)

// keepOutErased drops or blanks the rows of people who were erased. It comes before the
// rows are converted, so that no reject, preview or line of the log can quote them.
func (p *pass) keepOutErased(b *record.Batch) {
	if p.request.erased == nil {
		return
	}
	names := make([][]string, len(p.fields))
	for i, f := range p.fields {
		names[i] = []string{normalise(f.title())}
		if f.column != nil {
			names[i] = append(names[i], f.column.Name)
		}
	}
	hits := p.request.erased.Rows(b, names)
	if len(hits) == 0 {
		return
	}
	keep := slices.Repeat([]bool{true}, b.Len())
	for row, hit := range hits {
		if hit.Delete || p.blanksKey(hit, names) {
			keep[row] = false
			p.counts.Erase(1)
			continue
		}
		for i := range b.Vectors {
			if hit.Blanks(i, names[i]) {
				b.Vectors[i].Cells[row] = record.Cell{}
			}
		}
		p.counts.Blanked++
	}
	b.Keep(keep)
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
