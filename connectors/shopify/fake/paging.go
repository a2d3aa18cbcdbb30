package fake

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/vektah/gqlparser/v2/ast"
)

// hit is a record at its place in a list.
type hit struct {
	place
	record Record
}

// place orders a list by a rank, such as a time, and then by id.
type place struct {
	Rank int64
	ID   string
}

func (p place) compare(other place) int {
	return cmp.Or(cmp.Compare(p.Rank, other.Rank), cmp.Compare(len(p.ID), len(other.ID)), cmp.Compare(p.ID, other.ID))
}

func inOrder(records []Record) []hit {
	hits := make([]hit, len(records))
	for i, record := range records {
		hits[i] = hit{place{Rank: int64(i)}, record}
	}
	return hits
}

// cursor is good only for the list that gave it.
type cursor struct {
	List  string
	After place
	Depth int
}

func (e *execution) page(field *ast.Field, parent Record, hits []hit) (any, error) {
	given := e.arguments(field)
	first := given.number("first")
	if first < 1 || first > largestList {
		return nil, fmt.Errorf("first must be between 1 and %d", largestList)
	}
	list := fmt.Sprint(parent.id(), field.Name, given["query"], given["sortKey"], given["reverse"])
	at := cursor{List: list}
	if after := given.text("after"); after != "" {
		decoded, err := base64.StdEncoding.DecodeString(after)
		if err != nil || json.Unmarshal(decoded, &at) != nil || at.List != list {
			return nil, errors.New("Invalid cursor for current pagination sort.")
		}
		hits = slices.DeleteFunc(hits, func(h hit) bool { return h.compare(at.After) <= 0 })
	}
	info := Record{"hasNextPage": len(hits) > first}
	var nodes []Record
	for _, h := range hits[:min(first, len(hits))] {
		nodes, at.After = append(nodes, h.record), h.place
	}
	at.Depth += len(nodes)
	if at.Depth > e.settings.PagingLimit {
		return nil, fmt.Errorf("Pagination is limited to %d objects.", e.settings.PagingLimit)
	}
	if len(nodes) > 0 {
		encoded, _ := json.Marshal(at) // plain fields always encode
		info["endCursor"] = base64.StdEncoding.EncodeToString(encoded)
	}
	e.returned[field] = max(e.returned[field], len(nodes))
	return Record{"nodes": nodes, "pageInfo": info}, nil
}
