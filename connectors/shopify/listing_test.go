package shopify

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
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

var orderTables = []string{"orders", "order_line_items", "transactions", "refunds", "refund_line_items", "fulfillments"}

// newStore is a source of many tables.
func newStore(t testing.TB, options option.Values, records ...fake.Record) shop {
	s := open(conformance.New(t, New()), nil, records...)
	delete(s.Options, "from_date")
	delete(s.Options, "to_date")
	s.Set(options)
	return s
}

func (s shop) listing() connectors.Listing {
	s.T.Helper()
	listing, err := s.ListTables(s.T.Context())
	if err != nil {
		s.T.Fatal(err)
	}
	return listing
}

// tables returns a harness for each table that can be read.
func (s shop) tables() map[string]*conformance.Harness {
	tables := map[string]*conformance.Harness{}
	for _, table := range s.listing().Tables {
		if table.Unavailable == "" {
			tables[table.Name] = s.ForTable(table)
		}
	}
	return tables
}

// readOrders runs the joint reading.
func (s shop) readOrders(tables map[string]*conformance.Harness) (map[string]conformance.Output, error) {
	var joint []*conformance.Harness
	for _, name := range orderTables {
		joint = append(joint, tables[name])
	}
	outputs, err := s.FetchTogether(s.T.Context(), joint...)
	named := map[string]conformance.Output{}
	for i, output := range outputs {
		named[orderTables[i]] = output
	}
	return named, err
}

// sync reads every table.
func (s shop) sync(tables map[string]*conformance.Harness) map[string]conformance.Output {
	s.T.Helper()
	outputs, err := s.readOrders(tables)
	if err != nil {
		s.T.Fatal(err)
	}
	for name, table := range tables {
		if !slices.Contains(orderTables, name) {
			outputs[name] = table.MustFetch()
		}
	}
	return outputs
}

func TestAStoreListsItsTablesWithNothingTyped(t *testing.T) {
	s := newStore(t, nil, sampleStore...)
	s.revoke("read_locations", "read_customers")
	listing := s.listing()
	var got []string
	for _, table := range listing.Tables {
		got = append(got, strings.Join(strings.Fields(fmt.Sprintln(table.Name, table.Method, table.Reading, table.Rows, table.Unavailable)), " "))
	}
	want := []string{
		"orders changes orders 1", "order_line_items changes orders 0", "transactions changes orders 0", "refunds changes orders 0",
		"refund_line_items changes orders 0", "fulfillments changes orders 0", "abandoned_checkouts changes 1",
		"customers changes 0 The app lacks the read_customers scope.", "products changes 1", "product_variants whole 0", "inventory_items whole 0",
		"inventory_levels whole 0 The app lacks the read_locations scope.", "locations whole 0 The app lacks the read_locations scope.",
		"shop_metafields whole 0", "product_metafields whole 0", "customer_metafields whole 0 The app lacks the read_customers scope.",
		"order_metafields whole 0",
	}
	if !slices.Equal(got, want) || listing.Timezone != "America/New_York" {
		t.Errorf("got the zone %s and\n%s", listing.Timezone, strings.Join(got, "\n"))
	}
}

func TestEachTableHasTheRowsOfItsTarget(t *testing.T) {
	s := newStore(t, nil, sampleStore...)
	outputs := s.sync(s.tables())
	for name, want := range rowsOfSampleStore {
		if name == "transactions" {
			want = `{"order_updated_at":"2026-11-02T12:00:00Z",` + want[1:]
		}
		wantRows(t, outputs[strings.TrimPrefix(name, "inventory/")].Lines, want)
	}
}

func TestAFailingTableLeavesTheRestOfItsReading(t *testing.T) {
	for want, spoil := range map[string]func(shop){
		"not approved": func(s shop) { s.Configure(func(c *fake.Settings) { c.Unapproved = []string{"Order.email"} }) },
		"more digits":  func(s shop) { s.Add(sampleOrder.With(object{"totalPriceSet": fake.Money("12345678901234567.89")})) },
	} {
		s := newStore(t, nil, sampleOrder)
		spoil(s)
		outputs, err := s.readOrders(s.tables())
		wantLine(t, []string{fmt.Sprint(err)}, want)
		for name, output := range outputs {
			if failed := output.Cursor == nil; failed != (name == "orders") || !failed && len(output.Lines) != 1 {
				t.Errorf("%s: %s has %d rows and the cursor %v", want, name, len(output.Lines), output.Cursor)
			}
		}
	}
}

