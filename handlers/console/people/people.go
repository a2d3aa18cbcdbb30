// Package people serves the admins' pages: the team, who sees which database,
// single sign-on and the audit log.
package people

import (
	"context"

	"github.com/labstack/echo/v4"

	"sluice/db/catalog"
	"sluice/handlers/console/respond"
	"sluice/handlers/httpio"
	"sluice/handlers/route"
	"sluice/jobs/team"
	"sluice/jobs/team/access"
	"sluice/jobs/team/audit"
	"sluice/jobs/team/sso"
	"sluice/views/kit"
	view "sluice/views/pages/people"
)

type Handlers struct {
	Team  *team.Service
	SSO   *sso.Service
	Audit *audit.Service
	// JoinURL returns the one-time link for a token.
	JoinURL func(token string) string
}

// Register adds the routes.
func (h *Handlers) Register(signedIn *route.Group) {
	signedIn.GET(view.Path, h.showTeam, route.Admin)
	signedIn.POST(view.Path, h.invite, route.Admin.Change("invite {email}").With("role"))
	signedIn.POST(view.PersonPath+"/reset", h.resetPassword, route.Admin.Change("reset the password of {email}"))
	signedIn.POST(view.PersonPath+"/role", h.setRole, route.Admin.Change("change the role of {email}").With("role"))
	signedIn.POST(view.PersonPath+"/disable", change(h.Team.Disable, " is disabled. Their sessions and keys have ended."),
		route.Admin.Change("disable {email}"))
	signedIn.POST(view.PersonPath+"/enable", change(h.Team.Enable, " is enabled."), route.Admin.Change("enable {email}"))
	signedIn.POST(view.PersonPath+"/remove", change(h.Team.Remove, " was removed."), route.Admin.Change("remove {email}"))

	signedIn.GET(view.AccessPath, h.listAudiences, route.Admin)
	signedIn.GET(view.AccessPath+"/:database", h.showAudience, route.Admin)
	signedIn.POST(view.AccessPath+"/:database", h.saveAudience,
		route.Admin.Change("change who may see the database {database}").With("restricted", "members"))

	signedIn.GET(view.SSOPath, h.showSSO, route.Admin)
	signedIn.POST(view.SSOPath, h.saveSSO, route.Admin.Change("save single sign-on").With("issuer", "domains"))
	signedIn.POST(view.SSOPath+"/off", h.turnOffSSO, route.Admin.Change("turn off single sign-on"))

	signedIn.GET(view.AuditPath, h.showAudit, route.Admin)
	signedIn.GET(view.AuditPath+"/export", h.exportAudit, route.Admin.Export("download the audit log"))
}

func (h *Handlers) members(c echo.Context) ([]view.Member, error) {
	ctx, actor := httpio.Caller(c)
	users, err := h.Team.List(ctx, actor)
	members := make([]view.Member, len(users))
	for i, user := range users {
		members[i] = view.Member{
			Email: user.Email, Role: string(user.Role), State: string(user.State), SignedIn: user.SignedInAt,
			You: user.ID == actor.UserID, HasPassword: user.PasswordHash != "",
		}
	}
	return members, err
}

func (h *Handlers) showTeam(c echo.Context) error { return h.teamPage(c, view.Team{}, nil) }

func (h *Handlers) teamPage(c echo.Context, page view.Team, refusal error) (err error) {
	if page.Members, err = h.members(c); err != nil {
		return err
	}
	page.Errors = kit.ErrorsOf(refusal, "")
	return respond.Form(c, refusal, view.TeamPage(page))
}

func (h *Handlers) invite(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	email, role := c.FormValue("email"), c.FormValue("role")
	token, err := h.Team.Invite(ctx, actor, email, catalog.Role(role), "")
	if err != nil {
		return h.teamPage(c, view.Team{Email: email, Role: role}, err)
	}
	return h.teamPage(c, view.Team{LinkFor: email, Link: h.JoinURL(token)}, nil)
}

func (h *Handlers) resetPassword(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	token, err := h.Team.ResetPassword(ctx, actor, c.FormValue("email"), "")
	if err != nil {
		return h.teamPage(c, view.Team{}, err)
	}
	return h.teamPage(c, view.Team{LinkFor: c.FormValue("email"), Link: h.JoinURL(token)}, nil)
}

func (h *Handlers) setRole(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	email, role, back := c.FormValue("email"), catalog.Role(c.FormValue("role")), view.Path
	err := h.Team.SetRole(ctx, actor, email, role)
	if err == nil && email == actor.Email && role != catalog.Admin {
		back = "/"
	}
	return respond.Done(c, back, "The role of "+email+" is now "+string(role)+".", err)
}

func change(apply func(context.Context, access.Actor, string) error, outcome string) echo.HandlerFunc {
	return func(c echo.Context) error {
		ctx, actor := httpio.Caller(c)
		return respond.Done(c, view.Path, c.FormValue("email")+outcome, apply(ctx, actor, c.FormValue("email")))
	}
}
