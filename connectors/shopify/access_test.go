package shopify

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"sluice/connectors/conformance"
	"sluice/connectors/option"
	"sluice/connectors/shopify/fake"
	"sluice/db/fault"
)

func (s shop) takeRemedy(remedies []fault.Remedy, wantKey string) {
	s.T.Helper()
	if len(remedies) != 1 || remedies[0].Settings[0].Key != wantKey {
		s.T.Fatalf("got the remedy %+v, want %s", remedies, wantKey)
	}
	s.Set(option.Values{strings.TrimPrefix(wantKey, "in."): remedies[0].Settings[0].Value})
}

func (s shop) exchanges() int {
	return len(slices.DeleteFunc(s.Requests(), func(request string) bool { return request != "POST /admin/oauth/access_token" }))
}

func TestEachKindOfCredentials(t *testing.T) {
	for _, test := range []struct {
		credentials     option.Values
		secret, refusal string
	}{
		{nil, "access_token", "credentials are wrong"},
		{clientCredentials, "client_secret", "Oauth error invalid_request. Check the client ID"},
		{option.Values{"access_token": "", "apikey": "private-app-key", "password": fake.AccessToken}, "password", "credentials are wrong"},
	} {
		s := newShop(t, allOrders.With(test.credentials), made("Order", 1, noon))
		s.wantIDs(1)
		s.Set(option.Values{test.secret: "mistyped"})
		s.wantFault(fault.Invalid, test.refusal)
	}
}

func TestATokenThatEndsMidRunIsRenewed(t *testing.T) {
	s := newShop(t, allOrders.With(clientCredentials), series("Order", twoPages, noon, 0)...)
	s.onSecondPage(s.ExpireTokens)
	s.wantIDs(upTo(twoPages)...)
	if got := s.exchanges(); got != 2 {
		t.Errorf("got %d exchanges, want 2", got)
	}
	s.onQuery(func(fake.Query) { s.ExpireTokens() })
	s.wantFault(fault.Invalid, "401")
}

func TestATokenIsRenewedEarly(t *testing.T) {
	s := newShop(t, allOrders.With(clientCredentials), series("Order", 2*twoPages, noon, 0)...)
	s.onSecondPage(func() { s.Clock.Advance(day - 4*time.Minute) })
	s.wantIDs(upTo(2 * twoPages)...)
	if got := s.exchanges(); got != 2 {
		t.Errorf("got %d exchanges, want 2", got)
	}
}

func TestRefusalsAreFinalAndSayWhatToDo(t *testing.T) {
	moved := func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		http.Redirect(w, r, "https://first-name.myshopify.com/admin", http.StatusMovedPermanently)
	}
	for want, answer := range map[string]conformance.Fault{
		"bill": conformance.Answer(402, ""), "scopes": conformance.Answer(403, ""), "locked": conformance.Answer(423, ""),
		"Not Found. Check store_name": conformance.Answer(404, `{"errors":"Not Found"}`), "attack": conformance.Answer(430, ""),
		"501": conformance.Answer(501, ""), "name is now first-name": moved,
		"Shop is inactive": conformance.Answer(200, `{"data":{"shop":{}},"errors":[{"message":"Shop is inactive"}]}`),
	} {
		s := newShop(t, allOrders)
		s.Inject(conformance.Between(0, 99, answer))
		s.wantFault(fault.Invalid, want)
		if got := len(s.Requests()); got != 1 {
			t.Errorf("%s: got %d requests, want 1", want, got)
		}
	}
}

func TestAMissingScopeIsNamed(t *testing.T) {
	for name, scope := range map[string]string{
		"products": "read_products", "customers": "read_customers", "transactions": "read_orders",
		"inventory/locations": "read_locations", "inventory/inventory_levels": "read_locations",
	} {
		s := newShop(t, targetNamed(name), sampleStore...)
		s.revoke(scope)
		s.wantFault(fault.Forbidden, scope)
		s.Configure(func(c *fake.Settings) { c.Scopes = append(c.Scopes, strings.Replace(scope, "read", "write", 1)) })
		wantRows(t, s.MustFetch().Lines, rowsOfSampleStore[name])
	}
}

