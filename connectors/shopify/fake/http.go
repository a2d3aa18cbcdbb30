package fake

import (
	"crypto/rand"
	_ "embed"
	"encoding/json"
	"io"
	"net/http"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/vektah/gqlparser/v2"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"
	"github.com/vektah/gqlparser/v2/validator"
)

//go:embed schema.graphql
var schemaText string

var schema = sync.OnceValue(func() *ast.Schema { return gqlparser.MustLoadSchema(&ast.Source{Input: schemaText}) })

const maxRequestBytes = 1 << 20

type reply struct {
	Data       any            `json:"data,omitempty"`
	Errors     gqlerror.List  `json:"errors,omitempty"`
	Extensions map[string]any `json:"extensions,omitempty"`
}

func (s *Store) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, maxRequestBytes)
	w.Header().Set("X-Request-Id", strings.ToLower(rand.Text()))
	isGraphQL, _ := path.Match("/admin/api/*/graphql.json", r.URL.Path)
	switch {
	case r.Method == http.MethodPost && r.URL.Path == "/admin/oauth/access_token":
		s.exchange(w, r)
	case r.Method == http.MethodPost && isGraphQL:
		s.serveQuery(w, r)
	default:
		refuse(w, http.StatusNotFound, "Not Found")
	}
}

func (s *Store) exchange(w http.ResponseWriter, r *http.Request) {
	if r.PostFormValue("grant_type") != "client_credentials" || r.PostFormValue("client_id") != ClientID || r.PostFormValue("client_secret") != ClientSecret {
		w.Header().Set("Content-Type", "text/html")
		w.WriteHeader(http.StatusBadRequest)
		_, _ = io.WriteString(w, "<!DOCTYPE html><html><head><title>400 - Oauth error invalid_request</title></head><body></body></html>")
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	token := "shpat_" + strings.ToLower(rand.Text())
	s.tokens[token] = s.now().Add(s.settings.TokenLife)
	writeJSON(w, http.StatusOK, map[string]any{
		"access_token": token, "scope": strings.Join(s.settings.Scopes, ","), "expires_in": int(s.settings.TokenLife/time.Second) - 1,
	})
}

// ExpireTokens ends every token that came from an exchange.
func (s *Store) ExpireTokens() {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.tokens)
}

func (s *Store) serveQuery(w http.ResponseWriter, r *http.Request) {
	var query Query
	if r.Header.Get("Content-Type") != "application/json" || json.NewDecoder(r.Body).Decode(&query) != nil {
		refuse(w, http.StatusBadRequest, "Bad Request")
		return
	}
	s.mu.Lock()
	onQuery := s.settings.OnQuery
	s.mu.Unlock()
	if onQuery != nil {
		onQuery(query)
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	if token := r.Header.Get("X-Shopify-Access-Token"); token != AccessToken && !s.now().Before(s.tokens[token]) {
		refuse(w, http.StatusUnauthorized, "[API] Invalid API key or access token (unrecognized login or wrong password)")
		return
	}
	w.Header().Set("X-Shopify-Api-Version", s.settings.AnswersAs)
	writeJSON(w, http.StatusOK, s.answer(query, r.Header.Get("Shopify-Search-Query-Debug") == "1"))
}

func (s *Store) answer(query Query, debugSearch bool) reply {
	document, problems := gqlparser.LoadQueryWithRules(schema(), query.Text, nil)
	if problems != nil {
		return reply{Errors: problems}
	}
	if len(document.Operations) != 1 {
		return reply{Errors: gqlerror.List{gqlerror.Errorf("Exactly one operation is required")}}
	}
	operation := document.Operations[0]
	variables, err := validator.VariableValues(schema(), operation, query.Variables)
	if err != nil {
		return reply{Errors: gqlerror.List{gqlerror.WrapIfUnwrapped(err)}}
	}
	e := &execution{Store: s, variables: variables, returned: map[*ast.Field]int{}}
	requested := e.cost(operation.SelectionSet, e.askedFor)
	if refusal := s.charge(requested); refusal != nil {
		return *refusal
	}
	data := e.object(Record{}, schema().Query, operation.SelectionSet, nil)
	actual := min(requested, e.cost(operation.SelectionSet, func(field *ast.Field) int { return e.returned[field] }))
	s.bucket.used -= float64(requested - actual)
	s.bucket.spent += actual
	answer := reply{Data: data, Errors: e.errors, Extensions: s.costReport(requested, actual)}
	if debugSearch && len(e.warnings) > 0 {
		answer.Extensions["search"] = []any{map[string]any{"warnings": e.warnings}}
	}
	return answer
}

func coded(code, format string, args ...any) *gqlerror.Error {
	problem := gqlerror.Errorf(format, args...)
	problem.Extensions = map[string]any{"code": code}
	return problem
}

func refuse(w http.ResponseWriter, status int, message string) {
	writeJSON(w, status, map[string]string{"errors": message})
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the caller may have hung up
}
