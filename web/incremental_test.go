package web_test

import (
	"bytes"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"sluice/cmd/client"
	batch "sluice/connectors/batch/fake"
	"sluice/connectors/option"
	shopify "sluice/connectors/shopify/fake"
	"sluice/db/catalog"
	"sluice/handlers/api"
)

// outage answers every request with a status once its countdown has run out.
type outage struct {
	http.Handler
	status, countdown atomic.Int64
}

func (o *outage) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if status := o.status.Load(); status != 0 && o.countdown.Add(-1) < 0 {
		w.WriteHeader(int(status))
		return
	}
	o.Handler.ServeHTTP(w, r)
}

func (s *sluice) batchEvents(service http.Handler) option.Values {
	return s.serve(service, batch.Credentials().With(option.Values{
		"type": "batch", "profile_source": "EVENTS", "start_date": "2027-02-01", "incremental": "true",
	}))
}

func (s *sluice) shopifyProducts(service http.Handler) option.Values {
	return s.serve(service, option.Values{
		"type": "shopify", "store_name": shopify.Name, "access_token": shopify.AccessToken, "target": "products",
		"from_date": "2027-02-01", "to_date": "now", "incremental": "true",
	})
}

func click(who string, at time.Time) batch.Event {
	return batch.Event{Identity: batch.Identity{CustomID: who}, At: at, Type: "email_click"}
}

// TestEveryRowArrivesExactlyOnce mixes arrivals, late rows, rows on a boundary,
// failed runs, restarts and long gaps.
func TestEveryRowArrivesExactlyOnce(t *testing.T) {
	// Each case returns a way to add a record, which gives the row to expect.
	type adder func(random *rand.Rand, at time.Time) string
	cases := map[string]struct {
		start func(*sluice, *outage) (option.Values, adder)
		sql   string
	}{
		"batch": {func(s *sluice, front *outage) (option.Values, adder) {
			service := batch.New(s.clock.Now)
			service.PerFile, front.Handler = 3, service
			return s.batchEvents(front), func(random *rand.Rand, at time.Time) string {
				// So few people that identical events are common.
				who := fmt.Sprint("u", random.IntN(2))
				service.AddEvents(click(who, at))
				return fmt.Sprintf("%s,%d", who, at.Unix())
			}
		}, "SELECT custom_id, time FROM it"},
		"shopify": {func(s *sluice, front *outage) (option.Values, adder) {
			store, id := shopify.New(s.clock.Now), int64(0)
			front.Handler = store
			return s.shopifyProducts(front), func(_ *rand.Rand, at time.Time) string {
				id++
				store.Add(shopify.Record{"id": shopify.ID("Product", id), "createdAt": at})
				return fmt.Sprintf("%d,%d", id, at.Unix())
			}
		}, "SELECT id, unixepoch(created_at) FROM it"},
	}
	for name, c := range cases {
		for seed := range uint64(4) {
			t.Run(fmt.Sprint(name, seed), func(t *testing.T) {
				t.Parallel()
				s, front, random := open(t), &outage{}, rand.New(rand.NewPCG(seed, 1))
				in, add := c.start(s, front)
				s.save(in, nil)
				var want []string
				failures := 0
				for range 20 {
					for range random.IntN(6) {
						lateness := []time.Duration{0, 0, time.Second, 10 * time.Minute, 55 * time.Minute}[random.IntN(5)]
						want = append(want, add(random, s.clock.Now().Add(-lateness).Truncate(time.Second)))
					}
					s.clock.Advance([]time.Duration{0, time.Second, 20 * time.Minute, 50 * time.Hour}[random.IntN(4)])
					front.status.Store([]int64{0, 0, 0, http.StatusBadGateway, http.StatusUnauthorized}[random.IntN(5)])
					front.countdown.Store(random.Int64N(5))
					if s.run().Status != catalog.Success {
						failures++
					}
					if random.IntN(4) == 0 {
						s.restart()
					}
				}
				// The first of these may be a retry, which reads its own old window.
				front.status.Store(0)
				for range 2 {
					s.clock.Advance(time.Hour)
					s.succeeded(s.run())
				}
				got := s.query(c.sql)
				slices.Sort(got)
				slices.Sort(want)
				if !slices.Equal(got, want) || failures == 0 {
					t.Errorf("after %d failed runs:\n got %v\nwant %v", failures, got, want)
				}
			})
		}
	}
}

