package access

import (
	"context"
	"crypto/rand"
	"time"

	"sluice/db/catalog"
	"sluice/db/fault"
)

const invitationLifetime = 7 * 24 * time.Hour

// Invite returns the token of a one-time link with which a user chooses a
// password. Their earlier link stops working.
func (a *Accounts) Invite(ctx context.Context, actor Actor, userID int64) (token string, err error) {
	if err := actor.May(Administer, Object{}); err != nil {
		return "", err
	}
	token = rand.Text()
	return token, a.catalog.SaveInvitation(ctx, hashToken(token), userID, actor.UserID, a.clock.Now().Add(invitationLifetime))
}

// Invited returns the user whom a link is for.
func (a *Accounts) Invited(ctx context.Context, token string) (catalog.User, error) {
	user, err := a.catalog.InvitedUser(ctx, hashToken(token), a.clock.Now())
	if fault.KindOf(err) == fault.NotFound {
		err = fault.New(fault.Forbidden, "This link has been used, withdrawn or has expired. Sign in, or ask an admin for a new one.")
	}
	return user, err
}

// Join uses a link up, and returns a session.
func (a *Accounts) Join(ctx context.Context, token, password string) (session string, err error) {
	if _, err := a.Invited(ctx, token); err != nil {
		return "", err
	}
	hash, err := a.HashPassword(password)
	if err != nil {
		return "", err
	}
	user, err := a.catalog.AcceptInvitation(ctx, hashToken(token), a.clock.Now(), hash)
	if err != nil {
		return "", err
	}
	return a.StartSession(ctx, user)
}
