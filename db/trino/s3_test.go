package trino

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"sluice/db/fault"
)

func TestAFailureOfTheStagingBucketSaysWhetherItMayPass(t *testing.T) {
	status := http.StatusForbidden
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) }))
	defer server.Close()
	cluster := &Cluster{StagingLocation: "s3://lake/sluice", HTTP: server.Client(), S3: S3{Endpoint: server.URL, Region: "us-east-1", AccessKeyID: "id", SecretAccessKey: "secret"}}
	expect := func(kind fault.Kind, text string) {
		t.Helper()
		err := cluster.files().put(t.Context(), "part", io.NewSectionReader(strings.NewReader("rows"), 0, 4))
		if fault.KindOf(err) != kind || !strings.Contains(err.Error(), text) {
			t.Errorf("got %v (kind %v), want %q", err, fault.KindOf(err), text)
		}
	}
	expect(fault.Invalid, "S3 answered 403")
	status = http.StatusServiceUnavailable
	expect(fault.Temporary, "S3 answered 503")
	server.Close()
	expect(fault.Temporary, "cannot be reached")
}
