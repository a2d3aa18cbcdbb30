package access

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"net/mail"
	"slices"
	"strings"
	"time"

	"github.com/jonboulle/clockwork"

	"sluice/db/catalog"
	"sluice/db/fault"
)

const (
	// SessionLifetime is how long a sign-in lasts.
	SessionLifetime = 30 * 24 * time.Hour
	longestEmail    = 254
)

// Accounts turns passwords, sessions and keys into actors.
type Accounts struct {
	// PasswordCost is bcrypt's cost for new hashes. At 0, bcrypt uses its default.
	PasswordCost int

	catalog  *catalog.Catalog
	clock    clockwork.Clock
	throttle *throttle
	// Both tokens are made at each start and never stored in the catalog.
	setupToken, ownerToken string
}

func NewAccounts(store *catalog.Catalog, clock clockwork.Clock) *Accounts {
	return &Accounts{catalog: store, clock: clock, throttle: newThrottle(), setupToken: rand.Text(), ownerToken: rand.Text()}
}

// OwnerToken is the API key with which commands act as the directory's owner.
func (a *Accounts) OwnerToken() string { return a.ownerToken }

// SetupToken returns the token of the one-time link, or "" once there is an admin.
func (a *Accounts) SetupToken(ctx context.Context) (string, error) {
	if exists, err := a.catalog.HasAdmin(ctx); err != nil || exists {
		return "", err
	}
	return a.setupToken, nil
}

// CheckSetupToken says whether a one-time link still works.
func (a *Accounts) CheckSetupToken(ctx context.Context, token string) error {
	valid, err := a.SetupToken(ctx)
	switch {
	case err != nil:
		return err
	case valid == "":
		return fault.New(fault.Conflict, "Sluice is already set up; sign in instead")
	case !sameToken(token, valid):
		return fault.New(fault.Forbidden, "open the set-up link that the server printed when it last started")
	}
	return nil
}

// SetUp creates the first admin and returns a session for them.
func (a *Accounts) SetUp(ctx context.Context, token, email, password string) (session string, err error) {
	if err := a.CheckSetupToken(ctx, token); err != nil {
		return "", err
	}
	user := catalog.User{Email: strings.TrimSpace(email), Role: catalog.Admin, State: catalog.Active, CreatedAt: a.clock.Now()}
	user.PasswordHash, err = a.HashPassword(password)
	if err := errors.Join(CheckEmail(user.Email), err); err != nil {
		return "", err
	}
	if err := a.catalog.CreateFirstAdmin(ctx, &user); err != nil {
		return "", err
	}
	return a.StartSession(ctx, user)
}

// Empty reports whether nobody can sign in yet.
func (a *Accounts) Empty(ctx context.Context) (bool, error) {
	users, err := a.catalog.Users(ctx)
	return !slices.ContainsFunc(users, func(user catalog.User) bool { return user.State == catalog.Active }), err
}

// StartSession signs in a user who has proved who they are.
func (a *Accounts) StartSession(ctx context.Context, user catalog.User) (string, error) {
	session, now := rand.Text(), a.clock.Now()
	return session, a.catalog.CreateSession(ctx, hashToken(session), user, now, now.Add(SessionLifetime))
}

func (a *Accounts) SignOut(ctx context.Context, session string) error {
	return a.catalog.DeleteSession(ctx, hashToken(session))
}

// BySession returns who is signed in with a session.
func (a *Accounts) BySession(ctx context.Context, session string) (Actor, error) {
	user, err := a.catalog.SessionUser(ctx, hashToken(session), a.clock.Now())
	if fault.KindOf(err) == fault.NotFound {
		err = fault.New(fault.Unauthenticated, "sign in first")
	}
	if err != nil {
		return Actor{}, err
	}
	return a.actorOf(ctx, user, false)
}

// ByPrincipal returns who a stored job or source acts as, with today's rights.
func (a *Accounts) ByPrincipal(ctx context.Context, principal catalog.Principal) (Actor, error) {
	user, err := a.catalog.User(ctx, principal.UserID)
	if err != nil {
		return Actor{}, err
	}
	return a.actorOf(ctx, user, principal.Local)
}

func (a *Accounts) actorOf(ctx context.Context, user catalog.User, local bool) (Actor, error) {
	if user.State != catalog.Active {
		return Actor{}, fault.New(fault.Forbidden, "this runs as %s, whose account is %s; save it again to have it run as you", user.Email, user.State)
	}
	actor := Actor{Principal: catalog.Principal{UserID: user.ID, Local: local}, Email: user.Email, Role: user.Role}
	if user.Role == catalog.Admin {
		return actor, nil
	}
	restrictions, err := a.catalog.Restrictions(ctx)
	if err != nil {
		return Actor{}, err
	}
	for _, restriction := range restrictions {
		if !slices.Contains(restriction.Members, user.ID) {
			actor.Closed = append(actor.Closed, restriction.Database)
		}
	}
	return actor, nil
}

// CheckEmail refuses all but a bare address.
func CheckEmail(email string) error {
	if address, err := mail.ParseAddress(email); err != nil || address.Address != email || len(email) > longestEmail {
		return fault.Field("email", "must be an address such as you@example.com")
	}
	return nil
}

// hashToken needs no salt or stretching, since tokens are long and random.
func hashToken(token string) []byte {
	sum := sha256.Sum256([]byte(token))
	return sum[:]
}

func sameToken(a, b string) bool { return subtle.ConstantTimeCompare(hashToken(a), hashToken(b)) == 1 }
