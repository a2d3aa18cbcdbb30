package access

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"time"

	"sluice/db/catalog"
	"sluice/db/fault"
)

// CreateKey returns a new API key, which can never be read again.
func (a *Accounts) CreateKey(ctx context.Context, actor Actor, name string) (string, error) {
	if err := actor.May(Use, OwnedBy(actor.UserID)); err != nil {
		return "", err
	}
	name, err := catalog.CleanName(name)
	if err != nil {
		return "", err
	}
	// Treasure Data's Java client knows a key only by this shape.
	random := make([]byte, 20)
	_, _ = rand.Read(random) // never fails
	key := fmt.Sprintf("1/%x", random)
	stored := catalog.APIKey{UserID: actor.UserID, Name: name, Hash: hashToken(key), CreatedAt: a.clock.Now()}
	return key, a.catalog.CreateAPIKey(ctx, &stored)
}

// Keys lists the keys that the actor may revoke.
func (a *Accounts) Keys(ctx context.Context, actor Actor) ([]catalog.APIKey, error) {
	keys, err := a.catalog.APIKeys(ctx)
	return slices.DeleteFunc(keys, func(key catalog.APIKey) bool { return !actor.Can(Use, OwnedBy(key.UserID)) }), err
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

// ByKey returns who an API key acts as.
func (a *Accounts) ByKey(ctx context.Context, key string) (Actor, error) {
	if sameToken(key, a.ownerToken) {
		return Owner, nil
	}
	stored, err := a.catalog.APIKeyByHash(ctx, hashToken(key))
	if fault.KindOf(err) == fault.NotFound {
		err = fault.New(fault.Unauthenticated, "the API key is missing or not valid; make one with `sluice apikey:create NAME`")
	}
	if err != nil {
		return Actor{}, err
	}
	// Noting the use is a write, which is not worth making on every request or failing one for.
	if now := a.clock.Now(); now.Sub(stored.LastUsedAt) > time.Minute {
		_ = a.catalog.TouchAPIKey(ctx, stored.ID, now)
	}
	return a.ByPrincipal(ctx, catalog.Principal{UserID: stored.UserID})
}
