package workflow_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"

	"sluice/cmd/client"
	"sluice/connectors/relational/testserver"
	"sluice/db/catalog"
	"sluice/handlers/api"
	"sluice/handlers/tdapi"
	"sluice/web"
	"sluice/web/webtest/mailbox"
)

const inDB = "_export: {td: {database: db}}\n+make: {td_ddl>: , create_databases: [db]}\n"

func (s *sluice) logs(log string, texts ...string) {
	s.Helper()
	for _, text := range texts {
		if !strings.Contains(log, text) {
			s.Errorf("no %q in:\n%s", text, log)
		}
	}
}

// listener is a server that notes each request, and echoes its Authorization.
type listener struct {
	url      string
	mutex    sync.Mutex
	requests []string
}

func listen(t *testing.T) *listener {
	l := &listener{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		l.mutex.Lock()
		defer l.mutex.Unlock()
		l.requests = append(l.requests, strings.TrimSpace(fmt.Sprintf("%s %s %s %s", r.Method, r.RequestURI, r.Header.Get("Authorization"), body)))
		if strings.HasPrefix(r.URL.Path, "/refuse") {
			w.WriteHeader(http.StatusBadRequest)
		}
		fmt.Fprintf(w, `{"id": 7, "you": %q, "path": %q}`, r.Header.Get("Authorization"), r.URL.Path)
	}))
	t.Cleanup(server.Close)
	l.url = server.URL
	return l
}

func (l *listener) seen() []string {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return slices.Clone(l.requests)
}

func TestLoopsBranchesAndCalls(t *testing.T) {
	t.Parallel()
	s := start(t, web.Config{})
	files := texts{
		"w.dig": inDB + `
+cities:
  td_for_each>:
  query: SELECT * FROM (VALUES ('L''Aquila', 1), ('Rome', 2), ('Rome', 2)) AS t (city, n)
  _do: {call>: parts/add}
+count: {td>: , query: SELECT count(*) AS n FROM visits, store_last_results: true}
+enough:
  if>: ${td.last_results.n >= 6}
  _do: {echo>: "enough: ${td.last_results.n}"}
  _else_do: {fail>: too few}
+merge: {td>: , query: "SELECT 1 AS id, 'a' AS v", merge_into: latest, merge_keys: [id]}
+again: {td>: , query: "SELECT 1 AS id, 'b' AS v", merge_into: latest, merge_keys: id}
+slices:
  for_range>: {from: 0, to: 5, slices: 2}
  _do: {echo>: "range ${range.from}-${range.to}"}
`,
		"parts/add.dig": "+each: {for_each>: {k: [10, 100]}, _parallel: true, _do: {td>: add.sql, insert_into: visits}}",
		"parts/add.sql": "SELECT '${td.each.city}' AS city, ${td.each.n * k} AS n",
	}
	s.logs(s.ends(s.begin(files, nil), catalog.Success), "enough: 6", "range 0-3", "range 3-5")
	s.selects("SELECT city, sum(n) FROM visits GROUP BY 1 ORDER BY 1", "L'Aquila,110 Rome,440")
	s.selects("SELECT id, v FROM latest", "1,b")

	_, err := s.try(texts{"w.dig": "+a: {call>: w}"}, nil)
	s.refused(err, "w.dig calls itself")
	_, err = s.try(texts{"w.dig": "+a: {if>: false, _do: {td>: gone.sql, database: db}}"}, nil)
	s.refused(err, "the project has no file gone.sql")
	_, err = s.try(texts{"w.dig": "+a: {loop>: 1000, _do: {loop>: 1000, _do: {echo>: x}}}"}, nil)
	s.refused(err, "at most 10000 tasks")
}

