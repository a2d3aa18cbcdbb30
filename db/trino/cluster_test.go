package trino_test

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"sluice/db/record"
	"sluice/db/record/recordtest"
	"sluice/db/storage"
	"sluice/db/storage/sandbox"
)

func filesIn(dir string) (found []string) {
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			found = append(found, path)
		}
		return nil
	})
	return found
}

func settlesWhatWasCutShort(s *shop) {
	own, staging := *s.cluster, s.TempDir()
	own.StagingLocation, s.cluster = "file://"+staging, &own
	s.load(into(record.Append), rows("id:long", row{1, 1}))
	plan, more := into(record.Append), rows("id:long late:string", row{2, "x", 2})
	plan.LoadID = "second"

	// The column is added, and the statement never starts.
	s.line.armedBy, s.line.cutAt = "ALTER", "ALTER"
	s.refused(errorOf(s.tryLoad(plan, storage.Outcome{}, more)), "not yet known")
	s.equal(len(filesIn(staging)), "1")
	s.restart()
	s.holds("id:long time:long", "1,1")
	s.equal(filesIn(staging), "[]")

	// The statement is left running. Whichever way that ends, trying again loads its rows once.
	plan.Mode = record.Truncate
	s.line.armedBy, s.line.polls = "CREATE OR REPLACE", 3
	s.refused(errorOf(s.tryLoad(plan, storage.Outcome{}, more)), "not yet known")
	s.restart()
	if _, committed, _ := s.db().Committed(s.Context(), plan.LoadID); !committed {
		s.holds("id:long time:long", "1,1")
		s.load(plan, more)
	}
	s.holds("id:long time:long late:string", "2,2,x")

	// A load that is cancelled as it publishes says truly whether it took effect.
	ctx, cancel := context.WithCancel(s.Context())
	defer cancel()
	s.line.armedBy, s.line.polls, s.line.instead = "INSERT", 6, cancel
	last, want := rows("id:long", row{3, 3}), "2,2,x;3,3,null"
	if err := s.write(func(w *storage.Writer) error {
		load := must(w.Begin(ctx, into(record.Append)))
		s.ok(load.Write(ctx, recordtest.Columns(last.spec), recordtest.Batch(last.rows...)))
		return errorOf(load.Commit(ctx, storage.Outcome{Counts: record.Counts{Loaded: 1}}))
	}); err != nil {
		s.equal(err, "context canceled")
		want = "2,2,x"
	}
	s.equal(ctx.Err(), "context canceled")
	s.holds("id:long time:long late:string", want)

	s.equal(filesIn(staging), "[]")
}

func movesAfterAFailedTry(s *shop) {
	s.name = "mover"
	must(s.Create(s.Context(), s.name))
	plan := into(record.Append)
	plan.Source = "feed"
	entry, err := s.tryLoad(plan, storage.Outcome{Cursor: record.Cursor{"id": "1"}}, rows("id:long ok:boolean j:json none", row{1, true, "[1]", nil, 1}))
	s.ok(err)
	s.line.armedBy, s.line.cutAt = `CREATE TABLE "iceberg"`, "SELECT"
	s.refused(errorOf(s.Move(s.Context(), s.name, "lake")), "cannot be reached")
	s.restart()
	s.equal(s.query("SELECT count(*), max(_rowid_) FROM t"), "1,1")

	must(s.Move(s.Context(), s.name, "lake"))
	s.holds("id:long ok:boolean j:json none time:long", "1,1,[1],null,1")
	position := must(s.db().Position(s.Context(), "t", "feed"))
	s.equal(row{position.Cursor, position.Version}, fmt.Sprintf("[map[id:1] %d]", entry.ID))
	s.equal(len(must(s.db().Seen(s.Context(), "t", "feed", 0))), "1")
	s.refused(s.undo(entry), "no longer")
}

