package bucket

import (
	"bytes"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"

	"sluice/connectors/conformance/store"
	"sluice/web/webtest/prereq"
)

func TestPutsALargeFileInPartsAndRemovesIt(t *testing.T) {
	server := store.S3(t, prereq.Program(t, "rclone"))
	if err := os.Mkdir(filepath.Join(server.Dir, "b"), 0o700); err != nil {
		t.Fatal(err)
	}
	b := Open(Config{
		Name: "b", Region: "us-east-1", Endpoint: server.Options["endpoint"], PathStyle: true, HTTP: http.DefaultClient,
		Key: aws.Credentials{AccessKeyID: server.Options["access_key_id"], SecretAccessKey: server.Options["secret_access_key"]},
	})
	b.partBytes = 5 << 20
	content := bytes.Repeat([]byte("0123456789abcdefg"), 700_000)
	if err := b.Put(t.Context(), "out/large", io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content)))); err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(server.Dir, "b", "out", "large")
	if stored, err := os.ReadFile(path); !bytes.Equal(stored, content) {
		t.Fatalf("stored %d of %d bytes: %v", len(stored), len(content), err)
	}
	if err := b.RemoveAll(t.Context(), "out/"); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(path); err == nil {
		t.Error("the file is still there")
	}
}
