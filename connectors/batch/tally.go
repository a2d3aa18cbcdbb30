package batch

import (
	"maps"
	"slices"
	"strings"
	"time"

	"sluice/connectors"
	"sluice/connectors/option"
	"sluice/db/fault"
	"sluice/db/record"
)

// tally is what the sieve has seen of an export.
type tally struct {
	Kept int64 `json:"kept"`
	// Filled has the fields that held a value.
	Filled map[string]bool `json:"filled"`
	// Undated records have no time; Early ones have one before the requested range.
	Undated  int64     `json:"undated"`
	Early    int64     `json:"early"`
	Earliest time.Time `json:"earliest"`
	// Labelled events name an orchestration, and Foreign ones an unwanted one.
	Labelled   int64 `json:"labelled"`
	Unlabelled int64 `json:"unlabelled"`
	Foreign    int64 `json:"foreign"`
}

func (t tally) clone() tally {
	filled := map[string]bool{}
	maps.Copy(filled, t.Filled)
	t.Filled = filled
	return t
}

// report tells where the records were not as expected.
func (t tally) report(run *connectors.Run) {
	if t.Undated > 0 {
		run.Flagf("Records with no time under any of the names %s: %d. They are kept, with an empty %s.",
			strings.Join(timeNames, ", "), t.Undated, timeField)
	}
	if t.Early > 0 {
		run.Logf("Records that Batch sent although they are dated before the requested range: %d. They are kept.", t.Early)
	}
	var empty []string
	for _, field := range shape(run.Options).Fields {
		if field.Type == record.Timestamp && t.Filled[field.Name+rawSuffix] {
			run.Logf("Some values of %s are not times. They are in %s.", field.Name, field.Name+rawSuffix)
		} else if !t.Filled[field.Name] {
			empty = append(empty, field.Name)
		}
	}
	if t.Kept > 0 && len(empty) > 0 {
		run.Logf("No record has a value for %s.", strings.Join(empty, ", "))
	}
}

// checkLayout fails an export whose records were not understood, since they
// would load as empty rows.
func (t tally) checkLayout(options option.Values) error {
	var hasRequested, hasAttribute bool
	others := maps.Clone(t.Filled)
	for _, field := range shape(options).Fields {
		filled := t.Filled[field.Name] || t.Filled[field.Name+rawSuffix]
		hasRequested = hasRequested || filled
		hasAttribute = hasAttribute || filled && !isIdentifier(field.Name)
	}
	maps.DeleteFunc(others, func(name string, _ bool) bool { return isIdentifier(name) })
	// Profiles may truly lack the requested attributes, but then they have nothing in their place.
	misplaced := !readsLog(options) && !hasAttribute && len(others) > 0
	if t.Kept == 0 || hasRequested && !misplaced {
		return nil
	}
	const mostShown = 8
	found := slices.Sorted(maps.Keys(t.Filled))
	if len(found) == 0 {
		return fault.New(fault.Invalid, "Batch's records are empty, so nothing was loaded")
	}
	return fault.New(fault.Invalid, "no record has a value for the requested fields, so nothing was loaded. "+
		"Batch may use a layout that Sluice does not know; its records have %.300s", strings.Join(found[:min(len(found), mostShown)], ", "))
}
