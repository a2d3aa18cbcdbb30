package fake

import (
	"slices"
	"time"
)

// Identity says whose record it is. An anonymous profile has no CustomID.
type Identity struct {
	ProfileID, CustomID, InstallationID string
}

// Profile is a record of an ATTRIBUTES export.
type Profile struct {
	Identity
	// Attributes are named as in a request: native ones start with $.
	Attributes map[string]any
	Segments   []string
}

// Event is a record of an EVENTS export.
type Event struct {
	Identity
	At                       time.Time
	Type, Orchestration, URL string
}

// Reachability is a record of a REACHABILITY export.
type Reachability struct {
	Identity
	At              time.Time
	Channel, Reason string
}

// AddProfiles adds to the exports that are ordered from now on.
func (s *Service) AddProfiles(profiles ...Profile) { add(s, &s.data.profiles, profiles) }

// AddEvents adds to the exports that are ordered from now on.
func (s *Service) AddEvents(events ...Event) { add(s, &s.data.events, events) }

// AddChanges adds to the exports that are ordered from now on.
func (s *Service) AddChanges(changes ...Reachability) { add(s, &s.data.changes, changes) }

func add[T any](s *Service, list *[]T, items []T) {
	s.mu.Lock()
	defer s.mu.Unlock()
	*list = append(*list, items...)
}

type data struct {
	profiles  []Profile
	events    []Event
	changes   []Reachability
	generated Generated
	// demo adds what happens to the people of the demo.
	demo bool
}

func (d data) hasSegment(code string) bool {
	return (d.generated.Profiles > 0 && code == GeneratedSegment) ||
		slices.ContainsFunc(d.profiles, func(p Profile) bool { return slices.Contains(p.Segments, code) })
}

// selection is the candidates for an export; at returns nil for one that the
// request leaves out.
type selection struct {
	count int
	at    func(i int) any
}

func (d data) selection(r request) selection {
	if d.demo && r.Type != "ATTRIBUTES" {
		d.events, d.changes = demoEvents(r.from, r.to), demoChanges(r.from, r.to)
	}
	switch r.Type {
	case "ATTRIBUTES":
		return selectFrom(d.profiles, d.generated.Profiles, d.generated.profile, r.profile)
	case "EVENTS":
		first, count := ticks(r.from, r.to, d.generated.EventEvery)
		return selectFrom(d.events, count, func(i int) Event { return d.generated.event(first + int64(i)) }, r.event)
	default:
		first, count := ticks(r.from, r.to, d.generated.ChangeEvery)
		return selectFrom(d.changes, count, func(i int) Reachability { return d.generated.change(first + int64(i)) }, r.change)
	}
}

func selectFrom[T any](added []T, generated int, generate func(int) T, render func(T) any) selection {
	return selection{count: len(added) + generated, at: func(i int) any {
		if i < len(added) {
			return render(added[i])
		}
		return render(generate(i - len(added)))
	}}
}

type identifiers struct {
	ProfileID       string   `json:"profile_id,omitempty"`
	CustomID        string   `json:"custom_id,omitempty"`
	InstallationID  string   `json:"installation_id,omitempty"`
	InstallationIDs []string `json:"installation_ids,omitempty"`
}

func (r request) identify(who Identity) identifiers {
	shown := identifiers{ProfileID: who.ProfileID}
	if slices.Contains(r.Identifiers, "custom_id") {
		shown.CustomID = who.CustomID
	}
	if slices.Contains(r.Identifiers, "installation_id") {
		shown.InstallationID = who.InstallationID
	}
	if slices.Contains(r.Identifiers, "installation_ids") && who.InstallationID != "" {
		shown.InstallationIDs = []string{who.InstallationID}
	}
	return shown
}

func (r request) profile(p Profile) any {
	if r.Filter != nil && !slices.Contains(p.Segments, r.Filter.Segment) {
		return nil
	}
	shown := map[string]any{}
	for _, name := range r.Attributes {
		if value, ok := p.Attributes[name]; ok {
			shown[name] = value
		}
	}
	return struct {
		Identifiers identifiers    `json:"identifiers"`
		Attributes  map[string]any `json:"attributes"`
	}{r.identify(p.Identity), shown}
}

type logRecord struct {
	Identifiers   identifiers `json:"identifiers"`
	Date          time.Time   `json:"event_date"`
	Type          string      `json:"event_type,omitempty"`
	Orchestration string      `json:"orchestration_id,omitempty"`
	URL           string      `json:"url,omitempty"`
	Channel       string      `json:"channel,omitempty"`
	Reasons       []string    `json:"reasons,omitempty"`
}

// covers includes both ends, the reading that would double rows.
func (r request) covers(at time.Time) bool { return !at.Before(r.from) && !at.After(r.to) }

func (r request) event(e Event) any {
	if !r.covers(e.At) || !slices.Contains(r.Events, e.Type) || (r.Orchestrations != nil && !slices.Contains(r.Orchestrations, e.Orchestration)) {
		return nil
	}
	return logRecord{Identifiers: r.identify(e.Identity), Date: e.At.UTC(), Type: e.Type, Orchestration: e.Orchestration, URL: e.URL}
}

func (r request) change(c Reachability) any {
	if !r.covers(c.At) || !slices.Contains(r.Channels, c.Channel) {
		return nil
	}
	return logRecord{Identifiers: r.identify(c.Identity), Date: c.At.UTC(), Channel: c.Channel, Reasons: []string{c.Reason}}
}
