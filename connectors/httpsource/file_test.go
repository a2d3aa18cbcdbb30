package httpsource

import (
	"bytes"
	"compress/gzip"
	"net/http"
	"slices"
	"testing"

	"sluice/connectors/conformance"
	"sluice/db/fault"
)

func TestAFileWithAContentEncodingIsReadWholeOrRefused(t *testing.T) {
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	_, _ = zipper.Write([]byte("a\nb\n"))
	_ = zipper.Close()
	serve := func(encoding string, body []byte) *conformance.Harness {
		h := conformance.New(t, New())
		h.Serve(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Encoding", encoding)
			_, _ = w.Write(body)
		}))
		return h
	}
	if got := serve("gzip", packed.Bytes()).MustFetch().Lines; !slices.Equal(got, []string{"a", "b"}) {
		t.Errorf("got %q", got)
	}
	serve("gzip", packed.Bytes()[:packed.Len()-4]).MustRefuse(fault.Temporary, "cut off")
	serve("br", []byte("noise")).MustRefuse(fault.Invalid, "content encoding br")
}
