package shopify

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"sluice/connectors/conformance"
	"sluice/connectors/option"
	"sluice/connectors/shopify/fake"
	"sluice/db/fault"
)

// twoPages is more orders than one page holds.
const twoPages = cheapestPage + 6

// costlyProducts cost about as much as their pages of 100 ask for.
func costlyProducts(count int) objects {
	all := series("Product", count, noon, time.Second)
	for i := 0; i < count; i += 100 {
		all[i]["variants"], all[i]["media"] = series("ProductVariant", 50, noon, 0), series("MediaImage", 20, noon, 0)
	}
	return all
}

var allProducts = option.Values{"target": "products"}

func (s shop) waited() (total time.Duration) {
	for _, wait := range s.Waits {
		total += wait.For
	}
	return total
}

func TestQueriesWaitForPointsBeforeTheyAreSent(t *testing.T) {
	s := newShop(t, allProducts, costlyProducts(600)...)
	s.wantIDs(upTo(600)...)
	// Six pages of about 550 points need some 1,300 more than the bucket holds.
	if s.Throttled() > 0 || s.waited() < 10*time.Second || s.waited() > 20*time.Second {
		t.Errorf("throttled %d times, with the waits %v", s.Throttled(), s.Waits)
	}
}

func TestUnusedPointsComeBack(t *testing.T) {
	s := newShop(t, allOrders, made("Order", 1, noon))
	for range 5 {
		s.wantIDs(1)
	}
	if len(s.Waits) > 0 {
		t.Errorf("cheap queries waited: %v", s.Waits)
	}
}

func TestALargerPlanIsUsed(t *testing.T) {
	s := newShop(t, allProducts, costlyProducts(600)...)
	s.Configure(func(c *fake.Settings) { c.Capacity, c.RestoreRate = 20_000, 1000 })
	s.wantIDs(upTo(600)...)
	if s.waited() > 4*time.Second {
		t.Errorf("got the waits %v", s.Waits)
	}
}

func TestJobsOfOneStoreShareItsPoints(t *testing.T) {
	first := newShop(t, allProducts, costlyProducts(400)...)
	second := conformance.New(t, first.Connector)
	second.Job, second.Options = first.Job, first.Options
	first.onSecondPage(func() {
		if _, err := second.Fetch(t.Context()); err != nil {
			t.Error(err)
		}
	})
	first.wantIDs(upTo(400)...)
	wantColumn(t, second.Table.Lines, "id", upTo(400)...)
	if first.Throttled() > 0 {
		t.Errorf("throttled %d times", first.Throttled())
	}
}

func TestThrottlingCostsNoTry(t *testing.T) {
	s := newShop(t, allOrders.With(option.Values{"retry_limit": "1"}), series("Order", twoPages, noon, 0)...)
	s.onSecondPage(s.Drain)
	s.wantIDs(upTo(twoPages)...)
	if s.Throttled() != 1 || len(s.Waits) != 1 || !strings.Contains(s.Waits[0].Reason, "cost limit") {
		t.Errorf("throttled %d times, with the waits %v", s.Throttled(), s.Waits)
	}
	s.onQuery(func(fake.Query) { s.Drain() })
	s.wantFault(fault.Temporary, "stays throttled")
}

func TestACostlyQueryIsMadeSmaller(t *testing.T) {
	for name, limit := range map[string]func(*fake.Settings){
		"query limit": func(c *fake.Settings) { c.MaxQueryCost = 300 }, "small bucket": func(c *fake.Settings) { c.Capacity = 300 },
	} {
		t.Run(name, func(t *testing.T) {
			all := series("Order", 20, noon, 0)
			all[19]["lineItems"] = series("LineItem", 20, noon, 0)
			s := newShop(t, allOrders, all...)
			s.Configure(limit)
			lines := s.MustFetch().Lines
			wantColumn(t, lines, "id", upTo(20)...)
			if got := follow(lines.Records(t)[19]["line_items"], "id"); fmt.Sprint(got) != fmt.Sprint(upTo(20)) {
				t.Errorf("got the lines %v", got)
			}
			s.Configure(func(c *fake.Settings) { c.MaxQueryCost = 10 })
			s.wantFault(fault.Invalid, "max cost")
		})
	}
}

func TestRetryOptionsAreObeyed(t *testing.T) {
	s := newShop(t, allOrders.With(option.Values{"retry_limit": "4", "retry_initial_wait_msec": "10000", "max_retry_wait_msec": "25000"}))
	s.Inject(conformance.Between(0, 99, conformance.Answer(http.StatusBadGateway, "<html><title>Oops</title></html>")))
	s.wantFault(fault.Temporary, "4 tries", "502 Bad Gateway: Oops")
	if len(s.Waits) != 3 || s.Waits[0].For < 10*time.Second || s.Waits[0].For > 11*time.Second || s.Waits[2].For != 25*time.Second {
		t.Errorf("got the waits %v", s.Waits)
	}
}

func TestAPageThatKeepsFailingIsMadeSmaller(t *testing.T) {
	internal := `{"errors":[{"message":"Internal error","extensions":{"code":"INTERNAL_SERVER_ERROR"}}]}`
	for _, answer := range []conformance.Fault{conformance.Answer(http.StatusOK, internal), conformance.Answer(http.StatusGatewayTimeout, "")} {
		s := newShop(t, allOrders.With(option.Values{"retry_limit": "2"}), series("Order", 20, noon, 0)...)
		s.Inject(conformance.Between(2, 3, answer))
		s.wantIDs(upTo(20)...)
		wantLine(t, s.Logs, "smaller pages")
	}
}

func TestABrokenPageIsNeverTheLast(t *testing.T) {
	for body, want := range map[string]string{
		`{}`:                       "no data",
		`{"data":{"orders":null}}`: "where the list of orders goes on",
		`{"data":{"orders":{"nodes":[],"pageInfo":{"hasNextPage":true,"endCursor":"a"}}}}`: "same page",
	} {
		s := newShop(t, allOrders)
		s.Inject(conformance.Between(2, 99, conformance.Answer(http.StatusOK, body)))
		s.wantFault(fault.Temporary, want)
	}
}

func TestAnotherVersionIsWarnedOfOnce(t *testing.T) {
	s := newShop(t, allOrders, made("Order", 1, noon))
	s.Configure(func(c *fake.Settings) { c.AnswersAs = "2027-04" })
	s.wantIDs(1)
	if got := strings.Count(strings.Join(s.Logs, "\n"), "version 2027-04"); got != 1 {
		t.Errorf("got %d warnings in %q", got, s.Logs)
	}
}
