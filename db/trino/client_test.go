package trino_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"sluice/db/trino"
)

func TestThePasswordGoesOnlyToTheWarehouse(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("another host was asked") }))
	defer elsewhere.Close()
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch _, password, _ := r.BasicAuth(); {
		case password != "right":
			w.WriteHeader(http.StatusUnauthorized)
		case r.Method == http.MethodPost:
			fmt.Fprintf(w, `{"nextUri": "%s/v1/statement/next"}`, elsewhere.URL)
		default:
			fmt.Fprint(w, `{"data": [[9007199254740993]]}`)
		}
	}))
	defer server.Close()
	cluster := trino.Cluster{URL: server.URL, User: "sluice", Password: "right", HTTP: server.Client()}
	if n, err := cluster.Number(t.Context(), "SELECT n"); n != 9007199254740993 || err != nil {
		t.Errorf("got %d, %v", n, err)
	}
	cluster.Password = "mistyped"
	if _, err := cluster.Number(t.Context(), "SELECT n"); err == nil || !strings.Contains(err.Error(), "Check its user and password") {
		t.Errorf("a wrong password gave %v", err)
	}
}
