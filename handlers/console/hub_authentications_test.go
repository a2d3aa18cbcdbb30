package console_test

import (
	"fmt"
	"maps"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	shopify "sluice/connectors/shopify/fake"
	"sluice/web"
	"sluice/web/webtest"
)

const newShopify = "/authentications/new?type=shopify"

// store starts a fake store, and returns the form that opens it.
func store(t *testing.T) url.Values {
	service, _ := shopify.Demo(time.Now)
	fake := httptest.NewServer(service)
	t.Cleanup(fake.Close)
	return url.Values{"store_name": {shopify.Name}, "access_token": {shopify.AccessToken}, "endpoint": {fake.URL}, "name": {"Our store"}}
}

// with returns a form with some names and values changed.
func with(form url.Values, pairs ...string) url.Values {
	form = maps.Clone(form)
	for i := 0; i < len(pairs); i += 2 {
		form.Set(pairs[i], pairs[i+1])
	}
	return form
}

func TestCatalogIsSearchedByWordsAndCategory(t *testing.T) {
	admin := webtest.Start(t, web.Config{}).Admin(t)
	admin.Get("/catalog").Expect(t, 200, "Shopify", "Batch", `action="/wizard"`, `name="type" value="upload"`)
	admin.Get("/catalog?q=ORDERS+store").Expect(t, 200, "Shopify", "!File Upload")
	admin.Get("/catalog?category=Files").Expect(t, 200, "File Upload", "!Shopify")
	admin.Get("/catalog?category=Files&q=shopify").Expect(t, 200, "No connectors match")
	admin.Get("/catalog/shopify").Expect(t, 200, "Create Authentication", "Not connected yet", "Dev Dashboard")
	admin.Get("/catalog/nothing").Expect(t, 404)
}

func TestCreatingAnAuthenticationChecksThenTests(t *testing.T) {
	admin, form := webtest.Start(t, web.Config{}).Admin(t), store(t)
	admin.Get("/authentications").Expect(t, 200, "No authentications yet")

	for _, step := range []string{"continue", "skip", "done"} {
		admin.Post(newShopify, with(form, "step", step, "store_name", "two words")).Expect(t, 422, "with hyphens and no spaces", "!Continue Anyway")
	}
	admin.Post("/authentications/new/check?type=shopify", with(form, "store_name", "")).Expect(t, 200, `"store_name":"This is required`)
	wrong := with(form, "access_token", "shpat_wrong")
	admin.Post(newShopify, wrong).Expect(t, 422, "The connection test failed", "Continue Anyway", "!shpat_wrong")
	admin.Post(newShopify, with(wrong, "step", "skip")).Expect(t, 200, "Done", "!Connected to")
	admin.Post(newShopify, form).Expect(t, 200, "Connected to Shopify", "Done")
	admin.Get("/authentications").Expect(t, 200, "No authentications yet")

	admin.Post(newShopify, with(form, "step", "done")).Expect(t, 200, "Saved Our store", "Shopify · ID 1", "Connected", "New Source")
	admin.Post(newShopify, with(form, "step", "done")).Expect(t, 409, "already exists")
	admin.Post(newShopify, with(wrong, "step", "done", "name", "Old token")).Expect(t, 200, "Failed")
	admin.Get("/authentications?q=old").Expect(t, 200, "Old token", "!Our store")
	admin.Get("/authentications?q=zebra").Expect(t, 200, "No authentications match")
}

func TestEditingKeepsRemovesOrAsksForASecret(t *testing.T) {
	admin, form := webtest.Start(t, web.Config{}).Admin(t), store(t)
	admin.Post(newShopify, with(form, "step", "done"))
	admin.Get("/authentications/1").Expect(t, 200, "Saved. Leave empty to keep it.", `name="remove_secret" value="access_token"`)

	blank := with(form, "access_token", "")
	admin.Post("/authentications/1", with(blank, "name", "Renamed")).Expect(t, 200, "Saved Renamed", "Connected")
	admin.Post("/authentications/1", with(blank, "endpoint", store(t).Get("endpoint"))).Expect(t, 422, "Must be typed again")

	other := with(blank, "client_id", "id", "client_secret", "secret", "step", "skip")
	admin.Post("/authentications/1", other).Expect(t, 422)
	admin.Post("/authentications/1", with(other, "remove_secret", "access_token")).Expect(t, 200, "Saved Our store")
	admin.Get("/authentications/1").Expect(t, 200, `name="remove_secret" value="client_secret"`, `!name="remove_secret" value="access_token"`)
}

