package assets

import (
	"io/fs"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/fstest"
)

func TestHandler(t *testing.T) {
	for _, c := range []struct{ path, header, want string }{
		{Version + "/js/main.js", "Content-Type", "javascript"},
		{Version + "/css/main.css", "Cache-Control", "immutable"},
		{Version + "/lib/htmx.min.js", "Content-Encoding", "gzip"},
		{"older/css/main.css", "Cache-Control", "no-store"},
	} {
		if reply := get(c.path); reply.Code != http.StatusOK || !strings.Contains(reply.Header().Get(c.header), c.want) {
			t.Errorf("%s: got %d, %v", c.path, reply.Code, reply.Header())
		}
	}
	for _, path := range []string{"", Version + "/css/", Version + "/absent.js"} {
		if reply := get(path); reply.Code != http.StatusNotFound {
			t.Errorf("%s: got %d", path, reply.Code)
		}
	}
}

func TestTheStylesComeInOneFile(t *testing.T) {
	reply := httptest.NewRecorder()
	Handler().ServeHTTP(reply, httptest.NewRequest(http.MethodGet, "/assets/"+Version+"/css/main.css", nil))
	styles := reply.Body.String()
	if strings.Contains(styles, "@import") || !strings.HasPrefix(reply.Header().Get("Content-Type"), "text/css") {
		t.Errorf("got %v:\n%.200s", reply.Header(), styles)
	}
	names, _ := fs.Glob(files, "static/css/*.css")
	for _, name := range names {
		if content, _ := files.ReadFile(name); name != mainStyles && !strings.Contains(styles, string(content)) {
			t.Errorf("%s is left out", name)
		}
	}
}

func get(path string) *httptest.ResponseRecorder {
	request := httptest.NewRequest(http.MethodGet, "/assets/"+path, nil)
	request.Header.Set("Accept-Encoding", "gzip")
	reply := httptest.NewRecorder()
	Handler().ServeHTTP(reply, request)
	return reply
}

func TestVersionFollowsContent(t *testing.T) {
	if digest(fstest.MapFS{"css/a": {Data: []byte("1")}}) == digest(fstest.MapFS{"css/a": {Data: []byte("2")}}) {
		t.Error("a changed file kept the version")
	}
}
