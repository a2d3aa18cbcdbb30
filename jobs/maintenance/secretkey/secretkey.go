// Package secretkey changes the key that secrets are encrypted with, and says what a key does not open.
package secretkey

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"sluice/db/catalog"
	"sluice/db/datadir"
	"sluice/db/fault"
	"sluice/db/secret"
)

// These end the name of the key file.
const (
	// nextSuffix is there from the start of a rotation to its end.
	nextSuffix = ".next"
	// retiredSuffix and a time mark a former key, which earlier backups need.
	retiredSuffix = ".until-"
)

// Open returns the box for a directory, after finishing a rotation that a crash cut short.
// given, if set, is used in place of the key file.
func Open(ctx context.Context, store *catalog.Catalog, dir datadir.Dir, given string) (*secret.Box, error) {
	if given == "" {
		if _, err := finish(ctx, store, dir); err != nil {
			return nil, err
		}
	}
	return secret.Load(dir.SecretKey(), given)
}

// finish moves every secret to the next key, if there is one, and makes that the key file.
// Each step can be done again, so a crash anywhere is mended by calling it once more.
func finish(ctx context.Context, store *catalog.Catalog, dir datadir.Dir) (changed int, err error) {
	nextFile := dir.SecretKey() + nextSuffix
	nextKey, err := os.ReadFile(nextFile)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	current, err := secret.Load(dir.SecretKey(), "")
	if err != nil {
		return 0, err
	}
	next, err := secret.Load(nextFile, "")
	if err != nil {
		return 0, err
	}
	changed, err = store.Reseal(ctx, current.ResealFor(next))
	if err != nil {
		return 0, err
	}
	if err := datadir.WriteFile(dir.SecretKey(), nextKey); err != nil {
		return 0, err
	}
	return changed, os.Remove(nextFile)
}

// Order asks for a rotation. The caller must hold the directory's lock.
type Order struct {
	Dir datadir.Dir
	// Given is the present key, if it is not the key file. Next must then be set too.
	Given string
	// Next is the new key. If it is empty, a random one is made and kept in the key file.
	Next string
	Now  time.Time
}

// Rotated is what came of a rotation.
type Rotated struct {
	// Changed counts the stored values.
	Changed int
	// RetiredFile holds the former key, if that was a file.
	RetiredFile string
	// Unreadable is what the former key did not open either.
	Unreadable []Group
}

// ErrNoNextKey means that the present key was given from outside, so Sluice has nowhere to keep a new one.
var ErrNoNextKey = errors.New("the present key is not the key file, so the new key must be given too")

// Rotate encrypts every stored secret with a new key.
func Rotate(ctx context.Context, order Order) (rotated Rotated, err error) {
	if order.Given != "" && order.Next == "" {
		return rotated, ErrNoNextKey
	}
	if order.Given != "" && order.Given == order.Next {
		return rotated, fault.New(fault.Invalid, "the new key is the same as the present one")
	}
	if err := order.Dir.CheckWhole(); err != nil {
		return rotated, err
	}
	store, err := catalog.Open(ctx, order.Dir.Catalog())
	if err != nil {
		return rotated, err
	}
	defer func() { err = errors.Join(err, store.Close()) }()
	current, err := Open(ctx, store, order.Dir, order.Given)
	if err != nil {
		return rotated, err
	}
	nextKey := order.Next
	if nextKey == "" {
		nextKey = secret.NewKey()
	}
	next, err := secret.Load("", nextKey)
	if err != nil {
		return rotated, err
	}
	if err := checkKeys(ctx, store, current, next); err != nil {
		return rotated, err
	}

	if order.Given == "" {
		rotated.RetiredFile, err = retire(order.Dir, order.Now)
		if err != nil {
			return rotated, err
		}
	}
	if order.Next == "" {
		// From here on, the next start finishes the rotation if this process does not.
		if err := datadir.WriteFile(order.Dir.SecretKey()+nextSuffix, []byte(nextKey)); err != nil {
			return rotated, err
		}
		rotated.Changed, err = finish(ctx, store, order.Dir)
	} else {
		rotated.Changed, err = store.Reseal(ctx, current.ResealFor(next))
	}
	if err != nil {
		return rotated, err
	}

	rotated.Unreadable, err = Unreadable(ctx, store, next)
	entry := catalog.AuditEntry{
		At: order.Now, Who: "owner", Via: "command", Kind: catalog.AuditChange, Action: "rotate the secret key", Outcome: catalog.AuditDone,
	}
	// Scrubbing takes what the former key opens out of the file's free pages.
	return rotated, errors.Join(err, store.AddAuditEntry(ctx, entry), store.Scrub(ctx))
}

// checkKeys refuses to go on with what is plainly the wrong key. The next one counts too, so that a rotation can be repeated.
func checkKeys(ctx context.Context, store *catalog.Catalog, current, next *secret.Box) error {
	values, err := store.SealedValues(ctx)
	if err != nil || len(values) == 0 {
		return err
	}
	for _, sealed := range values {
		if current.Opens(sealed.Value) || next.Opens(sealed.Value) {
			return nil
		}
	}
	return fault.New(fault.Invalid, "the present secret key opens none of the stored secrets, so nothing was changed; put the right key back first")
}

// retire keeps a copy of the key file.
func retire(dir datadir.Dir, now time.Time) (path string, err error) {
	key, err := os.ReadFile(dir.SecretKey())
	if err != nil {
		return "", err
	}
	path = dir.SecretKey() + retiredSuffix + now.UTC().Format("20060102T150405.000Z")
	return path, datadir.WriteFile(path, key)
}

// Adopt moves the secrets that one of a directory's former keys opens to another key. It is for a backup from before a rotation.
func Adopt(ctx context.Context, store *catalog.Catalog, dir datadir.Dir, to *secret.Box) error {
	entries, err := os.ReadDir(string(dir))
	if err != nil {
		return err
	}
	for _, entry := range entries {
		path := filepath.Join(string(dir), entry.Name())
		if !strings.HasPrefix(path, dir.SecretKey()+retiredSuffix) || strings.HasSuffix(path, datadir.Partial) {
			continue
		}
		retired, err := secret.Load(path, "")
		if err != nil {
			return err
		}
		if _, err := store.Reseal(ctx, retired.ResealFor(to)); err != nil {
			return err
		}
	}
	return nil
}

// Group names things of one kind, such as "alert channels".
type Group struct {
	Kind  string
	Names []string
}

// Unreadable lists the things with a secret that a key does not open.
func Unreadable(ctx context.Context, store *catalog.Catalog, box *secret.Box) (groups []Group, err error) {
	values, err := store.SealedValues(ctx)
	for _, sealed := range values {
		if box.Opens(sealed.Value) {
			continue
		}
		kind := strings.ReplaceAll(sealed.Table, "_", " ")
		if len(groups) == 0 || groups[len(groups)-1].Kind != kind {
			groups = append(groups, Group{Kind: kind})
		}
		group := &groups[len(groups)-1]
		if !slices.Contains(group.Names, sealed.Name) {
			group.Names = append(group.Names, sealed.Name)
		}
	}
	return groups, err
}
