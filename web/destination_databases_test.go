//go:build unix

package web_test

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"os"
	"regexp"
	"sync"
	"sync/atomic"
	"testing"

	"sluice/connectors/relational/testserver"
	"sluice/db/datadir"
	"sluice/web"
	"sluice/web/webtest"
)

func (d databaseServer) testExports(t *testing.T) {
	t.Run("types", d.receivesEveryType)
	t.Run("modes", d.receivesInEachMode)
	t.Run("cut off", d.receivesOnceOrNotAtAll)
	if d.Type == "mysql" {
		d.Connect(t)("SET GLOBAL local_infile = 0")
		t.Run("types by INSERT", d.receivesEveryType)
		t.Run("modes by INSERT", d.receivesInEachMode)
	}
}

// url names a table of the server, reached at an address.
func (d databaseServer) url(address, table string) string {
	return fmt.Sprintf("%s://%s:%s@%s/%s/%s", d.Type, d.Login["user"], d.Login["password"], address, d.Login["database"], table)
}

func (d databaseServer) address() string { return net.JoinHostPort(d.Login["host"], d.Login["port"]) }

// contents returns a table's ids and notes, in order.
func (d databaseServer) contents(sql testserver.Session, table string) string {
	if d.Type == "mysql" {
		return sql("SELECT coalesce(group_concat(id, note ORDER BY id, note SEPARATOR ' '), '') FROM " + table)
	}
	return sql("SELECT string_agg(id || note, ' ' ORDER BY id, note) FROM " + table)
}

func (d databaseServer) receivesEveryType(t *testing.T) {
	e, sql := newExporter(t), d.Connect(t)
	e.mustSend(everyType, d.url(d.address(), "every_type?mode=replace"))
	types := sql("SELECT " + map[string]string{
		"postgresql": "string_agg(udt_name, ' ' ORDER BY ordinal_position)", "mysql": "group_concat(data_type ORDER BY ordinal_position SEPARATOR ' ')",
	}[d.Type] + " FROM information_schema.columns WHERE table_name = 'every_type'")
	// MariaDB's JSON is a checked longtext.
	if !regexp.MustCompile(`^(int8 int8 float8 bool text date timestamptz jsonb|bigint bigint double tinyint longtext date datetime (json|longtext))$`).MatchString(types) {
		t.Errorf("the table's types are %s", types)
	}
	words, doc := "encode(convert_to(words, 'UTF8'), 'hex')", "replace(doc::text, ' ', '')"
	if d.Type == "mysql" {
		words, doc = "lower(hex(words))", "hex(replace(doc, ' ', ''))"
	}
	inDoc := func(text string) string {
		if d.Type == "mysql" {
			return fmt.Sprintf("%X", text)
		}
		return text
	}
	for id, condition := range map[int]string{
		1: fmt.Sprintf("whole = 9223372036854775807 AND fraction = 0.30000000000000004e0 AND truth AND %s = '%x' AND day = '1000-01-01' "+
			"AND moment = '2026-09-21 14:13:20.123' AND %s = '%s'", words, awkwardWords, doc, inDoc(`{"n":9100000000000000001}`)),
		2: fmt.Sprintf("whole = -9223372036854775807 AND fraction = -1.5e300 AND NOT truth AND words = '' AND day = '9999-12-31' "+
			"AND moment = '1969-12-31 23:59:59' AND %s = '%s'", doc, inDoc(`[true,null,"a\\b"]`)),
		4: "whole IS NULL AND fraction IS NULL AND truth IS NULL AND words IS NULL AND day IS NULL AND moment IS NULL AND doc IS NULL",
	} {
		if sql(fmt.Sprintf("SELECT count(*) FROM every_type WHERE id = %d AND %s", id, condition)) != "1" {
			t.Errorf("row %d does not have %s", id, condition)
		}
	}
	e.Call(t, e.OwnerKey, "GET /v3/job/show/1", nil).Expect(t, 200, `://tester:***@`+d.address())
	e.expectNowhere(d.Login["password"])
}