func TestEditsArriveByMergingOnTheKey(t *testing.T) {
	s := open(t)
	store := shopify.New(s.clock.Now)
	store.Add(shopify.Record{"id": shopify.ID("Product", 1), "title": "Mug"})
	s.save(s.shopifyProducts(store).With(option.Values{"incremental_field": "updated_at"}), client.Params{"mode": "merge", "merge_keys": "id"})
	for _, title := range []string{"Big mug", "Bigger mug"} {
		s.clock.Advance(time.Minute)
		s.succeeded(s.run())
		store.Edit(shopify.ID("Product", 1), shopify.Record{"title": title})
	}
	if got := s.query("SELECT id, title FROM it"); !slices.Equal(got, []string{"1,Big mug"}) {
		t.Errorf("rows = %q", got)
	}
}

func TestSecondEditInTheSameSecondIsMerged(t *testing.T) {
	s := open(t)
	store, edited := shopify.New(s.clock.Now), s.clock.Now().Add(-time.Minute)
	s.save(s.shopifyProducts(store).With(option.Values{"incremental_field": "updated_at"}), client.Params{"mode": "merge", "merge_keys": "id"})
	for _, title := range []string{"Mug", "Big mug"} {
		store.Delete(shopify.ID("Product", 1))
		store.Add(shopify.Record{"id": shopify.ID("Product", 1), "title": title, "createdAt": edited})
		s.succeeded(s.run())
	}
	if again := s.succeeded(s.run()); again.Counts.Loaded != 0 {
		t.Errorf("an unchanged source loaded %d rows", again.Counts.Loaded)
	}
	if got := s.query("SELECT id, title FROM it"); !slices.Equal(got, []string{"1,Big mug"}) {
		t.Errorf("rows = %q", got)
	}
}

func TestReadingRecordsAgainDoublesThemOnlyIfForced(t *testing.T) {
	s := open(t)
	service := batch.New(s.clock.Now)
	service.AddEvents(click("old", s.clock.Now().Add(-72*time.Hour)), click("new", s.clock.Now().Add(-2*time.Hour)))
	in := s.batchEvents(service)
	s.save(in, nil)
	s.succeeded(s.run())
	expect := func(rows ...string) {
		t.Helper()
		if got := s.query("SELECT custom_id FROM it ORDER BY 1"); !slices.Equal(got, rows) {
			t.Errorf("rows = %q, want %q", got, rows)
		}
	}

	backfill := client.Params{"from": "2027-01-20", "to": "now"}
	s.succeeded(s.issue("/api/sources/it/backfill", backfill))
	s.succeeded(s.run())
	expect("new", "old")

	s.refused(s.update(client.Params{"in": in.With(option.Values{"events": "email_click"}), "cursor": "ask"}), "changes what the source reads")
	s.must(s.update(client.Params{"in": in.With(option.Values{"lookback": "7d"}), "cursor": "ask"}))
	s.succeeded(s.run())
	expect("new", "old")

	for _, edited := range []option.Values{in.With(option.Values{"identifiers": "installation_id"}), in} {
		s.must(s.update(client.Params{"in": edited, "cursor": "keep"}))
		s.succeeded(s.run())
		expect("new", "old")
	}

	s.refused(s.update(client.Params{"in": in, "out": client.Params{"mode": "replace"}}), "only the rows of the latest run")
	s.must(s.update(client.Params{"config_diff": client.Params{}}))
	s.succeeded(s.run())
	expect("new", "old")

	s.must(s.update(client.Params{"in": in, "out": client.Params{"force": true}}))
	_, err := client.Post[api.Issued](t.Context(), s.Client, "/api/sources/it/backfill", backfill)
	s.refused(err, "added a second time")
	s.refused(s.update(client.Params{"config_diff": client.Params{}}), "added a second time")
	s.must(s.update(client.Params{"config_diff": client.Params{}, "force": true}))
	s.succeeded(s.run())
	expect("new", "new", "old")
}

