//go:build unix

package testserver

import (
	"context"
	"fmt"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"sluice/web/webtest/prereq"
)

// PostgreSQL starts a server whose defaults spell values awkwardly.
func PostgreSQL(t testing.TB) *Server {
	debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin/postgres")
	postgres, err := filepath.EvalSymlinks(prereq.Program(t, append([]string{"postgres"}, debian...)...))
	must(t, err)
	s := newServer(t, "postgresql", "tester", "postgres")
	s.run(t, filepath.Join(filepath.Dir(postgres), "initdb"), "--pgdata=data", "--no-sync", "--encoding=UTF8", "--locale=C",
		"--auth=scram-sha-256", "--username=tester", "--pwfile="+s.write(t, "password", password))
	s.serve(t, "ready to accept connections", syscall.SIGQUIT, postgres, "-D", "data", "-h", s.Login["host"], "-p", s.Login["port"],
		"--unix_socket_directories=", "--fsync=off",
		"--ssl=on", "--ssl_cert_file="+s.path("server.crt"), "--ssl_key_file="+s.path("server.key"),
		"--timezone=Asia/Kathmandu", "--datestyle=German", "--bytea_output=escape", "--extra_float_digits=-3")

	s.connect = func(t testing.TB) Session {
		conn, err := pgconn.Connect(t.Context(), fmt.Sprintf("host=%s port=%s user=tester dbname=postgres password=%s timezone=UTC sslmode=disable",
			s.Login["host"], s.Login["port"], password))
		must(t, err)
		t.Cleanup(func() { _ = conn.Close(context.Background()) })
		return func(sql string) (value string) {
			t.Helper()
			results, err := conn.Exec(context.Background(), sql).ReadAll()
			must(t, err)
			for _, result := range results {
				for _, row := range result.Rows {
					value = string(row[0])
				}
			}
			return value
		}
	}
	return s
}
