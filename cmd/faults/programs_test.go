//go:build linux

package faults

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"sluice/web/webtest/prereq"
)

// shell is the sqlite3 program, with a file open.
type shell struct {
	*testing.T
	cmd *exec.Cmd
	in  io.WriteCloser
	out *bufio.Scanner
}

func (s *site) shell(file string) *shell {
	cmd := exec.Command(prereq.Program(s, "sqlite3"), "-bail", "-init", os.DevNull, "-cmd", ".timeout 60000", file)
	cmd.Stderr = os.Stderr
	in, err := cmd.StdinPipe()
	must(s, err)
	out, err := cmd.StdoutPipe()
	must(s, err)
	must(s, cmd.Start())
	sh := &shell{s.T, cmd, in, bufio.NewScanner(out)}
	s.Cleanup(sh.quit)
	return sh
}

func (s *shell) do(statements string) string {
	s.Helper()
	fmt.Fprintf(s.in, "%s;\nSELECT 'done';\n", statements)
	var lines []string
	for s.out.Scan() {
		if s.out.Text() == "done" {
			return strings.Join(lines, "\n")
		}
		lines = append(lines, s.out.Text())
	}
	s.Fatalf("sqlite3 failed at %s", statements)
	return ""
}

func (s *shell) quit() {
	_ = s.in.Close() // it may have quit already
	_ = s.cmd.Wait()
}

func TestAnotherProgramHoldsALock(t *testing.T) {
	t.Parallel()
	s := newSite(t).stock()
	s.start()
	holder := s.shell(s.database("hurt"))
	holder.do("BEGIN IMMEDIATE")
	s.refused(s.load("hurt", "replace", 10), `Another program has locked database 'hurt'`)
	s.whole("other")
	holder.quit()
	s.recovered()
}

// A shell that believes it is the file's last user deletes the log as it quits.
// The kill shows whether the commits after that went anywhere.
func TestBriefReadersLoseNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t).stock()
	s.start()
	for round := range 6 {
		must(t, s.load("hurt", pick(s.dice, "append", "merge", "replace"), 50))
		// Each of these has a reason to open the file.
		switch round {
		case 1:
			s.run("backup", s.path("backup.tar.gz"))
		case 2:
			s.refused(second(s.try(t.Context(), "load", s.database("hurt"), "other.it")), "data directory")
		case 3:
			must(t, os.Link(s.database("hurt"), s.path("link.csv")))
			s.refused(second(s.try(t.Context(), "load", s.path("link.csv"), "other.it")), "")
		case 4:
			s.run("query", "-d", "other", "-w", "SELECT count(*) FROM hurt.it")
		}
		reader := s.shell(s.database("hurt"))
		if got, want := reader.do(digestSQL+"it"), s.held["hurt"].digest(); got != want {
			t.Errorf("in round %d the shell sees %s, want %s", round, got, want)
		}
		reader.quit()
	}
	must(t, s.load("hurt", "append", 50))
	s.stop(syscall.SIGKILL)
	s.recovered()
}

func TestLongReaderFailsNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t).stock()
	s.start()
	reader, catalogReader := s.shell(s.database("hurt")), s.shell(s.catalog())
	catalogReader.do("BEGIN; SELECT count(*) FROM jobs")
	snapshot := reader.do("BEGIN; " + digestSQL + "it")
	for round, mode := range []string{"append", "replace", "merge", "truncate", "replace", "replace", "replace", "append"} {
		must(t, s.load("hurt", mode, 2000))
		if signal, restarts := map[int]syscall.Signal{2: syscall.SIGKILL, 5: syscall.SIGTERM}[round]; restarts {
			s.stop(signal)
			s.start()
		}
	}
	s.run("backup", s.path("backup.tar.gz"))
	if got := reader.do(digestSQL + "it"); got != snapshot {
		t.Errorf("the reader's snapshot went from %s to %s", snapshot, got)
	}
	reader.quit()
	catalogReader.quit()
	s.recovered()
	eventually(t, func() error {
		log, err := os.Stat(s.database("hurt") + "-wal")
		if err == nil && log.Size() > 0 {
			err = fmt.Errorf("the log still has %d bytes", log.Size())
		}
		return err
	})
}

// A trigger stands in for a crash between the two writes.
func TestBulkJobIsStoredWithItsSessionOrNotAtAll(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.run("import:create", "it", "db", "it")
	s.shell(s.catalog()).do(`CREATE TRIGGER crash BEFORE UPDATE ON bulk_imports BEGIN SELECT raise(ABORT, 'crash'); END`)
	if _, err := s.try(t.Context(), "import:perform", "it"); err == nil {
		t.Error("the perform was accepted")
	}
	if jobs := s.value(s.catalog(), `SELECT count(*) FROM jobs`); jobs != "0" {
		t.Errorf("%s jobs were left", jobs)
	}
}
