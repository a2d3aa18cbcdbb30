package tdapi_test

import (
	"bytes"
	"compress/gzip"
	"crypto/md5"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/vmihailenco/msgpack/v5"

	"sluice/cmd/client"
	"sluice/db/catalog"
	"sluice/db/record"
	"sluice/handlers/api"
	"sluice/handlers/tdapi"
	"sluice/jobs/load/part"
	"sluice/web"
	"sluice/web/webtest"
)

// importer is a client of a server that has the table shop.logs.
type importer struct {
	testing.TB
	server *webtest.Server
	*client.Client
}

func newImporter(t testing.TB) *importer {
	m := &importer{TB: t}
	m.start(web.Config{})
	m.call("POST database/create/shop", nil, http.StatusOK)
	m.call("POST table/create/shop/logs/log", nil, http.StatusOK)
	return m
}

func (m *importer) start(config web.Config) {
	m.server = webtest.Start(m, config)
	m.Client = client.New(m.server.URL, m.server.OwnerKey)
}

// restartWith has a job forget how it ended.
func (m *importer) restartWith(id int64, status catalog.Status) {
	m.server.Stop()
	store, err := catalog.Open(m.Context(), m.server.Config.Dir.Catalog())
	if err == nil {
		err = errors.Join(store.SaveJob(m.Context(), &catalog.Job{ID: id, State: catalog.State{Status: status}}), store.Close())
	}
	if err != nil {
		m.Fatal(err)
	}
	m.start(m.server.Config)
}

// call expects a status of "METHOD route", and returns the reply.
func (m *importer) call(route string, body []byte, status int) string {
	m.Helper()
	method, path, _ := strings.Cut(route, " ")
	reply, err := client.Send[json.RawMessage](m.Context(), m.Client, method, "/v3/"+path, bytes.NewReader(body))
	if status == http.StatusOK && err != nil || status != http.StatusOK && !client.HasStatus(err, status) {
		m.Errorf("%s: %v, want status %d", route, err, status)
	}
	return string(reply)
}

func (m *importer) expect(got, want string) {
	m.Helper()
	if got != want {
		m.Errorf("got  %s\nwant %s", got, want)
	}
}

// run performs or commits the session s, and waits for the job.
func (m *importer) run(verb string) api.Job {
	m.Helper()
	return m.await("/v3/bulk_import/" + verb + "/s" + tdapi.WithDetails)
}

func (m *importer) performAndCommit() api.Job {
	m.Helper()
	return m.await("/v3/bulk_import/perform/s" + tdapi.AndCommit)
}

func (m *importer) await(path string) api.Job {
	m.Helper()
	reply, err := client.Post[tdapi.BulkImportName](m.Context(), m.Client, path, nil)
	if err != nil {
		m.Fatal(err)
	}
	job, err := client.Get[api.Job](m.Context(), m.Client, fmt.Sprintf("/api/jobs/%d?wait_ms=60000", reply.JobID))
	if err != nil {
		m.Fatal(err)
	}
	return job
}

func (m *importer) stands(status, counts string) {
	m.Helper()
	m.expect(m.call("GET bulk_import/show/s", nil, http.StatusOK),
		fmt.Sprintf(`{"name":"s","upload_frozen":false,"status":%q,"database":"shop","table":"logs",%s}`, status, counts))
}

func (m *importer) holds(rows, files int) {
	m.Helper()
	parts, _ := os.ReadDir(m.server.Config.Dir.Parts())
	m.expect(fmt.Sprint(regexp.MustCompile(`"count":\d+`).FindString(m.call("GET table/show/shop/logs", nil, http.StatusOK)), " files:", len(parts)),
		fmt.Sprintf(`"count":%d files:%d`, rows, files))
}

func (m *importer) download(path string) []byte {
	content, err := m.Download(m.Context(), path)
	if err != nil {
		m.Fatal(err)
	}
	defer content.Close()
	data, _ := io.ReadAll(content)
	return data
}

type event = map[string]any

