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
	"sluice/db/sql/emit"
	"sluice/db/sql/plan"
	"sluice/db/sql/syntax"
	"sluice/db/sql/types"
	"sluice/db/sqlite"
	"sluice/db/trino"
)

const (
	defaultQueryTime = 10 * time.Minute
	// maxQueries counts those that were cancelled but have not yet stopped.
	maxQueries = 8
	// With fewer rows, opening more connections takes longer than splitting saves.
	defaultSplitFrom = 20_000
)

// Query is a person's SQL.
type Query struct {
	// Database has the tables that are named without one. If it is empty, the query runs
	// beside the first database that it names, or else in memory.
	Database string
	SQL      string
	Dialect  syntax.Dialect
	// DatabaseToCome has a check take a Database that is missing for one without tables.
	DatabaseToCome bool
	// Parsed, if set, is run in place of SQL. Its Body must be a query, which may be one part of its Source.
	Parsed *syntax.Statement
	// Parameters are the values of its ? marks.
	Parameters []syntax.Expr
	// MayRead is asked about Database, and each other one that SQL names.
	// Without it only Database can be read.
	MayRead func(database string) error
	// Tables, if set, is asked about each table first, and returns nil for those that it leaves to storage.
	Tables func(database, name string) (*plan.Table, error)
	// Session is that of plan.Options.
	Session map[string]types.Value
	// Starting, if set, is told the SQL types of the result before its first row.
	Starting func([]plan.Column)
	// Now is the scheduled time of the TD functions.
	Now time.Time
	// Timeout is 10 minutes if unset.
	Timeout time.Duration
	// SplitFrom is the size of the smallest table whose aggregates are worked out on several cores. It is 20,000 rows if unset.
	SplitFrom int64
}

// Database is what a query needs of one.
type Database struct {
	Name, Path string
	// Cluster names the Trino warehouse that has the rows, if one does, and Schema finds them there.
	Cluster string
	Schema  func(context.Context) (trino.Schema, error)
	// Table returns nil if there is no such table or view.
	Table      func(ctx context.Context, name string) (*plan.Table, error)
	TableNames func(context.Context) ([]string, error)
	// Explain words an error of the file.
	Explain func(error) error
}

// inMemory is the home of a query that has named no database.
var inMemory = Database{Name: "main", Path: ":memory:", Explain: func(err error) error { return err }}

// Runner runs the queries of one warehouse.
type Runner struct {
	find     func(ctx context.Context, name string) (Database, error)
	now      func() time.Time
	lockWait time.Duration
	limits   sqlite.Limits
	running  *semaphore.Weighted
}

// New returns a Runner that waits so long for another program's lock.
func New(find func(ctx context.Context, name string) (Database, error), now func() time.Time, lockWait time.Duration) *Runner {
	return &Runner{
		find: find, now: now, lockWait: lockWait, running: semaphore.NewWeighted(maxQueries),
		limits: sqlite.Limits{Memory: 128 << 20, TempFiles: 16 << 30, Value: 2 * record.MaxRecordBytes, SQL: emit.MaxBytes + 1<<10},
	}
}

// Check finds a query's mistakes, its columns and what it reads, without reading a row.
// A ? without a value is taken for null.
func (r *Runner) Check(ctx context.Context, q Query) (*plan.Plan, error) {
	ctx, cancel := q.limitTime(ctx)
	defer cancel()
	e := &execution{Runner: r, query: q, describing: true}
	if err := e.check(ctx); err != nil {
		return nil, err
	}
	// Writing the SQL finds what this database's engine does not support.
	var err error
	if e.home.Cluster != "" {
		_, _, err = emit.ForTrino(e.plan, "")
	} else {
		_, err = emit.ForSQLite(e.plan, e.plan.Env(ctx, 0), 0)
	}
	return e.plan, err
}

// Run hands a query's rows to emit, which must not keep the batch. It returns the
// columns last, since values settle the type of one that comes straight out of JSON.
func (r *Runner) Run(ctx context.Context, q Query, emit func(*record.Batch) error) ([]record.Column, error) {
	ctx, cancel := q.limitTime(ctx)
	defer cancel()
	if r.running.Acquire(ctx, 1) != nil {
		return nil, context.Cause(ctx)
	}
	e := &execution{Runner: r, query: q}
	if err := e.check(ctx); err != nil {
		r.running.Release(1)
		return nil, err
	}
	if e.home.Cluster != "" {
		return (&trinoQuery{execution: e}).execute(ctx, emit)
	}
	return (&fileQuery{execution: e}).execute(ctx, emit)
}

func (q Query) limitTime(ctx context.Context) (context.Context, context.CancelFunc) {
	timeout := cmp.Or(q.Timeout, defaultQueryTime)
	return context.WithTimeoutCause(ctx, timeout, fault.New(fault.Invalid, "The query was stopped at its time limit of %s", timeout))
}

// execution is one query. Once it runs, it has a place among those running, and must give it back.
type execution struct {
	*Runner
	query      Query
	describing bool

	home Database
	// databases are those whose tables the query names, and its own.
	databases map[string]Database
	plan      *plan.Plan
	// explains says that the result is how SQLite would run the query.
	explains bool
	result   result
}

// check parses the query and resolves it against the tables as they are now.
func (e *execution) check(ctx context.Context) (err error) {
	e.home, e.databases = inMemory, map[string]Database{}
	if e.query.Database != "" {
		_, err := e.admitBeside(ctx, e.query.Database)
		if toCome := e.query.DatabaseToCome && fault.KindOf(err) == fault.NotFound; err != nil && !toCome {
			return err
		}
	}
	statement, err := e.query.statement()
	if err != nil {
		return err
	}
	query, isQuery := statement.Body.(*syntax.Query)
	if explain, isExplain := statement.Body.(*syntax.Explain); isExplain {
		query, isQuery, e.explains = explain.Query, true, true
	}
	if !isQuery {
		return syntax.Errorf(statement.Source, statement.Span, "this is not a query, and only a query can run here")
	}
	now := e.now()
	e.plan, err = plan.Check(ctx, statement, query, plan.Options{
		Catalog: catalog{e, ctx}, Database: e.query.Database, ForTrino: e.home.Cluster != "",
		Now: now, Scheduled: cmp.Or(e.query.Now, now), Parameters: e.query.Parameters, Session: e.query.Session, Describing: e.describing,
	})
	return err
}

// announce comes once the engine has settled the result's columns.
func (e *execution) announce() {
	if e.query.Starting == nil {
		return
	}
	columns := make([]plan.Column, len(e.result.all))
	for i, column := range e.result.all {
		columns[i] = column.Column
	}
	e.query.Starting(columns)
}

func (q Query) statement() (syntax.Statement, error) {
	if q.Parsed != nil {
		return *q.Parsed, nil
	}
	return syntax.Parse(q.SQL, q.Dialect)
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

// admitBeside returns a database that the query may read, and whose rows are where its own are.
// The first becomes its own.
func (e *execution) admitBeside(ctx context.Context, name string) (Database, error) {
	if d, admitted := e.databases[name]; admitted {
		return d, nil
	}
	d, err := e.admit(ctx, name)
	switch {
	case err != nil:
		return d, err
	case len(e.databases) == 0:
		e.home = d
	case e.home.Cluster == "" && d.Cluster != "":
		return d, trino.Unsupported("Being read by a query on a SQLite database", d.Name)
	case d.Cluster != e.home.Cluster:
		return d, trino.Unsupported("Reading database '"+name+"', which is in another warehouse,", e.home.Name)
	}
	e.databases[name] = d
	return d, nil
}