func confinesQueries(s *shop) {
	ctx, home := s.Context(), s.name
	for _, s.name = range []string{"pay_closed", "neighbour", home} {
		if s.name != home {
			s.create(s.name)
		}
		s.load(into(record.Append), rows("secret:long", row{1, 1}, row{2, 86400}, row{3, 2 * 86400}))
	}
	must(s.Create(ctx, "local"))
	s.outside("CREATE VIEW iceberg.confined.window AS SELECT * FROM iceberg.pay_closed.t")
	s.equal(s.query("SELECT count(*) FROM t JOIN neighbour.t n USING (secret)"), "3")
	for sql, want := range map[string]string{
		"SELECT * FROM pay_closed.t WHERE false":    "there is no table pay_closed.t",
		`SELECT * FROM "PAY_CLOSED"."t$partitions"`: "there is no table",
		"SELECT nothing FROM pay_closed.t":          "there is no table pay_closed.t",
		`SELECT * FROM "window"`:                    "Database 'pay_closed' does not exist",
		"SELECT * FROM nowhere.t":                   "there is no table nowhere.t",
		"SELECT * FROM local.t":                     "not supported on Trino",
		"SELECT * FROM system.runtime.queries":      "there is no table",
		"SELECT * FROM information_schema.tables":   "there is no table",
		"SHOW SCHEMAS":                              "not a query",
		"SELECT nope FROM t":                        "line 1:8: there is no column nope",
		"SELECT ARRAY[(SELECT 1 FROM TABLE --\r(iceberg.system.table_changes('pay_closed', 't', 1, 2)))]": "table functions",
	} {
		_, _, err := s.try(ctx, sql)
		s.refused(err, want)
	}
	_, err := s.Query(ctx, sandbox.Query{Database: "local", SQL: "SELECT * FROM confined.t", MayRead: func(string) error { return nil }}, nil)
	s.refused(err, "not supported on Trino")

	// With the other days' files gone, only a query that skips them can succeed.
	for _, path := range s.outside(`SELECT "$path" FROM iceberg.confined.t WHERE secret != 2`) {
		s.ok(os.Remove(strings.TrimPrefix(path, "file:")))
	}
	s.equal(s.query("SELECT secret FROM t WHERE TD_TIME_RANGE(time, '1970-01-02', '1970-01-03')"), "2")

	s.refused(errorOf(s.db().Profile(ctx, "t", "secret")), "not supported on Trino")
	s.refused(errorOf(s.db().Search(ctx, nil)), "not supported on Trino")
	s.refused(s.db().Export(ctx, filepath.Join(s.TempDir(), "copy")), "not supported on Trino")
	s.refused(s.Rename(ctx, s.name, "other"), "not supported on Trino")
	s.ok(s.write(func(w *storage.Writer) error {
		s.refused(w.RenameColumn(ctx, "t", "secret", "open"), "not supported on Trino")
		s.refused(w.Configure(ctx, "t", storage.TableSettings{ExpireDays: 1}), "not supported on Trino")
		s.refused(w.AddIndex(ctx, "t", "secret"), "not supported on Trino")
		return nil
	}))
	s.refused(s.CreateIn(ctx, "local", "lake"), "already exists")
	s.outside("CREATE SCHEMA iceberg.theirs")
	s.refused(s.CreateIn(ctx, "theirs", "lake"), "already has a schema")
}

func followsOtherWriters(s *shop) {
	var years chunk
	for day := range 400 {
		years.rows = append(years.rows, row{day * 86400})
	}
	s.load(into(record.Append), rows("", row{0}, row{1}))
	entry := s.load(into(record.Append), years)
	s.outside("DELETE FROM iceberg.others.t WHERE time >= 86400")
	s.refused(s.undo(entry), "another program")
	s.equal(s.load(into(record.Append), rows("", row{2})).RowsAfter, "4")
	s.outside("ALTER TABLE iceberg.others.t ADD COLUMN theirs bigint")
	s.refused(errorOf(s.tryLoad(into(record.Append), storage.Outcome{}, rows("theirs:long", row{1, 4}))), "changed the columns")
	s.outside("INSERT INTO iceberg.others.t VALUES (3, 3)")
	s.refused(errorOf(s.tryLoad(into(record.Append), storage.Outcome{}, rows("", row{4}))), "5 rows in Trino, but its ledger knows of 4")
}

func stagesOnS3(s *shop, buckets string) {
	s.ok(os.Mkdir(filepath.Join(buckets, "lake"), 0o700))
	own := *s.cluster
	own.StagingLocation, s.cluster = "s3://lake/sluice/", &own
	s.load(into(record.Append), rows("id:long", row{1, 1}))
	s.holds("id:long time:long", "1,1")
	s.equal(filesIn(buckets), "[]")
	own.S3.SecretAccessKey = "mistyped"
	s.refused(errorOf(s.tryLoad(into(record.Append), storage.Outcome{}, rows("id:long", row{2, 2}))), "S3 answered 403")
}
