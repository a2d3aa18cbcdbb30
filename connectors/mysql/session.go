package mysql

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"time"

	"github.com/go-sql-driver/mysql"

	"sluice/connectors/relational"
	"sluice/db/fault"
)

// begin makes the whole session read-only, since some statements end a transaction by themselves.
var begin = []string{
	// A server's own sql_select_limit would cut results short without a word.
	"SET NAMES utf8mb4, time_zone = '+00:00', sql_select_limit = 18446744073709551615",
	"SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY",
	"START TRANSACTION WITH CONSISTENT SNAPSHOT",
}

// connection is the driver's, used without database/sql, which would read a
// result to its end before closing it.
type connection interface {
	driver.Conn
	driver.ConnPrepareContext
	driver.ExecerContext
	driver.QueryerContext
}

type session struct {
	connection
	server *relational.Server
	// thread and host say where the session runs, and busy that a statement does.
	thread, host string
	busy         bool
	statements   []driver.Stmt
}

func open(ctx context.Context, server *relational.Server) (relational.Session, error) {
	s, err := connect(ctx, server)
	if err != nil {
		return nil, err
	}
	if err := s.Begin(ctx); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *session) Begin(ctx context.Context) error {
	for _, sql := range begin {
		if _, err := s.ExecContext(ctx, sql, nil); err != nil {
			return err
		}
	}
	return nil
}

func (s *session) End(ctx context.Context) error {
	if s.busy {
		return errors.New("a result has not been read to its end")
	}
	// A server allows only so many prepared statements.
	for _, statement := range s.statements {
		if err := statement.Close(); err != nil {
			return err
		}
	}
	s.statements = nil
	_, err := s.ExecContext(ctx, "ROLLBACK", nil)
	return err
}

// connect keeps the driver's defaults of one statement a call and no file for LOAD DATA LOCAL.
func connect(ctx context.Context, server *relational.Server) (*session, error) {
	config := mysql.NewConfig()
	config.Net, config.Addr, config.DialFunc = "tcp", server.Address(), server.Dial
	config.User, config.Passwd, config.DBName = server.User, server.Password, server.Database
	config.TLS, config.AllowFallbackToPlaintext = server.TLS, server.TLSOptional
	config.Logger = &mysql.NopLogger{}
	// TINYINT(1) holds any small number, which a boolean would lose.
	if err := config.Apply(mysql.TinyInt1IsBool(false)); err != nil {
		return nil, err
	}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	conn, err := connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	s := &session{connection: conn.(connection), server: server}
	if err := s.locate(ctx); err != nil {
		_ = conn.Close()
		return nil, err
	}
	return s, nil
}

func (s *session) locate(ctx context.Context) error {
	rows, err := s.Query(ctx, "SELECT connection_id(), concat(@@hostname, ':', @@port)")
	if err != nil {
		return err
	}
	for {
		row, err := rows.Next()
		if row == nil {
			return err
		}
		s.thread, s.host = string(row[0]), string(row[1])
	}
}

func (s *session) Parse(ctx context.Context, sql string) error {
	statement, err := s.PrepareContext(ctx, sql)
	if err != nil {
		return err
	}
	return statement.Close()
}

// Query always prepares, since only the binary protocol sends every digit of a FLOAT.
func (s *session) Query(ctx context.Context, sql string, args ...string) (relational.Rows, error) {
	statement, err := s.PrepareContext(ctx, sql)
	if err != nil {
		return nil, err
	}
	s.statements = append(s.statements, statement)
	if statement.NumInput() != len(args) {
		return nil, fault.New(fault.Invalid, "the SQL has a ? for a parameter; write the value in its place")
	}
	values := make([]driver.NamedValue, len(args))
	for i, arg := range args {
		values[i] = driver.NamedValue{Ordinal: i + 1, Value: arg}
	}
	s.busy = true
	result, err := statement.(driver.StmtQueryContext).QueryContext(ctx, values)
	if err != nil {
		return nil, err
	}
	return newRows(result.(typedRows), func() { s.busy = false }), nil
}

func (s *session) Close() {
	_ = s.connection.Close()
	if !s.busy {
		return
	}
	// The server notices a closed connection only when it has a row to send.
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	other, err := connect(ctx, s.server)
	if err != nil {
		return
	}
	defer other.Close()
	// Behind a load balancer the same number may be someone else's.
	if other.host == s.host {
		_, _ = other.ExecContext(ctx, fmt.Sprint("KILL QUERY ", s.thread), nil)
	}
}
