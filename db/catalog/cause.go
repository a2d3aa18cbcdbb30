package catalog

import "encoding/json"

// IsBackfill reports whether the work reads a range of the past, which says nothing of how its source is doing now.
func (w Work) IsBackfill() bool {
	var spec struct{ Backfill *struct{} }
	_ = json.Unmarshal(w.Spec, &spec) // Not every job has a spec.
	return spec.Backfill != nil
}
