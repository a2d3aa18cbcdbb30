//go:build unix

package relational_test

import (
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"sluice/connectors"
	"sluice/connectors/conformance"
	"sluice/connectors/mysql"
	"sluice/connectors/option"
	"sluice/connectors/postgresql"
	"sluice/connectors/relational/testserver"
	"sluice/db/fault"
	"sluice/db/record"
)

// subject is a connector with its server, and the SQL that differs between servers.
type subject struct {
	*testserver.Server
	new func() connectors.Connector
	// series is a table of the numbers n from 1 to %d.
	series string
	// sleep takes a minute, and sleepers counts the sessions that run it.
	sleep, sleepers string
	// writer creates the function bump(), which inserts into guarded.
	writer string
	// escapes are statements with effects outside any transaction; DIR is the server's folder.
	escapes []string
}

func TestPostgreSQL(t *testing.T) {
	s := subject{
		Server: testserver.PostgreSQL(t), new: postgresql.New,
		series:   "generate_series(1, %d) AS series (n)",
		sleep:    "SELECT pg_sleep(60)",
		sleepers: "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'",
		writer:   "CREATE FUNCTION bump() RETURNS int LANGUAGE sql AS 'INSERT INTO guarded VALUES (2) RETURNING id'",
		escapes:  []string{"COPY guarded TO 'DIR/escaped'", "WITH gone AS (DELETE FROM guarded RETURNING id) SELECT * FROM gone"},
	}
	s.run(t)
	t.Run("partitions", s.listsPartitionsOnce)
	t.Run("row-level security", s.refusesHiddenRows)
	t.Run("the environment is ignored", func(t *testing.T) {
		h := s.harness(t, option.Values{"query": "SELECT current_setting('search_path') AS path"})
		passfile := filepath.Join(t.TempDir(), "pgpass")
		if err := os.WriteFile(passfile, []byte("*:*:*:*:"+s.Login["password"]), 0o600); err != nil {
			t.Fatal(err)
		}
		for name, value := range map[string]string{
			"PGPASSWORD": s.Login["password"], "PGPASSFILE": passfile, "PGOPTIONS": "-c search_path=other",
			"PGSSLMODE": "verify-full", "PGSSLROOTCERT": passfile, "PGTARGETSESSIONATTRS": "standby", "PGREQUIREAUTH": "md5",
		} {
			t.Setenv(name, value)
		}
		expect(t, h.MustFetch().Lines.Column(t, "path"), `"$user", public`)
		h.Set(option.Values{"password": ""})
		refused(t, h.Test(t.Context()), fault.Forbidden, "password")
	})
}

func TestMariaDB(t *testing.T) {
	t.Parallel()
	s := subject{
		Server: testserver.MariaDB(t), new: mysql.New,
		series:   "(SELECT seq AS n FROM seq_0_to_%d WHERE seq > 0) AS series",
		sleep:    "SELECT benchmark(1e11, md5(1))",
		sleepers: "SELECT count(*) FROM information_schema.processlist WHERE info LIKE 'SELECT benchmark%'",
		writer:   "CREATE FUNCTION bump() RETURNS int BEGIN INSERT INTO guarded VALUES (2); RETURN 2; END",
		escapes: []string{
			"SELECT * FROM guarded INTO OUTFILE 'DIR/escaped'", "SET GLOBAL max_connections = 10",
			"LOAD DATA LOCAL INFILE 'DIR/setup.sql' INTO TABLE guarded",
		},
	}
	s.run(t)
	t.Run("computed bits", func(t *testing.T) {
		s.Connect(t)("CREATE TABLE flags (wide bit(10), digit bit(8)); INSERT INTO flags VALUES (513, 49)")
		h := s.harness(t, option.Values{"query": "SELECT wide, digit, coalesce(wide, wide) AS a, max(digit) AS b FROM flags"})
		expect(t, h.MustFetch().Lines, `{"wide":513,"digit":49,"a":513,"b":49}`)
	})
}

