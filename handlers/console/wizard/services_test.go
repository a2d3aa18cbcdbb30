package wizard_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"

	"sluice/cmd/client"
	batch "sluice/connectors/batch/fake"
	"sluice/connectors/option"
	shopify "sluice/connectors/shopify/fake"
	"sluice/db/record"
	"sluice/handlers/tdapi"
	"sluice/web"
)

func TestNothingCostlyIsFetchedUnasked(t *testing.T) {
	clock := clockwork.NewFakeClockAt(time.Date(2027, 2, 1, 12, 0, 0, 0, time.UTC))
	p, service := arrive(t, web.Config{Clock: clock}), batch.New(clock.Now)
	service.Takes = time.Hour
	p.create(service, batch.Credentials().With(option.Values{"type": "batch", "profile_source": "ATTRIBUTES"}), nil)
	p.start("clone", "1")
	p.open("settings")
	p.sees("email_address", "Fetch a Sample", "orders a whole export")
	p.open("placement")
	p.holds(fields{"database": "db", "table": "it_2"})
	p.press("back", fields{"repeat": "true", "frequency": "custom", "cron": "30 9 * * mon", "delay": "15m", "timezone": "Asia/Tokyo"})
	if orders := service.Orders(); len(orders) > 0 {
		t.Fatalf("ordered %v", orders)
	}

	p.Post(p.page.Path, p.filled("try", nil))
	p.page = p.Get(p.page.Path)
	p.sees("Cancel Preview")
	p.press("stop", nil)
	p.sees("The preview was cancelled")

	p.press("next", nil)
	p.sees("Mon 8 Feb 2027, 09:45 JST", "Mon 8 Mar 2027, 09:45")
	p.press("save", fields{"cron": "0 0 30 2 *", "delay": "soon"})
	p.isAt("placement", "cron", "delay")
	p.press("save", fields{"frequency": "@daily", "delay": "1h"})
	if saved, _ := p.saved("Copy of it"); *saved.Cron != "@daily" || saved.Delay != 3600 || saved.Timezone != "Asia/Tokyo" {
		t.Errorf("saved %+v", saved)
	}
}

func TestAWholeReadingReplacesATableWithoutRows(t *testing.T) {
	p := arrive(t, web.Config{})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `[{"n":1}]`) }))
	defer server.Close()
	p.Post("/authentications/new?type=http", url.Values{"step": {"done"}, "name": {"API"}, "endpoint": {server.URL}}).Expect(t, http.StatusOK, "Saved API")
	place := func(name string) {
		p.start("authentication", "1")
		p.press("next", fields{"name": name})
		p.press("next", fields{"in.content": "api"})
		p.open("placement")
	}
	place("first")
	p.holds(fields{"out.mode": "replace"})
	p.run(fields{"table": "filled"})
	place("second")
	p.press("back", fields{"table": "filled"})
	p.open("placement")
	p.holds(fields{"table": "filled", "out.mode": "append"})
}

// createProducts saves an incremental source with settings that the wizard has no field for.
func (p *person) createProducts() {
	store, credentials := shopify.Demo(time.Now)
	in := option.Values{"type": "shopify", "target": "products", "from_date": "2020-01-01", "to_date": "now", "incremental": "true"}
	p.create(store, credentials.With(in), client.Params{
		"cron": "10 0 1 1 *", "delay": 90, "time_column": "updated_at",
		"filters": []client.Params{{"type": "remove_columns", "remove": []string{"body_html"}}},
		"out": client.Params{"mode": "append", "date_order": "dmy", "column_options": client.Params{
			"title": client.Params{"name": "Label"}, "created_at": client.Params{"timezone": "Asia/Tokyo"}, "absent": client.Params{"drop": true},
		}},
	})
}

func TestAnEditKeepsWhatItHasNoFieldFor(t *testing.T) {
	p := arrive(t, web.Config{})
	p.createProducts()
	before, was := p.saved("it")
	for _, origin := range []string{"edit", "clone"} {
		p.start(origin, "1")
		p.sees("its own credentials", "1 filter", "date_order: dmy")
		for range 4 {
			p.press("next", nil)
			if strings.Contains(p.page.Body, shopify.ClientSecret) {
				t.Errorf("%s shows the secret", p.page.Path)
			}
		}
		p.run(nil)
	}
	for _, name := range []string{"it", "Copy of it"} {
		after, is := p.saved(name)
		// The form spells out the defaults of its choices.
		for key := range is.In.Options {
			if was.In.Options[key] == "" {
				delete(is.In.Options, key)
			}
		}
		if string(is.JSON()) != string(was.JSON()) || *after.Cron != *before.Cron || after.Delay != before.Delay {
			t.Errorf("%s is %+v\n%s, want\n%s", name, after, is.JSON(), was.JSON())
		}
	}
}

