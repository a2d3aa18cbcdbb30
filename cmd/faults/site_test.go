//go:build linux

package faults

import (
	"bufio"
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	_ "modernc.org/sqlite" // reads the files as another program would

	"sluice/cmd/client"
	"sluice/db/datadir"
)

// site is a data directory, a folder for input, and perhaps a server.
type site struct {
	*testing.T
	folder, data string
	// user runs the binary; nil is whoever runs the test.
	user *syscall.Credential

	server   *exec.Cmd
	url, key string
	api      *client.Client
}

func newSite(t *testing.T) *site {
	s := &site{T: t, folder: t.TempDir()}
	s.data = s.path("data")
	t.Cleanup(func() {
		s.stop(syscall.SIGKILL)
		if log, _ := os.ReadFile(s.path("server.log")); t.Failed() && len(log) > 0 {
			t.Logf("the server's log ends:\n%s", log[max(0, len(log)-2000):])
		}
	})
	return s
}

func (s *site) path(name string) string { return filepath.Join(s.folder, name) }
func (s *site) catalog() string         { return datadir.Dir(s.data).Catalog() }
func (s *site) database(name string) string {
	return filepath.Join(datadir.Dir(s.data).Databases(), name+".sqlite")
}

// write makes an input file, whole or not at all, and returns its path.
func (s *site) write(name, content string) string {
	s.Helper()
	path, hidden := s.path(name), s.path("."+filepath.Base(name))
	must(s, os.MkdirAll(filepath.Dir(path), 0o755))
	must(s, os.WriteFile(hidden, []byte(content), 0o644))
	must(s, os.Rename(hidden, path))
	return path
}

// command is killed with SIGKILL when ctx ends.
func (s *site) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, *program, args...)
	cmd.Dir, cmd.Env = s.folder, []string{"SLUICE_DATA=" + s.data, "TMPDIR=" + s.folder, "TZ=UTC"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: s.user}
	return cmd
}

// try returns what a command printed; its error holds the messages.
func (s *site) try(ctx context.Context, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return outputOf(s.command(ctx, args...))
}

func outputOf(cmd *exec.Cmd) (string, error) {
	var messages bytes.Buffer
	cmd.Stderr = &messages
	output, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("sluice %s: %w\n%.2000s", strings.Join(cmd.Args[1:], " "), err, &messages)
	}
	return strings.TrimSpace(string(output)), err
}

func (s *site) run(args ...string) string {
	s.Helper()
	output, err := s.try(s.Context(), args...)
	must(s, err)
	return output
}

// start returns once the server has recovered and answers.
func (s *site) start() {
	s.Helper()
	log, err := os.OpenFile(s.path("server.log"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	must(s, err)
	defer log.Close()
	s.server = s.command(context.Background(), "serve", "--listen", "127.0.0.1:0")
	s.server.Stderr = log
	out, err := s.server.StdoutPipe()
	must(s, err)
	must(s, s.server.Start())
	if !bufio.NewScanner(out).Scan() {
		s.Fatal("the server did not start")
	}
	announced, err := os.ReadFile(filepath.Join(s.data, "holder.json"))
	must(s, err)
	var holder datadir.Holder
	must(s, json.Unmarshal(announced, &holder))
	s.reach(holder.URL, holder.Token)
}

func (s *site) reach(url, key string) { s.url, s.key, s.api = url, key, client.New(url, key) }

func (s *site) stop(signal syscall.Signal) {
	if s.server != nil && s.server.Process != nil {
		_ = s.server.Process.Signal(signal) // it may have ended already
		_ = s.server.Wait()                 // a signal is no failure here
	}
	s.server = nil
}

// read returns the one column that a query of an SQLite file selects.
func read(file, query string, args ...any) (values []string, err error) {
	db, err := sql.Open("sqlite", "file:"+file+"?mode=ro&_pragma=busy_timeout(60000)")
	if err != nil {
		return nil, err
	}
	defer db.Close()
	rows, err := db.Query(query, args...)
	if err != nil {
		return nil, fmt.Errorf("%s: %s: %w", filepath.Base(file), query, err)
	}
	defer rows.Close()
	for rows.Next() {
		var value sql.NullString
		if err := rows.Scan(&value); err != nil {
			return nil, err
		}
		values = append(values, value.String)
	}
	return values, rows.Err()
}

func (s *site) list(file, query string, args ...any) []string {
	s.Helper()
	values, err := read(file, query, args...)
	must(s, err)
	return values
}

func (s *site) value(file, query string, args ...any) string {
	s.Helper()
	return strings.Join(s.list(file, query, args...), "\n")
}
