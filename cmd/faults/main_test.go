//go:build linux

package faults

import (
	"flag"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	// The stamp of a cached result must cover the product, which is built apart.
	_ "sluice/web"
)

var program = flag.String("binary", "", "test this sluice binary instead of building one")

// patience bounds every wait, so that a hang fails with its name.
const patience = 2 * time.Minute

func TestMain(m *testing.M) {
	flag.Parse()
	slog.SetDefault(slog.New(slog.DiscardHandler))
	if err := buildAndRun(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func buildAndRun(m *testing.M) error {
	if *program == "" {
		folder, err := os.MkdirTemp("", "sluice-binary")
		if err != nil {
			return err
		}
		defer os.RemoveAll(folder)
		*program = filepath.Join(folder, "sluice")
		if output, err := exec.Command("go", "build", "-ldflags=-w", "-o", *program, "sluice/cmd/sluice").CombinedOutput(); err != nil {
			return fmt.Errorf("build: %w\n%s", err, output)
		}
		// One test runs it as another user.
		if err := os.Chmod(folder, 0o755); err != nil {
			return err
		}
	}
	m.Run()
	return nil
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// eventually polls, since another process has no other way to say that it is done.
func eventually(t testing.TB, check func() error) {
	t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(5 * time.Millisecond) {
		if err := check(); err == nil {
			return
		} else if time.Now().After(deadline) {
			t.Fatal(err)
		}
	}
}
