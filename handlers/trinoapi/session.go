package trinoapi

import (
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/labstack/echo/v4"

	"sluice/db/fault"
	"sluice/jobs/query/interactive"
)

// headers carry the session, under Trino's prefix or that of Presto's older clients.
type headers struct {
	prefix          string
	request, answer http.Header
}

func headersOf(c echo.Context) headers {
	h := headers{prefix: "X-Trino-", request: c.Request().Header, answer: c.Response().Header()}
	if h.get("User") == "" && h.request.Get("X-Presto-User") != "" {
		h.prefix = "X-Presto-"
	}
	return h
}

func (h headers) get(name string) string { return strings.TrimSpace(h.request.Get(h.prefix + name)) }

func (h headers) session() (interactive.Session, error) {
	transaction := h.get("Transaction-Id")
	session := interactive.Session{
		Catalog: h.get("Catalog"), Database: strings.ToLower(h.get("Schema")), Prepared: map[string]string{},
		InTransaction: transaction != "" && !strings.EqualFold(transaction, "none"),
	}
	list := strings.Join(h.request.Values(h.prefix+"Prepared-Statement"), ",")
	for entry := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' }) {
		escapedName, escapedSQL, _ := strings.Cut(strings.TrimSpace(entry), "=")
		name, nameErr := url.QueryUnescape(escapedName)
		sql, sqlErr := url.QueryUnescape(escapedSQL)
		if err := errors.Join(nameErr, sqlErr); err != nil {
			return session, fault.New(fault.Invalid, "a prepared statement's header is not URL-encoded: %w", err)
		}
		session.Prepared[strings.ToLower(name)] = sql
	}
	return session, nil
}

// changeSession tells the client what a statement changed. A transaction takes the id of the statement that starts it.
func (h headers) changeSession(id string, outcome interactive.Outcome) {
	if outcome.Database != "" {
		h.answer.Set(h.prefix+"Set-Catalog", outcome.Catalog)
		h.answer.Set(h.prefix+"Set-Schema", outcome.Database)
	}
	if outcome.Prepared != "" {
		h.answer.Set(h.prefix+"Added-Prepare", url.QueryEscape(outcome.Prepared)+"="+url.QueryEscape(outcome.PreparedSQL))
	}
	if outcome.Deallocated != "" {
		h.answer.Set(h.prefix+"Deallocated-Prepare", url.QueryEscape(outcome.Deallocated))
	}
	if outcome.StartsTransaction {
		h.answer.Set(h.prefix+"Started-Transaction-Id", id)
	}
	if outcome.EndsTransaction {
		h.answer.Set(h.prefix+"Clear-Transaction-Id", "true")
	}
}
