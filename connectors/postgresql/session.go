package postgresql

import (
	"context"
	"fmt"
	"net"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"sluice/connectors/relational"
	"sluice/connectors/remote"
	"sluice/db/record"
)

// neutral overrides each setting that the driver would take from PG* variables
// or the home folder. It accepts only a config that it has parsed itself.
const neutral = `host=none port=1 user=none password=none dbname=none connect_timeout=0 target_session_attrs=any
	sslmode=disable sslrootcert='' sslcert='' sslkey='' sslcertmode=allow sslnegotiation=postgres
	channel_binding=prefer require_auth='' min_protocol_version=3.0 max_protocol_version=3.0`

// spelling fixes how values are spelled. Its settings are local, so a pooler passes them to no one else.
const spelling = `SET LOCAL TimeZone = 'UTC'; SET LOCAL DateStyle = 'ISO'; SET LOCAL IntervalStyle = 'iso_8601';
	SET LOCAL extra_float_digits = 3; SET LOCAL bytea_output = 'hex'`

type session struct {
	conn *pgconn.PgConn
	// begin is the statements that begin its transaction.
	begin string
}

func open(ctx context.Context, server *relational.Server) (relational.Session, error) {
	// With row_security off, a query that a policy would filter fails instead, as for pg_dump.
	return connect(ctx, server, fmt.Sprint("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; ", spelling, "; SET LOCAL row_security = ", server.RowSecurity))
}

// connect signs in and runs the statements that begin a transaction.
func connect(ctx context.Context, server *relational.Server, begin string) (session, error) {
	config, err := pgconn.ParseConfig(neutral)
	if err != nil {
		return session{}, err
	}
	config.Host, config.Port, config.TLSConfig = server.Host, server.Port, server.TLS
	config.User, config.Password, config.Database = server.User, server.Password, server.Database
	config.RuntimeParams = map[string]string{"application_name": "sluice", "client_encoding": "UTF8"}
	config.MaxProtocolMessageBodyLen = record.MaxRecordBytes
	// The driver has no value for a refusal of TLS. It is what fails between these two calls.
	askingForTLS := false
	config.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := server.Dial(ctx, network, address)
		askingForTLS = err == nil
		return conn, err
	}
	config.AfterNetConnect = func(_ context.Context, _ *pgconn.Config, conn net.Conn) (net.Conn, error) {
		askingForTLS = false
		return conn, nil
	}
	config.LookupFunc = func(_ context.Context, host string) ([]string, error) { return []string{host}, nil }
	if server.TLSOptional {
		config.Fallbacks = []*pgconn.FallbackConfig{{Host: server.Host, Port: server.Port}}
	}
	conn, err := pgconn.ConnectConfig(ctx, config)
	if err != nil && askingForTLS && ctx.Err() == nil && !remote.Broke(err) {
		return session{}, relational.ErrNoTLS
	}
	if err != nil {
		return session{}, err
	}
	s := session{conn, begin}
	if err := s.Begin(ctx); err != nil {
		s.Close()
		return session{}, err
	}
	return s, nil
}

func (s session) Begin(ctx context.Context) error { return s.conn.Exec(ctx, s.begin).Close() }
func (s session) End(ctx context.Context) error   { return s.conn.Exec(ctx, "ROLLBACK").Close() }

func (s session) Parse(ctx context.Context, sql string) error {
	_, err := s.conn.Prepare(ctx, "", sql, nil)
	return err
}

func (s session) Query(ctx context.Context, sql string, args ...string) (relational.Rows, error) {
	statement, err := s.conn.Prepare(ctx, "", sql, nil)
	if err != nil {
		return nil, err
	}
	r, err := s.describe(ctx, statement.Fields)
	if err != nil {
		return nil, err
	}
	params := make([][]byte, len(args))
	for i, arg := range args {
		params[i] = []byte(arg)
	}
	r.result = s.conn.ExecParams(ctx, sql, params, nil, nil, nil)
	return r, nil
}

func (s session) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	if s.conn.IsBusy() {
		_ = s.conn.CancelRequest(ctx)
	}
	_ = s.conn.Close(ctx)
	// After a failure the driver cancels by itself, and a command must not exit before it has.
	select {
	case <-s.conn.CleanupDone():
	case <-ctx.Done():
	}
}

type rows struct {
	result  *pgconn.ResultReader
	columns []relational.Column
	// respell has nil for a column whose text is right as it comes.
	respell []func([]byte) []byte
}

func (r *rows) Columns() []relational.Column { return r.columns }

func (r *rows) Next() ([][]byte, error) {
	if !r.result.NextRow() {
		_, err := r.result.Close()
		return nil, err
	}
	row := r.result.Values()
	for i, respell := range r.respell {
		if respell != nil && row[i] != nil {
			row[i] = respell(row[i])
		}
	}
	return row, nil
}
