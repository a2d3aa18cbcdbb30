package fake

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/vektah/gqlparser/v2/ast"
)

var (
	searchTerm = regexp.MustCompile(`(\w+):(<=|>=|<|>)?('[^']*'|"[^"]*"|\S+)`)
	shopZone   = time.FixedZone("shop", -5*60*60)
	timeFields = map[string]string{"created_at": "createdAt", "customer_date": "createdAt", "updated_at": "updatedAt"}
)

type filter func(Record) bool

// search returns the current records whose indexed versions match a field's arguments.
func (e *execution) search(field *ast.Field, parent Record) []hit {
	given := e.arguments(field)
	typeName := listed[strings.TrimSuffix(field.Name, "Count")]
	filters := append(e.parse(field.Name, typeName, given.text("query")), func(r Record) bool {
		location, _ := r["location"].(Record)
		return location.id() == parent.id() &&
			(r["isActive"] != false || given["includeInactive"] == true) &&
			(r["isFulfillmentService"] != true || given["includeLegacy"] == true)
	})
	sortField, now := timeFields[strings.ToLower(given.text("sortKey"))], e.now()
	var hits []hit
	for id, entry := range e.entries {
		indexed := entry.indexed(now)
		if indexed.typeName() == typeName && !e.hides(indexed) && !slices.ContainsFunc(filters, func(f filter) bool { return !f(indexed) }) {
			hits = append(hits, hit{place{Rank: indexed.time(sortField).Unix(), ID: id}, entry.current})
		}
	}
	slices.SortFunc(hits, func(a, b hit) int { return a.compare(b.place) })
	return hits
}

// parse reads terms that are joined by AND, or ids that are joined by OR. A term
// that it does not know is ignored.
func (e *execution) parse(field, typeName, query string) []filter {
	if typeName == "Product" && !strings.Contains(query, "status:") {
		query += " status:active"
	}
	var filters []filter
	ids := map[string]bool{}
	for _, term := range searchTerm.FindAllStringSubmatch(query, -1) {
		name, comparator, value := term[1], term[2], term[3]
		var known filter
		switch {
		case name == "id" && !e.settings.IgnoresIDs:
			ids["gid://shopify/"+typeName+"/"+value] = true
			continue
		case name == "status":
			known = statusFilter(typeName, strings.Split(value, ","))
		case slices.Contains(e.settings.Filters[field], name):
			known = timeFilter(timeFields[name], comparator, value, typeName == "Customer" && name == "updated_at")
		}
		if known == nil {
			e.warnings = append(e.warnings, map[string]string{"field": name, "message": "Invalid search field for this query."})
			continue
		}
		filters = append(filters, known)
	}
	if len(ids) > 0 {
		filters = append(filters, func(r Record) bool { return ids[r.id()] })
	}
	return filters
}

func statusFilter(typeName string, wanted []string) filter {
	if typeName == "Product" {
		return func(r Record) bool {
			return slices.Contains(wanted, strings.ToLower(cmp.Or(r.text("status"), "ACTIVE")))
		}
	}
	if typeName != "Order" {
		return nil
	}
	return map[string]filter{
		"open":      func(r Record) bool { return r["closedAt"] == nil && r["cancelledAt"] == nil },
		"closed":    func(r Record) bool { return r["closedAt"] != nil },
		"cancelled": func(r Record) bool { return r["cancelledAt"] != nil },
	}[wanted[0]]
}

// timeFilter takes every bound as inclusive. An unquoted one loses its time of
// day; it then stands, as any does with wholeDays, for a day in the shop's zone.
func timeFilter(field, comparator, value string, wholeDays bool) filter {
	unquoted := strings.Trim(value, `'"`)
	first, err := time.Parse(time.RFC3339, unquoted)
	if err != nil || unquoted == value {
		date, _, _ := strings.Cut(unquoted, "T")
		if first, err = time.ParseInLocation(time.DateOnly, date, shopZone); err != nil {
			return nil
		}
		wholeDays = true
	}
	last := first
	if wholeDays {
		year, month, day := first.In(shopZone).Date()
		first = time.Date(year, month, day, 0, 0, 0, 0, shopZone)
		last = first.Add(24*time.Hour - time.Second)
	}
	return func(r Record) bool {
		at := r.time(field)
		return (strings.HasPrefix(comparator, "<") || !at.Before(first)) && (strings.HasPrefix(comparator, ">") || !at.After(last))
	}
}