func TestTablesWithOtherOptionsOrCursorsGetTheirOwnRows(t *testing.T) {
	s := newStore(t, nil, sampleOrder)
	tables := s.tables()
	s.sync(tables)
	s.Add(made("Order", 2, s.Now()).With(object{"closedAt": s.Now(), "lineItems": objects{made("LineItem", 7, noon)}}))
	s.Clock.Advance(time.Minute)
	tables["refunds"].Cursor = nil
	tables["orders"].Set(option.Values{"order_status": "open"})
	outputs := s.sync(tables)
	wantColumn[int](t, outputs["orders"].Lines, "id")
	wantColumn(t, outputs["order_line_items"].Lines, "id", 7)
	wantColumn(t, outputs["refunds"].Lines, "id", 61)
	wantColumn[int](t, outputs["fulfillments"].Lines, "id")
}

func TestOnlyACompleteListingIsPromised(t *testing.T) {
	for want, spoil := range map[string]func(shop){
		"old orders look deleted": func(s shop) { s.revoke("read_all_orders") },
		"fewer orders than it counts": func(s shop) {
			s.Inject(conformance.Between(4, 4, conformance.Answer(http.StatusOK, `{"data":{"orders":{"nodes":[],"pageInfo":{"hasNextPage":false}}}}`)))
		},
	} {
		s := newShop(t, allOrders.With(followingUpdates), sampleOrder)
		s.FollowDeletes = true
		spoil(s)
		if output := s.MustFetch(); output.Listed != nil || len(output.Lines) != 1 {
			t.Errorf("%s: got %d rows and a listing of %v", want, len(output.Lines), output.Listed)
		}
		wantLine(t, s.Logs, want)
	}
}

func TestEveryTargetListsWhatStillExists(t *testing.T) {
	for name := range rowsOfSampleStore {
		s := newShop(t, targetNamed(name), sampleStore...)
		s.FollowDeletes = true
		output := s.MustFetch()
		if (output.Listed == nil) != (name == "abandoned_checkouts") {
			t.Errorf("%s lists %v", name, output.Listed)
		}
		for _, field := range output.Listed {
			wantColumn(t, output.Keys, field, output.Lines.Column(t, field)...)
		}
	}
}

// merged is a table that merges on id and follows deletions.
type merged map[string]string

func (m merged) commit(t testing.TB, output conformance.Output) {
	if output.Listed != nil {
		exists := output.Keys.Column(t, output.Listed[0])
		maps.DeleteFunc(m, func(_, line string) bool {
			return !slices.Contains(exists, conformance.Lines{line}.Column(t, output.Listed[0])[0])
		})
	}
	for i, id := range output.Lines.Column(t, "id") {
		m[id] = output.Lines[i]
	}
}

// Orders come, change and go, are indexed late, and some readings break off.
func TestTheTablesOfOrdersEndEqualToAFreshRead(t *testing.T) {
	for seed := range uint64(3) {
		random := rand.New(rand.NewPCG(seed, 2))
		s := newStore(t, option.Values{"retry_limit": "1"})
		s.Connector, s.FollowDeletes = &connector{sliceSize: 4}, true
		tables, kept := s.tables(), map[string]merged{}
		for _, name := range orderTables {
			kept[name] = merged{}
		}
		pool := fake.DemoOrders(30, epoch.Add(-40*day))
		for round := range 12 {
			s.Inject(nil)
			if round < 10 {
				s.changeOrders(random, pool)
				s.Inject(conformance.Between(len(s.Requests())+random.IntN(16), 9999, conformance.CutOff))
			}
			s.Clock.Advance(35 * time.Minute)
			outputs, err := s.readOrders(tables)
			if err != nil && fault.KindOf(err) != fault.Temporary {
				t.Fatal(err)
			}
			for name, output := range outputs {
				kept[name].commit(t, output)
			}
		}
		fresh, err := s.readOrders(s.tables())
		if err != nil {
			t.Fatal(err)
		}
		for name, output := range fresh {
			if got := slices.Sorted(maps.Values(kept[name])); !slices.Equal(got, slices.Sorted(slices.Values(output.Lines))) {
				t.Errorf("seed %d: %s has %d rows that differ from the store's %d", seed, name, len(got), len(output.Lines))
			}
		}
	}
}

// changeOrders writes or deletes a few orders of a pool. Their lists only grow, as in Shopify.
func (s shop) changeOrders(random *rand.Rand, pool objects) {
	for range 8 {
		s.Configure(func(c *fake.Settings) { c.IndexLag = time.Duration(random.IntN(20)) * time.Minute })
		order := pool[random.IntN(len(pool))]
		if random.IntN(6) == 0 {
			s.Delete(order["id"].(string))
			continue
		}
		number := random.IntN(1e9)
		refunds, _ := order["refunds"].(objects)
		refund := made("Refund", number, s.Now()).With(object{"refundLineItems": objects{made("RefundLineItem", number, noon)}})
		order["refunds"], order["updatedAt"] = append(slices.Clone(refunds), refund), s.Now()
		s.Add(order)
		s.Clock.Advance(time.Second)
	}
}
