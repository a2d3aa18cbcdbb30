package web_test

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"net/mail"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/tidwall/gjson"

	"sluice/web"
	"sluice/web/webtest"
	"sluice/web/webtest/mailbox"
)

// hook is a webhook that keeps what it is sent.
type hook struct {
	*httptest.Server
	requests chan hookRequest
	status   atomic.Int64
}

type hookRequest struct {
	*http.Request
	body string
}

func newHook(t *testing.T) *hook {
	h := &hook{requests: make(chan hookRequest, 20)}
	h.status.Store(http.StatusOK)
	h.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		h.requests <- hookRequest{r, string(body)}
		w.WriteHeader(int(h.status.Load()))
		fmt.Fprint(w, r.URL)
	}))
	t.Cleanup(h.Close)
	return h
}

func TestExportToAWebhook(t *testing.T) {
	t.Parallel()
	e, hook := newExporter(t), newHook(t)
	address := strings.TrimPrefix(hook.URL, "http://") + "/s3cret-token"

	e.mustSend(everyType, "web://ana:pw@"+address+"?channel=7")
	got := <-hook.requests
	if user, _, _ := got.BasicAuth(); got.Method != http.MethodPut || user != "ana" || got.URL.RawQuery != "channel=7" || got.Header.Get("Idempotency-Key") == "" {
		t.Errorf("got %s %s with %v", got.Method, got.URL, got.Header)
	}
	for path, want := range map[string]string{
		"column_types": `["long","long","double","boolean","string","date","timestamp","json"]`,
		"data.0":       `[1,9223372036854775807,0.30000000000000004,true,"é😀 'q' \"d\" \\N \\ ,\t\r\n","1000-01-01","2026-09-21 23:13:20.123+09:00",{"n":9100000000000000001}]`,
		"data.3":       `[4,null,null,null,null,null,null,null]`,
	} {
		if value := gjson.Get(got.body, path).Raw; value != want {
			t.Errorf("%s is %s, want %s", path, value, want)
		}
	}

	e.mustSend("SELECT 1 WHERE false", "http://"+address+"?only_with_rows=true")
	e.mustSend("SELECT n, '<!channel>' AS note FROM UNNEST(sequence(1, 12)) AS t (n)", "http://"+address+"?service=slack")
	if text := gjson.Get((<-hook.requests).body, "text").String(); !strings.Contains(text, "The first 10 of 12 rows.\nn: 1 · note: &lt;!channel&gt;\n") {
		t.Errorf("Slack got %q", text)
	}

	hook.status.Store(http.StatusNotFound)
	if job := e.send("SELECT 1", "http://"+address).Expect(t, 200, "404 Not Found"); strings.Contains(job.Body, "may have arrived") {
		t.Errorf("a refusal is in doubt: %s", job.Body)
	}
	hook.status.Store(http.StatusGatewayTimeout)
	e.mustFail("SELECT 1", "http://"+address, "504", "may have arrived, and it is not sent again")
	e.expectNowhere("s3cret-token")
}

// partsOf adds the parts of a letter to a map, by file name or else by type.
func partsOf(t *testing.T, contentType string, body io.Reader, parts map[string]string) {
	_, parameters, _ := mime.ParseMediaType(contentType)
	reader := multipart.NewReader(body, parameters["boundary"])
	for {
		part, err := reader.NextPart()
		if errors.Is(err, io.EOF) {
			return
		}
		if err != nil {
			t.Fatal(err)
		}
		kind, _, _ := strings.Cut(part.Header.Get("Content-Type"), ";")
		switch {
		case strings.HasPrefix(kind, "multipart/"):
			partsOf(t, part.Header.Get("Content-Type"), part, parts)
		case part.FileName() != "":
			content, _ := io.ReadAll(base64.NewDecoder(base64.StdEncoding, part))
			parts[part.FileName()[strings.LastIndex(part.FileName(), "."):]] = string(content)
		default:
			content, _ := io.ReadAll(part)
			parts[kind] = string(content)
		}
	}
}

