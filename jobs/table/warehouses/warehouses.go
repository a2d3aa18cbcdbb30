// Package warehouses keeps the Trino clusters that a database can live in, and puts databases there.
package warehouses

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	"github.com/jonboulle/clockwork"

	"sluice/connectors"
	"sluice/connectors/option"
	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/db/secret"
	"sluice/db/storage"
	"sluice/db/storage/naming"
	"sluice/jobs/source/authentication"
	"sluice/jobs/team/access"
)

type Service struct {
	Catalog *catalog.Catalog
	Storage *storage.Storage
	Box     *secret.Box
	Clock   clockwork.Clock
	// HTTP must connect through the guarded dialer.
	HTTP    *http.Client
	TempDir string
}

// Saved is a warehouse, and the databases that live in it.
type Saved struct {
	catalog.Warehouse
	Databases []string
}

// Names lists the warehouses in which the actor may create a database.
func (s *Service) Names(ctx context.Context, actor access.Actor) (names []string, err error) {
	if !actor.Can(access.Write, access.Object{}) {
		return nil, nil
	}
	all, err := s.Catalog.Warehouses(ctx)
	for _, w := range all {
		names = append(names, w.Name)
	}
	return names, err
}

func (s *Service) List(ctx context.Context, actor access.Actor) ([]Saved, error) {
	if err := actor.May(access.Administer, access.Object{}); err != nil {
		return nil, err
	}
	all, err := s.Catalog.Warehouses(ctx)
	if err != nil {
		return nil, err
	}
	databases, err := s.Storage.Databases(ctx)
	list := make([]Saved, len(all))
	for i, w := range all {
		list[i].Warehouse = w
		for _, db := range databases {
			if db.Cluster == w.Name {
				list[i].Databases = append(list[i].Databases, db.Name)
			}
		}
	}
	return list, err
}

func (s *Service) Find(ctx context.Context, actor access.Actor, name string) (Saved, error) {
	all, err := s.List(ctx, actor)
	for _, w := range all {
		if w.Name == name {
			return w, err
		}
	}
	return Saved{}, cmp.Or[error](err, fault.New(fault.NotFound, "Warehouse '%s' does not exist", name))
}

func (s *Service) Add(ctx context.Context, actor access.Actor, name string, values option.Values) error {
	if err := actor.May(access.Administer, access.Object{}); err != nil {
		return err
	}
	if err := naming.Check("warehouse", name); err != nil {
		return fault.Field("name", "%w", err)
	}
	return s.save(ctx, actor, catalog.Warehouse{Name: name}, values)
}

// Update replaces the settings. A secret given as secret.Mask is kept, unless an address has changed.
func (s *Service) Update(ctx context.Context, actor access.Actor, name string, values option.Values) error {
	saved, err := s.Find(ctx, actor, name)
	if err != nil {
		return err
	}
	if was := saved.Options["catalog"]; len(saved.Databases) > 0 && values["catalog"] != was {
		return fault.Field("catalog", "must stay %s, which holds %s", was, strings.Join(saved.Databases, ", "))
	}
	return s.save(ctx, actor, saved.Warehouse, values)
}

func (s *Service) save(ctx context.Context, actor access.Actor, previous catalog.Warehouse, values option.Values) error {
	sealed, err := authentication.Seal(s.Box, actor, connectors.Spec{Authentication: Options, CheckAuthentication: check},
		values, authentication.Credentials{Options: previous.Options, Secrets: previous.Secrets})
	if err != nil {
		return err
	}
	return s.Catalog.SaveWarehouse(ctx, catalog.Warehouse{ID: previous.ID, Name: previous.Name, Options: sealed.Options, Secrets: sealed.Secrets})
}

// Test stages a row, publishes it and removes it again, and records how that went.
func (s *Service) Test(ctx context.Context, actor access.Actor, name string) error {
	saved, err := s.Find(ctx, actor, name)
	if err != nil {
		return err
	}
	cluster, err := s.Cluster(ctx, name)
	if err == nil {
		err = cluster.Test(ctx)
	}
	var problem string
	if err != nil {
		problem, err = err.Error(), fault.New(fault.Invalid, "%w", err)
	}
	return cmp.Or(err, s.Catalog.RecordWarehouseTest(ctx, saved.ID, s.Clock.Now(), problem))
}

// Delete forgets a warehouse that holds no database.
func (s *Service) Delete(ctx context.Context, actor access.Actor, name string) error {
	saved, err := s.Find(ctx, actor, name)
	if err != nil {
		return err
	}
	if len(saved.Databases) > 0 {
		return fault.New(fault.Conflict, "Warehouse '%s' still holds %s. Delete its databases first", name, strings.Join(saved.Databases, ", "))
	}
	return s.Catalog.DeleteWarehouse(ctx, saved.ID)
}

// CreateDatabase makes an empty database in a warehouse.
func (s *Service) CreateDatabase(ctx context.Context, actor access.Actor, database, name string) error {
	if err := actor.May(access.Create, access.Database(database)); err != nil {
		return err
	}
	return s.Storage.CreateIn(ctx, database, name)
}

// Move takes a SQLite database to a warehouse, and returns where its old file is kept.
func (s *Service) Move(ctx context.Context, actor access.Actor, database, name string) (string, error) {
	if err := actor.May(access.Administer, access.Database(database)); err != nil {
		return "", err
	}
	return s.Storage.Move(ctx, database, name)
}

// DeleteOldFile removes the file that a database had before it was moved.
func (s *Service) DeleteOldFile(actor access.Actor, database string) error {
	if err := actor.May(access.Administer, access.Database(database)); err != nil {
		return err
	}
	return s.Storage.DeleteOldFile(database)
}
