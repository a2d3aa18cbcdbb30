package load

import (
	"context"
	"fmt"
	"slices"

	"sluice/db/fault"
	"sluice/db/person"
	"sluice/db/record"
	"sluice/db/storage"
	"sluice/jobs/load/part"
)

// Loader is the one way by which rows reach a table, whether they come from a
// source, a query, a bulk session or a stream.
type Loader struct {
	Storage *storage.Storage
	// Rules are those that other features add to the verdict on every load.
	Rules []Rule
	// DeletionRule, if set, is the verdict on a statement that deletes rows.
	DeletionRule func(ctx context.Context, database string, after *storage.Uncommitted) (*Risk, error)
	// Erased, if set, returns the people whom no load may bring.
	Erased func(context.Context) (*person.List, error)
}

// Place is the database that a load goes to.
type Place struct {
	Database string
	// TableID, if set, is the table that the request's name must still stand for
	// once the writer is free. Otherwise a missing database and table are made.
	TableID int64
}

// Job is whatever a load runs in. A *jobs.Run is one.
type Job interface {
	Observer
	// Block calls a function that waits for something else, and shows why.
	Block(ctx context.Context, reason string, wait func() error) error
	// Phase begins a stage, and stores all that was reported before it.
	Phase(name string)
}

// Commit waits for the database's writer, and loads the request in one
// transaction. The same LoadID again returns the first result.
func (l *Loader) Commit(ctx context.Context, place Place, request Request, job Job) (storage.Entry, error) {
	db, err := l.database(ctx, place)
	if err != nil {
		return storage.Entry{}, err
	}
	writer, err := takeWriter(ctx, db, job)
	if err != nil {
		return storage.Entry{}, err
	}
	defer writer.Release()
	if err := checkSameTable(ctx, db, request.Table, place.TableID); err != nil {
		return storage.Entry{}, err
	}
	// The list is read under the writer, so an erasure either is on it or comes after this load.
	request, err = l.complete(ctx, place.Database, request)
	if err != nil {
		return storage.Entry{}, err
	}
	job.Phase("Load")
	return Commit(ctx, writer, request, job)
}

// WithWriter waits for a database's writer as Commit does, for a change that brings no rows.
func (l *Loader) WithWriter(ctx context.Context, database string, job Job, change func(*storage.Writer) error) error {
	db, err := l.Storage.Database(ctx, database)
	if err != nil {
		return err
	}
	writer, err := takeWriter(ctx, db, job)
	if err != nil {
		return err
	}
	defer writer.Release()
	job.Phase("Change")
	return change(writer)
}

// Preview takes the path of Commit, verdict included, and loads nothing.
func (l *Loader) Preview(ctx context.Context, request Request, scope Scope) (Sample, error) {
	var database string
	if scope.Database != nil {
		database = scope.Database.Name()
	}
	request, err := l.complete(ctx, database, request)
	if err != nil {
		return Sample{}, err
	}
	return Preview(ctx, request, scope)
}

// Check reads a request as Commit would, tells the observer of its invalid rows, and loads nothing.
func (l *Loader) Check(ctx context.Context, database string, table storage.Table, request Request, observer Observer) (record.Counts, error) {
	request.Table = table.Name
	request, err := l.complete(ctx, database, request)
	if err != nil {
		return record.Counts{}, err
	}
	return Stream(ctx, request, &table, observer, func(part.Rows) error { return nil })
}

// complete adds what holds for every load.
func (l *Loader) complete(ctx context.Context, database string, request Request) (Request, error) {
	request.Rules = slices.Concat(request.Rules, l.Rules)
	if l.Erased == nil {
		return request, nil
	}
	erased, err := l.Erased(ctx)
	request.erased = erased.For(database, request.Table)
	return request, err
}

func (l *Loader) database(ctx context.Context, place Place) (*storage.Database, error) {
	if place.TableID != 0 {
		return l.Storage.Database(ctx, place.Database)
	}
	return l.Storage.Ensure(ctx, place.Database)
}

// takeWriter lets the job give up its worker while another change has the database.
func takeWriter(ctx context.Context, db *storage.Database, job Job) (*storage.Writer, error) {
	writer, free := db.TryWriter()
	if free {
		return writer, nil
	}
	reason := fmt.Sprintf("Waiting for another change to database '%s'", db.Name())
	err := job.Block(ctx, reason, func() (err error) {
		writer, err = db.Writer(ctx)
		return err
	})
	if err != nil && writer != nil {
		// The job was cancelled while it waited to get a worker back.
		writer.Release()
		return nil, err
	}
	return writer, err
}

func checkSameTable(ctx context.Context, db *storage.Database, name string, id int64) error {
	if id == 0 {
		return nil
	}
	table, err := db.Table(ctx, name)
	if err != nil {
		return err
	}
	if table.ID != id {
		return fault.New(fault.Temporary, "Another table took the name '%s' while these rows were waiting, so nothing was loaded. Try again", name)
	}
	return nil
}
