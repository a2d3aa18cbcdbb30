package shopify

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"sluice/connectors"
	"sluice/connectors/conformance"
	"sluice/connectors/option"
	"sluice/connectors/shopify/fake"
	"sluice/db/fault"
)

const day = 24 * time.Hour

var (
	epoch = conformance.Epoch
	// noon lies in the window that a shop starts with.
	noon = time.Date(2026, 11, 2, 12, 0, 0, 0, time.UTC)
)

// shop is a source and the fake store that it reads.
type shop struct {
	*conformance.Harness
	*fake.Store
}

func newShop(t *testing.T, options option.Values, records ...fake.Record) shop {
	return open(conformance.New(t, New()), options, records...)
}

func open(h *conformance.Harness, options option.Values, records ...fake.Record) shop {
	store := fake.New(h.Now)
	store.Add(records...)
	h.Serve(store)
	h.Set(option.Values{"store_name": fake.Name, "access_token": fake.AccessToken, "from_date": "2026-11-01", "to_date": "now"}.With(options))
	return shop{h, store}
}

var (
	allOrders         = option.Values{"target": "orders", "order_status": "any"}
	clientCredentials = option.Values{"access_token": "", "client_id": fake.ClientID, "client_secret": fake.ClientSecret}
	followingUpdates  = option.Values{"incremental": "true", "incremental_field": "updated_at"}
)

func made(typeName string, number int, at time.Time) fake.Record {
	return fake.Record{"id": fake.ID(typeName, int64(number)), "createdAt": at, "updatedAt": at}
}

// series returns records numbered from 1, a step apart.
func series(typeName string, count int, first time.Time, step time.Duration) []fake.Record {
	records := make([]fake.Record, count)
	for i := range records {
		records[i] = made(typeName, i+1, first.Add(time.Duration(i)*step))
	}
	return records
}

func upTo(last int) []int {
	numbers := make([]int, last)
	for i := range numbers {
		numbers[i] = i + 1
	}
	return numbers
}

func (s shop) revoke(revoked ...string) {
	s.Configure(func(c *fake.Settings) {
		c.Scopes = slices.DeleteFunc(c.Scopes, func(scope string) bool { return slices.Contains(revoked, scope) })
	})
}

func (s shop) onQuery(hook func(fake.Query)) {
	s.Configure(func(c *fake.Settings) { c.OnQuery = hook })
}

// onSecondPage acts once, before the first query that continues a list.
func (s shop) onSecondPage(act func()) {
	s.onQuery(func(query fake.Query) {
		if query.Variables["after"] != nil {
			s.onQuery(nil)
			act()
		}
	})
}

func (s shop) wantIDs(want ...int) {
	s.T.Helper()
	wantColumn(s.T, s.MustFetch().Lines, "id", want...)
}

// wantFault returns the remedies that the fault offers.
func (s shop) wantFault(kind fault.Kind, parts ...string) []fault.Remedy {
	s.T.Helper()
	_, err := s.Fetch(s.T.Context())
	if err == nil || fault.KindOf(err) != kind {
		s.T.Fatalf("got %v, want a fault of kind %d", err, kind)
	}
	wantLine(s.T, []string{err.Error()}, parts...)
	return fault.RemediesOf(err)
}

func wantColumn[V any](t testing.TB, lines conformance.Lines, name string, want ...V) {
	t.Helper()
	if got := lines.Column(t, name); len(got) != len(want) || fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("%s: got %v, want %v", name, got, want)
	}
}

func wantLine(t testing.TB, lines []string, parts ...string) {
	t.Helper()
	for _, line := range lines {
		if !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(line, part) }) {
			return
		}
	}
	t.Errorf("nothing in %q has all of %q", lines, parts)
}

// wantRows compares records with JSON objects, whatever the order of their keys.
func wantRows(t testing.TB, got conformance.Lines, want ...string) {
	t.Helper()
	canonical := func(lines conformance.Lines) string {
		encoded, _ := json.MarshalIndent(lines.Records(t), "", "")
		return strings.ReplaceAll(string(encoded), "\n", "")
	}
	if canonical(got) != canonical(want) {
		t.Errorf("got\n%s\nwant\n%s", canonical(got), canonical(want))
	}
}

