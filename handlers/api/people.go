package api

import (
	"slices"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/handlers/httpio"
	"sluice/handlers/route"
	"sluice/jobs/team"
	"sluice/jobs/team/access"
	"sluice/jobs/team/audit"
)

// People serves users, their keys, restricted databases and the audit log.
type People struct {
	Accounts *access.Accounts
	Team     *team.Service
	Audit    *audit.Service
	// JoinURL returns the one-time link for a token.
	JoinURL func(token string) string
}

// Register adds the routes.
func (h *People) Register(api *route.Group) {
	api.POST("/keys", httpio.WithParams(h.createKey), route.Viewer.Change("create the API key {name}").With("user", "import_only"))
	api.GET("/users", h.listUsers, route.Admin)
	api.POST("/users", httpio.WithParams(h.createUser), route.Admin.Change("invite {email}").With("role"))
	api.POST("/users/reset_password", httpio.WithParams(h.resetPassword), route.Admin.Change("reset the password of {email}"))
	api.POST("/databases/:database/access", httpio.WithParams(h.setAccess),
		route.Admin.Change("change who may see the database {database}").With("restricted", "members"))
	api.GET("/audit", httpio.WithParams(h.searchAudit), route.Admin)
}

// Key is a new API key. It is never sent again.
type Key struct {
	Key string `json:"key"`
}

func (h *People) createKey(c echo.Context, p *httpio.Params) error {
	order := access.KeyOrder{Name: p.String("name"), User: p.String("user"), ImportOnly: p.Bool("import_only")}
	if err := p.Err(); err != nil {
		return err
	}
	ctx, actor := httpio.Caller(c)
	key, err := h.Accounts.CreateKey(ctx, actor, order)
	return httpio.Reply(c, Key{Key: key}, err)
}

type User struct {
	Email      string            `json:"email"`
	Role       catalog.Role      `json:"role"`
	State      catalog.UserState `json:"state"`
	SignedInAt time.Time         `json:"signed_in_at,omitzero"`
}

func (h *People) listUsers(c echo.Context) error {
	found, err := h.Team.List(httpio.Caller(c))
	users := make([]User, len(found))
	for i, user := range found {
		users[i] = User{Email: user.Email, Role: user.Role, State: user.State, SignedInAt: user.SignedInAt}
	}
	return httpio.Reply(c, users, err)
}

// Invitation has the one-time link, unless a password was given.
type Invitation struct {
	Link string `json:"link,omitempty"`
}

func (h *People) invited(c echo.Context, token string, err error) error {
	if token == "" {
		return done(c, err)
	}
	return httpio.Reply(c, Invitation{Link: h.JoinURL(token)}, err)
}

func (h *People) createUser(c echo.Context, p *httpio.Params) error {
	ctx, actor := httpio.Caller(c)
	token, err := h.Team.Invite(ctx, actor, p.String("email"), catalog.Role(p.String("role")), p.String("password"))
	return h.invited(c, token, err)
}

func (h *People) resetPassword(c echo.Context, p *httpio.Params) error {
	ctx, actor := httpio.Caller(c)
	token, err := h.Team.ResetPassword(ctx, actor, p.String("email"), p.String("password"))
	return h.invited(c, token, err)
}

func (h *People) setAccess(c echo.Context, p *httpio.Params) error {
	ctx, actor := httpio.Caller(c)
	var members []string
	p.Decode("members", &members, "a list of emails")
	switch {
	case p.String("restricted") == "false":
		return done(c, h.Team.Open(ctx, actor, c.Param("database")))
	case p.String("restricted") != "true":
		return fault.Field("restricted", "must be true or false")
	case p.Err() != nil:
		return p.Err()
	}
	return done(c, h.Team.Restrict(ctx, actor, c.Param("database"), members))
}

// AuditEntry is an entry's fields, and the sentence that they make.
type AuditEntry struct {
	catalog.AuditEntry
	Sentence string `json:"sentence"`
}

func (h *People) searchAudit(c echo.Context, p *httpio.Params) error {
	filter := catalog.AuditFilter{
		Words: strings.Fields(p.String("q")), Kind: catalog.AuditKind(p.String("kind")), Before: p.Int("before", 0), Limit: int(p.IntIn("limit", 100, 1, 1000)),
	}
	if err := p.Err(); err != nil {
		return err
	}
	if filter.Kind != "" && !slices.Contains(catalog.AuditKinds, filter.Kind) {
		return fault.Field("kind", "must be one of %v", catalog.AuditKinds)
	}
	ctx, actor := httpio.Caller(c)
	found, err := h.Audit.Search(ctx, actor, filter)
	entries := make([]AuditEntry, len(found))
	for i, entry := range found {
		entries[i] = AuditEntry{AuditEntry: entry, Sentence: audit.Sentence(entry)}
	}
	return httpio.Reply(c, entries, err)
}
