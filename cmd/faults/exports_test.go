//go:build linux

package faults

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	servers "sluice/connectors/conformance/store"
	"sluice/connectors/option"
	"sluice/web/webtest/prereq"
)

func TestAKilledExportLeavesAWholeFileOrNone(t *testing.T) {
	t.Parallel()
	t.Run("folder", func(t *testing.T) {
		dir := t.TempDir()
		killExport(t, dir, option.Values{"type": "file", "path": filepath.Join(dir, "out", "a.csv")})
	})
	t.Run("SFTP", func(t *testing.T) {
		server := servers.SSH(t, prereq.Program(t, "sshd", "/usr/sbin/sshd"))
		killExport(t, server.Dir, server.Options.With(option.Values{"type": "sftp", "path": "out/a.csv"}))
	})
	t.Run("S3", func(t *testing.T) {
		server := servers.S3(t, prereq.Program(t, "rclone"))
		killExport(t, server.Dir, server.Options.With(option.Values{"type": "s3", "bucket": "out", "path": "a.csv"}))
	})
}

// killExport kills Sluice as soon as a delivery to dir/out/a.csv shows there, and then delivers again.
func killExport(t *testing.T, dir string, destination option.Values) {
	const rows, width = 3000, 10_000
	whole := "s\n" + strings.Repeat(strings.Repeat("x", width)+"\n", rows)
	sql := fmt.Sprintf("SELECT rpad('x', %d, 'x') AS s FROM UNNEST(sequence(1, %d))", width, rows)
	to, err := json.Marshal(destination)
	must(t, err)
	out := filepath.Join(dir, "out")
	must(t, os.Mkdir(out, 0o700))
	isWhole := func() error {
		content, err := os.ReadFile(filepath.Join(out, "a.csv"))
		if err == nil && string(content) != whole {
			return fmt.Errorf("the file has %d bytes of %d", len(content), len(whole))
		}
		return err
	}

	s := newSite(t)
	s.start()
	s.run("db:create", "db")
	s.run("query", "-d", "db", "-r", string(to), sql)
	eventually(t, func() error {
		if begun, _ := os.ReadDir(out); len(begun) == 0 {
			return errors.New("the delivery has not begun")
		}
		return nil
	})
	s.stop(syscall.SIGKILL)
	s.start()
	// A store may take a moment to discard an upload that broke off.
	eventually(t, func() error {
		err := isWhole()
		if errors.Is(err, fs.ErrNotExist) && s.value(s.catalog(), `SELECT status FROM jobs`) == "interrupted" {
			return nil
		}
		return err
	})
	t.Logf("after the kill: %v", isWhole())

	s.run("query", "-d", "db", "-w", "-r", string(to), "-o", os.DevNull, sql)
	must(t, isWhole())
	eventually(t, s.strays)
}