func TestConformance(t *testing.T) {
	conformance.Suite{
		New: func() connectors.Connector { return &connector{sliceSize: 55} },
		Setup: func(h *conformance.Harness, records int) {
			lines := option.Values{"target": "order_line_items", "order_status": "any"}
			s := open(h, lines.With(clientCredentials))
			for i, order := range series("Order", records, noon.Add(-day), 30*time.Minute) {
				s.Add(order.With(fake.Record{"lineItems": []fake.Record{made("LineItem", i+1, noon)}}))
			}
		},
		Many: 110,
	}.Run(t)
}

func TestOptionsAreChecked(t *testing.T) {
	metafields := option.Values{"target": "metafields", "date_type": "created_at"}
	for _, test := range []struct {
		options option.Values
		want    string
	}{
		{option.Values{"store_name": "fern and kiln"}, "store_name: "},
		{option.Values{"store_name": "shop.example.com"}, "store_name: "},
		{option.Values{"access_token": ""}, "client_id: this is required"},
		{option.Values{"access_token": "", "client_id": "a"}, "client_secret: this is required with client_id"},
		{option.Values{"access_token": "", "password": "a"}, "apikey: this is required with password"},
		{clientCredentials.With(option.Values{"access_token": "a"}), "access_token: cannot be used together with client_id"},
		{option.Values{"from_date": ""}, "from_date: this is required"},
		{option.Values{"from_date": "2027-01-01"}, "from_date: this is in the future"},
		{option.Values{"to_date": "2026-11-01"}, "to_date: must be later"},
		{followingUpdates.With(option.Values{"target": "transactions"}), "incremental_field: "},
		{option.Values{"target": "metafields", "metafield_resource": "shop"}, "date_type: this is required"},
		{metafields, "metafield_resource: this is required"},
		{metafields.With(option.Values{"metafield_resource": "customer"}), "customer_ids: this is required"},
		{metafields.With(option.Values{"metafield_resource": "online store"}), "blog_ids: this is required"},
		{metafields.With(option.Values{"metafield_resource": "order", "order_objects": "draft order", "order_ids": "1"}), "draft_order_ids: this is required"},
		{metafields.With(option.Values{"metafield_resource": "product", "product_ids": "1, 2) {"}), "product_ids: "},
	} {
		s := newShop(t, allOrders.With(test.options))
		s.wantFault(fault.Invalid, test.want)
		if len(s.Requests()) > 0 {
			t.Errorf("%v reached the store", test.options)
		}
	}
}

func TestFormsAndConfigsStartDifferently(t *testing.T) {
	source := New().Spec().Source
	given := option.Values{"target": "orders", "from_date": "2026-11-01", "incremental": "true"}
	for want, values := range map[string]option.Values{
		"|||1|1h|7|1000|120000":                 given,
		"any|now|updated_at|1|1h|7|1000|120000": source.Presets().With(given),
	} {
		resolved, err := source.Resolve(values)
		var got []string
		for name := range strings.FieldsSeq("order_status to_date incremental_field fetch_days lookback retry_limit retry_initial_wait_msec max_retry_wait_msec") {
			got = append(got, resolved[name])
		}
		if err != nil || strings.Join(got, "|") != want {
			t.Errorf("got %v, %v; want %s", got, err, want)
		}
	}
}

func TestStoreNameDecidesTheAddress(t *testing.T) {
	for _, name := range []string{"fern-and-kiln", "Fern-and-Kiln.myshopify.com"} {
		run := &connectors.Run{Options: option.Values{"store_name": name}}
		if got := newClient(run, &new(connector).buckets).Origin; got != "https://fern-and-kiln.myshopify.com" {
			t.Errorf("%s gave %s", name, got)
		}
	}
}
