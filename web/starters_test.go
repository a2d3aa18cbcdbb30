package web_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"sluice/web"
	"sluice/web/webtest"
)

// shop is the demo's database, filled as `serve --demo` fills it.
type shop struct {
	*testing.T
	*webtest.Server
}

// rows reads a query's rows as JSON objects.
func rows[Row any](s shop, sql string) (all []Row) {
	s.Helper()
	job := s.Call(s, s.OwnerKey, "POST /v3/job/issue/presto/pottery", webtest.Object{"query": sql}).Field(s, "job_id")
	s.Await(s, job).Expect(s, http.StatusOK, `"status":"success"`)
	for line := range strings.Lines(s.Call(s, s.OwnerKey, "GET /api/jobs/"+job+"/export?format=jsonl", nil).Expect(s, http.StatusOK).Body) {
		var row Row
		if err := json.Unmarshal([]byte(line), &row); err != nil {
			s.Fatal(err)
		}
		all = append(all, row)
	}
	return all
}

// figures are some whole numbers for each name. Money is in cents.
type figures map[string][4]int64

func (f figures) add(name string, numbers ...int64) {
	sums := f[name]
	for i, n := range numbers {
		sums[i] += n
	}
	f[name] = sums
}

func cents(amount float64) int64 { return int64(math.Round(amount * 100)) }

// expect compares a view's figures, which a query names name, a, b, c and d, with those worked out in Go.
func (s shop) expect(sql string, least int, want figures) {
	s.Helper()
	got := figures{}
	for _, row := range rows[struct {
		Name       string
		A, B, C, D float64
	}](s, sql) {
		if _, twice := got[row.Name]; twice {
			s.Errorf("%s has %s twice", sql, row.Name)
		}
		got.add(row.Name, int64(math.Round(row.A)), int64(math.Round(row.B)), int64(math.Round(row.C)), int64(math.Round(row.D)))
	}
	if len(want) < least || !maps.Equal(got, want) {
		s.Errorf("%s\n gives %v\n, not %v", sql, got, want)
	}
}

// order has what the test needs of the orders table, which no starter view but one reads. Its JSON columns are the second opinion.
type order struct {
	ID          int64
	Email       string
	Test        bool
	CreatedAt   string  `json:"created_at"`
	CancelledAt *string `json:"cancelled_at"`
	Subtotal    float64 `json:"subtotal_price"`
	Kept        float64 `json:"current_subtotal_price"`
	Customer    struct{ ID int64 }
	Refunds     []struct {
		CreatedAt string `json:"created_at"`
	}
	Lines []struct {
		Title     string
		Quantity  int64
		Kept      int64                          `json:"current_quantity"`
		Price     json.Number                    `json:"price"`
		Discounts []struct{ Amount json.Number } `json:"discount_allocations"`
	} `json:"line_items"`
}

func (s shop) instant(text string) time.Time {
	at, err := time.Parse(time.RFC3339, strings.Replace(text, " ", "T", 1))
	if err != nil {
		s.Fatal(err)
	}
	return at
}

func (s shop) month(text string) string {
	zone, err := time.LoadLocation("America/New_York")
	if err != nil {
		s.Fatal(err)
	}
	return s.instant(text).In(zone).Format("2006-01")
}

func TestTheDemosStarterViewsAgreeWithFiguresWorkedOutInGo(t *testing.T) {
	t.Parallel()
	s := shop{t, webtest.Start(t, web.Config{Demo: true, FillDemo: true})}
	select {
	case <-s.App.DemoFilled():
	case <-time.After(3 * time.Minute):
		t.Fatal("the demo was not filled")
	}
	admin := s.Admin(t)
	admin.Get("/").Expect(t, http.StatusOK, "Net revenue by month", "Revenue after clicks", "Nothing is failing or stale", `id="next-source-1"`)
	// Nothing may arrive between the readings that are compared.
	for _, source := range []string{"1", "2"} {
		admin.Post("/sources/"+source+"/pause", nil)
	}
	for _, job := range regexp.MustCompile(`id="job-(\d+)"`).FindAllStringSubmatch(admin.Get("/jobs?status=unfinished").Body, -1) {
		s.Await(t, job[1])
	}
	if _, err := s.App.Settle(t.Context()); err != nil {
		t.Fatal(err)
	}
	if listed := s.Call(t, s.OwnerKey, "GET /api/checks", nil).Body; strings.Count(listed, `"passing"`) != 10 {
		t.Errorf("the starter checks are %s", listed)
	}
	orders := slices.DeleteFunc(rows[order](s, "SELECT * FROM orders ORDER BY created_at"), func(o order) bool { return o.Test || o.CancelledAt != nil })
	s.checkRevenue(orders)
	s.checkCohorts(orders)
	s.checkStock()
	s.checkMessages(orders)
}

