// Package trinoapi serves Trino's client protocol, by which BI tools and notebooks run SQL.
package trinoapi

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"sluice/db/sql/library"
	"sluice/db/sql/syntax"
	"sluice/handlers/httpio"
	"sluice/handlers/route"
	"sluice/jobs/query/interactive"
	"sluice/jobs/query/metadata"
	"sluice/jobs/team/access"
	"sluice/jobs/team/audit"
)

const (
	Prefix = "/v1"
	// longestWait is how long a request for a page waits for it. Clients notice a cancellation between requests.
	longestWait = time.Second
)

type Handlers struct {
	Accounts   *access.Accounts
	Statements *interactive.Service
}

// Register adds the routes.
func (h *Handlers) Register(root *route.Router) {
	root.Group(route.API, Prefix).GET("/info", info, route.Anyone)

	withKey := root.Group(route.API, Prefix, h.requireKey)
	withKey.Add(http.MethodHead, "/statement", confirm, route.Viewer)
	withKey.POST("/statement", h.start, route.Viewer.Query("run a query from a connected tool").ReceivesFile())
	withKey.DELETE("/query/:statement", h.cancel, route.Viewer.Unlogged())

	const page = "/statement/:statement/:token/:page"
	withTicket := root.Group(route.API, Prefix, h.requireTicket)
	withTicket.Add(http.MethodHead, page, confirm, route.Anyone)
	withTicket.GET(page, h.page, route.Anyone)
	withTicket.DELETE(page, h.cancel, route.Anyone.Unlogged())
}

// confirm answers a client that tests its key, or says that it is still there.
func confirm(c echo.Context) error { return c.NoContent(http.StatusOK) }

func info(c echo.Context) error {
	type version struct {
		Version string `json:"version"`
	}
	return c.JSON(http.StatusOK, struct {
		NodeVersion version `json:"nodeVersion"`
		Environment string  `json:"environment"`
		Coordinator bool    `json:"coordinator"`
		Starting    bool    `json:"starting"`
	}{NodeVersion: version{library.TrinoVersion}, Environment: metadata.DefaultCatalog, Coordinator: true})
}

// start gives no rows, since some clients look for none in the first reply.
func (h *Handlers) start(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	sql, err := io.ReadAll(http.MaxBytesReader(c.Response(), c.Request().Body, syntax.MaxBytes))
	if err != nil {
		return err
	}
	session, err := headersOf(c).session()
	if err != nil {
		return err
	}
	audit.Note(ctx, "database", session.Database)
	audit.Note(ctx, "query", string(sql)+preparedText(session, string(sql)))
	ticket, err := h.Statements.Start(ctx, actor, keyOf(c), session, string(sql))
	if err != nil {
		return err
	}
	reply := newReply(c, ticket.ID, "QUEUED")
	reply.NextURI = pageURL(c, ticket, 0)
	return reply.send(c)
}

// preparedText returns the SQL behind an EXECUTE, which alone would tell the audit log nothing.
func preparedText(session interactive.Session, sql string) string {
	if len(session.Prepared) == 0 {
		return ""
	}
	parsed, _ := syntax.Parse(sql, syntax.Trino) // running it reports the mistake
	if execute, isExecute := parsed.Body.(*syntax.Execute); isExecute && execute.Name != "" {
		return " -- " + session.Prepared[execute.Name]
	}
	return ""
}

func (h *Handlers) page(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	ctx, cancel := context.WithTimeout(ctx, longestWait)
	defer cancel()
	ticket := ticketOf(c)
	number, err := strconv.Atoi(c.Param("page"))
	if err != nil {
		return echo.ErrNotFound
	}
	page, err := h.Statements.Page(ctx, actor, ticket.ID, number)
	if err != nil {
		return err
	}
	reply := newReply(c, ticket.ID, "RUNNING")
	switch {
	case !page.Ready:
		reply.NextURI = pageURL(c, ticket, number)
		return reply.send(c)
	case page.Failure != nil:
		reply.fail(c, page.Failure)
		return reply.send(c)
	case page.Last:
		reply.finish(page.Outcome)
		headersOf(c).changeSession(ticket.ID, page.Outcome)
	default:
		reply.NextURI = pageURL(c, ticket, number+1)
	}
	reply.Columns = describeColumns(page.Columns)
	return reply.sendWithRows(c, page)
}

func (h *Handlers) cancel(c echo.Context) error {
	_, actor := httpio.Caller(c)
	h.Statements.Cancel(actor, c.Param("statement"))
	return c.NoContent(http.StatusNoContent)
}

// origin is the server as this client reaches it, which may be by another name than browsers do.
func origin(c echo.Context) string {
	forwarded, _, _ := strings.Cut(c.Request().Header.Get("X-Forwarded-Host"), ",")
	return c.Scheme() + "://" + cmp.Or(forwarded, c.Request().Host)
}

func pageURL(c echo.Context, ticket interactive.Ticket, number int) string {
	return fmt.Sprintf("%s%s/statement/%s/%s/%d", origin(c), Prefix, ticket.ID, ticket.Token, number)
}