func TestAFixedWindowIsAppendedOnce(t *testing.T) {
	s := open(t)
	service := batch.New(s.clock.Now)
	twin := click("one", s.clock.Now().Add(-time.Hour))
	service.AddEvents(twin, twin)
	in := s.batchEvents(service).With(option.Values{"incremental": "false", "end_date": "now"})
	stamp := []client.Params{{"type": "add_time", "to_column": client.Params{"name": "time"}, "from_value": client.Params{"mode": "upload_time"}}}
	s.save(in, nil)
	s.must(s.update(client.Params{"in": in, "filters": stamp}))
	s.succeeded(s.run())
	s.clock.Advance(time.Hour)
	service.AddEvents(twin, click("two", s.clock.Now().Add(-time.Minute)))
	if job := s.succeeded(s.run()); job.Flagged || job.Counts.Seen != 2 {
		t.Errorf("the second run is flagged %t, with %+v", job.Flagged, job.Counts)
	}
	s.expectRows("SELECT custom_id FROM it ORDER BY 1", "one", "one", "one", "two")

	// Rows that are stored in another way cannot be recognised.
	hash := []client.Params{{"type": "hash", "columns": []client.Params{{"name": "custom_id"}}}}
	s.must(s.update(client.Params{"in": in, "filters": hash}))
	if job := s.run(); !strings.Contains(job.Error, "4 rows from an earlier reading") {
		t.Errorf("with hashed ids the run is %s: %s", job.Status, job.Error)
	}

	// Other settings may select some of the same records.
	s.must(s.update(client.Params{"in": in.With(option.Values{"events": "email_click"})}))
	stopped := s.run()
	if !strings.Contains(stopped.Error, "already holds 4 of the 4 rows") {
		t.Fatalf("with other events the run is %s: %s", stopped.Status, stopped.Error)
	}
	s.succeeded(s.issue(fmt.Sprintf("/api/jobs/%d/rerun", stopped.ID), client.Params{"remedy": 1}))
	s.expectRows("SELECT count(*) FROM it", "4")

	s.must(s.update(client.Params{"in": in, "out": client.Params{"force": true}}))
	s.succeeded(s.run())
	s.expectRows("SELECT count(*) FROM it", "8")
}

func TestAnEditedRecordIsNotAppendedAgain(t *testing.T) {
	s := open(t)
	store := shopify.New(s.clock.Now)
	store.Add(shopify.Record{"id": shopify.ID("Product", 1), "title": "Mug"})
	s.clock.Advance(time.Minute)
	s.save(s.shopifyProducts(store).With(option.Values{"incremental": "false"}), client.Params{"mode": "append"})
	s.succeeded(s.run())
	store.Edit(shopify.ID("Product", 1), shopify.Record{"title": "Big mug"})
	stopped := s.run()
	if !strings.Contains(stopped.Error, "1 of these records with other values") {
		t.Fatalf("the run is %s: %s", stopped.Status, stopped.Error)
	}
	s.succeeded(s.issue(fmt.Sprintf("/api/jobs/%d/rerun", stopped.ID), client.Params{"remedy": 1}))
	s.expectRows("SELECT id, title FROM it", "1,Big mug")
}

func TestCursorCanBeSetByHand(t *testing.T) {
	s := open(t)
	service := batch.New(s.clock.Now)
	service.AddEvents(click("skipped", s.clock.Now().Add(-9*time.Hour)), click("read", s.clock.Now().Add(-2*time.Hour)))
	s.save(s.batchEvents(service).With(option.Values{"lookback": "1h"}), nil)
	s.must(s.update(client.Params{"config_diff": client.Params{"in": client.Params{"position": "2027-02-01T08:00:00Z"}}}))
	s.succeeded(s.run())
	if got := s.query("SELECT custom_id FROM it"); !slices.Equal(got, []string{"read"}) {
		t.Errorf("rows = %q", got)
	}
}

func TestRetryResumesTheOrderedExportAfterARestart(t *testing.T) {
	s, front := open(t), &outage{}
	service := batch.New(s.clock.Now)
	service.AddEvents(click("a", s.clock.Now().Add(-time.Hour)))
	front.Handler = service
	front.status.Store(http.StatusServiceUnavailable)
	front.countdown.Store(1)
	s.save(s.batchEvents(front), nil)
	failed := s.run()
	front.status.Store(0)
	s.restart()
	if retry := s.succeeded(s.run()); retry.ID != failed.RetryID || retry.Counts.Loaded != 1 || len(service.Orders()) != 1 {
		t.Errorf("job %d after %+v loaded %d rows from %d exports", retry.ID, failed, retry.Counts.Loaded, len(service.Orders()))
	}
	if left, _ := os.ReadDir(s.dir.Spools()); len(left) > 0 {
		t.Errorf("spools left: %v", left)
	}
}

func TestSegmentSpacingHoldsAcrossPreviewsJobsAndRestarts(t *testing.T) {
	s := open(t)
	service := batch.New(s.clock.Now)
	service.Generate(batch.Generated{Profiles: 20})
	in := s.serve(service, batch.Credentials().With(option.Values{"type": "batch", "profile_source": "ATTRIBUTES", "segment": batch.GeneratedSegment}))
	s.succeeded(s.issue("/api/previews", client.Params{"in": in}))
	s.restart()
	s.succeeded(s.issue("/api/loads", client.Params{"in": in, "database": "db", "table": "it"}))
	if orders := service.Orders(); len(orders) != 2 || orders[1].At.Sub(orders[0].At) < 12*time.Minute {
		t.Errorf("orders = %v", orders)
	}
}

