package trino_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"sluice/db/fault"
	"sluice/db/record/recordtest"
	"sluice/db/trino"
)

func TestAFailureOfTheStagingBucketSaysWhetherItMayPass(t *testing.T) {
	status := http.StatusForbidden
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) }))
	defer server.Close()
	cluster := &trino.Cluster{
		StagingLocation: "s3://lake/sluice", HTTP: server.Client(), TempDir: t.TempDir(),
		S3: trino.S3{Endpoint: server.URL, Region: "us-east-1", AccessKeyID: "id", SecretAccessKey: "secret"},
	}
	expect := func(kind fault.Kind, text string) {
		t.Helper()
		stage := trino.Schema{Cluster: cluster, Tag: "tag"}.NewStage()
		if err := stage.Write(t.Context(), recordtest.Columns("a:long"), recordtest.Batch(row{1, 1})); err != nil {
			t.Fatal(err)
		}
		// Rows with other columns make it send those before.
		err := stage.Write(t.Context(), recordtest.Columns("b:long"), recordtest.Batch(row{1, 1}))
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
