//go:build unix

package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/dustin/go-humanize"
)

type bench struct {
	testing.TB
	settings
	out io.Writer
	// dir keeps the inputs, and the tables that runs start from.
	dir string
	// digests has that of each input, by its path.
	digests map[string]string
}

func newBench(t testing.TB, s settings, out io.Writer) *bench {
	return &bench{TB: t, settings: s, out: out, dir: t.TempDir(), digests: map[string]string{}}
}

// tool is one way to do some work on the table t, in a folder of its own.
type tool struct {
	name string
	// needs is a program without which the tool is left out.
	needs string
	run   func(dir string, in input) usage
	// fill makes the table that a run starts from. By default run does.
	fill func(dir string, in input) usage
	// digest sums up the input's rows as a run left them.
	digest func(dir string, in input) string
}

// compare has the tools take turns at an input, each run on a copy of a table
// that holds start. It fails unless they all leave the rows that the shell reads.
func (b *bench) compare(work string, start, in input, tools ...tool) {
	if !b.only.MatchString(work) {
		return
	}
	tools = slices.DeleteFunc(slices.Clone(tools), func(t tool) bool { return !b.has(work, t) })
	in = b.generate(in)
	if b.digests[in.path] == "" {
		b.digests[in.path] = b.digestFile(in)
	}
	want := b.digests[in.path]
	if !in.whole {
		_, rows, _ := strings.Cut(want, "|")
		want = fmt.Sprint(max(start.rows, in.first+in.rows), "|", rows)
	}

	usages := make([][]usage, len(tools))
	for run := range b.runs {
		for i, t := range tools {
			dir := b.scratch()
			if start.rows > 0 {
				b.must(os.CopyFS(dir, os.DirFS(b.filled(t, start))))
			}
			b.settleDisk()
			usages[i] = append(usages[i], t.run(dir, in))
			if run == 0 {
				if got := t.digest(dir, in); got != want {
					b.Fatalf("%s: %s left other rows than the input has:\n got %s\nwant %s", work, t.name, got, want)
				}
			}
			b.must(os.RemoveAll(dir))
		}
	}
	for i, t := range tools {
		b.result(work, humanize.Comma(int64(in.rows)), t.name, usages[i], usages[0])
	}
}

// has reports whether a tool can run, and else says so in the table.
func (b *bench) has(work string, t tool) bool {
	_, err := exec.LookPath(cmp.Or(t.needs, b.sluice))
	if err != nil {
		b.row(work, "", t.name, "not run: "+err.Error(), "", "", "")
	}
	return err == nil
}

func (b *bench) result(work, rows, by string, runs, yardstick []usage) {
	u := typical(runs)
	speed := fmt.Sprintf("%.2fx", typical(yardstick).wall.Seconds()/u.wall.Seconds())
	b.row(work, rows, by, seconds(u.wall), speed, seconds(u.cpu), megabytes(u.peak))
}

// generate writes an input, unless it is there.
func (b *bench) generate(in input) input {
	in.path = filepath.Join(b.dir, in.fileName())
	if _, err := os.Stat(in.path); err != nil {
		b.must(in.write())
	}
	return in
}

// filled returns a folder in which the tool's table holds an input.
func (b *bench) filled(t tool, in input) string {
	dir := filepath.Join(b.dir, t.name+" "+in.fileName())
	if os.Mkdir(dir, 0o700) == nil {
		if t.fill == nil {
			t.fill = t.run
		}
		t.fill(dir, b.generate(in))
	}
	return dir
}

func (b *bench) scratch() string {
	dir, err := os.MkdirTemp(b.dir, "run")
	b.must(err)
	return dir
}

func (b *bench) must(err error) {
	if err != nil {
		b.Fatal(err)
	}
}

func (b *bench) row(cells ...string) {
	_, err := fmt.Fprintf(b.out, "| %s |\n", strings.Join(cells, " | "))
	b.must(err)
}

// usage is what a run cost. The peak is in bytes.
type usage struct {
	wall, cpu time.Duration
	peak      int64
}

// typical is the run with the median time, and the highest peak of any.
func typical(runs []usage) usage {
	slices.SortFunc(runs, func(a, b usage) int { return cmp.Compare(a.wall, b.wall) })
	median := runs[len(runs)/2]
	for _, run := range runs {
		median.peak = max(median.peak, run.peak)
	}
	return median
}

func seconds(d time.Duration) string {
	if d < 300*time.Millisecond {
		return fmt.Sprintf("%d ms", d.Milliseconds())
	}
	return fmt.Sprintf("%.2f s", d.Seconds())
}

func megabytes(n int64) string { return fmt.Sprintf("%d MB", n/1e6) }

// command leaves out the settings that would send Sluice to someone's real data.
func (b *bench) command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(b.Context(), program, args...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "SLUICE_") })
	return cmd
}

// opening keeps the start of an output. The shell can warn of every row, and
// this program's memory would count toward the peak of each that it starts.
type opening []byte

func (o *opening) Write(data []byte) (int, error) {
	*o = append(*o, data[:min(len(data), 64<<10-len(*o))]...)
	return len(data), nil
}

// execute runs a program to its end, and returns what it printed.
func (b *bench) execute(stdin, program string, args ...string) (string, usage) {
	var stdout, stderr opening
	cmd := b.command(program, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	began := time.Now()
	if err := cmd.Run(); err != nil {
		b.Fatalf("%s: %v\n%s", cmd, err, stderr)
	}
	return strings.TrimSpace(string(stdout)), used(cmd.ProcessState, time.Since(began))
}

func used(state *os.ProcessState, wall time.Duration) usage {
	return usage{wall: wall, cpu: state.UserTime() + state.SystemTime(), peak: peak(state)}
}

func peak(state *os.ProcessState) int64 {
	resident := int64(state.SysUsage().(*syscall.Rusage).Maxrss) //nolint:unconvert // 32 bits on some systems
	if runtime.GOOS == "darwin" {
		return resident
	}
	return resident << 10
}

// settleDisk keeps one run from paying for the writes of the one before.
func (b *bench) settleDisk() {
	if b.rows >= 10_000 {
		syscall.Sync()
	}
}