// TestMySQL repeats what may differ from MariaDB.
func TestMySQL(t *testing.T) {
	t.Parallel()
	s := subject{Server: testserver.MySQL(t), new: mysql.New}
	t.Run("table", s.readsATable)
	t.Run("increments", s.readsOnFromItsCursor)
	t.Run("mistakes", s.explainsMistakes)
	t.Run("listing", s.listsTables)
	t.Run("changes", s.followsChanges)
	t.Run("types", func(t *testing.T) {
		s.Connect(t)(`CREATE TABLE typed (doc json, at timestamp(3), price decimal(6,2), flags bit(10), note varchar(9) COLLATE utf8mb4_bin, none date);
			INSERT INTO typed VALUES ('{"n": 9100000000000000001}', '2026-09-21 14:13:20.5', 0.5, 513, 'é😀', '0000-00-00')`)
		expect(t, s.harness(t, option.Values{"table": "typed"}).MustFetch().Lines,
			`{"doc":{"n": 9100000000000000001},"at":"2026-09-21 14:13:20.500Z","price":0.50,"flags":513,"note":"é😀","none":"0000-00-00"}`)
	})
	t.Run("its own certificates", func(t *testing.T) {
		test := func(options option.Values) error { return s.harness(t, options).Test(t.Context()) }
		refused(t, test(option.Values{"ssl_ca": s.Certificate}), fault.Invalid, "verify-ca")
		refused(t, test(option.Values{"ssl": "verify-ca"}), fault.Invalid, "ssl_ca: this is required")
		stranger := httptest.NewTLSServer(nil)
		stranger.Close()
		otherAuthority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: stranger.Certificate().Raw})
		refused(t, test(option.Values{"ssl": "verify-ca", "ssl_ca": string(otherAuthority)}), fault.Invalid, "not trusted")
		for _, options := range []option.Values{{"ssl": "verify-ca", "ssl_ca": s.Certificate}, {"ssl": "disable"}} {
			if err := test(options); err != nil {
				t.Errorf("with ssl %s: %v", options["ssl"], err)
			}
		}
	})
}

func (s subject) run(t *testing.T) {
	t.Run("conformance", conformance.Suite{New: s.new, Many: 5000, Setup: func(h *conformance.Harness, records int) {
		h.Set(s.Login.With(s.numbers(records)))
	}}.Run)
	t.Run("table", s.readsATable)
	t.Run("increments", s.readsOnFromItsCursor)
	t.Run("listing", s.listsTables)
	t.Run("changes", s.followsChanges)
	t.Run("mistakes", s.explainsMistakes)
	t.Run("kept connections", s.keepsConnections)
	t.Run("TLS", s.encrypts)
	t.Run("read-only", s.onlyReads)
	t.Run("preview", s.stopsEarly)
	t.Run("cancel", s.stopsTheServer)
	t.Run("cut off", s.noticesALostConnection)
}

func (s subject) numbers(count int) option.Values {
	return option.Values{"query": "SELECT n FROM " + fmt.Sprintf(s.series, count)}
}

func (s subject) harness(t *testing.T, options option.Values) *conformance.Harness {
	h := conformance.New(t, s.new())
	h.Set(s.Login.With(options))
	return h
}

func (s subject) failure(t *testing.T, options option.Values) error {
	_, err := s.harness(t, options).Fetch(t.Context())
	return err
}

func expect(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func refused(t *testing.T, err error, kind fault.Kind, text string) {
	t.Helper()
	if err == nil || fault.KindOf(err) != kind || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v (kind %d), want kind %d with %q", err, fault.KindOf(err), kind, text)
	}
}

func (s subject) readsATable(t *testing.T) {
	const name = "Odd \"`; name"
	quoted := map[string]string{"postgresql": "\"Odd \"\"`; name\"", "mysql": "`Odd \"``; name`"}[s.Type]
	s.Connect(t)(fmt.Sprintf("CREATE SCHEMA other; CREATE TABLE other.%s (id int PRIMARY KEY, note text); "+
		"INSERT INTO other.%[1]s VALUES (1, 'a'), (2, 'b'), (3, 'c')", quoted))
	h := s.harness(t, option.Values{
		"schema": "other", "table": name, "select": "id, note -- why", "where": "id = 1 OR id = 3 -- why", "order_by": "id DESC",
	})
	expect(t, h.MustFetch().Lines, `{"id":3,"note":"c"}`, `{"id":1,"note":"a"}`)
	h.Cursor = record.Cursor{"column": "id", "position": "3"}
	h.Set(option.Values{"incremental": "true", "incremental_columns": "note"})
	_, err := h.Fetch(t.Context())
	refused(t, err, fault.Invalid, "the cursor follows id")

	h = s.harness(t, option.Values{"query": "SELECT 1 AS a, 2 AS a, 3 AS a; \n"})
	expect(t, h.MustFetch().Lines, `{"a":1,"a#2":2,"a#3":3}`)
}

