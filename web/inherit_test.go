package web_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"sluice/cmd/client"
	"sluice/connectors/option"
	shopify "sluice/connectors/shopify/fake"
	"sluice/handlers/api"
)

func TestAConfigThatWasIssuedIsSavedUnasked(t *testing.T) {
	const count = "SELECT count(*) || ' of ' || count(DISTINCT id) FROM it"
	for name, c := range map[string]struct {
		incremental        string
		underWay, replaced bool
		want               string
	}{
		"after the load":    {incremental: "true", want: "2 of 2"},
		"during the load":   {incremental: "true", underWay: true, want: "2 of 2"},
		"after a replace":   {incremental: "true", replaced: true, want: "2 of 2"},
		"without increment": {incremental: "false", want: "3 of 2"},
	} {
		t.Run(name, func(t *testing.T) {
			s := open(t)
			store, held := shopify.New(s.clock.Now), make(chan struct{})
			add := func(id int64) {
				store.Add(shopify.Record{"id": shopify.ID("Product", id), "createdAt": s.clock.Now().Add(-time.Minute)})
			}
			in := s.serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				<-held
				store.ServeHTTP(w, r)
			}), option.Values{
				"type": "shopify", "store_name": shopify.Name, "access_token": shopify.AccessToken, "target": "products",
				"from_date": "2020-01-01", "to_date": "now", "incremental": c.incremental,
			})
			add(1)
			issued, err := client.Post[api.Issued](t.Context(), s.Client, "/api/loads", client.Params{"in": in, "database": "db", "table": "it"})
			s.must(err)
			if c.underWay {
				s.save(in, nil)
			}
			close(held)
			s.succeeded(s.await(fmt.Sprint(issued.JobID)))
			if c.replaced {
				none := in.With(option.Values{"to_date": "2020-01-02", "incremental": "false"})
				s.succeeded(s.issue("/api/loads", client.Params{"in": none, "out": client.Params{"mode": "replace"}, "database": "db", "table": "it"}))
			}
			if !c.underWay {
				s.save(in, nil)
			}
			add(2)
			s.succeeded(s.run())
			if got := s.query(count); len(got) != 1 || got[0] != c.want {
				t.Errorf("the table has %q, want %q", got, c.want)
			}
		})
	}
}
