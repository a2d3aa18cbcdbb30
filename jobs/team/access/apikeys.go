package access

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"

	"sluice/db/catalog"
	"sluice/db/fault"
)

// KeyOrder asks for an API key.
type KeyOrder struct {
	Name string
	// User is the email of whom the key acts as; by default, the actor.
	User       string
	ImportOnly bool
}

// CreateKey returns a new API key, which can never be read again.
func (a *Accounts) CreateKey(ctx context.Context, actor Actor, order KeyOrder) (string, error) {
	holder, err := a.holder(ctx, actor, order.User)
	if err != nil {
		return "", err
	}
	if order.ImportOnly && !holder.Can(Write, Object{}) {
		return "", fault.New(fault.Invalid, "%s is a viewer, so an import-only key of theirs could do nothing", holder.Email)
	}
	name, err := catalog.CleanName(order.Name)
	if err != nil {
		return "", err
	}
	// Treasure Data's Java client knows a key only by this shape.
	random := make([]byte, 20)
	_, _ = rand.Read(random) // never fails
	key := fmt.Sprintf("1/%x", random)
	stored := catalog.APIKey{UserID: holder.UserID, Name: name, Hash: hashToken(key), ImportOnly: order.ImportOnly, CreatedAt: a.clock.Now()}
	return key, a.catalog.CreateAPIKey(ctx, &stored)
}

func (a *Accounts) holder(ctx context.Context, actor Actor, email string) (Actor, error) {
	if email == "" || strings.EqualFold(email, actor.Email) {
		return actor, actor.May(Use, OwnedBy(actor.UserID))
	}
	if err := actor.May(Impersonate, Object{}); err != nil {
		return Actor{}, err
	}
	user, err := a.catalog.UserByEmail(ctx, email)
	if err != nil {
		return Actor{}, err
	}
	if user.State != catalog.Active {
		return Actor{}, fault.New(fault.Conflict, "%s is %s; only someone who has accepted an invitation and is enabled can have keys", user.Email, user.State)
	}
	return a.actorOf(ctx, user, false)
}

// Key is a stored key with the email of whom it acts as.
type Key struct {
	catalog.APIKey
	User string
}

// Keys lists the keys that the actor may revoke.
func (a *Accounts) Keys(ctx context.Context, actor Actor) ([]Key, error) {
	stored, err := a.catalog.APIKeys(ctx)
	stored = slices.DeleteFunc(stored, func(key catalog.APIKey) bool { return !actor.Can(Use, OwnedBy(key.UserID)) })
	keys := make([]Key, len(stored))
	for i := 0; err == nil && i < len(stored); i++ {
		var user catalog.User
		user, err = a.catalog.User(ctx, stored[i].UserID)
		keys[i] = Key{APIKey: stored[i], User: user.Email}
	}
	return keys, err
}

func (a *Accounts) RevokeKey(ctx context.Context, actor Actor, id int64) error {
	key, err := a.catalog.APIKey(ctx, id)
	if err != nil {
		return err
	}
	if err := actor.May(Use, OwnedBy(key.UserID)); err != nil {
		return err
	}
	return a.catalog.DeleteAPIKey(ctx, id)
}

type importKey struct{}

// ForImport marks a call as one that sends rows, or leads up to that. An
// import-only key opens no other, so a new call is closed to it unasked.
func ForImport(ctx context.Context) context.Context { return context.WithValue(ctx, importKey{}, true) }

// ByKey returns who an API key acts as.
func (a *Accounts) ByKey(ctx context.Context, key string) (Actor, error) {
	if sameToken(key, a.ownerToken) {
		return Owner, nil
	}
	stored, err := a.catalog.APIKeyByHash(ctx, hashToken(key))
	if fault.KindOf(err) == fault.NotFound {
		err = fault.New(fault.Unauthenticated, "the API key is missing or not valid").
			WithRemedy(fault.Do("Make a key", fault.CreateAPIKey, fault.Target{}))
	}
	if err != nil {
		return Actor{}, err
	}
	// Noting the use is a write, which is not worth making on every request or failing one for.
	if now := a.clock.Now(); now.Sub(stored.LastUsedAt) > time.Minute {
		_ = a.catalog.TouchAPIKey(ctx, stored.ID, now)
	}
	if stored.ImportOnly && ctx.Value(importKey{}) == nil {
		return Actor{}, fault.New(fault.Forbidden, "this key is import-only, and so is not allowed to do this; use a full key")
	}
	actor, err := a.ByPrincipal(ctx, catalog.Principal{UserID: stored.UserID})
	actor.ImportOnly = stored.ImportOnly
	return actor, err
}
