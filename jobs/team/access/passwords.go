package access

import (
	"context"
	"strings"
	"unicode/utf8"

	"golang.org/x/crypto/bcrypt"

	"sluice/db/catalog"
	"sluice/db/fault"
)

const (
	shortestPassword = 8
	// longestPassword is the most bytes that bcrypt reads.
	longestPassword = 72
)

// SignIn returns a new session. client is the caller's address, for throttling.
func (a *Accounts) SignIn(ctx context.Context, email, password, client string) (session string, err error) {
	user, err := a.prove(ctx, strings.TrimSpace(email), password, client)
	if err != nil {
		return "", err
	}
	return a.StartSession(ctx, user)
}

// ChangePassword ends all of the actor's sessions, and returns a new one.
func (a *Accounts) ChangePassword(ctx context.Context, actor Actor, current, password, client string) (session string, err error) {
	if err := actor.May(Use, OwnedBy(actor.UserID)); err != nil {
		return "", err
	}
	hash, err := a.HashPassword(password)
	if err != nil {
		return "", err
	}
	proved, err := a.prove(ctx, actor.Email, current, client)
	if fault.KindOf(err) == fault.Unauthenticated {
		err = fault.Field("current", "this is not your password")
	}
	if err != nil {
		return "", err
	}
	user, err := a.catalog.ChangeUser(ctx, actor.UserID, func(user *catalog.User) error {
		if user.PasswordHash != proved.PasswordHash {
			return fault.New(fault.Conflict, "your password was changed a moment ago; sign in again")
		}
		user.PasswordHash = hash
		return nil
	})
	if err != nil {
		return "", err
	}
	return a.StartSession(ctx, user)
}

// HasPassword is false for someone who enters only by single sign-on.
func (a *Accounts) HasPassword(ctx context.Context, actor Actor) (bool, error) {
	user, err := a.catalog.User(ctx, actor.UserID)
	return user.PasswordHash != "", err
}

// prove returns the user whose password this is.
func (a *Accounts) prove(ctx context.Context, email, password, client string) (catalog.User, error) {
	try := attemptOf(email, client)
	if err := a.throttle.admit(try, a.clock.Now()); err != nil {
		return catalog.User{}, err
	}
	user, err := a.catalog.UserByEmail(ctx, email)
	if err != nil && fault.KindOf(err) != fault.NotFound {
		return catalog.User{}, err
	}
	if !a.passwordMatches(user.PasswordHash, password) {
		return catalog.User{}, fault.New(fault.Unauthenticated, "the email or the password is wrong")
	}
	a.throttle.forgive(try, a.clock.Now())
	return user, nil
}

// HashPassword checks a new password and returns what is stored of it.
func (a *Accounts) HashPassword(password string) (string, error) {
	if utf8.RuneCountInString(password) < shortestPassword {
		return "", fault.Field("password", "must have at least %d characters", shortestPassword)
	}
	if len(password) > longestPassword {
		return "", fault.Field("password", "has %d bytes, and may have at most %d; an accented or non-Latin letter takes two to four",
			len(password), longestPassword)
	}
	hash, err := bcrypt.GenerateFromPassword([]byte(password), a.PasswordCost)
	return string(hash), err
}

// passwordMatches takes as long for an unknown user as for a known one.
func (a *Accounts) passwordMatches(hash, password string) bool {
	if hash == "" {
		_, _ = bcrypt.GenerateFromPassword(nil, a.PasswordCost)
		return false
	}
	return bcrypt.CompareHashAndPassword([]byte(hash), []byte(password)) == nil
}
