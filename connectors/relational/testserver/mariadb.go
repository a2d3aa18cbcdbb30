//go:build unix

package testserver

import (
	"database/sql"
	"fmt"
	"syscall"
	"testing"

	_ "github.com/go-sql-driver/mysql" // for sql.Open

	"sluice/web/webtest/prereq"
)

// MariaDB starts a server with an awkward time zone and character set, and a limit on results.
func MariaDB(t testing.TB) *Server {
	mariadbd, install := prereq.Program(t, "mariadbd", "/usr/sbin/mariadbd"), prereq.Program(t, "mariadb-install-db")
	s := newServer(t, "mysql", "tester", "shop")
	storage := []string{"--no-defaults", "--datadir=" + s.path("data"), "--innodb-log-file-size=8M", "--innodb-flush-log-at-trx-commit=0", "--debug-no-sync"}
	s.run(t, install, append(storage, "--skip-test-db", "--skip-name-resolve")...)
	setup := fmt.Sprintf("CREATE DATABASE shop CHARACTER SET utf8mb4;\nGRANT ALL ON *.* TO tester IDENTIFIED BY '%s';\n", password)
	s.serve(t, "ready for connections", syscall.SIGKILL, mariadbd, append(storage,
		"--bind-address="+s.Login["host"], "--port="+s.Login["port"], "--socket=socket", "--skip-name-resolve",
		"--init-file="+s.write(t, "setup.sql", setup), "--ssl-cert="+s.path("server.crt"), "--ssl-key="+s.path("server.key"),
		"--default-time-zone=+05:45", "--character-set-server=latin1", "--skip-character-set-client-handshake")...)

	s.connect = func(t testing.TB) Session {
		db, err := sql.Open("mysql", fmt.Sprintf("tester:%s@tcp(%s:%s)/shop?multiStatements=true&charset=utf8mb4&time_zone=%%27%%2B00:00%%27",
			password, s.Login["host"], s.Login["port"]))
		must(t, err)
		db.SetMaxOpenConns(1)
		t.Cleanup(func() { _ = db.Close() })
		return func(statements string) (value string) {
			t.Helper()
			rows, err := db.Query(statements)
			must(t, err)
			defer rows.Close()
			for more := true; more; more = rows.NextResultSet() {
				for rows.Next() {
					must(t, rows.Scan(&value))
				}
			}
			must(t, rows.Err())
			return value
		}
	}
	s.Connect(t)("SET GLOBAL sql_select_limit = 50")
	return s
}