func TestARerunRepeatsNoRoundThatIsDone(t *testing.T) {
	t.Parallel()
	s := start(t, web.Config{})
	loop := func(list, bad string) texts {
		return texts{"w.dig": inDB + "+each:\n  for_each>: {n: " + list + "}\n  _do:\n" +
			"    +guard: {if>: '${n == " + bad + "}', _do: {fail>: 'not ${n}'}}\n    +add: {td>: , query: 'SELECT ${n} AS n', insert_into: t}\n" +
			"+last: {echo>: done}"}
	}
	s.push(loop("[1, 2]", "2"))
	id := s.begin(nil, nil)
	s.ends(id, catalog.Failed)
	s.hasTasks(id, "+w=error +w+make=success +w+each=error +w+each+n=1=success +w+each+n=1+guard=success +w+each+n=1+add=success "+
		"+w+each+n=2=error +w+each+n=2+guard=error +w+each+n=2+guard+_do=error +w+last=")
	s.push(loop("[3, 2, 1]", "0"))
	s.ends(s.rerun(id), catalog.Success)
	s.selects("SELECT n FROM t ORDER BY n", "1 2 3")
}

func TestARequiredSessionIsDoneOnce(t *testing.T) {
	t.Parallel()
	s := start(t, web.Config{})
	s.must(s.call(http.MethodPost, "/v3/database/create/db", nil))
	s.must(s.call(http.MethodPost, "/v3/schedule/create/add", client.Params{"database": "db", "query": "SELECT 1 AS n", "result": "td://@/db/t"}))
	files := texts{
		"w.dig":     "_parallel: true\n+a: {require>: first}\n+b: {require>: first.dig, session_time: '${session_time}'}",
		"first.dig": "+add: {td_run>: add}\n+last: {fail>: not yet}",
	}
	s.push(files)
	id := s.begin(nil, nil)
	s.ends(id, catalog.Failed)
	files["first.dig"] = "+add: {td_run>: add}\n+last: {echo>: done}"
	s.push(files)
	s.logs(s.ends(s.rerun(id), catalog.Success), "starts workflow 'first'", "has done this session")
	s.selects("SELECT n FROM t", "1")

	files["first.dig"] = "+back: {require>: w}"
	_, err := s.try(files, nil)
	s.refused(err, "w requires itself")
}

func TestRequestsKeepTheirSecrets(t *testing.T) {
	t.Parallel()
	s, server, other := start(t, web.Config{}), listen(t), listen(t)
	s.must(s.call(http.MethodPut, "/api/projects/p/secrets/key", client.Params{"value": "sesame-123"}))
	s.must(s.call(http.MethodPut, "/api/projects/p/secrets/hook", client.Params{"value": server.url + "/refuse/T0KEN-abc"}))
	ask := "+ask: {http>: '${url}/items/${td.last_results.v}', headers: [{Authorization: 'TD1 ${secret:key}'}], store_content: true}\n"
	files := texts{"w.dig": inDB + `+q: {td>: , query: 'SELECT ''a/"b'' AS v', store_last_results: true}` + "\n" + ask + `
+show: {echo>: '${http.last_content}'}
+tell: {http>: '${url}/json', method: POST, content: {id: '${JSON.parse(http.last_content).id}', v: '${td.last_results.v}', n: '1'}}
+text: {http>: '${url}/text', method: PUT, content_format: json, content: '{"v": "${td.last_results.v}"}'}
+hook: {http>: '${secret:hook}', method: POST, content: {a: b c}, content_format: form}
`}
	id := s.begin(files, texts{"url": server.url})
	shown := s.ends(id, catalog.Failed) + fmt.Sprint(s.run(id))
	s.logs(shown, "TD1 [hidden]", "the server answered")
	if strings.Contains(shown, "sesame") || strings.Contains(shown, "T0KEN") {
		t.Errorf("a secret is in:\n%s", shown)
	}
	want := []string{
		"GET /items/a%2F%22b TD1 sesame-123", `POST /json  {"id":7,"v":"a/\"b","n":"1"}`, `PUT /text  {"v": "a/\"b"}`, "POST /refuse/T0KEN-abc  a=b+c",
	}
	if got := server.seen(); !slices.Equal(got, want) {
		t.Errorf("the server saw %q", got)
	}

	_, err := s.try(files, texts{"url": other.url})
	s.refused(err, "secret key is for "+server.url)
	_, err = s.try(texts{"w.dig": inDB + "+q: {td>: , query: SELECT 1 AS v, store_last_results: true}\n+a: {http>: '${td.last_results.v}/x'}"}, nil)
	s.refused(err, "cannot come from a query's result")

	// Only an admin's run may reach this machine.
	s.server.Member(t, "editor@example.test", "editor")
	editor := &sluice{T: t, Client: client.New(s.server.URL, s.server.Key(t, "editor@example.test", false))}
	issued, err := client.Post[api.Issued](t.Context(), editor.Client, "/api/projects/own/workflows/w/start",
		client.Params{"files": texts{"w.dig": "http>: " + other.url}})
	s.must(err)
	editor.ends(issued.JobID, catalog.Failed)
	s.logs(editor.run(issued.JobID).Tasks[0].Error, "an admin must set such an address")
	if got := other.seen(); len(got) > 0 {
		t.Errorf("the other server saw %q", got)
	}
}