func (d databaseServer) receivesInEachMode(t *testing.T) {
	e, sql := newExporter(t), d.Connect(t)
	sql("DROP TABLE IF EXISTS notes")
	e.Call(t, e.OwnerKey, "POST /v3/result/create/server", object{"url": d.url(d.address(), "")}).Expect(t, 200)
	rows := func(values string) string { return "SELECT * FROM (VALUES " + values + ") AS t (id, note)" }
	expect := func(want string) {
		t.Helper()
		if got := d.contents(sql, "notes"); got != want {
			t.Fatalf("the table has %q, want %q", got, want)
		}
	}
	e.mustSend(rows("(1, 'a')"), "server:notes")
	e.mustSend(rows("(2, 'b')"), "server:notes")
	expect("1a 2b")
	e.mustSend(rows("(2, 'B'), (3, 'c')"), "server:notes?mode=update&unique=id")
	expect("1a 2B 3c")

	e.mustSend(rows("(3, 'c')"), "server:notes?mode=update&unique=id,note")
	e.mustFail(rows("(1, 'x'), (4, 'y'), (4, 'z')"), "server:notes?mode=update&unique=id", "2 rows of the result have the key")
	e.mustFail(rows("(1, 'x'), (NULL, 'y')"), "server:notes?mode=update&unique=id", "is null")
	e.mustFail(rows("('5', 'x'), ('five', 'y')"), "server:notes?mode=truncate", "five")
	e.mustFail("SELECT 1 AS id, 'x' AS nota", "server:notes", "has no column")
	e.mustFail("SELECT 1 AS id, 2 AS id", "server:notes?mode=replace", "two columns")
	expect("1a 2B 3c")

	sql("ALTER TABLE notes ADD COLUMN kept int DEFAULT 7; CREATE UNIQUE INDEX one_id ON notes (id)")
	e.mustFail(rows("(9, 'x'), (1, 'y')"), "server:notes", "uplicate")
	e.mustSend(rows("(5.0e0, 'e')"), "server:notes?mode=truncate")
	expect("5e")
	if kept := sql("SELECT kept FROM notes"); kept != "7" {
		t.Errorf("truncating left the other column as %q", kept)
	}
	e.mustSend(rows("(6, 'f'), (6, 'g')"), "server:notes?mode=replace")
	expect("6f 6g")
	e.mustSend(rows("(1, 'a')")+" WHERE false", "server:notes?mode=replace")
	expect("")
}

// tap passes connections on to a server, and cuts off the first that sends a marker.
type tap struct {
	net.Listener
	marker atomic.Pointer[marker]
}

type marker struct {
	text string
	// passes lets the server have the marker, and answer it. The answer is lost.
	passes bool
	// atCut is called while the client still waits.
	atCut func()
}

func newTap(t *testing.T, server string) *tap {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	tap := &tap{Listener: listener}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go tap.relay(client, server)
		}
	}()
	return tap
}

func (tap *tap) relay(client net.Conn, address string) {
	defer client.Close()
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	defer server.Close()
	var muted atomic.Bool
	answered := make(chan struct{})
	go func() {
		defer close(answered)
		defer func() {
			if !muted.Load() {
				_ = client.Close()
			}
		}()
		_, _ = io.Copy(writerFunc(func(answer []byte) (int, error) {
			if muted.Load() {
				return 0, io.EOF
			}
			return client.Write(answer)
		}), server)
	}()
	_, _ = io.Copy(writerFunc(func(sent []byte) (int, error) {
		mark := tap.marker.Load()
		if mark == nil || !bytes.HasSuffix(bytes.TrimRight(sent, "\x00`"), []byte(mark.text)) {
			return server.Write(sent)
		}
		tap.marker.Store(nil)
		muted.Store(true)
		if mark.passes {
			_, _ = server.Write(sent)
			<-answered
		}
		mark.atCut()
		return 0, io.EOF
	}), client)
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

// receivesOnceOrNotAtAll cuts each delivery off at its last steps. The job must end as the table did, and
// so must its copy in a data directory that was taken at the cut, which is what a kill would have left.
func (d databaseServer) receivesOnceOrNotAtAll(t *testing.T) {
	e, sql, tap := newExporter(t), d.Connect(t), newTap(t, d.address())
	type cut struct {
		mode, marker string
		passes       bool
		want         string
	}
	cuts := []cut{{"append", "COMMIT", false, "1a"}, {"append", "COMMIT", true, "1a 2b"}, {"replace", "COMMIT", true, "2b"}}
	if d.Type == "mysql" {
		cuts = append(cuts[:2], cut{"replace", "COMMIT", true, "1a"}, cut{"replace", " TO `cut", true, "2b"})
	}
	for _, c := range cuts {
		e.mustSend("SELECT 1 AS id, 'a' AS note", d.url(d.address(), "cut?mode=replace"))
		killed := t.TempDir()
		var copying sync.WaitGroup
		copying.Add(1)
		tap.marker.Store(&marker{text: c.marker, passes: c.passes, atCut: func() {
			defer copying.Done()
			if err := os.CopyFS(killed, os.DirFS(string(e.Config.Dir))); err != nil {
				t.Error(err)
			}
		}})
		job := e.send("SELECT 2 AS id, 'b' AS note", d.url(tap.Addr().String(), "cut?ssl=disable&mode="+c.mode))
		if tap.marker.Load() != nil {
			t.Fatalf("%+v was not cut off: %s", c, job.Body)
		}
		copying.Wait()
		dir, err := datadir.Open(killed)
		if err != nil {
			t.Fatal(err)
		}
		restarted := webtest.Start(t, web.Config{Dir: dir})
		statuses := job.Field(t, "status") + " " + restarted.Await(t, job.Field(t, "id")).Field(t, "status")
		restarted.Stop()
		wantStatuses := "success success"
		if c.want == "1a" {
			wantStatuses = "error interrupted"
		}
		if got := d.contents(sql, "cut"); got != c.want || statuses != wantStatuses {
			t.Errorf("%+v: the table has %q, and the jobs are %s: %s", c, got, statuses, job.Body)
		}
	}
	if left := sql(`SELECT count(*) FROM information_schema.tables WHERE table_name LIKE '_sluice%'`); left != "1" {
		t.Errorf("Sluice has %s tables of its own there, want the ledger alone", left)
	}
}
