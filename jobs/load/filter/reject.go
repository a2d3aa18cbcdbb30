package filter

import (
	"slices"

	"sluice/db/fault"
	"sluice/db/record"
)

// Rejection gathers the invalid rows of one batch.
type Rejection struct {
	// Keep is false for each invalid row, and nil while there is none.
	Keep []bool
}

// Add lists a row among the batch's Rejects, with its values as a JSON object,
// and reports whether this is the row's first fault.
func (r *Rejection) Add(b *record.Batch, row int, column, cause string, remedies ...fault.Remedy) bool {
	if r.Keep == nil {
		r.Keep = slices.Repeat([]bool{true}, b.Len())
	}
	if !r.Keep[row] {
		return false
	}
	r.Keep[row] = false
	var names record.Batch
	object := []byte{'{'}
	for i, vector := range b.Vectors {
		if i > 0 {
			object = append(object, ',')
		}
		object = names.AppendJSON(object, names.Store(record.Text, []byte(vector.Name)))
		object = b.AppendJSON(append(object, ':'), vector.Cells[row])
	}
	b.Rejects = append(b.Rejects, record.Reject{Line: b.Lines[row], Column: column, Cause: cause, Record: string(object) + "}", Remedies: remedies})
	return true
}

// RemoveFrom takes the invalid rows out of a batch.
func (r *Rejection) RemoveFrom(b *record.Batch) {
	if r.Keep != nil {
		b.Keep(r.Keep)
	}
}