func TestAnAddressFromASecretIsNeverShown(t *testing.T) {
	t.Parallel()
	s := start(t, web.Config{})
	// The server hangs up, so that the job's error has cause to name it.
	socket, err := (&net.ListenConfig{}).Listen(t.Context(), "tcp", "127.0.0.1:0")
	s.must(err)
	defer socket.Close()
	go func() {
		for connection, err := socket.Accept(); err == nil; connection, err = socket.Accept() {
			_ = connection.Close()
		}
	}()
	host, port, _ := net.SplitHostPort(socket.Addr().String())
	set := func(name, value string) {
		s.must(s.call(http.MethodPut, "/api/projects/p/secrets/"+name, client.Params{"value": value}))
	}
	secrets := texts{"host": host, "port": port, "user": "reader-77", "password": "sesame-123"}
	for name, value := range secrets {
		set(name, value)
	}
	files := texts{
		"w.dig": "+a: {td_load>: pg.yml, database: db, table: t}",
		"pg.yml": "in: {type: postgresql, host: '${secret:host}', port: '${secret:port}', user: '${secret:user}', " +
			"password: '${secret:password}', database: app, table: t}",
	}
	id := s.begin(files, nil)
	shown := s.ends(id, catalog.Failed)
	job, err := client.Get[tdapi.Job](t.Context(), s.Client, fmt.Sprint("/v3/job/show/", s.run(id).Tasks[1].JobID))
	s.must(err)
	shown += string(job.Query) + job.Debug.Cmdout + job.Debug.Stderr
	s.logs(shown, `"host":"***"`, "[hidden]")
	for _, value := range secrets {
		if strings.Contains(shown, value) {
			t.Errorf("%s is in:\n%s", value, shown)
		}
	}

	s.until("a later time", func() bool {
		set("host", host)
		_, err = s.try(files, nil)
		return err != nil
	})
	s.refused(err, "secret password is for postgresql")
}

