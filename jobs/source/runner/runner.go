// Package runner runs load configs: it fetches through a connector, then
// loads the result into a table or shows a preview of it.
package runner

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"sync"

	"github.com/jonboulle/clockwork"

	"sluice/connectors"
	"sluice/db/catalog"
	"sluice/db/datadir"
	"sluice/db/record"
	"sluice/db/storage"
	"sluice/jobs"
	"sluice/jobs/load"
	"sluice/jobs/source/authentication"
	"sluice/jobs/source/config"
	"sluice/jobs/source/spool"
	"sluice/jobs/team/access"
)

type Service struct {
	Catalog         *catalog.Catalog
	Storage         *storage.Storage
	Loader          *load.Loader
	Queue           *jobs.Queue
	Connectors      connectors.Registry
	Accounts        *access.Accounts
	Authentications *authentication.Service
	Uploads         *spool.Uploads
	Dir             datadir.Dir
	Clock           clockwork.Clock

	// previewing is held while a preview takes over from the one before it.
	previewing sync.Mutex
	// idle has the *connectors.Idle of each run of many tables, by its job.
	idle sync.Map
}

// Spec is what a load or preview job is to do.
type Spec struct {
	Config config.Config `json:"config"`
	// Source is the key under which the ledger keeps the run's cursor, if it has one.
	Source string `json:"source,omitempty"`
	// InferTime applies the td commands' rule for a table's time.
	InferTime bool          `json:"infer_time,omitempty"`
	Backfill  *record.Range `json:"backfill,omitempty"`
	// Task marks a workflow's load. Only the workflow may repeat it, since a
	// rerun of the workflow would not know of another job and load the rows twice.
	Task bool `json:"task,omitempty"`
	// Only, if set, names the tables of a source of many that the run loads. FromStart reads them again whatever their cursors.
	Only      []string `json:"only,omitempty"`
	FromStart bool     `json:"from_start,omitempty"`
	// Member is set for the load of one table of many.
	Member *Member `json:"member,omitempty"`
	// Notes open the job's log.
	Notes []string `json:"notes,omitempty"`
}

// SpecOf returns the spec of a load or preview job.
func SpecOf(work catalog.Work) (Spec, error) {
	var spec Spec
	err := json.Unmarshal(work.Spec, &spec)
	return spec, err
}

// Order is a one-off load.
type Order struct {
	Config          config.Config
	Database, Table string
	// Create makes a missing database and table; otherwise they must exist.
	Create    bool
	InferTime bool
	// Title names the job in lists; the default is the connector's name.
	Title     string
	DomainKey string
}

// Issue queues a load that belongs to no saved source, and so starts from no cursor.
// It leaves one under its load id, for a source to take over.
func (s *Service) Issue(ctx context.Context, actor access.Actor, order Order) (catalog.Job, error) {
	if err := CheckPlacement(actor, order.Database, order.Table); err != nil {
		return catalog.Job{}, err
	}
	given, err := order.Config.Into(order.Table)
	if err != nil {
		return catalog.Job{}, err
	}
	checked, err := s.Check(ctx, actor, given, Checked{}, false)
	if err != nil {
		return catalog.Job{}, err
	}
	if !order.Create && !given.ManyTables() {
		if _, err := s.Table(ctx, order.Database, order.Table); err != nil {
			return catalog.Job{}, err
		}
	}
	if order.Title == "" {
		order.Title = checked.Connector.Name
	}
	work := catalog.Work{
		Title: order.Title, Owner: actor.Principal, Database: order.Database, Table: order.Table,
		DomainKey: order.DomainKey, Secrets: checked.Secrets,
	}
	return s.Submit(ctx, work, Spec{Config: checked.Config, InferTime: order.InferTime, Notes: order.Config.Warnings}, nil)
}

// Submit queues a checked load under a new load id.
func (s *Service) Submit(ctx context.Context, work catalog.Work, spec Spec, tick *catalog.Tick) (catalog.Job, error) {
	var err error
	work.Kind, work.LoadID = catalog.LoadJob, rand.Text()
	if spec.Config.ManyTables() {
		work.Kind = catalog.TablesJob
	}
	if work.Spec, err = json.Marshal(spec); err != nil {
		return catalog.Job{}, err
	}
	return s.Queue.Submit(ctx, work, tick)
}

// Table describes where a load would go, or returns fault.NotFound.
func (s *Service) Table(ctx context.Context, database, table string) (storage.Table, error) {
	db, err := s.Storage.Database(ctx, database)
	if err != nil {
		return storage.Table{}, err
	}
	return db.Table(ctx, table)
}
