//go:build unix

package main

import (
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	// The test builds the program, which would otherwise be compiled twice at once.
	_ "sluice/cmd/commands/server"
	"sluice/web/webtest/prereq"
)

// recentShell refuses a sqlite3 whose .import would try to fill a computed column.
func recentShell(t *testing.T) string {
	shell := prereq.Program(t, "sqlite3")
	probe := exec.Command(shell, "-bail", "-init", "/dev/null", ":memory:", "CREATE TABLE t (a, b AS (a))", ".import --csv /dev/null t")
	if probe.Run() != nil {
		prereq.Missing(t, shell+" is too old to import into a table with a computed column")
	}
	return shell
}

func TestEveryToolAgreesOnSmallInputs(t *testing.T) {
	sluice := filepath.Join(t.TempDir(), "sluice")
	s := settings{sluice: sluice, sqlite3: recentShell(t), duckdb: "duckdb", rclone: "rclone", rows: 200, runs: 1, visits: 1}
	s.only = regexp.MustCompile("start|^(new|append|shape|export|many|last row|merge on id|following|workbook|imports|interfaces)|merge into 1,000|queries|features|console")
	if output, err := exec.Command("go", "build", "-ldflags=-w", "-o", sluice, "sluice/cmd/sluice").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	var table strings.Builder
	newBench(t, s, &table).all()
	for _, want := range []string{"| new table, csv | 200 | sluice load |", "| a file for each row |", "| Batch export |", "| sluice load, xlsx |", "| a source that merges |", "| merge on id, 1% changed |", "| merge into 1,000, keys 100 apart |", "| queries: 5 groups | 200 | Trino's Go client |", "| features: a backup | 200 | the API |", "99th percentile"} {
		if !strings.Contains(table.String(), want) {
			t.Errorf("no %q in\n%s", want, &table)
		}
	}
}

// doubter notes a failure and goes on.
type doubter struct {
	testing.TB
	failure string
}

func (d *doubter) Fatalf(format string, args ...any) { d.failure = fmt.Sprintf(format, args...) }

func TestAChangedValueIsNoticed(t *testing.T) {
	d := &doubter{TB: t}
	shell := recentShell(t)
	b := newBench(d, settings{sluice: shell, sqlite3: shell, rows: 50, runs: 1, only: regexp.MustCompile("")}, io.Discard)
	careless := b.shell()
	careless.run = func(dir string, in input) usage {
		b.shell().run(dir, in)
		_, u := b.sql(shellFile(dir), "UPDATE t SET price = price + 0.01 WHERE id = 7")
		return u
	}
	b.compare("work", input{}, b.sized(orders, "csv", 1), careless)
	if !strings.Contains(d.failure, "left other rows") {
		t.Fatalf("the failure is %q", d.failure)
	}
}
