// Package fake is a Shopify store in memory, for tests and the demo. It parses
// and executes GraphQL queries, and is as awkward as the real Admin API.
package fake

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// The credentials that every store accepts.
const (
	Name         = "fern-and-kiln"
	AccessToken  = "shpat_0f3c9a7be2d14c58"
	ClientID     = "5c1e77ab90d2"
	ClientSecret = "shpss_8d41b6e07a2f4c93"
)

// Version is the one API version that a store knows.
const Version = "2026-10"

// ShopID is the id of the record that holds the shop's own metafields.
const ShopID = "gid://shopify/Shop/1"

// Record is an object under its GraphQL field names. Times are time.Time, and
// lists and connections of objects are []Record. A field that is left out is
// null, or its type's zero where the schema forbids null.
type Record map[string]any

// Settings say how a store behaves.
type Settings struct {
	Scopes []string
	// Unapproved lists protected data that the app may not read: a type such as
	// "Order", or a field such as "MailingAddress.zip".
	Unapproved []string
	// Capacity and RestoreRate describe the bucket of query cost points.
	Capacity, RestoreRate float64
	MaxQueryCost          int
	// PagingLimit is how many records of one search can be reached.
	PagingLimit int
	TokenLife   time.Duration
	// IndexLag is how long a write takes to show in searches.
	IndexLag time.Duration
	// Filters lists the time filters that each root field knows. Others are ignored.
	Filters map[string][]string
	// IgnoresIDs makes a search by id an unknown filter.
	IgnoresIDs bool
	// AnswersAs is the API version that replies name.
	AnswersAs string
	// OnQuery, if set, is called before each query, and may change the store.
	OnQuery func(Query)
}

// Query is the body of a GraphQL request.
type Query struct {
	Text      string         `json:"query"`
	Variables map[string]any `json:"variables"`
}

// Store is an http.Handler for one store's Admin API.
type Store struct {
	now func() time.Time

	mu       sync.Mutex
	settings Settings
	entries  map[string]*entry
	// tokens holds when each exchanged token expires.
	tokens map[string]time.Time
	bucket bucket
}

// entry is a record and what the search index knows of it.
type entry struct {
	current Record
	writes  []write
}

type write struct {
	record    Record
	indexedAt time.Time
}

// New returns an empty store on a Standard plan, whose app may read everything.
func New(now func() time.Time) *Store {
	times := []string{"created_at", "updated_at"}
	s := &Store{now: now, entries: map[string]*entry{}, tokens: map[string]time.Time{}, settings: Settings{
		Scopes: []string{
			"read_all_orders", "read_content", "read_customers", "read_draft_orders",
			"read_inventory", "read_locations", "read_orders", "read_products",
		},
		Capacity: 2000, RestoreRate: 100, MaxQueryCost: 1000, PagingLimit: math.MaxInt, TokenLife: 24 * time.Hour, AnswersAs: Version,
		Filters: map[string][]string{
			"products": times, "productsCount": times, "orders": times, "ordersCount": times, "inventoryItems": times,
			"inventoryLevels": times, "customers": {"customer_date", "updated_at"}, "customersCount": times,
			"abandonedCheckouts": times, "abandonedCheckoutsCount": times,
		},
	}}
	s.Add(Record{"id": ShopID, "name": "Fern & Kiln", "myshopifyDomain": Name + ".myshopify.com", "ianaTimezone": "America/New_York"})
	return s
}

// Configure changes the settings.
func (s *Store) Configure(change func(*Settings)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.settings)
}

// Add stores records, each of the type that its id names. Times of creation
// and update default to the present and to the creation.
func (s *Store) Add(records ...Record) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, given := range records {
		record := Record{"createdAt": s.now()}.With(given)
		s.write(Record{"updatedAt": record["createdAt"]}.With(record))
	}
}

// Edit lays changes over a record and moves its updatedAt to the present.
func (s *Store) Edit(id string, changes Record) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.write(s.entries[id].current.With(Record{"updatedAt": s.now()}).With(changes))
}

// Delete removes a record without a trace.
func (s *Store) Delete(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.entries, id)
}

func (s *Store) write(record Record) {
	e := s.entries[record.id()]
	if e == nil {
		e = &entry{}
		s.entries[record.id()] = e
	}
	e.current = record
	e.writes = append(e.writes, write{record: record, indexedAt: s.now().Add(s.settings.IndexLag)})
}

// indexed returns the record as searches see it, or nil if they do not yet.
func (e *entry) indexed(now time.Time) Record {
	for _, w := range slices.Backward(e.writes) {
		if !w.indexedAt.After(now) {
			return w.record
		}
	}
	return nil
}

// ID returns the GraphQL id of a record.
func ID(typeName string, number int64) string {
	return "gid://shopify/" + typeName + "/" + strconv.FormatInt(number, 10)
}

// Money returns a MoneyBag of US dollars.
func Money(amount string) Record {
	dollars := Record{"amount": amount, "currencyCode": "USD"}
	return Record{"shopMoney": dollars, "presentmentMoney": dollars}
}

// With returns a copy of the record with changes laid over it.
func (r Record) With(changes Record) Record {
	merged := maps.Clone(r)
	maps.Copy(merged, changes)
	return merged
}

func (r Record) id() string { return r.text("id") }

// typeName comes from the id or, in an object without one, from __typename.
func (r Record) typeName() string {
	if name, _, ok := strings.Cut(strings.TrimPrefix(r.id(), "gid://shopify/"), "/"); ok {
		return name
	}
	return r.text("__typename")
}

func (r Record) text(field string) string {
	value, _ := r[field].(string)
	return value
}

func (r Record) time(field string) time.Time {
	value, _ := r[field].(time.Time)
	return value.Truncate(time.Second)
}

func (r Record) list(field string) []Record {
	value, _ := r[field].([]Record)
	return value
}