func (s shop) checkRevenue(orders []order) {
	byMonth, byProduct := figures{}, figures{}
	for _, o := range orders {
		sold, refunded := cents(o.Subtotal), cents(o.Subtotal)-cents(o.Kept)
		byMonth.add(s.month(o.CreatedAt), sold, sold, 0, 1)
		if refunded > 0 {
			byMonth.add(s.month(o.Refunds[0].CreatedAt), -refunded, 0, refunded)
		}
		for _, line := range o.Lines {
			price, _ := line.Price.Float64()
			each := cents(price)
			for _, discount := range line.Discounts {
				amount, _ := discount.Amount.Float64()
				each -= cents(amount) / line.Quantity
			}
			byProduct.add(line.Title, each*line.Kept, each*(line.Quantity-line.Kept), line.Quantity, line.Quantity-line.Kept)
		}
	}
	s.expect("SELECT month name, net_revenue * 100 a, sales * 100 b, refunds * 100 c, orders d FROM net_revenue_by_month", 13, byMonth)
	s.expect("SELECT product name, net_revenue * 100 a, refunds * 100 b, units_sold c, units_refunded d FROM net_revenue_by_product", 12, byProduct)
}

func (s shop) checkCohorts(orders []order) {
	cohorts, cohortOf, count := figures{}, map[int64]string{}, map[int64]int{}
	for _, o := range orders {
		buyer := o.Customer.ID
		count[buyer]++
		switch count[buyer] {
		case 1:
			cohortOf[buyer] = s.month(o.CreatedAt)
			cohorts.add(cohortOf[buyer], 1)
		case 2:
			cohorts.add(cohortOf[buyer], 0, 1)
		}
	}
	for name, f := range cohorts {
		cohorts.add(name, 0, 0, int64(math.Round(1000*float64(f[1])/float64(f[0]))))
	}
	s.expect("SELECT cohort name, customers a, repeat_customers b, repeat_percent * 10 c FROM customer_cohorts", 13, cohorts)
}

// checkStock goes by the store's own total for each variant, where the view adds up its locations.
func (s shop) checkStock() {
	stock, costs := figures{}, map[string]int64{}
	for _, item := range rows[struct {
		SKU  string
		Cost float64
	}](s, "SELECT sku, cost FROM inventory_items") {
		costs[item.SKU] = cents(item.Cost)
	}
	for _, variant := range rows[struct {
		SKU   string
		Units int64
	}](s, "SELECT sku, inventory_quantity AS units FROM product_variants") {
		stock.add(variant.SKU, variant.Units, variant.Units*costs[variant.SKU])
	}
	s.expect("SELECT sku name, available a, value_at_cost * 100 b FROM stock_on_hand", 36, stock)
}

// checkMessages matches people by Shopify's customer id, where the view goes by their emails.
func (s shop) checkMessages(orders []order) {
	type event struct{ Who, At, Type, Campaign string }
	campaigns, clicks := figures{}, map[string][]event{}
	for _, e := range rows[event](s, "SELECT custom_id who, event_date \"at\", event_type \"type\", orchestration_id campaign FROM events ORDER BY event_date") {
		e.Campaign = strings.TrimPrefix(e.Campaign, "orchestration_")
		channel, step, _ := strings.Cut(e.Type, "_")
		if at := slices.Index([]string{"sent", "delivered", "open", "click"}, step); at >= 0 {
			campaigns.add(e.Campaign+" "+channel, append(make([]int64, at), 1)...)
		}
		if step == "click" {
			clicks[e.Who] = append(clicks[e.Who], e)
		}
	}
	s.expect("SELECT campaign || ' ' || channel name, sent a, delivered b, opens c, clicks d FROM campaign_results", 6, campaigns)

	prompted := figures{}
	for _, o := range orders {
		for _, click := range slices.Backward(clicks[fmt.Sprint(o.Customer.ID)]) {
			if waited := s.instant(o.CreatedAt).Sub(s.instant(click.At)); waited >= 0 && waited <= 72*time.Hour {
				prompted.add(fmt.Sprint(o.ID, click.Campaign), cents(o.Kept))
				break
			}
		}
	}
	s.expect("SELECT CAST(order_id AS varchar) || campaign name, net_revenue * 100 a FROM orders_after_click", 50, prompted)
}