func TestASessionMovesThroughItsStates(t *testing.T) {
	const named, unperformed = `{"name":"s","bulk_import":"s"`, `"job_id":null,"valid_records":null,"error_records":null,"valid_parts":null,"error_parts":null`
	m := newImporter(t)
	m.expect(m.call("GET bulk_import/list", nil, http.StatusOK), `{"bulk_imports":[]}`)
	m.call("POST bulk_import/create/s/shop/nothing", nil, http.StatusNotFound)
	m.expect(m.call("POST bulk_import/create/s/shop/logs", nil, http.StatusOK), named+"}")
	m.call("POST bulk_import/create/s/shop/logs", nil, http.StatusConflict)
	m.expect(m.call("GET bulk_import/list_parts/s", nil, http.StatusOK), named+`,"parts":[]}`)
	m.stands("uploading", unperformed)

	good := webtest.Packed(event{"time": 5, "n": 1}, event{"n": 2}, event{"time": -1}, 7)
	for _, name := range []string{"p-10", "p-2", "p-2", "spare"} {
		m.expect(m.call("PUT bulk_import/upload_part/s/"+name, good, http.StatusOK), named+"}")
	}
	m.call("PUT bulk_import/upload_part/s/cut", good[:len(good)-4], http.StatusOK)
	m.call("PUT bulk_import/upload_part/s/text", []byte("a,b"), http.StatusOK)
	m.call("POST bulk_import/delete_part/s/spare", nil, http.StatusOK)
	m.call("POST bulk_import/commit/s", nil, http.StatusConflict)
	m.call("POST bulk_import/freeze/s", nil, http.StatusOK)
	m.call("PUT bulk_import/upload_part/s/late", good, http.StatusConflict)
	m.run("perform")
	m.call("POST bulk_import/unfreeze/s", nil, http.StatusOK)
	m.stands("uploading", unperformed)
	m.run("perform")

	m.server.Stop()
	if err := os.WriteFile(filepath.Join(m.server.Config.Dir.Parts(), "stray"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	m.start(m.server.Config)
	const counts = `"job_id":"2","valid_records":2,"error_records":6,"valid_parts":2,"error_parts":2`
	m.stands("ready", counts)
	m.holds(0, 4)
	m.expect(m.call("GET bulk_import/list_parts/s", nil, http.StatusOK), named+`,"parts":["cut","p-2","p-10","text"]}`)
	plain, err := gzip.NewReader(bytes.NewReader(m.download("/v3/bulk_import/error_records/s")))
	if err != nil {
		t.Fatal(err)
	}
	records := msgpack.NewDecoder(plain)
	for _, want := range []string{"map[n:2]", "map[time:-1]", "map[record:7]"} {
		got, _ := records.DecodeMap()
		m.expect(fmt.Sprint(got), want)
	}

	m.run("commit")
	m.expect(m.call("POST bulk_import/commit/s", nil, http.StatusOK), named+"}")
	m.stands("committed", counts)
	m.call("POST bulk_import/perform/s", nil, http.StatusConflict)
	m.call("POST bulk_import/unfreeze/s", nil, http.StatusConflict)
	m.holds(2, 0)
	m.call("POST bulk_import/delete/s", nil, http.StatusOK)
	m.call("GET bulk_import/show/s", nil, http.StatusNotFound)
}

func TestPartsLoadInTheOrderOfTheirNumbers(t *testing.T) {
	m := newImporter(t)
	m.call("POST bulk_import/create/s/shop/logs", nil, http.StatusOK)
	for _, name := range []string{"a_10_gz", "a_1_gz", "a_0_gz", "a_2_gz"} {
		m.call("PUT bulk_import/upload_part/s/"+name, webtest.Packed(), http.StatusOK)
	}
	m.expect(m.call("GET bulk_import/list_parts/s", nil, http.StatusOK), `{"name":"s","bulk_import":"s","parts":["a_0_gz","a_1_gz","a_2_gz","a_10_gz"]}`)
}

func TestACommitDoesOnlyWhatWasCounted(t *testing.T) {
	m := newImporter(t)
	m.call("POST bulk_import/create/s/shop/logs", nil, http.StatusOK)
	m.call("PUT bulk_import/upload_part/s/p", webtest.Packed(event{"time": 1, "n": 1}, event{"time": 2, "n": "many"}), http.StatusOK)
	m.run("perform")
	m.call("PUT table/import/shop/logs/msgpack.gz", webtest.Packed(event{"n": 5}), http.StatusOK)
	if job := m.run("commit"); !strings.Contains(job.Error, "takes 1 of the records, where the perform counted 2") {
		t.Errorf("the commit ended as %+v", job)
	}
	m.holds(1, 1)
	m.stands("ready", `"job_id":"2","valid_records":1,"error_records":1,"valid_parts":1,"error_parts":0`)
	m.run("commit")
	m.holds(2, 0)
}

func TestTheReplyToACommitTellsOfItsFailure(t *testing.T) {
	m := newImporter(t)
	m.call("POST bulk_import/create/s/shop/logs", nil, http.StatusOK)
	m.call("PUT bulk_import/upload_part/s/p", webtest.Packed(event{"n": 1}), http.StatusOK)
	m.run("perform")
	m.call("POST bulk_import/commit/s"+tdapi.WithDetails, nil, http.StatusUnprocessableEntity)

	m.call("POST bulk_import/unfreeze/s", nil, http.StatusOK)
	m.call("PUT bulk_import/upload_part/s/p", webtest.Packed(event{"time": 1, "n": 1}, event{"time": 2, "n": "many"}), http.StatusOK)
	m.run("perform")
	m.call("POST table/rename/shop/logs/away", nil, http.StatusOK)
	m.call("POST bulk_import/commit/s"+tdapi.WithDetails, nil, http.StatusNotFound)
	m.call("POST table/rename/shop/away/logs", nil, http.StatusOK)
	m.call("PUT table/import/shop/logs/msgpack.gz", webtest.Packed(event{"n": 5}), http.StatusOK)
	m.call("POST bulk_import/commit/s", nil, http.StatusUnprocessableEntity)
	m.holds(1, 1)
}

func TestDeletingASessionWaitsForItsCommit(t *testing.T) {
	m := newImporter(t)
	m.call("POST bulk_import/create/s/shop/logs", nil, http.StatusOK)
	m.call("PUT bulk_import/upload_part/s/p", webtest.Packed(event{"time": 1}), http.StatusOK)
	m.run("perform")
	m.call("POST bulk_import/commit/s"+tdapi.WithDetails, nil, http.StatusOK)
	m.call("POST bulk_import/delete/s", nil, http.StatusOK)
	m.holds(1, 0)
}

func TestASessionSaysThatItsCommitWasUndone(t *testing.T) {
	m := newImporter(t)
	m.call("POST bulk_import/create/s/shop/logs", nil, http.StatusOK)
	m.call("PUT bulk_import/upload_part/s/p", webtest.Packed(event{"time": 1}), http.StatusOK)
	if _, err := client.Post[struct{}](t.Context(), m.Client, fmt.Sprintf("/api/jobs/%d/undo", m.performAndCommit().ID), nil); err != nil {
		t.Fatal(err)
	}
	m.server.Admin(t).Get("/imports/s").Expect(t, http.StatusOK, "The commit was undone", "!Added 1 row")
	m.server.Admin(t).Get("/imports").Expect(t, http.StatusOK, "Undone")
	m.call("POST bulk_import/commit/s", nil, http.StatusConflict)
}

func TestAStreamedValueIsTakenIfItConvertsWithoutLoss(t *testing.T) {
	const route = "PUT table/import/shop/logs/msgpack.gz"
	m := newImporter(t)
	m.call(route, webtest.Packed(event{"time": 1, "amount": 10, "price": 1.5, "paid": true}), http.StatusOK)
	m.call(route, webtest.Packed(
		event{"time": 1700000000.5, "amount": "30", "price": "8.50", "paid": "false"},
		event{"time": "1700000001", "amount": 40.0, "price": 2, "paid": 1},
		event{"time": 2, "amount": "0420"},
		event{"time": 3, "paid": 2},
	), http.StatusOK)
	issued, err := client.Post[tdapi.Issued](t.Context(), m.Client, "/v3/job/issue/presto/shop",
		client.Params{"query": "SELECT time, amount, price, CAST(paid AS varchar) FROM logs WHERE time > 1"})
	if err != nil {
		t.Fatal(err)
	}
	m.server.Await(t, issued.JobID)
	rows := strings.Fields(string(m.download("/v3/job/result/" + issued.JobID + "?format=csv")))
	m.expect(fmt.Sprint(rows), "[1700000000,30,8.5,false 1700000001,40,2.0,true]")
}

func TestAPerformCommitsOnlyWhatIsAllValid(t *testing.T) {
	good := webtest.Packed(event{"time": 1})
	for counts, other := range map[string][]byte{
		`"valid_records":1,"error_records":1,"valid_parts":2,"error_parts":0`: webtest.Packed(event{"n": 1}),
		`"valid_records":1,"error_records":0,"valid_parts":1,"error_parts":1`: good[:len(good)-4],
	} {
		m := newImporter(t)
		m.call("POST bulk_import/create/s/shop/logs", nil, http.StatusOK)
		m.expect(m.performAndCommit().Error, "Nothing was committed: session 's' has no records")
		m.call("POST bulk_import/unfreeze/s", nil, http.StatusOK)
		m.call("PUT bulk_import/upload_part/s/a", good, http.StatusOK)
		m.call("PUT bulk_import/upload_part/s/b", other, http.StatusOK)
		m.expect(string(m.performAndCommit().Status), "error")
		m.stands("ready", `"job_id":"2",`+counts)
		m.holds(0, 2)
		m.run("commit")
		m.holds(1, 0)
		m.call("POST bulk_import/perform/s"+tdapi.AndCommit, nil, http.StatusConflict)
	}
}

func TestTheLedgerSettlesACommitThatACrashCutShort(t *testing.T) {
	for _, commit := range []func(*importer) api.Job{
		(*importer).performAndCommit,
		func(m *importer) api.Job { m.run("perform"); return m.run("commit") },
	} {
		const counts = `"job_id":"1","valid_records":1,"error_records":0,"valid_parts":1,"error_parts":0`
		m := newImporter(t)
		m.call("POST bulk_import/create/s/shop/logs", nil, http.StatusOK)
		m.call("PUT bulk_import/upload_part/s/p", webtest.Packed(event{"time": 1}), http.StatusOK)
		id := commit(m).ID
		m.stands("committed", counts)
		m.restartWith(id, catalog.Running)
		m.stands("committed", counts)
		m.expect(string(m.run("commit").Status), "success")
		m.holds(1, 0)
	}
}

func TestACommitThatOnlyTheLedgerKnowsIsShown(t *testing.T) {
	m := newImporter(t)
	m.call("POST bulk_import/create/s/shop/logs", nil, http.StatusOK)
	m.call("PUT bulk_import/upload_part/s/p", webtest.Packed(event{"time": 1}), http.StatusOK)
	m.restartWith(m.performAndCommit().ID, catalog.Interrupted)
	m.stands("committed", `"job_id":"1","valid_records":1,"error_records":0,"valid_parts":1,"error_parts":0`)
	m.server.Admin(t).Get("/imports/s").Expect(t, http.StatusOK, "Added 1 row")
}

func TestAnImportOnlyKeyKeepsToItsUsersSessions(t *testing.T) {
	m := newImporter(t)
	m.call("POST bulk_import/create/s/shop/logs", nil, http.StatusOK)
	m.server.Member(t, "editor@example.com", "editor")
	m.Client = client.New(m.server.URL, m.server.Key(t, "editor@example.com", true))
	m.expect(m.call("GET bulk_import/list", nil, http.StatusOK), `{"bulk_imports":[]}`)
	m.call("PUT bulk_import/upload_part/s/p", webtest.Packed(), http.StatusForbidden)
	m.call("POST bulk_import/delete/s", nil, http.StatusForbidden)
	m.call("POST bulk_import/create/own/shop/logs", nil, http.StatusOK)
	m.call("POST bulk_import/delete/own", nil, http.StatusOK)
	m.Client = client.New(m.server.URL, m.server.Key(t, "editor@example.com", false))
	m.call("POST bulk_import/delete/s", nil, http.StatusOK)
}

func TestStreamingImports(t *testing.T) {
	const plainRoute = "PUT table/import/shop/logs/msgpack.gz"
	m := newImporter(t)
	chunk := webtest.Packed(event{"time": 5, "n": 1}, event{"n": 2})
	m.call("PUT table/import/shop/nothing/msgpack.gz", webtest.Packed(), http.StatusNotFound)
	m.call(plainRoute, webtest.Packed(), http.StatusOK)
	var retries sync.WaitGroup
	for range 4 {
		retries.Go(func() {
			reply := m.call("PUT table/import_with_id/shop/logs/a1/msgpack.gz", chunk, http.StatusOK)
			m.expect(regexp.MustCompile(`time":[\d.e-]+`).ReplaceAllString(reply, `time":0`),
				fmt.Sprintf(`{"database":"shop","table":"logs","md5_hex":"%x","elapsed_time":0,"unique_id":"a1"}`, md5.Sum(chunk)))
		})
	}
	retries.Wait()
	m.call(plainRoute, chunk[:len(chunk)-1], http.StatusUnprocessableEntity)
	m.call(plainRoute, []byte("n\n1"), http.StatusUnprocessableEntity)
	m.call(plainRoute, bytes.Repeat(webtest.Packed(strings.Repeat("x", 1<<20)), 257), http.StatusRequestEntityTooLarge)
	m.holds(2, 0)

	for range 2 {
		m.call("PUT table/import_with_id/shop/logs/a2/msgpack.gz", webtest.Packed(event{"n": 3}, event{"n": "many"}), http.StatusOK)
	}
	m.call(plainRoute, webtest.Packed(event{"time": "noon"}), http.StatusUnprocessableEntity)
	m.holds(3, 0)
	m.call("GET job/show/2", nil, http.StatusNotFound)
	if kept := string(m.download("/api/jobs/1/rejects")); strings.Count(kept, "\n") != 3 || !strings.Contains(kept, "chunk a2") || !strings.Contains(kept, "noon") {
		t.Errorf("the invalid rows are %s", kept)
	}

	m.call("POST table/delete/shop/logs", nil, http.StatusOK)
	m.call("POST table/create/shop/logs/log", nil, http.StatusOK)
	m.call("PUT table/import_with_id/shop/logs/a1/msgpack.gz", chunk, http.StatusOK)
	m.holds(2, 0)
}

func TestAChunkThatIsCutAnywhereLoadsNothing(t *testing.T) {
	var named bytes.Buffer
	zipped := gzip.NewWriter(&named)
	zipped.Name, zipped.Comment, zipped.Extra = "name", "comment", []byte("extra")
	if err := errors.Join(msgpack.NewEncoder(zipped).Encode(event{"n": 1}), zipped.Close()); err != nil {
		t.Fatal(err)
	}
	own, err := os.Create(filepath.Join(t.TempDir(), "part"))
	if err != nil {
		t.Fatal(err)
	}
	writer := part.Writer{Run: "test", Size: 1 << 10, Private: true, Next: func() (io.WriteCloser, error) { return own, nil }}
	if err := errors.Join(writer.Write(part.Rows{Batch: new(record.Batch), Time: []record.Cell{record.IntCell(5)}}), writer.Close()); err != nil {
		t.Fatal(err)
	}
	private, _ := os.ReadFile(own.Name())
	m := newImporter(t)
	for loaded, chunk := range [][]byte{named.Bytes(), private} {
		for size := range chunk {
			m.call(fmt.Sprintf("PUT table/import_with_id/shop/logs/%d-%d/msgpack.gz", loaded, size), chunk[:size], http.StatusUnprocessableEntity)
		}
		m.holds(loaded, 0)
		m.call("PUT table/import/shop/logs/msgpack.gz", chunk, http.StatusOK)
		m.holds(loaded+1, 0)
	}
}

func TestTheLoadsTabJoinsStreamingImports(t *testing.T) {
	m := newImporter(t)
	for range 60 {
		m.call("PUT table/import/shop/logs/msgpack.gz", webtest.Packed(event{"n": 1}, event{"n": 2}), http.StatusOK)
	}
	m.server.Admin(t).Get("/databases/shop/logs/loads").Expect(t, http.StatusOK,
		"1 streaming import", "Undo", "59 streaming imports", "118 rows loaded", "1 column added", "Created")
}

func BenchmarkSmallStreamingImports(b *testing.B) {
	m := newImporter(b)
	var records []any
	for i := range 10 {
		records = append(records, event{"time": 1790000000 + i, "path": "/cart", "status": 200, "took": 0.25})
	}
	chunk := webtest.Packed(records...)
	for i := 0; b.Loop(); i++ {
		m.call(fmt.Sprintf("PUT table/import_with_id/shop/logs/%032x/msgpack.gz", i), chunk, http.StatusOK)
	}
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "imports/s")
}