func TestSavingAsksAboutTheModeAndTheCursor(t *testing.T) {
	p := arrive(t, web.Config{})
	p.createProducts()
	p.issue("/v3/bulk_loads/it/jobs", nil)
	p.start("edit", "1")
	p.open("source")
	p.press("next", fields{"in.from_date": "2021-01-01"})
	p.open("placement")
	p.press("save", fields{"out.mode": "replace"})
	p.sees("only the rows of the latest run", "changes what the source reads")
	p.press("save", fields{"cursor": "reset"})
	p.sees("only the rows of the latest run")
	if saved, _ := p.saved("it"); saved.ConfigDiff.In == nil {
		t.Fatal("the cursor was reset before the source was saved")
	}
	p.press("save", fields{"confirm_mode": "true"})
	if saved, c := p.saved("it"); saved.ConfigDiff.In != nil || c.Out.Mode != "replace" {
		t.Errorf("saved %s with the cursor %v", c.JSON(), saved.ConfigDiff.In)
	}
}

func TestAnEditLiesOverTheSourceAsItIsNow(t *testing.T) {
	p := arrive(t, web.Config{})
	p.createProducts()
	p.issue("/v3/bulk_loads/it/jobs", nil)
	p.start("edit", "1")
	p.press("next", fields{"name": "renamed"})

	_, changed := p.saved("it")
	changed.Out.Mode, changed.Out.DateOrder = record.Truncate, record.MonthFirst
	_, err := client.Call[tdapi.Connector](t.Context(), p.api, http.MethodPut, "/v3/bulk_loads/it", client.Params{"config": changed.JSON(), "force": true})
	p.must(err)
	p.open("settings")
	p.sees("The columns that db.it already has keep their names and types")
	p.open("placement")
	p.holds(fields{"out.mode": "truncate", "cron": "10 0 1 1 *", "delay": "1m30s"})
	p.press("save", fields{"repeat": "false"})
	if saved, c := p.saved("renamed"); saved.Cron != nil || string(c.JSON()) != string(changed.JSON()) {
		t.Errorf("saved %s with the schedule %v, want %s with none", c.JSON(), saved.Cron, changed.JSON())
	}
}

func TestAFormLeftOpenUndoesNoLaterChange(t *testing.T) {
	p := arrive(t, web.Config{})
	p.createProducts()
	p.start("edit", "1")
	p.open("placement")

	_, err := client.Call[tdapi.Connector](t.Context(), p.api, http.MethodPut, "/v3/bulk_loads/it", client.Params{"table": "moved"})
	p.must(err)
	p.press("save", nil)
	p.sees("saving would undo that (table)")
	if saved, _ := p.saved("it"); saved.Table != "moved" {
		t.Errorf("the source loads into %s", saved.Table)
	}
}

func TestTheMethodThatIsShownIsTheOneThatRuns(t *testing.T) {
	p := arrive(t, web.Config{})
	p.create(shopify.New(time.Now), option.Values{
		"type": "shopify", "store_name": shopify.Name, "access_token": shopify.AccessToken, "target": "products", "from_date": "2020-01-01", "incremental": "true",
	}, nil)
	p.start("edit", "1")
	p.open("placement")
	p.holds(fields{"out.mode": "own_key"})
	p.press("save", fields{"out.follow_deletes": "true"})
	if _, saved := p.saved("it"); saved.Out.Mode != "" || !saved.Out.FollowsDeletes() {
		t.Errorf("left to its own key, the source has %+v", saved.Out)
	}
	p.start("edit", "1")
	p.open("placement")
	p.press("save", fields{"out.mode": "append"})
	if _, saved := p.saved("it"); saved.Out.Mode != record.Append || saved.Out.FollowsDeletes() {
		t.Errorf("told to append, the source has %+v", saved.Out)
	}
}
