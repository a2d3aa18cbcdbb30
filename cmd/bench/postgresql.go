//go:build unix

package main

import (
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"

	"github.com/dustin/go-humanize"

	"sluice/connectors/option"
	"sluice/connectors/relational/testserver"
	"sluice/db/record"
)

func postgreSQLColumns(in input) string {
	types := map[record.Type]string{
		record.Long: "bigint", record.Double: "float8", record.Boolean: "boolean", record.String: "text", record.Timestamp: "timestamptz", record.Date: "date",
	}
	return in.join(func(c column) string { return c.name + " " + types[c.kind] })
}

// postgreSQLWith starts a server whose table t holds a CSV input.
func (b *bench) postgreSQLWith(in input) *testserver.Server {
	s := testserver.PostgreSQL(b)
	content, err := os.Open(in.path)
	b.must(err)
	defer content.Close()
	offered, err := os.Create(filepath.Join(s.Dir, in.fileName()))
	b.must(err)
	defer offered.Close()
	_, err = offered.ReadFrom(content)
	b.must(err)
	s.Connect(b)(fmt.Sprintf("CREATE TABLE t (%s); COPY t FROM %s (FORMAT csv, HEADER, FREEZE); ANALYZE t", postgreSQLColumns(in), literal(offered.Name())))
	return s
}

func (b *bench) postgreSQL() tool {
	t := b.connector("PostgreSQL", "postgresql", func(in input) option.Values {
		return b.postgreSQLWith(in).Login.With(option.Values{"table": "t"})
	})
	t.needs = "postgres"
	return t
}

// hasPostgreSQL reports whether some work is chosen and can be run.
func (b *bench) hasPostgreSQL(work string) bool {
	if !b.only.MatchString(work) {
		return false
	}
	_, err := exec.LookPath("postgres")
	if err != nil {
		b.row(work, "", "", "not run: "+err.Error(), "", "", "")
	}
	return err == nil
}

// exportToPostgreSQL has psql copy a CSV input into a new table, and Sluice the same rows from a table of its own.
func (b *bench) exportToPostgreSQL(in input) {
	const work = "export to postgresql"
	if !b.hasPostgreSQL(work) {
		return
	}
	s := testserver.PostgreSQL(b)
	sql := s.Connect(b)
	address := url.URL{
		Scheme: "postgresql", User: url.UserPassword(s.Login["user"], s.Login["password"]),
		Host: net.JoinHostPort(s.Login["host"], s.Login["port"]), Path: s.Login["database"],
	}
	digest := func(_ string, in input) string {
		in.path = filepath.Join(s.Dir, "export.csv")
		plain := in.join(func(c column) string {
			return c.name + map[record.Type]string{record.Timestamp: "::timestamp", record.Boolean: "::text"}[c.kind]
		})
		sql(fmt.Sprintf("SET DateStyle = ISO; SET extra_float_digits = 3; COPY (SELECT %s FROM t) TO %s (FORMAT csv, HEADER)", plain, literal(in.path)))
		return b.digestFile(in)
	}
	psql := tool{name: `psql \copy`, needs: "psql", digest: digest, fill: func(string, input) usage { return usage{} }}
	psql.run = func(_ string, in input) usage {
		sql("DROP TABLE IF EXISTS t")
		script := fmt.Sprintf("CREATE TABLE t (%s);\n\\copy t FROM %s (FORMAT csv, HEADER)\n", postgreSQLColumns(in), literal(in.path))
		_, u := b.execute(script, "psql", "--no-psqlrc", "--single-transaction", "--set=ON_ERROR_STOP=1", "--file=-", address.String())
		return u
	}
	export := b.sluiceTool("sluice query -r", func(_ string, in input) []string {
		sql("DROP TABLE IF EXISTS t")
		return []string{"query", "-d", "bench", "-w", "-x", "-r", address.JoinPath("t").String(), selectAll(in)}
	})
	export.fill, export.digest = b.sluiceLoad("").run, digest
	b.compare(work, in, in, psql, export)
}

// manyTables times a source of many tables: its first run, and then runs that find nothing changed.
func (b *bench) manyTables(tables int, in input) {
	const work = "many tables"
	if !b.hasPostgreSQL(work) {
		return
	}
	s, dir := b.postgreSQLWith(b.generate(in)), b.scratch()
	sql := s.Connect(b)
	for i := range tables {
		sql(fmt.Sprintf("CREATE TABLE part%d AS SELECT *, %s AS updated_at FROM t; ALTER TABLE part%[1]d ADD PRIMARY KEY (id)", i, timeField))
	}
	sql("DROP TABLE t")
	b.cli(dir, "connector:create", "app", "@monthly", "bench", "*", b.config(dir, s.Login.With(option.Values{"type": "postgresql"})))
	runs := make([]usage, 1+b.runs)
	for i := range runs {
		b.settleDisk()
		_, runs[i] = b.cli(dir, "connector:run", "app", "-w")
	}
	for i := range tables {
		if rows, _ := b.sql(filepath.Join(dir, "databases", "bench.sqlite"), fmt.Sprint("SELECT count(*) FROM part", i)); rows != strconv.Itoa(in.rows) {
			b.Fatalf("%s: table %d has %s rows of %d", work, i, rows, in.rows)
		}
	}
	size := fmt.Sprintf("%d × %s", tables, humanize.Comma(int64(in.rows)))
	report := func(by string, u usage) {
		b.row(work, size, by, seconds(u.wall), "", seconds(u.cpu), megabytes(u.peak))
	}
	report("the first run", runs[0])
	report("a run with nothing changed", typical(runs[1:]))
}
