package shopify

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"sluice/db/record"
)

// searchTime is quoted, or Shopify would keep only the date.
func searchTime(t time.Time) string { return "'" + t.UTC().Format(time.RFC3339) + "'" }

func timeSearch(filter string, span record.Range) string {
	return and(filter+":>="+searchTime(span.Start), filter+":<"+searchTime(span.End))
}

// and joins the terms that are not empty.
func and(terms ...string) string {
	return strings.Join(slices.DeleteFunc(terms, func(term string) bool { return term == "" }), " AND ")
}

// count returns how many records a search should find, or 0 if Shopify does not say.
func (r *reader) count(ctx context.Context, search string) (int64, error) {
	if !r.counted {
		return 0, nil
	}
	got, err := r.ask(ctx, r.countRequest(search))
	if err != nil || len(got.warnings()) > 0 {
		return 0, err
	}
	return r.countIn(got), nil
}

func (r resource) countRequest(search string) request {
	variables := node{}
	if whole := and(search, r.everything); whole != "" {
		variables["search"] = whole
	}
	return request{
		query: func(scale) string {
			return "query($search: String) { " + r.field + "Count(query: $search, limit: null) { count } }"
		},
		variables: func(scale) node { return variables },
	}
}

func (r resource) countIn(got reply) int64 { return countOf(got.Data[r.field+"Count"]) }

// countOf reads a Count, and gives 0 for none.
func countOf(count any) int64 {
	number, _ := follow(count, "count").(json.Number)
	n, _ := number.Int64()
	return n
}
