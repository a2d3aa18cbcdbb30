package fake

import (
	"bytes"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

// The connector's tests prove little unless the store punishes careless queries.
func TestTheStoreIsAsAwkwardAsShopify(t *testing.T) {
	now := time.Date(2026, 11, 2, 12, 0, 0, 0, time.UTC)
	store := New(func() time.Time { return now })
	store.Add(
		Record{"id": ID("Order", 1)}, Record{"id": ID("Order", 2), "createdAt": now.Add(-time.Hour)}, Record{"id": ID("Customer", 1)},
		Record{"id": ID("Product", 1), "status": "DRAFT"}, Record{"id": ID("Location", 1), "isActive": false},
	)
	store.Configure(func(s *Settings) { s.IndexLag, s.Unapproved = time.Minute, []string{"Order.statusPageUrl"} })
	store.Add(Record{"id": ID("Order", 3)})

	for _, test := range []struct{ name, query, want string }{
		{"a late index", `{ ordersCount { count } }`, `"count":2`},
		{"a count's limit", `{ ordersCount(limit: 1) { precision } }`, "AT_LEAST"},
		{"an inclusive bound", `{ ordersCount(query: "created_at:>'2026-11-02T12:00:00Z'") { count } }`, `"count":1`},
		{"an unquoted time", `{ ordersCount(query: "created_at:>=2026-11-02T12:00:00Z") { count } }`, `"count":2`},
		{"an unknown filter", `{ ordersCount(query: "made_at:>'2030-01-01'") { count } }`, `"count":2`},
		{"a customer's whole day", `{ customersCount(query: "updated_at:>='2026-11-02T20:00:00Z'") { count } }`, `"count":1`},
		{"only active products", `{ productsCount { count } }`, `"count":0`},
		{"only active locations", `{ locations(first: 5) { nodes { id } } }`, `"nodes":[]`},
		{"an unknown field", `{ shop { motto } }`, "Cannot query field"},
		{"too large a page", `{ orders(first: 251) { nodes { id } } }`, "between 1 and 250"},
		{"a foreign cursor", `{ orders(first: 1, after: "e30x") { nodes { id } } }`, "Invalid cursor"},
		{"a null that spreads", `{ orders(first: 1) { nodes { id statusPageUrl } } }`, `{"errors":[{"message":"This app is not approved`},
		{"a connection's cost", `{ orders(first: 50) { nodes { app { id } } } }`, `"requestedQueryCost":16`},
	} {
		body, _ := json.Marshal(Query{Text: test.query})
		request := httptest.NewRequest(http.MethodPost, "/admin/api/"+Version+"/graphql.json", bytes.NewReader(body))
		request.Header = http.Header{"Content-Type": {"application/json"}, "X-Shopify-Access-Token": {AccessToken}}
		response := httptest.NewRecorder()
		store.ServeHTTP(response, request)
		if response.Code != http.StatusOK || !strings.Contains(response.Body.String(), test.want) {
			t.Errorf("%s: got %d %s, want %s", test.name, response.Code, response.Body, test.want)
		}
	}
}