func TestColumnsThatNeedAnotherScopeAreEmptyAndFlagged(t *testing.T) {
	s := newShop(t, allOrders, sampleOrder)
	s.revoke("read_customers", "read_products", "read_locations", "read_inventory")
	wantRows(t, s.MustFetch().Lines, strings.NewReplacer(
		`"customer":{"id":5}`, `"customer":null`, `"location_id":71`, `"location_id":null`,
		`"product_id":1,"variant_id":11`, `"product_id":null,"variant_id":null`,
	).Replace(rowsOfSampleStore["orders"]))
	wantLine(t, s.Flags, "read_customers scope: customer")
	wantLine(t, s.Flags, "read_products scope: line_items.product_id, line_items.variant_id")
}

func TestOldOrdersAreNeverQuietlyHidden(t *testing.T) {
	s := newShop(t, allOrders.With(option.Values{"from_date": "2025-11-04"}), made("Order", 1, epoch.Add(-200*day)), made("Order", 2, epoch.Add(-10*day)))
	s.wantIDs(1, 2)
	s.revoke("read_all_orders")
	s.takeRemedy(s.wantFault(fault.Forbidden, "read_all_orders", "60 days"), "in.allow_partial_history")
	s.wantIDs(2)
	wantLine(t, s.Flags, "Partial history")
}

func TestRecentWindowsAreFlaggedOnlyIfOldOrdersMatter(t *testing.T) {
	for _, test := range []struct {
		options option.Values
		flags   int
	}{{allOrders, 0}, {allOrders.With(followingUpdates), 1}, {targetNamed("transactions"), 1}, {targetNamed("products").With(followingUpdates), 0}} {
		s := newShop(t, test.options, sampleStore...)
		s.revoke("read_all_orders")
		if rows := len(s.MustFetch().Lines); rows != 1 || len(s.Flags) != test.flags {
			t.Errorf("%v: got %d rows and the flags %q", test.options, rows, s.Flags)
		}
	}
}

func TestProtectedFieldsAreAnErrorUntilSkipped(t *testing.T) {
	for _, test := range []struct{ target, denied, named, was, becomes string }{
		{"orders", "Order.email", "email", `"buyer@example.com"`, "null"},
		{"orders", "Order.statusPageUrl", "statusPageUrl", `"https://example.com/status"`, "null"},
		{"orders", "MailingAddress.name", "billingAddress.name", `"First Last"`, "null"},
		{"order_line_items", "Customer", "customer", `"customer_id":5`, `"customer_id":null`},
		{"customers", "CustomerEmailAddress.emailAddress", "defaultEmailAddress.emailAddress", `"buyer@example.com"`, "null"},
		{"customers", "MailingAddress.zip", "addressesV2.zip", `"05401"`, "null"},
		{"transactions", "CardPaymentDetails.name", "paymentDetails.name", `"First Last"`, "null"},
	} {
		t.Run(test.denied, func(t *testing.T) {
			s := newShop(t, targetNamed(test.target), sampleStore...)
			s.Configure(func(c *fake.Settings) { c.Unapproved = []string{test.denied} })
			s.takeRemedy(s.wantFault(fault.Forbidden, test.named, "Access requests"), "in.skip_protected_fields")
			wantRows(t, s.MustFetch().Lines, strings.ReplaceAll(rowsOfSampleStore[test.target], test.was, test.becomes))
			wantLine(t, s.Flags, test.named)
		})
	}
}

func TestSkippingCannotHelpWhenWholeRecordsAreProtected(t *testing.T) {
	s := newShop(t, allOrders.With(option.Values{"skip_protected_fields": "true"}), sampleOrder)
	s.Configure(func(c *fake.Settings) { c.Unapproved = []string{"Order"} })
	if remedy := s.wantFault(fault.Forbidden, "all orders", "Access requests"); remedy != nil {
		t.Errorf("got the remedy %+v", remedy)
	}
}