// readsOnFromItsCursor uses a table that forgets all that it may, as Sluice's does only after a week.
func (s subject) readsOnFromItsCursor(t *testing.T) {
	sql := s.Connect(t)
	for i, first := range []int64{-2000, 1, 1e11 - 1000, 9e18} {
		table := fmt.Sprint("counted", i)
		sql("CREATE TABLE " + table + " (n bigint); INSERT INTO " + table + " VALUES (NULL)")
		h := s.harness(t, option.Values{"table": table, "incremental": "true", "incremental_columns": "n"})
		want := []string{""}
		for _, step := range []int64{0, 900, 0, 1800, 800, 2700, 2700} {
			sql(fmt.Sprintf("INSERT INTO %s VALUES (%d)", table, first+step))
			h.MustFetch()
			want = append(want, fmt.Sprint(first+step))
		}
		expect(t, slices.Sorted(slices.Values(h.Table.Lines.Column(t, "n"))), slices.Sorted(slices.Values(want))...)
	}
}

func (s subject) explainsMistakes(t *testing.T) {
	incremental := option.Values{"incremental": "true", "query": "SELECT 1 AS id, 1.5 AS price"}
	for _, c := range []struct {
		options option.Values
		kind    fault.Kind
		text    string
	}{
		{option.Values{"password": "wrong", "table": "t"}, fault.Forbidden, "Check the user and password"},
		{option.Values{"database": "absent", "table": "t"}, fault.Invalid, "absent"},
		{option.Values{"host": s.Dir, "table": "t"}, fault.Invalid, "host: must be a name"},
		{option.Values{"host": "127.0.0.1:" + s.Login["port"], "table": "t"}, fault.Invalid, "host: must be a name"},
		{option.Values{"ssl_ca": "ca.pem", "table": "t"}, fault.Invalid, "not a file's name"},
		{nil, fault.Invalid, "table: this is required"},
		{option.Values{"table": "absent"}, fault.NotFound, "absent"},
		{option.Values{"table": "other.absent"}, fault.Invalid, "name alone"},
		{option.Values{"query": "SELECT 1", "where": "true"}, fault.Invalid, "cannot be used with a query"},
		{option.Values{"query": "SELEKT 1"}, fault.Invalid, "SELEKT"},
		{option.Values{"query": "SELECT repeat('x', 9000000), repeat('y', 9000000)"}, fault.TooLarge, "16 MiB"},
		{incremental, fault.Invalid, "incremental_columns: this is required"},
		{incremental.With(option.Values{"incremental_columns": "prise"}), fault.Invalid, `did you mean "price"`},
		{incremental.With(option.Values{"incremental_columns": "price"}), fault.Invalid, "cannot follow"},
	} {
		refused(t, s.failure(t, c.options), c.kind, c.text)
	}
}

func (s subject) encrypts(t *testing.T) {
	cipher := map[string]string{
		"postgresql": "SELECT cipher FROM pg_stat_ssl WHERE pid = pg_backend_pid()",
		"mysql":      "SELECT variable_value AS cipher FROM information_schema.session_status WHERE variable_name = 'ssl_cipher'",
	}[s.Type]
	for _, options := range []option.Values{{}, {"ssl": "require"}, {"ssl": "verify", "ssl_ca": s.Certificate}, {"ssl": "verify-ca", "ssl_ca": s.Certificate}, {"ssl": "false"}} {
		h := s.harness(t, options.With(option.Values{"query": cipher}))
		if got := h.MustFetch().Lines.Column(t, "cipher")[0]; (got == "") != (options["ssl"] == "false") {
			t.Errorf("with %v the cipher is %q", options, got)
		}
	}
	// By default a server elsewhere has to prove its name. This one only seems to be elsewhere.
	for _, c := range []struct{ host, authority, text string }{
		{"example.com", "", "not trusted"}, {"db.test", s.Certificate, "not db.test"},
	} {
		run, err := s.harness(t, option.Values{"host": c.host, "ssl_ca": c.authority, "table": "t"}).Run()
		if err != nil {
			t.Fatal(err)
		}
		dial := run.Dial
		run.Dial = func(ctx context.Context, network, _ string) (net.Conn, error) { return dial(ctx, network, s.address()) }
		refused(t, s.new().Test(t.Context(), run), fault.Invalid, c.text)
	}
}

