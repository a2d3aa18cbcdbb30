package sandbox

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"sluice/db/datadir"
	"sluice/db/sql/emit"
	"sluice/db/sqlite"
	"sluice/db/storage/naming"
)

// openSnapshot writes the program and starts reading. It checks the query again if a table's columns changed just before.
func (q *fileQuery) openSnapshot(ctx context.Context) error {
	for {
		if err := q.open(ctx); err != nil {
			return err
		}
		changed, err := q.tablesChanged(ctx)
		if err != nil || !changed {
			return err
		}
		q.disconnect()
		if err := q.check(ctx); err != nil {
			return err
		}
	}
}

func (q *fileQuery) open(ctx context.Context) error {
	free, err := datadir.FreeSpace(filepath.Dir(q.home.Path))
	if err != nil {
		return err
	}
	q.granted = q.limits
	q.granted.TempFiles = min(q.granted.TempFiles, free/2)
	splitFrom := cmp.Or(q.query.SplitFrom, defaultSplitFrom)
	if q.explains {
		// SQLite's plan would not show how the parts are read.
		splitFrom = 0
	}
	q.program, err = emit.ForSQLite(q.plan, q.plan.Env(ctx, int(q.granted.Memory)), splitFrom)
	if err != nil {
		return err
	}
	q.conn, err = q.connect()
	if err != nil {
		return err
	}
	q.conn.Confine(q.granted, func(column sqlite.Column) bool { return !naming.Internal(strings.ToLower(column.Table)) })
	for range q.program.Helpers() {
		helper, err := q.connect()
		if err != nil {
			return err
		}
		helper.ConfineWith(q.conn)
		q.helpers = append(q.helpers, helper)
	}
	if q.helpers == nil {
		return q.begin(q.conn)
	}
	return q.beginTogether(ctx)
}

func (q *fileQuery) connect() (*sqlite.Conn, error) {
	conn, err := sqlite.Open(q.home.Path, sqlite.ReadOnly)
	if err != nil {
		return nil, err
	}
	conn.WaitForLocks(q.lockWait)
	conn.NameMain(q.home.Name)
	for name, d := range q.databases {
		if name == q.home.Name {
			continue
		}
		if err := conn.Exec("ATTACH ? AS ?", d.Path, name); err != nil {
			conn.Close()
			return nil, err
		}
	}
	return conn, nil
}

func (q *fileQuery) disconnect() {
	for _, helper := range q.helpers {
		helper.Close()
	}
	if q.conn != nil {
		q.conn.Close()
	}
	q.conn, q.helpers = nil, nil
}

func (q *fileQuery) begin(conn *sqlite.Conn) error {
	begin := "PRAGMA query_only = ON; BEGIN;"
	for name := range q.databases {
		begin += "SELECT 1 FROM " + sqlite.Quote(name) + ".sqlite_schema LIMIT 1;"
	}
	return conn.ExecTrusted(begin)
}

// beginTogether puts all the connections on one snapshot. The main one begins last, and
// they begin again unless it sees that nothing was committed since before the first.
func (q *fileQuery) beginTogether(ctx context.Context) error {
	all := append(slices.Clone(q.helpers), q.conn)
	for ctx.Err() == nil {
		before, err := q.versions()
		if err != nil {
			return err
		}
		for _, conn := range all {
			if err := q.begin(conn); err != nil {
				return err
			}
		}
		after, err := q.versions()
		if err != nil || maps.Equal(before, after) {
			return err
		}
		for _, conn := range all {
			if err := conn.ExecTrusted("ROLLBACK"); err != nil {
				return err
			}
		}
	}
	return context.Cause(ctx)
}

// versions has a number for each database, which changes when the main connection sees another commit there.
func (q *fileQuery) versions() (map[string]int64, error) {
	q.conn.Trust(true)
	defer q.conn.Trust(false)
	versions := map[string]int64{}
	for name := range q.databases {
		version, err := q.conn.Int("PRAGMA " + sqlite.Quote(name) + ".data_version")
		if err != nil {
			return nil, err
		}
		versions[name] = version
	}
	return versions, nil
}

func (q *fileQuery) tablesChanged(ctx context.Context) (bool, error) {
	for _, read := range q.plan.Reads {
		if read.Rows != nil {
			continue
		}
		now, err := catalog{q.execution, ctx}.Table(read.Database, read.Name)
		if err != nil || now == nil || now.View != read.View || !reflect.DeepEqual(now.Columns, read.Columns) {
			return true, err
		}
	}
	return false, nil
}
