// Package setup writes all that people have set up as files, and makes a Sluice match such files.
// It goes through the calls that the console makes, so the same rights, checks and questions apply.
package setup

import (
	"context"
	"strings"
	"sync"

	"sluice/connectors"
	"sluice/db/catalog"
	"sluice/db/secret"
	"sluice/db/storage"
	"sluice/jobs/export/destination"
	"sluice/jobs/health/alert"
	"sluice/jobs/health/check"
	"sluice/jobs/maintenance/backup"
	"sluice/jobs/query"
	"sluice/jobs/query/chart"
	"sluice/jobs/query/declared"
	"sluice/jobs/schedule"
	"sluice/jobs/source"
	"sluice/jobs/source/authentication"
	"sluice/jobs/source/config"
	"sluice/jobs/table"
	"sluice/jobs/team/access"
	"sluice/jobs/workflow"
)

type Service struct {
	Catalog         *catalog.Catalog
	Storage         *storage.Storage
	Box             *secret.Box
	Connectors      connectors.Registry
	Scheduler       *schedule.Scheduler
	Authentications *authentication.Service
	Destinations    *destination.Service
	Sources         *source.Service
	Tables          *table.Service
	Views           *declared.Service
	Checks          *check.Service
	Queries         *query.Service
	Charts          *chart.Service
	Workflows       *workflow.Service
	Alerts          *alert.Service
	Backups         *backup.Service

	applying sync.Mutex
}

// Files has the text of each file of a set-up, by its path with slashes.
type Files map[string]string

// kind is one sort of thing.
type kind struct {
	// folders are those of its files, or the one file that it has.
	folders []string
	// stored returns those that the actor may know of.
	stored func(s *Service, ctx context.Context, actor access.Actor) ([]thing, error)
	// read returns the thing of a file, or nil if the file is part of another's.
	read func(r *reader, file string) (thing, error)
}

// kinds has each after those that it may name.
var kinds = []kind{
	{[]string{authenticationsFolder, destinationsFolder}, (*Service).storedAuthentications, (*reader).authentication},
	{[]string{sourcesFolder}, (*Service).storedSources, (*reader).source},
	{[]string{viewsFolder, derivedFolder}, (*Service).storedViews, (*reader).view},
	{[]string{checksFolder}, (*Service).storedChecks, (*reader).checks},
	{[]string{queriesFolder}, (*Service).storedQueries, (*reader).query},
	{[]string{workflowsFolder}, (*Service).storedProjects, (*reader).project},
	{[]string{alertsFolder}, (*Service).storedChannels, (*reader).channel},
	{[]string{backupsFile}, (*Service).storedBackups, (*reader).backups},
}

// thing is what one file is about, as the file has it or as it is stored.
type thing interface {
	about() *entry
	write(w *writer)
	// prepare fills in the secrets of a thing that was read, and what its file leaves to the present one.
	// Here and in save, present is nil if the thing is new.
	prepare(a *applier, present thing) error
	save(ctx context.Context, a *applier, present thing) error
	// verify checks a thing once all the others are saved.
	verify(ctx context.Context, a *applier, present thing) error
	// remove takes away a stored thing.
	remove(ctx context.Context, a *applier) error
}

// entry is what all things have.
type entry struct {
	// family has the things that share their names, and noun is what people call this one.
	family, noun string
	name         string
	// folder has its file, which is named after label or else after name.
	folder, label string

	// file and lines are set for a thing that was read.
	file  string
	lines config.Lines

	// The rest is set for a stored thing. secrets is nil if they are not for the actor, or cannot be opened.
	secrets map[string]string
	// withheld says why it is neither exported nor pruned, and lasting why it is not pruned.
	withheld, lasting string
	// unmade says that the last try to bring it about has failed.
	unmade  bool
	remarks []string
}

func (e *entry) about() *entry                                 { return e }
func (e *entry) prepare(*applier, thing) error                 { return nil }
func (e *entry) verify(context.Context, *applier, thing) error { return nil }

// key is the same for names that the catalog takes for one, which are those that differ in the case of ASCII letters.
func (e *entry) key() string {
	return e.family + " " + strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r - 'A' + 'a'
		}
		return r
	}, e.name)
}

func (e *entry) title() string {
	if e.name == "" {
		return e.noun
	}
	return e.noun + " '" + e.name + "'"
}

// stored returns every thing that the actor may know of, in the order of kinds.
func (s *Service) stored(ctx context.Context, actor access.Actor) (all []thing, _ error) {
	if err := actor.May(access.Write, access.Object{}); err != nil {
		return nil, err
	}
	for _, k := range kinds {
		things, err := k.stored(s, ctx, actor)
		if err != nil {
			return nil, err
		}
		all = append(all, things...)
	}
	return all, nil
}

// opened returns secrets to compare with those of a file. Anyone else could try guesses that way.
func (s *Service) opened(actor access.Actor, ownerID int64, sealed []byte) map[string]string {
	if !actor.Can(access.Use, access.OwnedBy(ownerID)) {
		return nil
	}
	secrets, _ := s.Box.Open(sealed) // Those of another key differ from any that are given.
	return secrets
}

func (s *Service) spec(connectorType string) connectors.Spec {
	connector, err := s.Connectors.Find(connectorType)
	if err != nil {
		return connectors.Spec{} // Saving it says so.
	}
	return connector.Spec()
}
