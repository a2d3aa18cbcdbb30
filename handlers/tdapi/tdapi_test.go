package tdapi_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/labstack/echo/v4"
	"github.com/vmihailenco/msgpack/v5"

	"sluice/connectors/option"
	"sluice/web"
	"sluice/web/webtest"
)

// tdCaller sends requests byte for byte, to a server that has the table shop.orders.
type tdCaller struct {
	*testing.T
	server *webtest.Server
	// config reads the file that filled the table, in job 1.
	config string
}

func startTD(t *testing.T) *tdCaller {
	path := filepath.Join(t.TempDir(), "orders.csv")
	if err := os.WriteFile(path, []byte("v,v_,größe,paid,placed\n1,a,1.5,true,2026-09-21 14:13:20\n2,,2.5,false,2026-09-21 14:13:21\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	td := &tdCaller{T: t, server: webtest.Start(t, web.Config{}), config: fmt.Sprintf(`{"in":{"type":"file","path_prefix":%q}}`, path)}
	td.ok("POST /v3/database/create/shop", "")
	td.ok("POST /v3/table/create/shop/orders/log", "")
	td.finish("POST /v3/job/issue/bulkload/shop?table=orders&query=", `{"config":`+td.config+`}`)
	return td
}

// send takes a call such as "GET /v3/job/list", and headers as names and values.
func (td *tdCaller) send(call, body string, headers ...string) webtest.Page {
	td.Helper()
	method, path, _ := strings.Cut(call, " ")
	header := http.Header{"Authorization": {"TD1 " + td.server.OwnerKey}, "Accept-Encoding": {"identity"}}
	for pair := range slices.Chunk(headers, 2) {
		header.Set(pair[0], pair[1])
	}
	return td.server.Visitor(td).Do(method, path, header, strings.NewReader(body))
}

func (td *tdCaller) ok(call, body string, headers ...string) string {
	td.Helper()
	page := td.send(call, body, headers...)
	if page.Status != http.StatusOK {
		td.Fatalf("%s: %d %s", call, page.Status, page.Body)
	}
	return page.Body
}

func (td *tdCaller) decode(text string) (value any) {
	td.Helper()
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		td.Fatalf("%v: %s", err, text)
	}
	return value
}

func (td *tdCaller) object(call, body string, headers ...string) map[string]any {
	td.Helper()
	return td.decode(td.ok(call, body, headers...)).(map[string]any)
}

// finish queues a job, and returns it once it has ended.
func (td *tdCaller) finish(call, body string, headers ...string) map[string]any {
	td.Helper()
	id := td.object(call, body, headers...)["job_id"]
	td.server.Await(td, fmt.Sprint(id))
	return td.object(fmt.Sprint("GET /v3/job/show/", id), "")
}

func (td *tdCaller) expect(got any, want string) {
	td.Helper()
	if fmt.Sprint(got) != want {
		td.Errorf("got  %v\nwant %s", got, want)
	}
}

// The objects that the Go client reads, as key:type. The types are s for a
// string, i an integer, n a number, b a boolean, t a time and j a string that
// holds a JSON list, or another object; [] is a list of it, and ? may be null.
const (
	tdStatusKeys = "job_id:s status:s created_at:t updated_at:t start_at:t? end_at:t? duration:i? cpu_time:n? result_size:i? num_records:i? "
	tdJobKeys    = tdStatusKeys + "database:s query:query user_name:s url:s result:s priority:i retry_limit:i type:s hive_result_schema:j? "
)

var tdShapes = map[string]string{
	"account":  "id:i plan:i storage_size:i guaranteed_cores:i maximum_cores:i created_at:t presto_plan:n",
	"database": "name:s count:i created_at:t updated_at:t permission:s delete_protected:b",
	"table": "id:i name:s created_at:t updated_at:t estimated_storage_size:i delete_protected:b include_v:b schema:j type:s count:i " +
		"counter_updated_at:t? last_log_timestamp:t? expire_days:i?",
	"job":     tdJobKeys,
	"debug":   "cmdout:s stderr:s",
	"session": "name:s upload_frozen:b status:s database:s? table:s? job_id:s? valid_records:i? error_records:i? valid_parts:i? error_parts:i?",
	"named":   "id:i name:s",
	"run":     "job_id:s status:s records:i priority:i database:named table:named created_at:i updated_at:i start_at:i? end_at:i?",
	"column":  "index:i name:s type:s",
}

var tdScalars = map[string]*regexp.Regexp{
	"s": regexp.MustCompile(`^"`), "i": regexp.MustCompile(`^-?\d+$`), "n": regexp.MustCompile(`^-?\d`),
	"b": regexp.MustCompile(`^(true|false)$`), "t": regexp.MustCompile(`^"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d UTC"$`),
	"j": regexp.MustCompile(`^"\[.*\]"$`), "query": regexp.MustCompile(`^["{]`), "row": regexp.MustCompile(`^\[`),
}

func (td *tdCaller) holds(where string, value any, shape string) {
	td.Helper()
	optional := false
	if !strings.Contains(shape, ":") {
		shape, optional = strings.CutSuffix(shape, "?")
	}
	text, _ := json.Marshal(value)
	object, isObject := value.(map[string]any)
	switch items, _ := value.([]any); {
	case value == nil && optional:
	case strings.HasPrefix(shape, "[]") && len(items) > 0:
		for _, item := range items {
			td.holds(where+"[]", item, shape[2:])
		}
	case tdScalars[shape] != nil && tdScalars[shape].Match(text):
	case tdShapes[shape] != "":
		td.holds(where, value, tdShapes[shape])
	case isObject && strings.Contains(shape, ":"):
		for member := range strings.FieldsSeq(shape) {
			key, shape, _ := strings.Cut(member, ":")
			td.holds(where+" "+key, object[key], shape)
			delete(object, key)
		}
		if len(object) > 0 {
			td.Errorf("%s has other keys: %v", where, object)
		}
	default:
		td.Errorf("%s is %s, want %s", where, text, shape)
	}
}

func TestStrictRepliesHaveExactlyTheirKeysAndTypes(t *testing.T) {
	const (
		changed  = "database:s table:s type:s"
		issued   = "job:s job_id:s database:s"
		imported = "database:s table:s md5_hex:s elapsed_time:n unique_id:s?"
		session  = "name:s bulk_import:s "
	)
	td := startTD(t)
	records := string(webtest.Packed(map[string]any{"time": 1790000000, "n": 1}))
	for _, step := range [][3]string{
		{"GET /v3/system/server_status", "", "status:s"},
		{"GET /v3/account/show", "", "account:account"},
		{"GET /v3/database/list", "", "databases:[]database"},
		{"GET /v3/database/show/shop", "", "database"},
		{"POST /v3/table/create/shop/new/log", "expire_days=36500", changed},
		{"GET /v3/table/list/shop", "", "database:s tables:[]table"},
		{"GET /v3/table/show/shop/new", "", "table"},
		{"POST /v3/table/update/shop/new", "expire_days=0", changed},
		{"POST /v3/table/update-schema/shop/new", `{"schema":[["n","long"]]}`, changed},
		{"POST /v3/table/append-schema/shop/new", `{"schema":[["m","long"]]}`, changed},
		{"POST /v3/table/rename/shop/new/old", "", changed},
		{"POST /v3/job/issue/trino/shop", "query=SELECT+1", issued},
		{"GET /api/jobs/2?wait_ms=60000"},
		{"GET /v3/job/status/2", "", tdStatusKeys},
		{"GET /v3/job/show/1", "", tdJobKeys + "debug:debug"},
		{"GET /v3/job/show/2", "", tdJobKeys + "debug:debug"},
		{"POST /v3/job/kill/2", "", "job_id:s former_status:s"},
		{"PUT /v3/table/import/shop/old/msgpack.gz", records, imported},
		{"PUT /v3/table/import_with_id/shop/old/0a1b/msgpack.gz", records, imported},
		{"POST /v3/bulk_import/create/march/shop/old", "", session},
		{"GET /v3/bulk_import/show/march", "", "session"},
		{"PUT /v3/bulk_import/upload_part/march/p-0", records, session},
		{"GET /v3/bulk_import/list_parts/march", "", session + "parts:[]s"},
		{"POST /v3/bulk_import/freeze/march", "", session},
		{"POST /v3/bulk_import/unfreeze/march", "", session},
		{"POST /v3/bulk_import/perform/march", "", session + "job_id:i"},
		{"GET /api/jobs/3?wait_ms=60000"},
		{"GET /v3/bulk_import/list", "", "bulk_imports:[]session"},
		{"POST /v3/bulk_import/commit/march", "", session},
		{"GET /api/jobs/4?wait_ms=60000"},
		{"POST /v3/bulk_import/delete/march", "", session},
		{"POST /v3/table/delete/shop/old", "", changed},
		{"POST /v3/bulk_loads?name=nightly&database=shop&table=nightly", td.config},
		{"POST /v3/bulk_loads/nightly/jobs", `{"scheduled_time":"1790000000"}`, issued},
		{"GET /v3/bulk_loads/nightly/jobs", "", "[]run"},
		{"POST /v3/bulk_loads/preview", td.config, "schema:[]column records:[]row notes:[]s?"},
		{"GET /v3/job/list", "", "jobs:[]job count:i from:i to:i"},
	} {
		reply := td.ok(step[0], step[1])
		if step[2] != "" {
			td.holds(step[0], td.decode(reply), step[2])
		}
	}
	td.expect(td.object("GET /v3/job/list?status=killed", "")["jobs"], "[]")
}

func TestTablesShowOnlyWhatTheClientsAccept(t *testing.T) {
	td := startTD(t)
	const schema = `[["v__","long","v__"],["v_","string","v_"],["größe","double"],["paid","long","paid"],["placed","string","placed"]]`
	table := td.object("GET /v3/table/show/shop/orders", "")
	td.expect(table["schema"], schema)
	td.expect(table["last_log_timestamp"], "2026-09-21 14:13:21 UTC")

	// Sending back what was shown changes nothing.
	td.ok("POST /v3/table/update-schema/shop/orders", url.Values{"schema": {schema}}.Encode())
	td.ok("POST /v3/table/append-schema/shop/orders", `{"schema":[["time","int"],["paid","string"],["Größe","long"],["Unit Price","float"]]}`)
	td.ok("POST /v3/table/append-schema/shop/orders", `{"schema":[["Unit Price","float"]]}`)
	td.expect(td.object("GET /v3/table/show/shop/orders", "")["schema"], strings.TrimSuffix(schema, "]")+`,["unit_price","double","unit_price"]]`)
	td.expect(td.finish("POST /v3/job/issue/bulkload/shop?table=orders", strings.TrimSuffix(td.config, "}")+`,"out":{"force":true}}`)["num_records"], "2")

	var row map[string]any
	if err := msgpack.Unmarshal([]byte(td.ok("POST /v3/table/tail/shop/orders", "count=1")), &row); err != nil {
		t.Fatal(err)
	}
	td.expect(row, "map[größe:2.5 paid:0 placed:2026-09-21 14:13:21 time:1790000001 unit_price:<nil> v_:<nil> v__:2]")
}

func TestParametersComeFromEverywhere(t *testing.T) {
	td := startTD(t)
	var parts bytes.Buffer
	form := multipart.NewWriter(&parts)
	for name, value := range map[string]string{"query": "SELECT 1;", "priority": "-2", "retry_limit": "3"} {
		_ = form.WriteField(name, value) // a buffer takes everything
	}
	_ = form.Close()
	for _, request := range [][3]string{
		{"POST //v3/job/issue/hive/shop/?query=SELECT+1;&priority=-2&retry_limit=3", "", ""},
		{"POST /v3/job/issue/hive/shop?", "query=SELECT 1;&priority=-2&retry_limit=3&result=", echo.MIMEApplicationForm},
		{"POST /v3/job/issue/hive/shop", parts.String(), form.FormDataContentType()},
		{"POST /v3/job/issue/hive/shop?priority=-2", `{"query":"SELECT 1;","retry_limit":3,"result":null,"pool_name":"x"}`, echo.MIMEApplicationJSON},
	} {
		job := td.finish(request[0], request[1], "Content-Type", request[2])
		td.expect([]any{job["status"], job["type"], job["query"], job["priority"], job["retry_limit"]}, "[success hive SELECT 1; -2 3]")
	}
	td.ok("GET /v3/job/list/", "", "Content-Type", echo.MIMEApplicationJSON, "Authorization", td.server.OwnerKey)
	td.expect(td.object("GET /v3/job/list?from=1&to=2", "")["jobs"].([]any)[1].(map[string]any)["job_id"], "3")

	td.ok("POST /v3/job/issue/hive/shop", "query=SELECT+1&domain_key=a/b")
	td.expect(td.object("GET /v3/job/status_by_domain_key/a%2Fb", "")["job_id"], "6")
	repeated := td.send("POST /v3/job/issue/hive/shop", "query=SELECT+2&domain_key=a/b")
	td.expect([]any{repeated.Status, td.decode(repeated.Body).(map[string]any)["details"]}, "[409 map[conflicts_with:6]]")

	// A source may be named as a route is.
	td.ok("POST /v3/bulk_loads?name=guess&database=shop&table=orders", td.config)
	td.expect(td.object("PUT /v3/bulk_loads/guess", `{"cron":"@daily","delay":"60"}`)["delay"], "60")
	td.expect(td.object("GET /v3/bulk_loads/guess", "")["cron"], "@daily")
}

func TestConstantsAreUnnamedColumns(t *testing.T) {
	td := startTD(t)
	job := td.finish("POST /v3/job/issue/presto/shop", `{"query":"SELECT 7, NULL, 1 AS \"2026\""}`)
	td.expect(job["hive_result_schema"], `[["_col0","bigint"],["_col1","varchar"],["2026","bigint"]]`)
	job = td.finish("POST /v3/job/issue/presto/shop", `{"query":"SELECT *, 2 + 2 AS \"2 + 2\" FROM (SELECT 2 + 2, '2 + 2' UNION SELECT 1, 'a')"}`)
	td.expect(job["hive_result_schema"], `[["_col0","bigint"],["_col1","varchar"],["2 + 2","bigint"]]`)
}

func TestResultsInEveryEncoding(t *testing.T) {
	td := startTD(t)
	job := td.finish("POST /v3/job/issue/presto/shop", `{"query":"SELECT v + 1, v_, größe AS \"a b\" FROM orders"}`)
	td.expect(job["hive_result_schema"], `[["_col0","bigint"],["v_","varchar"],["a b","double"]]`)
	const result = "GET /v3/job/result/2"
	td.expect(td.ok(result, ""), "2\ta\t1.5\n3\t\t2.5\n")
	td.expect(td.ok(result+"?format=csv&header=True", ""), "_col0,v_,a b\n2,a,1.5\n3,,2.5\n")
	td.expect(td.ok(result+"?format=json&header=False", ""), "[2,\"a\",1.5]\n[3,null,2.5]\n")

	stored := td.send(result+"?format=msgpack.gz", "", "Accept-Encoding", "gzip")
	td.expect([]any{len(stored.Body), stored.Header["Content-Encoding"]}, fmt.Sprint([]any{job["result_size"], "[]"}))
	unzipped, err := gzip.NewReader(strings.NewReader(stored.Body))
	if err != nil {
		t.Fatal(err)
	}
	plain, err := io.ReadAll(unzipped)
	if got := td.ok(result+"?format=msgpack", ""); err != nil || got != string(plain) || got[0] != 0x93 {
		t.Errorf("msgpack = %q, stored %q, %v", got, plain, err)
	}
	encoded := td.send(result+"?format=msgpack", "", "Accept-Encoding", "deflate, gzip")
	if encoded.Body != stored.Body || encoded.Header.Get("Content-Encoding") != "gzip" {
		t.Errorf("msgpack for a client that takes gzip: %v", encoded)
	}
	for span, want := range map[string]string{fmt.Sprint("0-", len(stored.Body)-1): stored.Body, "0-99999": stored.Body, "5-": stored.Body[5:]} {
		for _, format := range []string{"msgpack", "msgpack.gz"} {
			part := td.send(result+"?format="+format, "", "Range", "bytes="+span, "If-Range", stored.Header.Get("ETag"), "Accept-Encoding", "gzip")
			if part.Status != http.StatusPartialContent || part.Body != want {
				t.Errorf("%s, bytes %s: %d, %d bytes", format, span, part.Status, len(part.Body))
			}
		}
	}
}

func TestCallersMistakesAre4xx(t *testing.T) {
	td := startTD(t)
	td.expect(td.finish("POST /v3/job/issue/presto/shop", "query=SELEKT")["status"], "error")
	td.ok("POST /v3/table/create/shop/other/log", "")
	for status, requests := range map[int][]string{
		http.StatusNotFound: {
			"GET /v3/absent/list", "GET /v3/table/list/absent", "POST /v3/table/create/absent/t/log", "GET /v3/table/tail/shop/absent",
			"POST /v3/table/swap/shop/orders/absent", "POST /v3/table/change_database/shop/orders dest_database_name=absent",
			"POST /v3/table/update/shop/absent expire_days=1", "POST /v3/job/issue/hive/absent query=SELECT+1",
			"GET /v3/job/show/x", "GET /v3/job/result/1", "GET /v3/job/result/2", "POST /v3/job/kill/99", "PUT /v3/bulk_loads/absent {}",
			"POST /v3/job/issue/bulkload/shop?table=absent " + td.config,
		},
		http.StatusConflict: {"POST /v3/database/create/shop", "POST /v3/table/create/shop/orders/log", "POST /v3/table/rename/shop/other/orders overwrite=false"},
		http.StatusUnprocessableEntity: {
			"POST /v3/database/create/Shop%00", "POST /v3/table/create/shop/t/item", "POST /v3/table/create/shop/t/log expire_days=-1",
			`POST /v3/table/update-schema/shop/other [["v","long"]]`, `POST /v3/table/update-schema/shop/other [["time","long"]]`,
			`POST /v3/table/update-schema/shop/other [["a","long"],["a","long"]]`, `POST /v3/table/update-schema/shop/other [["a","blob"]]`,
			`POST /v3/table/update-schema/shop/other [["a"]]`, `POST /v3/table/update-schema/shop/other [["","long"]]`,
			"POST /v3/table/update-schema/shop/other", "POST /v3/table/update-schema/shop/other schema=null", "POST /v3/table/change_database/shop/orders",
			"GET /v3/table/tail/shop/orders?count=-1", "GET /v3/table/tail/shop/orders?format=xml",
			"POST /v3/job/issue/pig/shop query=x", "POST /v3/job/issue/hive/shop", "POST /v3/job/issue/hive/shop {", "POST /v3/job/issue/hive/shop query=%zz",
			"POST /v3/job/issue/hive/shop query=x&priority=3", "POST /v3/job/issue/hive/shop query=x&scheduled_time=9000000000000000000",
			"GET /v3/job/list?from=5&to=1", "GET /v3/job/list?from=x", "POST /v3/bulk_loads {}", `POST /v3/bulk_loads/guess {"config":[]}`,
			`POST /v3/bulk_loads/guess {"config":{"in":{"type":"absent"}}}`, "POST /v3/bulk_loads/preview " + strings.Replace(td.config, "orders", "absent", 1),
			"POST /v3/bulk_loads?name=n&database=shop&table=t&cron=often " + td.config,
		},
	} {
		for _, request := range requests {
			words := append(strings.SplitN(request, " ", 3), "")
			page := td.send(words[0]+" "+words[1], words[2])
			if page.Status != status {
				t.Errorf("%s: %d, want %d: %s", request, page.Status, status, page.Body)
				continue
			}
			reply := td.decode(page.Body)
			// Sluice adds its remedies under this key, which Treasure Data's clients pass over.
			delete(reply.(map[string]any), "problems")
			td.holds(request, reply, "error:s message:s text:s severity:s")
		}
	}
	td.expect(td.send("GET /v3/table/show/shop/t", "").Status, "404")
}

func TestGuessEchoesTheCredentialsThatItWasSentAndNoOthers(t *testing.T) {
	const token = "a-token-to-keep"
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "id\n1\n")
	}))
	t.Cleanup(service.Close)
	server := webtest.Start(t, web.Config{})
	in := option.Values{"type": "http", "endpoint": service.URL, "auth_method": "bearer", "token": token}
	guess := func(in option.Values) webtest.Page {
		return server.Call(t, server.OwnerKey, "POST /v3/bulk_loads/guess", webtest.Object{"in": in})
	}
	guess(in).Expect(t, http.StatusOK, `"token":"`+token+`"`)
	server.Call(t, server.OwnerKey, "GET /v3/job/show/1", nil).Expect(t, http.StatusOK, "!"+token)

	server.Call(t, server.OwnerKey, "POST /v3/bulk_loads", webtest.Object{"name": "it", "database": "db", "table": "it", "in": in}).Expect(t, http.StatusOK)
	guess(in.With(option.Values{"token": "***"})).Expect(t, http.StatusUnprocessableEntity, "token", "!"+token)
}
