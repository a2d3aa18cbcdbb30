package access

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"net/mail"
	"strings"
	"time"

	"github.com/jonboulle/clockwork"
	"golang.org/x/crypto/bcrypt"

	"sluice/db/catalog"
	"sluice/db/fault"
)

const (
	// SessionLifetime is how long a sign-in lasts.
	SessionLifetime  = 30 * 24 * time.Hour
	shortestPassword = 8
	// longestPassword is the most bytes that bcrypt reads.
	longestPassword = 72
)

// Accounts turns passwords, sessions and keys into actors.
type Accounts struct {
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

// SetupToken returns the token of the one-time link, or "" once there is an account.
func (a *Accounts) SetupToken(ctx context.Context) (string, error) {
	if exists, err := a.catalog.HasAccounts(ctx); err != nil || exists {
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
		return fault.New(fault.Forbidden, "open the set-up link that `sluice serve` printed when it last started")
	}
	return nil
}

// SetUp creates the first admin and returns a session for them.
func (a *Accounts) SetUp(ctx context.Context, token, email, password string) (session string, err error) {
	if err := a.CheckSetupToken(ctx, token); err != nil {
		return "", err
	}
	email = strings.TrimSpace(email)
	if err := errors.Join(checkEmail(email), checkPassword(password)); err != nil {
		return "", err
	}
	hash, err := bcrypt.GenerateFromPassword([]byte(password), bcrypt.DefaultCost)
	if err != nil {
		return "", err
	}
	user := catalog.User{Email: email, Role: catalog.Admin, PasswordHash: string(hash), CreatedAt: a.clock.Now()}
	if err := a.catalog.CreateFirstUser(ctx, &user); err != nil {
		return "", err
	}
	return a.startSession(ctx, user)
}

// SignIn returns a new session. client is the caller's address, for throttling.
func (a *Accounts) SignIn(ctx context.Context, email, password, client string) (session string, err error) {
	if err := a.throttle.admit(client, a.clock.Now()); err != nil {
		return "", err
	}
	user, err := a.catalog.UserByEmail(ctx, strings.TrimSpace(email))
	if err != nil && fault.KindOf(err) != fault.NotFound {
		return "", err
	}
	if !passwordMatches(user.PasswordHash, password) {
		return "", fault.New(fault.Unauthenticated, "the email or the password is wrong")
	}
	a.throttle.forgive(client, a.clock.Now())
	return a.startSession(ctx, user)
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
	return actorOf(user), err
}

// ByPrincipal returns who a stored job or source acts as, with today's role.
func (a *Accounts) ByPrincipal(ctx context.Context, principal catalog.Principal) (Actor, error) {
	user, err := a.catalog.User(ctx, principal.UserID)
	actor := actorOf(user)
	actor.Local = principal.Local
	return actor, err
}

func (a *Accounts) startSession(ctx context.Context, user catalog.User) (string, error) {
	session := rand.Text()
	return session, a.catalog.CreateSession(ctx, hashToken(session), user.ID, a.clock.Now().Add(SessionLifetime))
}

func checkEmail(email string) error {
	if address, err := mail.ParseAddress(email); err != nil || address.Address != email {
		return fault.Field("email", "must be an address such as you@example.com")
	}
	return nil
}

func checkPassword(password string) error {
	if len(password) < shortestPassword || len(password) > longestPassword {
		return fault.Field("password", "must have %d to %d characters", shortestPassword, longestPassword)
	}
	return nil
}

// passwordMatches takes as long for an unknown user as for a known one.
func passwordMatches(hash, password string) bool {
	if hash == "" {
		_, _ = bcrypt.GenerateFromPassword(nil, bcrypt.DefaultCost)
		return false
	}
	return bcrypt.CompareHashAndPassword([]byte(hash), []byte(password)) == nil
}

// hashToken needs no salt or stretching, since tokens are long and random.
func hashToken(token string) []byte {
	sum := sha256.Sum256([]byte(token))
	return sum[:]
}

func sameToken(a, b string) bool { return subtle.ConstantTimeCompare(hashToken(a), hashToken(b)) == 1 }
