package warehouse

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"sluice/db/dialect"
	"sluice/db/fault"
	"sluice/db/record"
	"sluice/db/sqlite"
)

const (
	defaultQueryTime = 10 * time.Minute
	// maxQueries counts those that were cancelled but are stuck in one function call.
	maxQueries = 8
)

var queryLimits = sqlite.Limits{Memory: 128 << 20, TempFiles: 16 << 30, Value: 2 * record.MaxRecordBytes, SQL: 1 << 20}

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

// missingTable is how SQLite reports db.table for a database that is not attached.
var missingTable = regexp.MustCompile(`^no such table: (\w+)\.`)

// Query runs one read-only statement and hands its rows to emit, which must not
// keep the batch. It returns the columns last, since values settle some types.
func (w *Warehouse) Query(ctx context.Context, q Query, emit func(*record.Batch) error) ([]record.Column, error) {
	timeout := cmp.Or(q.Timeout, defaultQueryTime)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fault.New(fault.Invalid, "The query was stopped at its time limit of %s", timeout))
	defer cancel()
	d, err := w.admit(ctx, q, q.Database)
	if err != nil {
		return nil, err
	}
	return d.store.query(ctx, q, emit)
}

// admit checks permission first, so that a refusal does not reveal what exists.
func (w *Warehouse) admit(ctx context.Context, q Query, name string) (*Database, error) {
	if q.MayRead != nil {
		if err := q.MayRead(name); err != nil {
			return nil, err
		}
	} else if name != q.Database {
		return nil, fault.New(fault.Forbidden, "This query cannot read database '%s'", name)
	}
	return w.Database(ctx, name)
}

func (f fileStore) query(ctx context.Context, q Query, emit func(*record.Batch) error) ([]record.Column, error) {
	w := f.warehouse
	if w.queries.Acquire(ctx, 1) != nil {
		return nil, context.Cause(ctx)
	}
	s := &sandbox{warehouse: w, query: q, databases: map[string]*Database{}, read: map[sqlite.Column]bool{}}
	if err := s.prepare(ctx); err != nil {
		s.close()
		return nil, s.explain(err)
	}

	// Nothing interrupts a single call of an SQL function, so the statement runs
	// on a goroutine that can be left behind.
	batches, done := make(chan *record.Batch), make(chan error, 1)
	go func() {
		err := s.run(ctx, batches)
		s.close()
		done <- err
	}()
	for {
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case err := <-done:
			if err != nil {
				return nil, s.explain(err)
			}
			return s.result.columns(), nil
		case batch := <-batches:
			if err := emit(batch); err != nil {
				return nil, err
			}
		}
	}
}

// sandbox is a confined connection that serves one query.
type sandbox struct {
	warehouse *Warehouse
	query     Query
	databases map[string]*Database
	limits    sqlite.Limits
	conn      *sqlite.Conn
	stmt      *sqlite.Stmt
	result    result
	// read has the stored columns that the statement uses.
	read map[sqlite.Column]bool
	// The schema table may be compiled against until it is masked, but is never run against.
	readsSchema, masked bool
}

func (s *sandbox) close() {
	s.stmt.Close()
	if s.conn != nil {
		s.conn.Close()
	}
	s.warehouse.queries.Release(1)
}

func (s *sandbox) prepare(ctx context.Context) error {
	d, err := s.admit(ctx, s.query.Database)
	if err != nil {
		return err
	}
	free, err := s.warehouse.freeSpace(s.warehouse.dir)
	if err != nil {
		return err
	}
	s.limits = s.warehouse.queryLimits
	s.limits.TempFiles = min(s.limits.TempFiles, free/2)
	if s.conn, err = d.connect(sqlite.ReadOnly); err != nil {
		return err
	}
	s.conn.NameMain(d.name)
	if err := s.conn.Exec("PRAGMA query_only = ON"); err != nil {
		return err
	}
	s.conn.Confine(s.limits, s.readable)
	for _, function := range dialect.Functions(s.query.Now) {
		if err := s.conn.Define(function); err != nil {
			return err
		}
	}
	defer s.conn.Watch(ctx)()
	if err := s.compile(ctx); err != nil {
		return err
	}
	if !s.stmt.ReadOnly() {
		return &sqlite.Error{Code: sqlite.Denied, Message: "not authorized"}
	}
	return s.adapt(ctx)
}

func (s *sandbox) readable(column sqlite.Column) bool {
	table := strings.ToLower(column.Table)
	if dialect.IsSchemaTable(table) && !s.masked {
		s.readsSchema = true
		return true
	}
	s.read[column] = true
	return !internalTable(table)
}

func (s *sandbox) admit(ctx context.Context, name string) (*Database, error) {
	d, err := s.warehouse.admit(ctx, s.query, name)
	if err == nil {
		err = d.store.refuse("Being read by a query on a SQLite database")
	}
	s.databases[name] = d
	return d, err
}

// compile lets SQLite's parser find the databases that the query names, and
// attaches them one by one.
func (s *sandbox) compile(ctx context.Context) (err error) {
	for {
		if s.stmt, err = s.conn.Prepare(s.query.SQL); err == nil {
			return nil
		}
		missing := missingTable.FindStringSubmatch(strings.ToLower(err.Error()))
		if missing == nil || s.databases[missing[1]] != nil || CheckName("database", missing[1]) != nil {
			return err
		}
		d, problem := s.admit(ctx, missing[1])
		if fault.KindOf(problem) == fault.NotFound {
			return err
		} else if problem != nil {
			return problem
		}
		if err := s.conn.ExecTrusted("ATTACH ? AS ?", d.path, d.name); err != nil {
			return err
		}
	}
}

// run fills two batches in turn: the channel hands one over only when emit has
// returned the other.
func (s *sandbox) run(ctx context.Context, batches chan<- *record.Batch) error {
	defer s.conn.Watch(ctx)()
	batch, spare := new(record.Batch), new(record.Batch)
	for more := true; more; batch, spare = spare, batch {
		var err error
		if more, err = s.result.fill(batch, s.stmt); err != nil || batch.Len() == 0 {
			return err
		}
		select {
		case batches <- batch:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

func (s *sandbox) explain(err error) error {
	if fault.KindOf(err) != fault.Internal {
		return err
	}
	var advice string
	switch sqlite.CodeOf(err) {
	case 0:
		return err
	case sqlite.BadSQL, sqlite.Mismatch:
	case sqlite.Denied, sqlite.NotWritable:
		advice = ": a query can only read, and only your tables"
	case sqlite.NoMemory:
		advice = fmt.Sprintf(": a query may use %s", humanize.IBytes(uint64(s.limits.Memory)))
	case sqlite.Full:
		advice = fmt.Sprintf(": this query may use %s of temporary files", humanize.IBytes(uint64(s.limits.TempFiles)))
	case sqlite.TooBig:
		advice = fmt.Sprintf(": a value may have %s, and the SQL %s", humanize.IBytes(uint64(s.limits.Value)), humanize.IBytes(uint64(s.limits.SQL)))
	default:
		return s.databases[s.query.Database].explain(err)
	}
	return fault.New(fault.Invalid, "%w%s", err, advice)
}
