package erase

import (
	"bytes"
	"context"
	"crypto/rand"
	"slices"
	"sync"
	"time"

	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/db/person"
	"sluice/jobs/load/filter"
	"sluice/jobs/team/access"
)

// keyName is that of the hash key among a request's secrets. The key is sealed like any
// secret, so it outlives a change of the secret key, and a backup alone cannot test a guess.
const keyName = "hash_key"

// keyOf opens a request's key.
func (s *Service) keyOf(request catalog.Erasure) (person.Key, error) {
	secrets, err := s.Box.Open(request.Secrets)
	if err != nil {
		return "", fault.New(fault.Conflict, "Erasure request %d was made under another secret key, so the person could not be kept out. "+
			"Put that key back, or have an admin lift the request and erase the person again", request.ID)
	}
	return person.Key(secrets[keyName]), nil
}

// prepareRequest hashes the order's identifiers. The same order again takes up its earlier request.
func (r *run) prepareRequest(ctx context.Context, actor access.Actor) error {
	earlier, err := r.Catalog.Erasures(ctx)
	if err != nil {
		return err
	}
	r.request = catalog.Erasure{
		Token: rand.Text(), AskedBy: actor.Email, AskedAt: r.Clock.Now(), Places: []string{},
		Treatment: person.Treatment{Redact: r.order.Redact, Blank: r.order.Blank, Except: actor.Closed},
		Secrets:   r.Box.Seal(map[string]string{keyName: rand.Text() + rand.Text()}),
	}
	// Requests share their key, so that a load hashes each value once.
	if i := slices.IndexFunc(earlier, func(e catalog.Erasure) bool { return r.Box.Opens(e.Secrets) }); i >= 0 {
		r.request.Secrets = earlier[i].Secrets
	}
	key, err := r.keyOf(r.request)
	if err != nil {
		return err
	}
	if r.filterKey, err = r.Catalog.HashKey(ctx); err != nil {
		return err
	}
	for _, identifier := range r.order.Identifiers {
		r.request.Rules = append(r.request.Rules, r.rulesFor(key, identifier)...)
	}
	if i := slices.IndexFunc(earlier, r.repeats); i >= 0 {
		rules := r.request.Rules
		r.request, r.resumed = earlier[i], earlier[i].FinishedAt.IsZero()
		r.request.Rules = rules
	}
	return nil
}

// rulesFor finds an identifier as it is, and in a column that a load has hashed.
func (r *run) rulesFor(key person.Key, identifier person.Identifier) []person.Rule {
	rules := []person.Rule{key.Rule(identifier, r.request.Treatment)}
	for _, spelling := range identifier.Spellings() {
		hashed := key.Rule(person.Identifier{Scope: identifier.Scope, Value: filter.Hashed(r.filterKey, spelling)}, r.request.Treatment)
		// The hash of a short value is as common as the value.
		hashed.Telling = identifier.Telling()
		rules = append(rules, hashed)
	}
	return rules
}

// repeats reports whether a request that is in force already asks for all that this one does.
func (r *run) repeats(earlier catalog.Erasure) bool {
	a, b := r.request.Treatment, earlier.Treatment
	if a.Redact != b.Redact || !slices.Equal(a.Blank, b.Blank) || !slices.Equal(a.Except, b.Except) {
		return false
	}
	for _, rule := range r.request.Rules {
		if !slices.ContainsFunc(earlier.Rules, func(kept person.Rule) bool { return kept.Scope == rule.Scope && bytes.Equal(kept.Hash, rule.Hash) }) {
			return false
		}
	}
	return true
}

// record stores the request as unfinished.
func (r *run) record(ctx context.Context) error {
	r.notePlaces()
	r.recorded, r.request.FinishedAt = true, time.Time{}
	if r.request.ID != 0 {
		return r.Catalog.NoteErasure(ctx, r.request)
	}
	return r.Catalog.PutErasures(ctx, &r.request)
}

// listCache spares each load from reading the list again.
type listCache struct {
	mu    sync.Mutex
	stamp string
	list  *person.List
}

// List returns the people whom loads must leave out. It is nil while there has been none.
func (s *Service) List(ctx context.Context) (*person.List, error) {
	s.cache.mu.Lock()
	defer s.cache.mu.Unlock()
	stamp, err := s.Catalog.ErasureStamp(ctx)
	if err != nil || stamp == s.cache.stamp {
		return s.cache.list, err
	}
	requests, err := s.Catalog.Erasures(ctx)
	if err != nil {
		return nil, err
	}
	list, err := s.listOf(requests)
	if err != nil {
		return nil, err
	}
	s.cache.stamp, s.cache.list = stamp, list
	return list, nil
}

