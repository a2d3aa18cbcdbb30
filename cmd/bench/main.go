//go:build unix

// Bench times Sluice through each of its interfaces, beside the sqlite3 shell and
// DuckDB doing the same work, and checks that all of them stored the same rows.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"runtime"
	"slices"
	"testing"
)

// settings say what to run. The programs are paths, or names on PATH.
type settings struct {
	sluice, sqlite3, duckdb, rclone string
	rows, runs, visits              int
	only                            *regexp.Regexp
}

func main() {
	s := settings{only: regexp.MustCompile("")}
	for name, program := range map[string]*string{"sluice": &s.sluice, "sqlite3": &s.sqlite3, "duckdb": &s.duckdb, "rclone": &s.rclone} {
		flag.StringVar(program, name, name, "the "+name+" `program`")
	}
	flag.IntVar(&s.rows, "rows", 2_000_000, "rows of the main input; the others are in proportion")
	flag.IntVar(&s.runs, "runs", 3, "runs of each program, of which the median counts")
	flag.IntVar(&s.visits, "visits", 40, "pages that each client of the console asks for")
	flag.Func("only", "run only the work whose name matches this `pattern`", func(pattern string) (err error) {
		s.only, err = regexp.Compile(pattern)
		return err
	})
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	p := &process{ctx: ctx}
	defer p.cleanUp()
	fmt.Printf("%s/%s, %d cores; the median of %d runs.\n\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), s.runs)
	newBench(p, s, os.Stdout).all()
}

// process stands in for a test, so that the tests' servers can be used here.
type process struct {
	testing.TB
	ctx      context.Context
	cleanups []func()
}

func (p *process) Helper()                           {}
func (p *process) Context() context.Context          { return p.ctx }
func (p *process) Cleanup(f func())                  { p.cleanups = append(p.cleanups, f) }
func (p *process) Skip(args ...any)                  { p.Fatal(args...) }
func (p *process) Fatalf(format string, args ...any) { p.Fatal(fmt.Sprintf(format, args...)) }

func (p *process) Fatal(args ...any) {
	fmt.Fprintln(os.Stderr, args...)
	p.cleanUp()
	os.Exit(1)
}

func (p *process) TempDir() string {
	dir, err := os.MkdirTemp("", "sluice-bench")
	if err != nil {
		p.Fatal(err)
	}
	p.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

func (p *process) cleanUp() {
	cleanups := p.cleanups
	p.cleanups = nil
	for _, f := range slices.Backward(cleanups) {
		f()
	}
}