func (s subject) address() string { return net.JoinHostPort(s.Login["host"], s.Login["port"]) }

func (s subject) onlyReads(t *testing.T) {
	sql := s.Connect(t)
	sql("CREATE TABLE guarded (id int); INSERT INTO guarded VALUES (1)")
	sql(s.writer)
	for _, query := range append([]string{
		"DELETE FROM guarded", "DROP TABLE guarded", "SELECT 1; DELETE FROM guarded", "COMMIT; DELETE FROM guarded", "SELECT bump()",
	}, s.escapes...) {
		if err := s.failure(t, option.Values{"query": strings.ReplaceAll(query, "DIR", s.Dir)}); fault.KindOf(err) != fault.Invalid {
			t.Errorf("%s gave %v", query, err)
		}
	}
	if _, err := os.Stat(filepath.Join(s.Dir, "escaped")); err == nil || sql("SELECT sum(id) FROM guarded") != "1" {
		t.Error("a source wrote something")
	}
}

func (s subject) stopsEarly(t *testing.T) {
	series := fmt.Sprintf(s.series, 10000)
	h := s.harness(t, option.Values{"query": "SELECT 1 FROM " + series + ", (SELECT n FROM " + series + ") b, (SELECT n FROM " + series + ") c"})
	h.Sample = 7
	if lines := h.MustFetch().Lines; len(lines) != 7 {
		t.Errorf("a preview of a trillion rows has %d", len(lines))
	}
}

func (s subject) stopsTheServer(t *testing.T) {
	sql := s.Connect(t)
	await := func(sleepers string) {
		for range 50_000 {
			if sql(s.sleepers) == sleepers {
				return
			}
		}
		t.Errorf("the server never had %s slow queries", sleepers)
	}
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() {
		_, err := s.harness(t, option.Values{"query": s.sleep}).Fetch(ctx)
		ended <- err
	}()
	await("1")
	cancel()
	if err := <-ended; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want context.Canceled", err)
	}
	await("0")

	refused(t, s.failure(t, option.Values{"query": s.sleep, "socket_timeout": "1"}), fault.Temporary, "sent nothing for")
	await("0")
}

// cutConn ends after a number of bytes.
type cutConn struct {
	net.Conn
	left io.Reader
}

func (c cutConn) Read(p []byte) (int, error) { return c.left.Read(p) }

// noticesALostConnection cuts the conversation ever later, until it is whole.
func (s subject) noticesALostConnection(t *testing.T) {
	for size, cuts := int64(0), 0; ; size, cuts = size+1+size/3, cuts+1 {
		run, err := s.harness(t, s.numbers(500).With(option.Values{"ssl": "disable"})).Run()
		if err != nil {
			t.Fatal(err)
		}
		var written lineCount
		dial := run.Dial
		run.Spool, run.Dial = &written, func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := dial(ctx, network, address)
			return cutConn{conn, io.LimitReader(conn, size)}, err
		}
		if _, err = s.new().Fetch(t.Context(), run); err == nil {
			if written.lines != 500 || cuts < 20 {
				t.Errorf("after %d cuts, a read of %d rows succeeded", cuts, written.lines)
			}
			return
		}
		if fault.KindOf(err) != fault.Temporary {
			t.Fatalf("a cut after %d bytes gave %v, want a temporary fault", size, err)
		}
	}
}

// lineCount is a spool, and its one part, that only counts.
type lineCount struct {
	connectors.Spool
	lines int
}

func (c *lineCount) Create(string) (connectors.Part, error) { return c, nil }
func (c *lineCount) Close() error                           { return nil }
func (c *lineCount) Discard()                               {}

func (c *lineCount) Write(p []byte) (int, error) {
	c.lines += strings.Count(string(p), "\n")
	return len(p), nil
}
