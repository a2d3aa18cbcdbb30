package e2e

import (
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	shopify "sluice/connectors/shopify/fake"
	"sluice/web"
	"sluice/web/webtest"
	"sluice/web/webtest/browser"
)

func TestASourceIsTurnedToAnotherAccount(t *testing.T) {
	t.Parallel()
	server := webtest.Start(t, web.Config{})
	admin := server.Admin(t)
	var endpoints []string
	for range 3 {
		store := httptest.NewServer(shopify.New(time.Now))
		t.Cleanup(store.Close)
		endpoints = append(endpoints, store.URL)
	}
	for i, name := range []string{"Paris", "Lyon"} {
		admin.Post("/authentications/new?type=shopify", url.Values{
			"step": {"done"}, "name": {name}, "store_name": {shopify.Name}, "access_token": {shopify.AccessToken}, "endpoint": {endpoints[i]},
		})
	}
	server.SaveSource(t, webtest.Source{Name: "mugs", Config: "in: {td_authentication_id: 1, target: products, from_date: 2025-01-01, incremental: true}"})
	server.RunSource(t, "mugs")

	tab := browser.Admin(t, server)
	tab.Open("/authentications/1")
	tab.Click("Advanced")
	tab.Fill("Endpoint", endpoints[2])
	tab.Fill("Or: Access Token", shopify.AccessToken)
	tab.Click("Save")
	tab.WaitText("the source 'mugs'")
	tab.Click("It is the same account")
	tab.Click("Save")
	tab.WaitText("Saved Paris")

	tab.Open("/sources/1")
	tab.Click("Edit")
	tab.Choose("Authentication", "Lyon")
	tab.Click("Next")
	tab.Open(strings.TrimSuffix(tab.WaitPath("/wizard/.*/source"), "source") + "placement")
	tab.Click("Save")
	tab.WaitText("may be another account")
	tab.Click("Reset the cursor")
	tab.Click("Save")
	tab.WaitText("No cursor.")
	admin.Get("/sources?authentication=2").Expect(t, 200, "shop.mugs")
}
