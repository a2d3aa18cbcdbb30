package fake

import (
	"math"
	"strings"
	"time"

	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"
)

// bucket counts the points that are spent and not yet restored.
type bucket struct {
	used      float64
	at        time.Time
	throttled int
	// spent is all that queries have really cost.
	spent int
}

// Drain spends every point, as another program with the same app might.
func (s *Store) Drain() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.bucket.used, s.bucket.at = s.settings.Capacity, s.now()
}

// Throttled returns how many queries were refused for want of points.
func (s *Store) Throttled() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.bucket.throttled
}

// Spent returns the points that all queries so far have cost.
func (s *Store) Spent() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.bucket.spent
}

// charge takes a query's requested cost from the bucket, or returns the refusal.
func (s *Store) charge(requested int) *reply {
	if limit := s.settings.MaxQueryCost; requested > limit {
		problem := coded("MAX_COST_EXCEEDED", "Query cost is %d, which exceeds the single query max cost limit (%d).", requested, limit)
		problem.Extensions["cost"], problem.Extensions["maxCost"] = requested, limit
		return &reply{Errors: gqlerror.List{problem}}
	}
	now := s.now()
	s.bucket.used, s.bucket.at = max(0, s.bucket.used-now.Sub(s.bucket.at).Seconds()*s.settings.RestoreRate), now
	const rounding = 1e-3
	if s.bucket.used+float64(requested) > s.settings.Capacity+rounding {
		s.bucket.throttled++
		return &reply{Errors: gqlerror.List{coded("THROTTLED", "Throttled")}, Extensions: s.costReport(requested, nil)}
	}
	s.bucket.used += float64(requested)
	return nil
}

func (s *Store) costReport(requested int, actual any) map[string]any {
	return map[string]any{"cost": map[string]any{
		"requestedQueryCost": requested, "actualQueryCost": actual,
		"throttleStatus": map[string]float64{
			"maximumAvailable": s.settings.Capacity, "restoreRate": s.settings.RestoreRate,
			"currentlyAvailable": math.Floor(s.settings.Capacity - s.bucket.used),
		},
	}}
}

// cost prices selections, given how many nodes each connection or lookup has.
// An object costs 1, and a connection its node times a logarithm of its size.
func (e *execution) cost(selections ast.SelectionSet, size func(*ast.Field) int) int {
	total := 0
	for _, field := range fieldsOf(selections, nil) {
		inner := e.cost(field.SelectionSet, size)
		switch {
		case len(field.SelectionSet) == 0, field.Name == "pageInfo":
		case isConnection(field) && size(field) == 0:
			total += 2
		case isConnection(field):
			total += 2 + inner*int(2*math.Log(float64(max(2, size(field)))))
		case field.Arguments.ForName("ids") != nil:
			total += (1 + inner) * size(field)
		default:
			total += 1 + inner
		}
	}
	return total
}

func (e *execution) askedFor(field *ast.Field) int {
	given := e.arguments(field)
	return given.number("first") + len(given.list("ids"))
}

func isConnection(field *ast.Field) bool {
	return strings.HasSuffix(field.Definition.Type.Name(), "Connection")
}