func TestAResultURLTakesItsAddressFromSecrets(t *testing.T) {
	t.Parallel()
	s, server := start(t, web.Config{}), testserver.PostgreSQL(t)
	sql := server.Connect(t)
	sql("CREATE DATABASE l77")
	sql("CREATE USER writer77 SUPERUSER PASSWORD 'sesame-123'")
	secrets := texts{"host": server.Login["host"], "user": "writer77", "password": "sesame-123", "database": "l77"}
	for name, value := range secrets {
		s.must(s.call(http.MethodPut, "/api/projects/p/secrets/"+name, client.Params{"value": value}))
	}
	send := func(query string, want catalog.Status) (shown string) {
		t.Helper()
		address := "postgresql://${secret:user}:${secret:password}@${secret:host}:" + server.Login["port"] + "/${secret:database}/totals"
		id := s.begin(texts{"w.dig": "+d: {td_ddl>: , create_databases: [Mine]}\n" +
			"+q: {td>: , database: MINE, query: '" + query + "', result_url: '" + address + "'}"}, nil)
		shown = s.ends(id, want)
		job, err := client.Get[tdapi.Job](t.Context(), s.Client, fmt.Sprint("/v3/job/show/", s.run(id).Tasks[2].JobID))
		s.must(err)
		shown += fmt.Sprint(s.run(id), job.Result) + job.Debug.Cmdout + job.Debug.Stderr
		for _, value := range secrets {
			if strings.Contains(shown, value) {
				t.Errorf("%s is in:\n%s", value, shown)
			}
		}
		return shown
	}
	s.logs(send("SELECT 7 AS n", catalog.Success), "Rows: 1 sent")
	sql("DROP DATABASE l77 WITH (FORCE)")
	s.logs(send("SELECT 8 AS n", catalog.Failed), `database "[hidden]" does not exist`)
	_, err := s.try(texts{"w.dig": inDB + "+q: {td>: , query: SELECT 1, result_url: '${secret:host}'}"}, nil)
	s.refused(err, "save the address as an authentication")
}

func (s *sluice) openMailbox(name string) <-chan string {
	address, letters := mailbox.Start(s)
	s.must(s.call(http.MethodPost, "/v3/result/create/"+name, client.Params{"url": "smtp://" + address + "?security=none&from=s@example.test"}))
	return letters
}

func TestMailAndExportsAreSentOnce(t *testing.T) {
	t.Parallel()
	s := start(t, web.Config{})
	files := texts{"w.dig": inDB + `
+all:
  _retry: 1
  +q: {td>: , query: "SELECT '<b>' AS v", store_last_results: true, result_connection: post, result_settings: {to: [a@example.test], subject: First}}
  +e: {td_result_export>: , job_id: '${td.last_job.id}', result_connection: post, result_settings: {to: b@example.test, subject: Second}}
  +m: {mail>: body.html, html: true, subject: 'Third ${moment(session_time).format("YYYY")}', to: [c@example.test], cc: d@example.test}
  +stop: {fail>: enough}
`, "body.html": "<p>${td.last_results.v}</p>"}

	checked, err := client.Post[api.CheckedProject](t.Context(), s.Client, "/api/projects/p/check", client.Params{"files": files})
	if err != nil || !checked.MailServer || !slices.Equal(checked.Authentications, []string{"post"}) {
		t.Errorf("the check gave %+v and %v", checked, err)
	}
	_, err = s.try(files, nil)
	s.refused(err, "needs an authentication for email")

	letters := s.openMailbox("post")
	s.logs(s.ends(s.begin(files, nil), catalog.Failed), "retry 1 of 1")
	if len(letters) != 3 {
		t.Fatalf("%d letters were sent", len(letters))
	}
	s.logs(<-letters, "Subject: First")
	s.logs(<-letters, "Subject: Second")
	s.logs(<-letters, "Subject: Third 2", "Cc: <d@example.test>", "<p>&lt;b&gt;</p>")
}

func TestALateRunIsToldOfAndGoesOn(t *testing.T) {
	t.Parallel()
	clock := clockwork.NewFakeClock()
	s := start(t, web.Config{Clock: clock})
	asked, late := make(chan struct{}), make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/late" {
			close(late)
			return
		}
		close(asked)
		<-late
	}))
	defer server.Close()
	id := s.begin(texts{"w.dig": "sla: {duration: 00:10:00, fail: true, +tell: {http>: '${url}/late'}}\n+slow: {http>: '${url}'}"}, texts{"url": server.URL})
	<-asked
	s.until("the sla's task", func() bool {
		clock.Advance(time.Minute)
		return len(s.run(id).Tasks) > 2
	})
	s.logs(s.ends(id, catalog.Failed), "The run had not ended by")
	s.hasTasks(id, "+w=success +w+slow=success +w^sla=success +w^sla+tell=success")
}
