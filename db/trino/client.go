package trino

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"

	"sluice/db/fault"
)

// Trino's Go driver hides a statement's id until it has run. Settling needs the
// id before it starts, so this file speaks the client protocol itself.

const (
	cleanupTime = time.Minute
	cancelTime  = 5 * time.Second
	busyTries   = 6
)

// Afterwards returns a context for clearing up, which a cancelled one must not prevent.
func Afterwards(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), cleanupTime)
}

// Error is Trino's refusal of a statement.
type Error struct {
	Message string `json:"message"`
	Name    string `json:"errorName"`
	Type    string `json:"errorType"`
}

func (e *Error) Error() string { return e.Message }

// refusedAs reports whether Trino gave an error this name.
func refusedAs(err error, name string) bool {
	refusal, ok := errors.AsType[*Error](err)
	return ok && refusal.Name == name
}

type resultColumn struct{ Name, Type string }

// page is one reply about a statement.
type page struct {
	ID      string
	NextURI string
	Columns []resultColumn
	Data    [][]json.RawMessage
	Error   *Error
}

// statement is SQL that Trino has accepted. It starts only once it is followed.
type statement struct {
	cluster *Cluster
	// session gains the id of a transaction that the statement starts.
	session http.Header
	page
}

func (c *Cluster) submit(ctx context.Context, session http.Header, sql string) (*statement, error) {
	s := &statement{cluster: c, session: session}
	return s, c.call(ctx, http.MethodPost, "/v1/statement", session, sql, &s.page)
}

// follow runs the statement to its end, and cancels it if that is not reached.
func (s *statement) follow(ctx context.Context, each func(page) error) (err error) {
	for s.NextURI != "" && s.Error == nil && err == nil {
		var next page
		if err = s.cluster.call(ctx, http.MethodGet, s.NextURI, s.session, "", &next); err == nil {
			s.page = next
			if each != nil && s.Error == nil {
				err = each(next)
			}
		}
	}
	if err != nil && s.NextURI != "" {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cancelTime)
		defer cancel()
		_ = s.cluster.call(ctx, http.MethodDelete, s.NextURI, s.session, "", nil) // else Trino abandons it by itself
	}
	if err != nil || s.Error == nil {
		return err
	}
	kind := fault.Temporary
	if s.Error.Type == "USER_ERROR" {
		kind = fault.Invalid
	}
	return fault.New(kind, "Trino says: %w", s.Error)
}

func (c *Cluster) run(ctx context.Context, session http.Header, sql string, each func(page) error) error {
	s, err := c.submit(ctx, session, sql)
	if err != nil {
		return err
	}
	return s.follow(ctx, each)
}

func (c *Cluster) exec(ctx context.Context, statements ...string) error {
	for _, sql := range statements {
		if err := c.run(ctx, nil, sql, nil); err != nil {
			return err
		}
	}
	return nil
}

// values returns every value of a small result, row after row. A null is the zero value.
func values[T any](ctx context.Context, c *Cluster, sql string) (all []T, err error) {
	err = c.run(ctx, nil, sql, func(p page) error {
		for _, row := range p.Data {
			for _, raw := range row {
				var value T
				if err := json.Unmarshal(raw, &value); err != nil {
					return err
				}
				all = append(all, value)
			}
		}
		return nil
	})
	return all, err
}

// Numbers returns the whole numbers of a small result, row after row. A null is 0.
func (c *Cluster) Numbers(ctx context.Context, sql string) ([]int64, error) {
	return values[int64](ctx, c, sql)
}

// Number returns the first of Numbers, or 0.
func (c *Cluster) Number(ctx context.Context, sql string) (int64, error) {
	numbers, err := c.Numbers(ctx, sql)
	if len(numbers) == 0 {
		return 0, err
	}
	return numbers[0], err
}

func (c *Cluster) texts(ctx context.Context, sql string) ([]string, error) {
	return values[string](ctx, c, sql)
}

// call takes only the path of an address, so that the password goes to no other host.
func (c *Cluster) call(ctx context.Context, method, address string, session http.Header, body string, reply any) error {
	link, err := url.Parse(address)
	if err != nil {
		return err
	}
	_, err = backoff.Retry(ctx, func() (_ struct{}, err error) {
		busy, err := c.try(ctx, method, link.RequestURI(), session, body, reply)
		if err != nil && !busy {
			err = backoff.Permanent(err)
		}
		return struct{}{}, err
	}, backoff.WithMaxTries(busyTries))
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// try makes one request. The protocol asks for it to be repeated if the server is busy.
func (c *Cluster) try(ctx context.Context, method, path string, session http.Header, body string, reply any) (busy bool, err error) {
	request, err := http.NewRequestWithContext(ctx, method, strings.TrimSuffix(c.URL, "/")+path, strings.NewReader(body))
	if err != nil {
		return false, err
	}
	request.Header = http.Header{
		"X-Trino-User": {c.User}, "X-Trino-Source": {"sluice"}, "X-Trino-Time-Zone": {"UTC"},
		// Without this, times in results are rounded to milliseconds.
		"X-Trino-Client-Capabilities": {"PARAMETRIC_DATETIME"},
	}
	maps.Copy(request.Header, session)
	if c.Password != "" {
		request.SetBasicAuth(c.User, c.Password)
	}
	response, err := c.HTTP.Do(request)
	if err != nil {
		return false, c.unreachable(err)
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusOK:
	case http.StatusNoContent:
		return false, nil
	case http.StatusUnauthorized, http.StatusForbidden:
		return false, fault.New(fault.Invalid, "Warehouse '%s' refused user %s (%s). Check its user and password", c.Name, c.User, response.Status)
	case http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return true, fault.New(fault.Temporary, "Warehouse '%s' is busy or starting (%s). Try again", c.Name, response.Status)
	default:
		return false, fault.New(fault.Temporary, "Warehouse '%s' answered %s. Check that its url is that of a Trino coordinator", c.Name, response.Status)
	}
	if id := response.Header.Get("X-Trino-Started-Transaction-Id"); id != "" {
		session.Set(transactionHeader, id)
	}
	text, err := io.ReadAll(response.Body)
	if err != nil {
		return false, c.unreachable(err)
	}
	if reply != nil && json.Unmarshal(text, reply) != nil {
		return false, fault.New(fault.Invalid, "Warehouse '%s' does not answer as Trino does. Check its url", c.Name)
	}
	return false, nil
}

func (c *Cluster) unreachable(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err
	}
	return fault.New(cmp.Or(fault.KindOf(err), fault.Temporary), "Warehouse '%s' cannot be reached: %w", c.Name, err)
}
