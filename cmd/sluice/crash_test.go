//go:build unix

package main

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
)

// crashSite is a table of two rows, and a large file that is about to replace it.
type crashSite struct {
	*testing.T
	data, large string
}

func newCrashSite(t *testing.T) crashSite {
	folder := t.TempDir()
	site := crashSite{T: t, data: filepath.Join(folder, "data"), large: filepath.Join(folder, "large.csv")}
	t.Setenv("SLUICE_DATA", site.data)
	file, err := os.Create(site.large)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	out := bufio.NewWriter(file)
	fmt.Fprintln(out, "id,note")
	for i := range 1_500_000 {
		fmt.Fprintf(out, "%d,%s\n", i, "enough text to spill out of the page cache")
	}
	if err := out.Flush(); err != nil {
		t.Fatal(err)
	}
	first := exec.Command("sluice", "load", "-", "db.rows")
	first.Stdin = strings.NewReader("id,note\n1,old\n2,old\n")
	if output, err := first.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return site
}

// startLoad returns once uncommitted rows have reached the disk.
func (s crashSite) startLoad() *exec.Cmd {
	load := exec.Command("sluice", "load", s.large, "db.rows", "--mode", "replace")
	if err := load.Start(); err != nil {
		s.Fatal(err)
	}
	for syscall.Kill(load.Process.Pid, 0) == nil {
		if wal, err := os.Stat(filepath.Join(s.data, "databases", "db.sqlite-wal")); err == nil && wal.Size() > 1<<20 {
			break
		}
		runtime.Gosched()
	}
	return load
}

func (s crashSite) expect(status string) {
	for args, want := range map[[5]string]string{
		{"query", "-ddb", "-w", "-fcsv", "SELECT id, note FROM rows"}: "1,old\n2,old\n",
		{"job:show", "2", "-v", "-x", "-c"}:                           "Status      : " + status,
	} {
		if output, err := exec.Command("sluice", args[:]...).Output(); err != nil || !strings.Contains(string(output), want) || len(output) > 4096 {
			s.Errorf("sluice %v: %v\n%.500s\nwant %q", args, err, output, want)
		}
	}
}

func TestKilledLoadLeavesTheOldTable(t *testing.T) {
	site := newCrashSite(t)
	stop(site.startLoad(), syscall.SIGKILL)
	site.expect("interrupted")
}

func TestInterruptCancelsALoad(t *testing.T) {
	site := newCrashSite(t)
	if code := stop(site.startLoad(), syscall.SIGINT); code != 1 {
		t.Errorf("exit code %d", code)
	}
	site.expect("killed")
}

func TestServerStopsCleanlyDuringALoad(t *testing.T) {
	site := newCrashSite(t)
	server, _, err := startServer(site.data)
	if err != nil {
		t.Fatal(err)
	}
	load := site.startLoad()
	if code := stop(server, syscall.SIGTERM); code != 0 {
		t.Errorf("the server's exit code is %d", code)
	}
	if load.Wait() == nil {
		t.Error("the load claimed success")
	}
	site.expect("interrupted")
}
