//go:build unix

package main

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/dustin/go-humanize"
)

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
			b.row("features: "+f.name, humanize.Comma(int64(in.rows)), way, seconds(u.wall), "", "", "")
		}
		// The undo took back the second load, and the erase one row.
		if left, _ := b.sql(filepath.Join(dir, "databases", "bench.sqlite"), "SELECT count(*) FROM t"); left != strconv.Itoa(in.rows-1) {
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
		{"a query that groups", []string{"query", "-d", "bench", "-w", byCity}},
		{"pushing a workflow", []string{"workflow", "push", project}},
		{"a workflow of that query", []string{"workflow", "start", "report", "daily", "--session", "2026-01-01", "-w"}},
		{"a change of type", []string{"table:retype", "bench", "t", "quantity", "string"}},
		{"an erase", []string{"table:erase", "bench", "t", "--where", "id=1", "--force"}},
		{"a backup", []string{"backup", filepath.Join(files, "backup.tar.gz")}},
	}
}
