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
	const count = "SELECT count(*), count(DISTINCT id) FROM it"
	for name, c := range map[string]struct {
		incremental        string
		underWay, replaced bool
	}{
		"after the load":    {incremental: "true"},
		"during the load":   {incremental: "true", underWay: true},
		"after a replace":   {incremental: "true", replaced: true},
		"without increment": {incremental: "false"},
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
			s.expectRows(count, "2,2")
		})
	}
}
