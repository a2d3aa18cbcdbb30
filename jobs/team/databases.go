package team

import (
	"context"
	"maps"
	"slices"
	"strings"

	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/db/storage/naming"
	"sluice/jobs/team/access"
	"sluice/jobs/team/audit"
)

// Audience says who may see a database, besides admins.
type Audience struct {
	Database string
	// Exists is false for a name that is restricted and has no database now.
	Exists     bool
	Restricted bool
	// Members are emails.
	Members []string
}

// Audiences lists the databases and the restricted names.
func (s *Service) Audiences(ctx context.Context, actor access.Actor) ([]Audience, error) {
	users, err := s.List(ctx, actor)
	if err != nil {
		return nil, err
	}
	databases, err := s.Storage.Databases(ctx)
	if err != nil {
		return nil, err
	}
	byName := map[string]Audience{}
	for _, database := range databases {
		byName[database.Name] = Audience{Database: database.Name, Exists: true}
	}
	restrictions, err := s.Catalog.Restrictions(ctx)
	for _, r := range restrictions {
		audience := Audience{Database: r.Database, Exists: byName[r.Database].Exists, Restricted: true}
		for _, user := range users {
			if slices.Contains(r.Members, user.ID) {
				audience.Members = append(audience.Members, user.Email)
			}
		}
		byName[r.Database] = audience
	}
	var audiences []Audience
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		audiences = append(audiences, byName[name])
	}
	return audiences, err
}

// Restrict keeps a database to admins and some members. It need not exist yet.
func (s *Service) Restrict(ctx context.Context, actor access.Actor, database string, members []string) error {
	if err := actor.May(access.Administer, access.Object{}); err != nil {
		return err
	}
	if err := naming.Check("database", database); err != nil {
		return err
	}
	restriction := catalog.Restriction{Database: database, Members: []int64{}}
	for _, email := range members {
		user, err := s.Catalog.UserByEmail(ctx, email)
		if fault.KindOf(err) == fault.NotFound || user.State == catalog.Removed {
			err = fault.Field("members", "%s is not in the team; invite them first", email)
		}
		if err != nil {
			return err
		}
		restriction.Members = append(restriction.Members, user.ID)
	}
	audit.Note(ctx, "members", strings.Join(members, ", "))
	defer s.audienceChanged()
	return s.Catalog.SaveRestriction(ctx, restriction)
}

// Open shows every member a database, and the jobs and sources that name it.
func (s *Service) Open(ctx context.Context, actor access.Actor, database string) error {
	if err := actor.May(access.Administer, access.Object{}); err != nil {
		return err
	}
	defer s.audienceChanged()
	return s.Catalog.DeleteRestriction(ctx, database)
}

func (s *Service) audienceChanged() {
	if s.AudienceChanged != nil {
		s.AudienceChanged()
	}
}