func TestAFormLeftOpenUndoesNoLaterSave(t *testing.T) {
	admin, form := webtest.Start(t, web.Config{}).Admin(t), store(t)
	admin.Post(newShopify, with(form, "step", "done"))
	seen := regexp.MustCompile(`name="seen" value="(\d+)"`).FindStringSubmatch(admin.Get("/authentications/1").Body)[1]
	admin.Post("/authentications/1", with(form, "seen", seen, "name", "First")).Expect(t, 200, "Saved First")
	admin.Post("/authentications/1", with(form, "seen", seen, "name", "Second")).Expect(t, 409, "saving would undo that", "!connection test failed")
}

func TestAnAuthenticationInUseStays(t *testing.T) {
	server := webtest.Start(t, web.Config{})
	admin := server.Admin(t)
	admin.Post(newShopify, with(store(t), "step", "done"))
	server.SaveSource(t, webtest.Source{Name: "products", Config: "in: {td_authentication_id: 1, target: products, from_date: 2025-01-01, to_date: now}"})
	server.SaveCSVSource(t, "unrelated", "", "a\n1\n")

	admin.Get("/sources?authentication=1").Expect(t, 200, "Using Our store", "shop.products", "!unrelated")
	admin.Post("/authentications/1/delete", nil).Expect(t, 200, "is used by the source", "products", "1 source")
	admin.Post("/sources/1/delete", nil)
	admin.Post("/authentications/1/delete", nil).Expect(t, 200, "No authentications yet")
}

func TestAnotherAccountAsksAboutTheCursors(t *testing.T) {
	server, form := webtest.Start(t, web.Config{}), store(t)
	admin := server.Admin(t)
	admin.Post(newShopify, with(form, "step", "done"))
	server.SaveSource(t, webtest.Source{Name: "mugs", Config: "in: {td_authentication_id: 1, target: products, from_date: 2025-01-01, incremental: true}"})
	server.RunSource(t, "mugs")
	admin.Post("/authentications/1", with(form, "name", "Renamed")).Expect(t, 200, "Saved Renamed")

	for _, c := range []struct{ choice, shown string }{{"keep", "Reset Cursor"}, {"reset", "No cursor."}} {
		other := store(t)
		admin.Post("/authentications/1", other).Expect(t, 422, "may open another account", "mugs", "It is the same account")
		admin.Post("/authentications/1", with(other, "cursor", c.choice)).Expect(t, 200, "Saved Our store")
		admin.Get("/sources/1").Expect(t, 200, c.shown)
	}
}

func TestNoPageHoldsASecret(t *testing.T) {
	server, form := webtest.Start(t, web.Config{}), store(t)
	admin := server.Admin(t)
	pages := []webtest.Page{admin.Post(newShopify, with(form, "store_name", "")), admin.Post(newShopify, form)}
	for _, step := range []string{"back", "skip", "done", "done"} {
		pages = append(pages, admin.Post(newShopify, with(form, "step", step)))
	}
	server.SaveSource(t, webtest.Source{Name: "inline", Config: fmt.Sprintf(
		"in: {type: shopify, store_name: %s, access_token: %s, endpoint: %q, target: products, from_date: 2025-01-01, to_date: now}", shopify.Name, shopify.AccessToken, form.Get("endpoint"))})
	server.RunSource(t, "inline")

	admin.Get("/sources/1").Expect(t, 200, "access_token: ")
	admin.Get("/jobs/1").Expect(t, 200, "access_token: ")
	for _, path := range []string{"/", "/catalog/shopify", "/authentications", "/authentications/1", "/sources", "/sources/1", "/sources/1/backfill", "/jobs", "/jobs/1"} {
		pages = append(pages, admin.Get(path).Expect(t, 200))
	}
	for i, page := range pages {
		if strings.Contains(page.Body+fmt.Sprint(page.Header), shopify.AccessToken) {
			t.Errorf("page %d, %s, holds the secret", i, page.Path)
		}
	}
}
