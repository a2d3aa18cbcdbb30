//go:build unix

package main

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/dustin/go-humanize"
)

const laterRows = 100

// feature is a command on the table bench.t.
type feature struct {
	name string
	args []string
}

// features times what is done with a loaded table: by a command alone, and through a server's API.
func (b *bench) features(in input) {
	if !b.only.MatchString("features") {
		return
	}
	in = b.generate(in)
	for _, way := range []string{"a command alone", "the API"} {
		dir, files := b.scratch(), b.scratch()
		b.cli(dir, loadArguments(in)...)
		var through []string
		if way == "the API" {
			s := b.serve(dir)
			defer s.stop()
			through = []string{"-e", s.url, "-k", s.key()}
		}
		for _, f := range b.featuresOf(in, files) {
			_, u := b.cli(dir, slices.Concat(through, f.args)...)
			b.row("features: "+f.name, humanize.Comma(int64(in.rows)), way, seconds(u.wall), "", seconds(u.cpu), megabytes(u.peak))
		}
		// The undo took back the second load, and the erase one row.
		if left, _ := b.sql(filepath.Join(dir, "databases", "bench.sqlite"), "SELECT count(*) FROM t"); left != strconv.Itoa(in.rows+2*laterRows-1) {
			b.Fatalf("features: %s left %s rows of %d", way, left, in.rows)
		}
	}
}

// featuresOf lists them in an order in which each can follow the last.
func (b *bench) featuresOf(in input, files string) []feature {
	const byCity = "SELECT city, count(*) FROM t GROUP BY 1"
	project := filepath.Join(files, "report")
	b.must(os.Mkdir(project, 0o700))
	b.must(os.WriteFile(filepath.Join(project, "daily.dig"), []byte("+count:\n  td>:\n  database: bench\n  query: "+byCity+"\n"), 0o600))
	return []feature{
		{"a second load", append(loadArguments(in), "--force")},
		{"its undo", []string{"job:undo", "2"}},
		{"a dry run", append(loadArguments(in), "--mode", "replace", "--dry-run")},
		{"the last rows", []string{"table:tail", "bench", "t"}},
		{"pushing a workflow", []string{"workflow", "push", project}},
		{"a workflow that groups", []string{"workflow", "start", "report", "daily", "--session", "2026-01-01", "-w"}},
		{"a copy by SQL", statement("CREATE TABLE copied AS SELECT * FROM t")},
		{"deleting half of it", statement("DELETE FROM copied WHERE quantity < 50")},
		{"dropping it", statement("DROP TABLE copied")},
		{"a derived table", statement("CREATE MATERIALIZED VIEW cities AS SELECT city, count(*) AS n FROM t GROUP BY 1")},
		{"adding two checks", []string{"check:add", "bench", "t", "--unique", "id", "--not-null", "email"}},
		{"an append that builds their index, and the rebuild", loadArguments(b.later(in, 0))},
		{"another append, its checks and the rebuild", loadArguments(b.later(in, 1))},
		{"a change of type", []string{"table:retype", "bench", "t", "quantity", "string"}},
		{"an erase", []string{"table:erase", "bench", "t", "--where", "id=1", "--force"}},
		{"a backup", []string{"backup", filepath.Join(files, "backup.tar.gz")}},
	}
}

func statement(sql string) []string { return []string{"query", "-d", "bench", "-w", sql} }

// later returns one of the small inputs that follow another.
func (b *bench) later(in input, which int) input {
	in.first, in.rows = in.rows+which*laterRows, laterRows
	return b.generate(in)
}
