package shopify

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"sluice/connectors"
	"sluice/connectors/remote"
	"sluice/db/fault"
)

const (
	apiVersion = "2026-10"
	// mostThrottles in a row end a run, which is then tried later.
	mostThrottles = 50
)

// client makes one run's GraphQL calls.
type client struct {
	remote.Client
	bucket bucket
	// size only ever shrinks.
	size scale
	// renewAt is when a token from client credentials must be replaced.
	renewAt time.Time
	logged  map[string]bool
	// timeLeft ends the reason for a wait, which the job shows in place of its progress.
	timeLeft string
}

func newClient(run *connectors.Run, buckets *remote.Limiters) *client {
	values := run.Options
	handle := strings.TrimSuffix(strings.ToLower(values["store_name"]), ".myshopify.com")
	origin := remote.Endpoint(values, "https://"+handle+".myshopify.com")
	token := cmp.Or(values["access_token"], values["password"])
	return &client{
		Client: remote.Client{
			Run: run, Service: "Shopify", Origin: origin, Credentials: http.Header{tokenHeader: {token}},
			Secrets: []string{token, values["apikey"], values["client_secret"]}, Retry: retryPolicy(values), Explain: explainBody,
		},
		bucket: newBucket(buckets, origin, values["client_id"]+token),
		logged: map[string]bool{},
	}
}

// request is a query that can be written again for smaller pages.
type request struct {
	query func(scale) string
	// variables may be nil.
	variables func(scale) node
}

// ask returns a reply that has no errors.
func (c *client) ask(ctx context.Context, call request) (reply, error) {
	var throttles int
	var renewed, eased bool
	for {
		got, err := c.send(ctx, call)
		canShrink := c.size < smallest && call.query(c.size) != call.query(smallest)
		switch {
		case remote.StatusOf(err) == http.StatusUnauthorized && c.exchangesTokens() && !renewed:
			renewed, c.renewAt = true, time.Time{}
		case isOverloaded(err) && canShrink && !eased:
			eased = true
			c.shrink(2, "Shopify keeps failing on this page")
		case err != nil:
			return reply{}, advise(err)
		case got.tooCostly() && canShrink:
			c.shrink(1, "The query costs more than the store allows")
		case got.has("THROTTLED") && !got.tooCostly():
			throttles++
			if throttles == mostThrottles {
				return reply{}, fault.New(fault.Temporary, "Shopify stays throttled: something else is using up this app's rate limit")
			}
		default:
			return got, c.RedactError(got.failure())
		}
	}
}

func (c *client) shrink(halvings scale, reason string) {
	c.size = min(c.size+halvings, smallest)
	c.Run.Logf("%s; asking for smaller pages", reason)
}

// send pays for a query and posts it, trying again after faults that may pass.
func (c *client) send(ctx context.Context, call request) (reply, error) {
	query, variables := call.query(c.size), node{}
	if call.variables != nil {
		variables = call.variables(c.size)
	}
	body, err := json.Marshal(node{"query": query, "variables": variables})
	if err != nil {
		return reply{}, err
	}
	paid, err := c.bucket.pay(ctx, c.Run, "Keeping to Shopify's query cost limit"+c.timeLeft, query)
	if err != nil {
		return reply{}, err
	}
	var got reply
	defer func() { c.bucket.settle(c.Run.Now(), query, paid, got.Extensions.Cost) }()
	if err := c.authorize(ctx); err != nil {
		return reply{}, err
	}
	err = c.Do(ctx, remote.Request{
		Method: http.MethodPost, URL: c.Origin + "/admin/api/" + apiVersion + "/graphql.json", Body: body,
		Header: http.Header{"Content-Type": {"application/json"}, "Shopify-Search-Query-Debug": {"1"}},
	}, func(response *http.Response) error {
		got = reply{requestID: response.Header.Get("X-Request-Id")}
		if err := remote.ReadJSON(response, &got); err != nil {
			return err
		}
		c.noteVersion(response.Header)
		return got.passingFault()
	})
	return got, err
}

func (c *client) noteVersion(header http.Header) {
	if version := header.Get("X-Shopify-Api-Version"); version != "" && version != apiVersion {
		c.warn("Shopify answered with API version %s in place of %s, so values may differ; update Sluice", version, apiVersion)
	}
	if reason := header.Get("X-Shopify-Api-Deprecated-Reason"); reason != "" {
		c.warn("Shopify marks part of a query as deprecated: %s", reason)
	}
}

// warn logs a line once, however many pages repeat it.
func (c *client) warn(format string, args ...any) {
	if line := c.Quote(fmt.Sprintf(format, args...)); !c.logged[line] {
		c.logged[line] = true
		c.Run.Logf("Warning: %s", line)
	}
}

// isOverloaded reports a failure that a smaller page may avoid.
func isOverloaded(err error) bool {
	status := remote.StatusOf(err)
	return errors.Is(err, errInternal) ||
		status == http.StatusInternalServerError || status == http.StatusBadGateway || status == http.StatusGatewayTimeout
}

const statusSecurityRejection = 430

var adviceByStatus = map[int]string{
	http.StatusUnauthorized:    "The credentials are wrong, expired or revoked, or belong to another store",
	http.StatusPaymentRequired: "The store is frozen until its bill is paid",
	http.StatusForbidden:       "Check the app's scopes",
	http.StatusNotFound:        "Check store_name",
	http.StatusLocked:          "The store is locked; its owner must contact Shopify",
	statusSecurityRejection:    "Shopify took the request for an attack; wait before running again",
}

// advise adds the way out to a refusal.
func advise(err error) error {
	refused, ok := errors.AsType[*remote.StatusError](err)
	if !ok {
		return err
	}
	advice := adviceByStatus[refused.Status]
	if handle, moved := strings.CutSuffix(refused.MovedTo, ".myshopify.com"); moved {
		advice = "The store's name is now " + handle
	}
	if advice == "" {
		return err
	}
	return fault.New(fault.KindOf(err), "%w. %s", err, advice)
}
