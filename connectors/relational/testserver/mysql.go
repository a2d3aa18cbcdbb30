//go:build unix

package testserver

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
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

	s.connect = s.connectToMySQL
	s.Connect(t)("SET GLOBAL sql_select_limit = 50")
	return s
}

// MySQL starts MySQL 8 with the certificates that it makes for itself, which name no host.
// Certificate is their authority's.
func MySQL(t testing.TB) *Server {
	mysqld, err := filepath.EvalSymlinks(prereq.Program(t, "mysqld"))
	must(t, err)
	if filepath.Base(mysqld) != "mysqld" {
		prereq.Missing(t, "the mysqld on PATH is MariaDB's")
	}
	s := newServer(t, "mysql", "tester", "shop")
	// It may be installed in a home folder, and it runs as root if it is told to.
	s.asCaller = true
	storage := []string{
		"--no-defaults", "--user=root", "--datadir=" + s.path("data"), "--skip-log-bin", "--performance-schema=off",
		"--innodb-redo-log-capacity=8M", "--innodb-flush-log-at-trx-commit=0", "--innodb-doublewrite=off", "--innodb-flush-method=nosync",
	}
	s.run(t, mysqld, append(storage, "--initialize-insecure")...)
	setup := fmt.Sprintf("CREATE DATABASE shop;\nCREATE USER tester IDENTIFIED BY '%s';\nGRANT ALL ON *.* TO tester WITH GRANT OPTION;\n", password)
	s.serve(t, "mysqld: ready for connections", syscall.SIGKILL, mysqld, append(storage,
		"--bind-address="+s.Login["host"], "--port="+s.Login["port"], "--socket=socket", "--mysqlx=off", "--skip-name-resolve",
		"--init-file="+s.write(t, "setup.sql", setup), "--default-time-zone=+05:45", "--sql-mode=", "--cte-max-recursion-depth=100000")...)
	authority, err := os.ReadFile(s.path("data/ca.pem"))
	must(t, err)
	s.Certificate = string(authority)
	s.connect = s.connectToMySQL
	return s
}

func (s *Server) connectToMySQL(t testing.TB) Session {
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
