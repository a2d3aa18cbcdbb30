// Package sandbox runs people's SQL, in SQLite or in Trino: one statement that
// only reads, sees only the databases that they may read, and is bounded.
package sandbox

import (
	"cmp"
	"context"
	"time"

	"golang.org/x/sync/semaphore"

	"sluice/db/fault"
	"sluice/db/record"
	"sluice/db/sqlite"
	"sluice/db/trino"
)

const (
	defaultQueryTime = 10 * time.Minute
	// maxQueries counts those that were cancelled but are stuck in one function call.
	maxQueries = 8
)

// Query is a person's SQL.
type Query struct {
	Database string
	SQL      string
	// MayRead is asked about Database, and each other one that SQL names.
	// Without it only Database can be read.
	MayRead func(database string) error
	// Now is the scheduled time of the TD functions.
	Now time.Time
	// Note, if set, is told of answers that may surprise, before any row.
	Note func(text string)
	// Timeout is 10 minutes if unset.
	Timeout time.Duration
}

// Database is what a query needs of one.
type Database struct {
	Name, Path string
	// Cluster names the Trino warehouse that has the rows, if one does, and Schema finds them there.
	Cluster string
	Schema  func(context.Context) (trino.Schema, error)
	// Describe returns no columns for a table that Sluice did not make.
	Describe func(ctx context.Context, table string) (columns []record.Column, timezone string, err error)
	// Explain words an error of the file.
	Explain func(error) error
}

// Runner runs the queries of one warehouse.
type Runner struct {
	find     func(ctx context.Context, name string) (Database, error)
	lockWait time.Duration
	limits   sqlite.Limits
	running  *semaphore.Weighted
}

// New returns a Runner that waits so long for another program's lock.
func New(find func(ctx context.Context, name string) (Database, error), lockWait time.Duration) *Runner {
	return &Runner{
		find: find, lockWait: lockWait, running: semaphore.NewWeighted(maxQueries),
		limits: sqlite.Limits{Memory: 128 << 20, TempFiles: 16 << 30, Value: 2 * record.MaxRecordBytes, SQL: 1 << 20},
	}
}

// Run hands a query's rows to emit, which must not keep the batch. It returns
// the columns last, since values settle some types.
func (r *Runner) Run(ctx context.Context, q Query, emit func(*record.Batch) error) ([]record.Column, error) {
	timeout := cmp.Or(q.Timeout, defaultQueryTime)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fault.New(fault.Invalid, "The query was stopped at its time limit of %s", timeout))
	defer cancel()
	e := execution{Runner: r, query: q}
	var err error
	if e.home, err = e.admit(ctx, q.Database); err != nil {
		return nil, err
	}
	if r.running.Acquire(ctx, 1) != nil {
		return nil, context.Cause(ctx)
	}
	if e.home.Cluster != "" {
		return (&trinoQuery{execution: e}).execute(ctx, emit)
	}
	return (&fileQuery{execution: e}).execute(ctx, emit)
}

// execution is a query that has a place among those running, and must give it back.
type execution struct {
	*Runner
	query  Query
	home   Database
	result result
}

// admit checks permission first, so that a refusal does not reveal what exists.
func (e *execution) admit(ctx context.Context, name string) (Database, error) {
	if e.query.MayRead != nil {
		if err := e.query.MayRead(name); err != nil {
			return Database{}, err
		}
	} else if name != e.query.Database {
		return Database{}, fault.New(fault.Forbidden, "This query cannot read database '%s'", name)
	}
	return e.find(ctx, name)
}
