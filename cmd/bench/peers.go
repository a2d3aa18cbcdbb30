//go:build unix

package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"sluice/db/record"
)

func literal(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

func shellFile(dir string) string { return filepath.Join(dir, "shell.sqlite") }

func (b *bench) sql(file, script string) (string, usage) {
	return b.execute(script, b.sqlite3, "-bail", "-init", os.DevNull, file)
}

func declarations(in input) string {
	declared := map[record.Type]string{record.Long: "INTEGER", record.Boolean: "INTEGER", record.Double: "REAL"}
	return in.join(func(c column) string { return c.name + " " + cmp.Or(declared[c.kind], "TEXT") })
}

// shell has it easier than Sluice: it is told the types, and stores booleans
// and timestamps as the file spells them.
func (b *bench) shell() tool {
	run := func(dir string, in input) usage {
		read := fmt.Sprintf(".import --csv --skip 1 %q t", in.path)
		if in.format == "jsonl" {
			read = fmt.Sprintf("CREATE TEMP TABLE lines (line);\n.mode ascii\n.separator \"\\037\" \"\\n\"\n.import %q lines\nINSERT INTO t SELECT %s FROM lines;",
				in.path, in.join(func(c column) string { return "line ->> " + literal(c.name) }))
		}
		_, u := b.sql(shellFile(dir), fmt.Sprintf(`PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; BEGIN;
			CREATE TABLE IF NOT EXISTS t (%s, time INTEGER AS (unixepoch(%s)) STORED);`+"\n%s\n"+
			`CREATE INDEX IF NOT EXISTS by_time ON t (time); COMMIT;`, declarations(in), timeField, read))
		return u
	}
	return tool{name: "sqlite3", run: run, digest: func(dir string, in input) string { return b.digestSQLite(shellFile(dir), in) }}
}

func exported(dir string, in input) input {
	in.path = filepath.Join(dir, "export.csv")
	return in
}

func selectAll(in input) string {
	return "SELECT " + in.join(func(c column) string { return c.name }) + " FROM t"
}

func (b *bench) digestExport(dir string, in input) string { return b.digestFile(exported(dir, in)) }

func (b *bench) shellExport() tool {
	return tool{name: "sqlite3", fill: b.shell().run, digest: b.digestExport, run: func(dir string, in input) usage {
		_, u := b.sql(shellFile(dir), fmt.Sprintf(".mode csv\n.headers on\n.once %q\n%s;", exported(dir, in).path, selectAll(in)))
		return u
	}}
}

func (b *bench) duckSQL(dir, script string) (string, usage) {
	return b.execute(script, b.duckdb, "-bail", "-init", os.DevNull, "-list", "-noheader", filepath.Join(dir, "duck.duckdb"))
}

// duckDB guesses the types, writes its own format and makes no index.
func (b *bench) duckDB() tool {
	return tool{
		name: "duckdb", needs: b.duckdb,
		run: func(dir string, in input) usage {
			verb := "CREATE TABLE t AS"
			if in.first > 0 {
				verb = "INSERT INTO t"
			}
			_, u := b.duckSQL(dir, fmt.Sprintf("%s SELECT *, epoch(%s)::BIGINT AS time FROM %s;", verb, timeField, literal(in.path)))
			return u
		},
		digest: func(dir string, in input) string {
			digest, _ := b.duckSQL(dir, digestQuery(in, "epoch(%s)::BIGINT"))
			return digest
		},
	}
}

// digestQuery counts the table's rows, and sums each column over those of the
// input. Weighing by id shows a value that is in the wrong row.
func digestQuery(in input, unixTime string) string {
	sums := in.join(func(c column) string {
		number := map[record.Type]string{
			record.Long: "%s", record.Double: "CAST(round(%s * 1e6) AS BIGINT)", record.Timestamp: unixTime, record.Date: unixTime,
			record.Boolean: "CAST(CAST(%s AS TEXT) IN ('1', 'true') AS INTEGER)", record.String: "length(%s)", record.JSON: "length(json(%s))",
		}[c.kind]
		return "sum(" + fmt.Sprintf(number, c.name) + " * (1 + id % 7))"
	})
	return fmt.Sprintf("SELECT (SELECT count(*) FROM t), count(*), sum(time), %s FROM t WHERE id BETWEEN %d AND %d AND (id - %[2]d) %% %[4]d = 0;",
		sums, in.first+1, in.first+in.rows*in.step, in.step)
}

func (b *bench) digestSQLite(file string, in input) string {
	digest, _ := b.sql(file, digestQuery(in, "unixepoch(%s)"))
	return digest
}

// digestFile is the digest of a table that holds only the input.
func (b *bench) digestFile(in input) string {
	shell, dir := b.shell(), b.scratch()
	defer os.RemoveAll(dir)
	shell.run(dir, in)
	return shell.digest(dir, in)
}