func TestExportByEmail(t *testing.T) {
	t.Parallel()
	address, inbox := mailbox.Start(t)
	e := newExporter(t)
	to := "smtp://" + address + "?security=none&from=sluice@example.com&to="

	e.mustSend("SELECT 1 WHERE false", to+"a@example.com&only_with_rows=true")
	e.mustSend(everyType, to+"a+sales@example.com&subject=Daily%0D%0ABcc:%20x&message=<b>Hello</b>")
	letter, err := mail.ReadMessage(strings.NewReader(<-inbox))
	if err != nil {
		t.Fatal(err)
	}
	if letter.Header.Get("Subject") != "Daily Bcc: x" || letter.Header.Get("To") != "<a+sales@example.com>" {
		t.Errorf("got the header %v", letter.Header)
	}
	parts := map[string]string{}
	partsOf(t, letter.Header.Get("Content-Type"), letter.Body, parts)
	if want := strings.NewReplacer("=1+1", "'=1+1").Replace(everyTypeAsCSV); parts[".csv"] != want {
		t.Errorf("the attachment is %q, want %q", parts[".csv"], want)
	}
	if page := parts["text/html"]; !strings.Contains(page, "&lt;b&gt;Hello") || !strings.Contains(page, ">9223372036854775807</td>") || !strings.Contains(parts["text/plain"], "4 rows.") {
		t.Errorf("got %q", parts)
	}

	e.send("SELECT 1", to+"gone@example.com,b@example.com").Expect(t, 200, `"status":"success"`, `"flagged":true`)
	e.mustFail("SELECT 1", to+"gone@example.com", "no such user")
	if len(inbox) != 1 {
		t.Errorf("%d more letters came, want 1", len(inbox))
	}
}

func TestAScheduledExportIsRetriedOnlyIfItCannotHaveArrived(t *testing.T) {
	t.Parallel()
	clock := clockwork.NewFakeClockAt(time.Date(2027, 1, 1, 14, 30, 0, 0, time.UTC))
	e, hook := exporter{t, webtest.Start(t, web.Config{Clock: clock})}, newHook(t)
	e.Call(t, e.OwnerKey, "POST /v3/database/create/shop", nil)
	e.Call(t, e.OwnerKey, "POST /v3/result/create/team", object{"url": hook.URL}).Expect(t, 200)
	e.Admin(t).Post("/queries/new", url.Values{
		"name": {"Nightly"}, "database": {"shop"}, "query": {"SELECT 1"}, "td_authentication_id": {"1"},
		"frequency": {"custom"}, "cron": {"0 0 * * *"}, "timezone": {"Asia/Tokyo"},
	}).Expect(t, 200, "Saved")
	next := func(status int, after time.Duration) hookRequest {
		hook.status.Store(int64(status))
		clock.Advance(after)
		for {
			select {
			case request := <-hook.requests:
				return request
			default:
				// A loop that was not yet asleep has set its timer by the new time.
				if e.Call(t, e.OwnerKey, "GET /v3/job/list?status=running", nil).Field(t, "count") == "0" {
					clock.Advance(time.Second)
				}
			}
		}
	}
	first := next(http.StatusServiceUnavailable, 30*time.Minute)
	e.Await(t, "1").Expect(t, 200, `"status":"error"`, `"retry_id":2`)
	second := next(http.StatusBadGateway, 15*time.Second)
	if job := e.Await(t, "2").Expect(t, 200, "may have arrived"); strings.Contains(job.Body, "retry_id") {
		t.Errorf("it is tried again: %s", job.Body)
	}
	if key := "Idempotency-Key"; first.Header.Get(key) != second.Header.Get(key) {
		t.Error("the attempts have different keys")
	}
	if at := gjson.Get(second.body, "time").String(); at != "2027-01-02T00:00:00+09:00" {
		t.Errorf("the run is for %s", at)
	}
}