func TestInlineSecretsNeverComeBackOut(t *testing.T) {
	s := open(t)
	service := batch.New(s.clock.Now)
	in := s.batchEvents(service)
	s.save(in, nil)
	job := s.succeeded(s.run())
	for _, path := range []string{"/v3/bulk_loads", "/v3/job/list", fmt.Sprint("/v3/job/show/", job.ID)} {
		if reply := s.get(path); strings.Contains(reply, batch.APIKey) || !strings.Contains(reply, `"rest_api_key":"***"`) {
			t.Errorf("%s: %s", path, reply)
		}
	}

	// A mask sent back keeps the secret, but not for another address.
	masked := in.With(option.Values{"rest_api_key": "***", "project_key": "***"})
	s.must(s.update(client.Params{"in": masked}))
	s.succeeded(s.run())
	elsewhere := httptest.NewServer(http.NotFoundHandler())
	defer elsewhere.Close()
	s.refused(s.update(client.Params{"in": masked.With(option.Values{"endpoint": elsewhere.URL})}), "typed again")

	s.must(s.close())
	s.close = func() error { return nil }
	s.must(filepath.WalkDir(string(s.dir), func(path string, entry fs.DirEntry, err error) error {
		if content, _ := os.ReadFile(path); bytes.Contains(content, []byte(batch.APIKey)) {
			t.Errorf("%s holds the secret", entry.Name())
		}
		return err
	}))
}

func TestDocumentedRevenueQuery(t *testing.T) {
	s := open(t)
	page, err := os.ReadFile("../docs/tasks/shopify.md")
	s.must(err)
	store := shopify.New(s.clock.Now)
	order := func(id int64, month time.Month, changes shopify.Record, quantity int, net string) {
		line := shopify.Record{
			"id": shopify.ID("LineItem", id), "title": "Mug", "quantity": quantity, "currentQuantity": quantity,
			"product": shopify.Record{"id": shopify.ID("Product", 7)}, "priceAfterAllDiscountsBeforeTaxesSet": shopify.Money(net),
		}
		at := time.Date(2026, month, 15, 0, 0, 0, 0, time.UTC)
		store.Add(shopify.Record{"id": shopify.ID("Order", id), "createdAt": at, "processedAt": at, "lineItems": []shopify.Record{line}}.With(changes))
	}
	order(1, 11, nil, 2, "20.00")
	order(2, 11, nil, 1, "10.50")
	order(3, 11, shopify.Record{"test": true}, 9, "10.50")
	order(4, 12, shopify.Record{"cancelledAt": s.clock.Now()}, 9, "10.50")
	order(5, 12, nil, 1, "12.00")
	in := s.shopifyProducts(store).With(option.Values{"target": "order_line_items", "order_status": "any", "from_date": "2026-01-01"})
	s.succeeded(s.issue("/api/loads", client.Params{"in": in, "database": "db", "table": "order_line_items"}))
	got := s.query(string(regexp.MustCompile("(?s)```sql(.*?)```").FindSubmatch(page)[1]))
	if want := []string{"2026-11,Mug,3,30.5", "2026-12,Mug,1,12.0"}; !slices.Equal(got, want) {
		t.Errorf("revenue = %q, want %q", got, want)
	}
}

func TestAShopifyConfigWithNoModeAndNoFieldGetsRefunds(t *testing.T) {
	s := open(t)
	store := shopify.New(s.clock.Now)
	older, newer := shopify.ID("Order", 1), shopify.ID("Order", 2)
	store.Add(shopify.Record{"id": older, "createdAt": s.clock.Now().AddDate(-1, 0, 0)}, shopify.Record{"id": newer})
	s.save(s.shopifyProducts(store).With(option.Values{"target": "orders"}), nil)
	for _, status := range []string{"PAID", "PARTIALLY_REFUNDED", "REFUNDED"} {
		store.Edit(older, shopify.Record{"displayFinancialStatus": status})
		store.Edit(newer, shopify.Record{"displayFinancialStatus": status})
		s.clock.Advance(3 * time.Hour)
		s.succeeded(s.run())
		s.expectRows("SELECT id, financial_status FROM it", "2,"+strings.ToLower(status))
	}

	// The cursor of a backfill is committed, so that its rows are kept current too.
	s.succeeded(s.issue("/api/sources/it/backfill", client.Params{"from": "2026-01-01", "to": "now"}))
	store.Edit(older, shopify.Record{"displayFinancialStatus": "VOIDED"})
	s.clock.Advance(time.Minute)
	s.succeeded(s.run())
	s.expectRows("SELECT id, financial_status FROM it ORDER BY id", "1,voided", "2,refunded")
}
