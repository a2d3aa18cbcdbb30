//go:build unix

// Package testserver runs real database servers on loopback for tests.
package testserver

import (
	"bufio"
	"crypto/x509"
	"encoding/pem"
	"io"
	"net"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"sluice/connectors/option"
)

const (
	password = "open-sesame"
	// nobody runs the servers in place of root, which they refuse.
	nobody = 65534
)

// Server is a database that lasts as long as the test that started it.
type Server struct {
	// Type names the connector that reads it.
	Type string
	// Login is an authentication with every right, so that only the connector stops a write.
	Login option.Values
	// Certificate is the server's own, as PEM. It is for 127.0.0.1 and signs itself.
	Certificate string
	// Dir is a folder that the server can write to.
	Dir string

	connect func(t testing.TB) Session
	// asCaller runs the server as whoever runs the test, even root.
	asCaller bool
}

// Session runs statements on one connection, and returns the first value of
// the last row that they give.
type Session func(sql string) string

// Connect opens a session, in UTC, until the test ends.
func (s *Server) Connect(t testing.TB) Session { return s.connect(t) }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newServer(t testing.TB, connectorType, user, database string) *Server {
	// Another user could not enter t.TempDir.
	dir, err := os.MkdirTemp("", "sluice-"+connectorType)
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(dir)) })
	s := &Server{Type: connectorType, Dir: dir}
	handOver(t, dir)

	// This lends its certificate, and a port that is free.
	lender := httptest.NewTLSServer(nil)
	lender.Close()
	host, port, err := net.SplitHostPort(lender.Listener.Addr().String())
	must(t, err)
	s.Login = option.Values{"host": host, "port": port, "user": user, "password": password, "database": database}
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	must(t, err)
	s.Certificate = string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}))
	s.write(t, "server.crt", s.Certificate)
	s.write(t, "server.key", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	return s
}

func (s *Server) path(name string) string { return filepath.Join(s.Dir, name) }

func (s *Server) write(t testing.TB, name, content string) string {
	must(t, os.WriteFile(s.path(name), []byte(content), 0o600))
	handOver(t, s.path(name))
	return s.path(name)
}

func handOver(t testing.TB, path string) {
	if os.Getuid() == 0 {
		must(t, os.Chown(path, nobody, nobody))
	}
}

func (s *Server) command(program string, args ...string) *exec.Cmd {
	command := exec.Command(program, args...)
	command.Dir, command.Env = s.Dir, []string{"PATH=/usr/bin:/bin", "LC_ALL=C", "TMPDIR=" + s.Dir}
	if os.Getuid() == 0 && !s.asCaller {
		command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	return command
}

func (s *Server) run(t testing.TB, program string, args ...string) {
	if output, err := s.command(program, args...).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", program, err, output)
	}
}

// serve returns once the server has logged that it is ready.
func (s *Server) serve(t testing.TB, ready string, stop os.Signal, program string, args ...string) {
	command := s.command(program, args...)
	log, err := command.StderrPipe()
	must(t, err)
	must(t, command.Start())
	t.Cleanup(func() {
		_ = command.Process.Signal(stop)
		_ = command.Wait() // it reports the signal
	})
	var said []string
	for lines := bufio.NewScanner(log); lines.Scan(); {
		said = append(said, lines.Text())
		if strings.Contains(lines.Text(), ready) {
			go func() { _, _ = io.Copy(io.Discard, log) }()
			return
		}
	}
	t.Fatalf("%s did not start:\n%s", program, strings.Join(said, "\n"))
}