func (s *Service) listOf(requests []catalog.Erasure) (*person.List, error) {
	var rules []person.Rule
	keys := map[string]person.Key{}
	for _, request := range requests {
		key, opened := keys[string(request.Secrets)]
		if !opened {
			var err error
			if key, err = s.keyOf(request); err != nil {
				return nil, err
			}
			keys[string(request.Secrets)] = key
		}
		for _, rule := range request.Rules {
			rule.Key, rule.Treatment = key, request.Treatment
			rules = append(rules, rule)
		}
	}
	return person.NewList(rules), nil
}

// Request is an erasure as an admin sees it.
type Request struct {
	ID      int64     `json:"id"`
	AskedBy string    `json:"asked_by"`
	AskedAt time.Time `json:"asked_at"`
	// Scopes says where its identifiers count, with "" for everywhere.
	Scopes []string `json:"scopes"`
	Redact bool     `json:"redact"`
	Blank  []string `json:"blank,omitempty"`
	Tables []string `json:"tables"`
	Rows   int64    `json:"rows"`
	State  State    `json:"state"`
}

// State is how a request stands.
type State string

const (
	InForce State = "in force"
	// Unfinished requests were cut short. They already keep the person out of loads.
	Unfinished State = "unfinished"
	Lifted     State = "lifted"
)

// Requests lists them newest first. With an identifier it lists only those that have it.
func (s *Service) Requests(ctx context.Context, actor access.Actor, identifier string) ([]Request, error) {
	if err := actor.May(access.Administer, access.Object{}); err != nil {
		return nil, err
	}
	stored, err := s.Catalog.Erasures(ctx)
	requests := []Request{}
	for _, e := range stored {
		if identifier != "" && !s.has(e, person.Parse(identifier)) {
			continue
		}
		request := Request{
			ID: e.ID, AskedBy: e.AskedBy, AskedAt: e.AskedAt, Redact: e.Treatment.Redact, Blank: e.Treatment.Blank,
			Scopes: []string{}, Tables: e.Places, Rows: e.Rows, State: InForce,
		}
		for _, rule := range e.Rules {
			if !slices.Contains(request.Scopes, rule.String()) {
				request.Scopes = append(request.Scopes, rule.String())
			}
		}
		switch {
		case !e.LiftedAt.IsZero():
			request.State = Lifted
		case e.FinishedAt.IsZero():
			request.State = Unfinished
		}
		requests = append(requests, request)
	}
	return requests, err
}

func (s *Service) has(request catalog.Erasure, identifier person.Identifier) bool {
	key, err := s.keyOf(request)
	hash := key.Rule(identifier, person.Treatment{}).Hash
	return err == nil && slices.ContainsFunc(request.Rules, func(rule person.Rule) bool { return bytes.Equal(rule.Hash, hash) })
}

// Lift lets loads bring a request's person again. What was erased does not come back by itself.
func (s *Service) Lift(ctx context.Context, actor access.Actor, id int64) error {
	if err := actor.May(access.Administer, access.Object{}); err != nil {
		return err
	}
	return s.Catalog.LiftErasure(ctx, id, s.Clock.Now())
}

// Reapply adds another catalog's requests to a restored one, and carries out those that its
// data has not seen. It returns their number. One whose key cannot be opened stays unfinished.
func (s *Service) Reapply(ctx context.Context, carried []catalog.Erasure) (int, error) {
	own, err := s.Catalog.Erasures(ctx)
	if err != nil {
		return 0, err
	}
	finished := map[string]time.Time{}
	for _, request := range own {
		finished[request.Token] = request.FinishedAt
	}
	var added []*catalog.Erasure
	var owed []catalog.Erasure
	for i := range slices.Backward(carried) {
		request := &carried[i]
		request.FinishedAt = finished[request.Token]
		added = append(added, request)
	}
	if err := s.Catalog.PutErasures(ctx, added...); err != nil {
		return 0, err
	}
	all, err := s.Catalog.Erasures(ctx)
	for _, request := range all {
		if request.FinishedAt.IsZero() && s.Box.Opens(request.Secrets) {
			owed = append(owed, request)
		}
	}
	if err != nil || len(owed) == 0 {
		return 0, err
	}
	return len(owed), s.carryOut(ctx, owed)
}

// carryOut erases by the hashes alone. Derived tables are rebuilt when Sluice next runs.
func (s *Service) carryOut(ctx context.Context, requests []catalog.Erasure) (err error) {
	r := &run{Service: s}
	if r.list, err = s.listOf(requests); err != nil {
		return err
	}
	if err := r.eraseRows(ctx); err != nil {
		return err
	}
	found, err := r.findCopies(ctx)
	if err != nil {
		return err
	}
	if err := r.removeCopies(ctx, found); err != nil {
		return err
	}
	if err := r.scrub(ctx); err != nil {
		return err
	}
	for _, request := range requests {
		request.FinishedAt = s.Clock.Now()
		if err := s.Catalog.NoteErasure(ctx, request); err != nil {
			return err
		}
	}
	return nil
}
