package inputs

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/db/storage"
)

// Trigger is stored with a saved query that runs when its tables change.
type Trigger struct {
	// Inputs are as they were when it was last started, or saved.
	Inputs []storage.Input `json:"inputs"`
	// Outputs are the tables that it writes.
	Outputs []storage.Input `json:"outputs,omitempty"`
}

// TriggerOf returns a saved query's, or nil.
func TriggerOf(q catalog.SavedQuery) *Trigger {
	var trigger *Trigger
	_ = json.Unmarshal(q.Follows, &trigger) // Encode wrote it, or it is empty
	return trigger
}

// Encode gives the trigger as the catalog keeps it.
func (t *Trigger) Encode() json.RawMessage {
	data, _ := json.Marshal(t) // plain values
	return data
}

// Rules are what holds for a query that runs by itself when its tables change.
type Rules struct {
	Catalog *catalog.Catalog
	Storage *storage.Storage
}

// CheckAcyclic refuses to fill a table from tables that are filled from it. It leaves
// out the saved query with the id except, which is the one being judged.
func (r Rules) CheckAcyclic(ctx context.Context, target storage.Place, reads []storage.Place, except int64) error {
	saved, err := r.Catalog.SavedQueries(ctx)
	if err != nil {
		return err
	}
	saved = slices.DeleteFunc(saved, func(q catalog.SavedQuery) bool { return q.ID == except })
	visited := map[storage.Place]bool{}
	var follow func(path []string, reads []storage.Place) error
	follow = func(path []string, reads []storage.Place) error {
		for _, place := range reads {
			longer := append(slices.Clip(path), place.String())
			if place == target {
				return fault.New(fault.Invalid, "%s would be filled from itself: %s", target, strings.Join(longer, " reads "))
			}
			if visited[place] {
				continue
			}
			visited[place] = true
			feeding, err := r.feeding(ctx, place, saved)
			if err == nil {
				err = follow(longer, feeding)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
	return follow([]string{target.String()}, reads)
}

// feeding returns the tables whose changes change the one in a place.
func (r Rules) feeding(ctx context.Context, place storage.Place, saved []catalog.SavedQuery) ([]storage.Place, error) {
	table, err := r.Storage.Table(ctx, place)
	if err != nil && fault.KindOf(err) != fault.NotFound {
		return nil, err
	}
	if table.Definition != nil {
		return Places(place.Database, Direct(table.Definition.Inputs)), nil
	}
	var feeding []storage.Place
	for _, q := range saved {
		trigger := TriggerOf(q)
		if trigger != nil && slices.Contains(Places(q.Database, trigger.Outputs), place) {
			feeding = append(feeding, Places(q.Database, Direct(trigger.Inputs))...)
		}
	}
	return feeding, nil
}

// Direct returns the inputs that a query names itself. The others change when a view does.
func Direct(all []storage.Input) []storage.Input {
	return slices.DeleteFunc(slices.Clone(all), func(input storage.Input) bool { return input.Indirect })
}

// CheckAudience refuses to keep rows in a database that someone may read who may not read where they come from.
func (r Rules) CheckAudience(ctx context.Context, database string, reads []storage.Place) error {
	restrictions, err := r.Catalog.Restrictions(ctx)
	if err != nil {
		return err
	}
	if exposed := Exposed(restrictions, database, reads); exposed != "" {
		return fault.New(fault.Forbidden, "Database '%s' is restricted, and a derived table in '%s' would show its rows to others. "+
			"Keep the table in '%[1]s', or make it a view, which shows each reader only what they may read", exposed, database)
	}
	return nil
}

// Exposed returns a database among those read that has fewer readers than the given one, or "".
func Exposed(restrictions []catalog.Restriction, database string, reads []storage.Place) string {
	members := map[string][]int64{}
	for _, restriction := range restrictions {
		members[restriction.Database] = restriction.Members
	}
	readers, limited := members[database]
	for _, place := range reads {
		allowed, restricted := members[place.Database]
		outsider := slices.ContainsFunc(readers, func(id int64) bool { return !slices.Contains(allowed, id) })
		if restricted && (!limited || outsider) {
			return place.Database
		}
	}
	return ""
}
