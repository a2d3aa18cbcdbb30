// Package team lets admins say who is in the team, with which role, and who
// may see which database.
package team

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/jonboulle/clockwork"

	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/db/storage"
	"sluice/jobs"
	"sluice/jobs/team/access"
	"sluice/jobs/team/audit"
)

type Service struct {
	// AudienceChanged, if set, is told when a database is restricted or opened.
	AudienceChanged func()

	Catalog  *catalog.Catalog
	Storage  *storage.Storage
	Accounts *access.Accounts
	Queue    *jobs.Queue
	Clock    clockwork.Clock
}

// roles go from the fewest rights to the most.
var roles = []catalog.Role{catalog.Viewer, catalog.Editor, catalog.Admin}

func checkRole(role catalog.Role) error {
	if !slices.Contains(roles, role) {
		return fault.Field("role", "must be admin, editor or viewer")
	}
	return nil
}

func (s *Service) List(ctx context.Context, actor access.Actor) ([]catalog.User, error) {
	if err := actor.May(access.Administer, access.Object{}); err != nil {
		return nil, err
	}
	return s.Catalog.Users(ctx)
}

// Invite adds a user, and returns the token of their one-time link. With a
// password, which only the directory's owner may choose, there is no link.
func (s *Service) Invite(ctx context.Context, actor access.Actor, email string, role catalog.Role, password string) (token string, err error) {
	user := catalog.User{Email: strings.TrimSpace(email), Role: role, State: catalog.Invited, CreatedAt: s.Clock.Now()}
	if user.PasswordHash, err = s.chosen(actor, password); err != nil {
		return "", err
	}
	if err := errors.Join(access.CheckEmail(user.Email), checkRole(role)); err != nil {
		return "", err
	}
	if password != "" {
		user.State = catalog.Active
	}
	if former, _ := s.Catalog.UserByEmail(ctx, user.Email); former.State == catalog.Removed {
		user.ID = former.ID
		_, err = s.Catalog.ChangeUser(ctx, former.ID, func(stored *catalog.User) error { *stored = user; return nil })
	} else {
		err = s.Catalog.CreateUser(ctx, &user)
	}
	if err != nil || password != "" {
		return "", err
	}
	return s.Accounts.Invite(ctx, actor, user.ID)
}

// ResetPassword ends a user's password and sessions, and goes on as Invite does.
func (s *Service) ResetPassword(ctx context.Context, actor access.Actor, email, password string) (token string, err error) {
	hash, err := s.chosen(actor, password)
	if err != nil {
		return "", err
	}
	user, err := s.change(ctx, actor, email, func(user *catalog.User) error {
		if user.State == catalog.Disabled {
			return fault.New(fault.Conflict, "%s is disabled; enable them first", user.Email)
		}
		user.PasswordHash = hash
		if hash != "" {
			user.State = catalog.Active
		}
		return nil
	})
	if err != nil || password != "" {
		return "", err
	}
	return s.Accounts.Invite(ctx, actor, user.ID)
}

// chosen returns the hash of a password that is set for someone else, if one is.
func (s *Service) chosen(actor access.Actor, password string) (string, error) {
	if err := actor.May(access.Administer, access.Object{}); err != nil || password == "" {
		return "", err
	}
	if err := actor.May(access.Impersonate, access.Object{}); err != nil {
		return "", err
	}
	return s.Accounts.HashPassword(password)
}

// SetRole takes effect at once. A lower role cancels the jobs that began with the higher.
func (s *Service) SetRole(ctx context.Context, actor access.Actor, email string, role catalog.Role) error {
	var lowered bool
	user, err := s.change(ctx, actor, email, func(user *catalog.User) error {
		audit.Changed(ctx, "role", user.Role, role)
		lowered = slices.Index(roles, role) < slices.Index(roles, user.Role)
		user.Role = role
		return checkRole(role)
	})
	if err != nil || !lowered {
		return err
	}
	return s.cancelJobs(ctx, user)
}

// Disable ends a user's sessions, keys, links and jobs, and fails the runs that would act as them.
func (s *Service) Disable(ctx context.Context, actor access.Actor, email string) error {
	return s.shutOut(ctx, actor, email, catalog.Disabled)
}

// Remove also takes a user off the list and out of restricted databases. What they made stays.
func (s *Service) Remove(ctx context.Context, actor access.Actor, email string) error {
	return s.shutOut(ctx, actor, email, catalog.Removed)
}

// Enable lets a disabled user sign in again. Their keys stay revoked.
func (s *Service) Enable(ctx context.Context, actor access.Actor, email string) error {
	_, err := s.change(ctx, actor, email, func(user *catalog.User) error {
		if user.State != catalog.Disabled {
			return nil
		}
		// One who never had a way in is still only invited, and so cannot pass for the last admin.
		user.State = catalog.Active
		if user.PasswordHash == "" && user.Subject == "" {
			user.State = catalog.Invited
		}
		return nil
	})
	return err
}

func (s *Service) shutOut(ctx context.Context, actor access.Actor, email string, state catalog.UserState) error {
	user, err := s.change(ctx, actor, email, func(user *catalog.User) error { user.State = state; return nil })
	if err != nil {
		return err
	}
	return s.cancelJobs(ctx, user)
}

func (s *Service) change(ctx context.Context, actor access.Actor, email string, edit func(*catalog.User) error) (catalog.User, error) {
	if err := actor.May(access.Administer, access.Object{}); err != nil {
		return catalog.User{}, err
	}
	found, err := s.Catalog.UserByEmail(ctx, strings.TrimSpace(email))
	if err != nil {
		return found, err
	}
	return s.Catalog.ChangeUser(ctx, found.ID, func(user *catalog.User) error {
		if user.State == catalog.Removed {
			return fault.New(fault.NotFound, "%s was removed; invite them again", user.Email)
		}
		return edit(user)
	})
}

func (s *Service) cancelJobs(ctx context.Context, user catalog.User) error {
	ctx = context.WithoutCancel(ctx)
	unfinished, err := s.Catalog.UnfinishedJobs(ctx)
	for _, job := range unfinished {
		if job.Owner.UserID == user.ID {
			_, failure := s.Queue.Kill(ctx, job.ID)
			err = errors.Join(err, failure)
		}
	}
	return err
}
