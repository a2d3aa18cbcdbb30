package sandbox

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/dustin/go-humanize"

	"sluice/db/datadir"
	"sluice/db/dialect"
	"sluice/db/fault"
	"sluice/db/record"
	"sluice/db/sqlite"
	"sluice/db/storage/naming"
	"sluice/db/trino"
)

// missingTable is how SQLite reports db.table for a database that is not attached.
var missingTable = regexp.MustCompile(`^no such table: (\w+)\.`)

// fileQuery is a query on a confined connection of its own.
type fileQuery struct {
	execution
	// databases are those attached, and the query's own.
	databases map[string]Database
	granted   sqlite.Limits
	conn      *sqlite.Conn
	stmt      *sqlite.Stmt
	// read has the stored columns that the statement uses.
	read map[sqlite.Column]bool
	// The schema table may be compiled against until it is masked, but is never run against.
	readsSchema, masked bool
}

func (q *fileQuery) execute(ctx context.Context, emit func(*record.Batch) error) ([]record.Column, error) {
	if err := q.prepare(ctx); err != nil {
		q.close()
		return nil, q.explain(err)
	}

	// Nothing interrupts a single call of an SQL function, so the statement runs
	// on a goroutine that can be left behind.
	batches, done := make(chan *record.Batch), make(chan error, 1)
	go func() {
		err := q.run(ctx, batches)
		q.close()
		done <- err
	}()
	for {
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case err := <-done:
			if err != nil {
				return nil, q.explain(err)
			}
			return q.result.columns(), nil
		case batch := <-batches:
			if err := emit(batch); err != nil {
				return nil, err
			}
		}
	}
}

func (q *fileQuery) close() {
	q.stmt.Close()
	if q.conn != nil {
		q.conn.Close()
	}
	q.running.Release(1)
}

func (q *fileQuery) prepare(ctx context.Context) error {
	q.databases, q.read = map[string]Database{q.home.Name: q.home}, map[sqlite.Column]bool{}
	free, err := datadir.FreeSpace(filepath.Dir(q.home.Path))
	if err != nil {
		return err
	}
	q.granted = q.limits
	q.granted.TempFiles = min(q.granted.TempFiles, free/2)
	if q.conn, err = sqlite.Open(q.home.Path, sqlite.ReadOnly); err != nil {
		return err
	}
	q.conn.WaitForLocks(q.lockWait)
	q.conn.NameMain(q.home.Name)
	if err := q.conn.Exec("PRAGMA query_only = ON"); err != nil {
		return err
	}
	q.conn.Confine(q.granted, q.readable)
	for _, function := range dialect.Functions(q.query.Now) {
		if err := q.conn.Define(function); err != nil {
			return err
		}
	}
	defer q.conn.Watch(ctx)()
	if err := q.compile(ctx); err != nil {
		return err
	}
	if !q.stmt.ReadOnly() {
		return &sqlite.Error{Code: sqlite.Denied, Message: "not authorized"}
	}
	return q.adapt(ctx)
}

func (q *fileQuery) readable(column sqlite.Column) bool {
	table := strings.ToLower(column.Table)
	if dialect.IsSchemaTable(table) && !q.masked {
		q.readsSchema = true
		return true
	}
	q.read[column] = true
	return !naming.Internal(table)
}

// compile lets SQLite's parser find the databases that the query names, and
// attaches them one by one.
func (q *fileQuery) compile(ctx context.Context) (err error) {
	for {
		if q.stmt, err = q.conn.Prepare(q.query.SQL); err == nil {
			return nil
		}
		missing := missingTable.FindStringSubmatch(strings.ToLower(err.Error()))
		if missing == nil || q.databases[missing[1]].Name != "" || naming.Check("database", missing[1]) != nil {
			return err
		}
		d, problem := q.admit(ctx, missing[1])
		switch {
		case fault.KindOf(problem) == fault.NotFound:
			return err
		case problem != nil:
			return problem
		case d.Cluster != "":
			return trino.Unsupported("Being read by a query on a SQLite database", d.Name)
		}
		q.databases[d.Name] = d
		if err := q.conn.ExecTrusted("ATTACH ? AS ?", d.Path, d.Name); err != nil {
			return err
		}
	}
}

// run fills two batches in turn: the channel hands one over only when emit has
// returned the other.
func (q *fileQuery) run(ctx context.Context, batches chan<- *record.Batch) error {
	defer q.conn.Watch(ctx)()
	batch, spare := new(record.Batch), new(record.Batch)
	for more := true; more; batch, spare = spare, batch {
		var err error
		if more, err = q.result.fill(batch, q.stmt); err != nil || batch.Len() == 0 {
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

func (q *fileQuery) explain(err error) error {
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
		advice = fmt.Sprintf(": a query may use %s", humanize.IBytes(uint64(q.granted.Memory)))
	case sqlite.Full:
		advice = fmt.Sprintf(": this query may use %s of temporary files", humanize.IBytes(uint64(q.granted.TempFiles)))
	case sqlite.TooBig:
		advice = fmt.Sprintf(": a value may have %s, and the SQL %s", humanize.IBytes(uint64(q.granted.Value)), humanize.IBytes(uint64(q.granted.SQL)))
	default:
		return q.home.Explain(err)
	}
	return fault.New(fault.Invalid, "%w%s", err, advice)
}
