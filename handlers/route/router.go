package route

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"sluice/handlers/httpio"
	"sluice/jobs/team/access"
)

// Door is the way by which a request comes in.
type Door string

const (
	Console Door = "console"
	API     Door = "api"
)

// Route is one method and pattern, with its policy.
type Route struct {
	Method, Path string
	Door         Door
	Policy
}

func (r Route) String() string { return r.Method + " " + r.Path }

// Router is an echo server on which every route has a policy.
type Router struct {
	echo   *echo.Echo
	routes map[string]Route
}

// NewRouter must come before any middleware that calls Of.
func NewRouter(e *echo.Echo) *Router {
	r := &Router{echo: e, routes: map[string]Route{}}
	e.Use(r.attach)
	return r
}

func (r *Router) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	r.echo.ServeHTTP(w, request)
}

func (r *Router) attach(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		request := c.Request()
		matched := r.routes[request.Method+" "+c.Path()]
		c.Set(callKey, &Call{Route: matched})
		if matched.ImportKeys {
			c.SetRequest(request.WithContext(access.ForImport(request.Context())))
		}
		return next(c)
	}
}

// Routes lists every route, by path.
func (r *Router) Routes() []Route {
	return slices.SortedFunc(maps.Values(r.routes), func(a, b Route) int {
		return cmp.Or(strings.Compare(a.Path, b.Path), strings.Compare(a.Method, b.Method))
	})
}

// Find returns the route that an address leads to. One that leads nowhere gets the zero Route, which admits anyone.
func (r *Router) Find(method, address string) Route {
	found, _ := r.match(method, address)
	return found
}

// Offers reports whether a page should offer the actor an address.
func (r *Router) Offers(ctx context.Context, actor access.Actor, method, address string) bool {
	found, params := r.match(method, address)
	if found.Admit(actor) != nil {
		return false
	}
	return found.Find == nil || found.Find(ctx, actor, params.Get) == nil
}

func (r *Router) match(method, address string) (Route, url.Values) {
	path, _, _ := strings.Cut(address, "#")
	path, _, _ = strings.Cut(path, "?")
	c := r.echo.AcquireContext()
	defer r.echo.ReleaseContext(c)
	c.Reset(nil, nil)
	r.echo.Router().Find(method, path, c)
	params := url.Values{}
	for _, name := range c.ParamNames() {
		params.Set(name, c.Param(name))
	}
	return r.routes[method+" "+c.Path()], params
}

// Group holds routes that share a prefix and the middleware that finds out who is calling.
type Group struct {
	router     *Router
	door       Door
	prefix     string
	middleware []echo.MiddlewareFunc
}

func (r *Router) Group(door Door, prefix string, middleware ...echo.MiddlewareFunc) *Group {
	return &Group{router: r, door: door, prefix: prefix, middleware: middleware}
}

func (g *Group) GET(path string, handler echo.HandlerFunc, policy Policy) {
	g.Add(http.MethodGet, path, handler, policy)
}

func (g *Group) POST(path string, handler echo.HandlerFunc, policy Policy) {
	g.Add(http.MethodPost, path, handler, policy)
}

func (g *Group) PUT(path string, handler echo.HandlerFunc, policy Policy) {
	g.Add(http.MethodPut, path, handler, policy)
}

func (g *Group) DELETE(path string, handler echo.HandlerFunc, policy Policy) {
	g.Add(http.MethodDelete, path, handler, policy)
}

// Add panics on a route that could change something without the audit log knowing.
func (g *Group) Add(method, path string, handler echo.HandlerFunc, policy Policy) {
	added := Route{Method: method, Path: g.prefix + path, Door: g.door, Policy: policy}
	reads := method == http.MethodGet || method == http.MethodHead
	if !reads && policy.Action.Kind == "" && !policy.unlogged {
		panic(added.String() + " needs an audit action, or Unlogged")
	}
	g.router.routes[added.String()] = added
	g.router.echo.Add(method, added.Path, admit(policy, handler), g.middleware...)
}

// NotFound answers the addresses under the prefix that lead nowhere, once the middleware has let the caller in.
func (g *Group) NotFound(handler echo.HandlerFunc) {
	g.router.echo.RouteNotFound(g.prefix+"/*", handler, g.middleware...)
}

func admit(policy Policy, handler echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		ctx, actor := httpio.Caller(c)
		// A name is looked up first, since it is gone once its thing is deleted.
		if find := policy.Action.FindName; find != nil {
			name := find(ctx, actor, httpio.PathID(c, "id"))
			Of(c).Name = cmp.Or(name, "#"+c.Param("id"))
		}
		if err := policy.Admit(actor); err != nil {
			return err
		}
		return handler(c)
	}
}
