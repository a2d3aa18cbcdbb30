package web_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/vmihailenco/msgpack/v5"

	"sluice/web"
	"sluice/web/webtest"
	"sluice/web/webtest/prereq"
)

// tdRecords returns the body of an import.
func tdRecords(t *testing.T, records ...map[string]any) []byte {
	var body bytes.Buffer
	zipped := gzip.NewWriter(&body)
	var err error
	for _, record := range records {
		err = errors.Join(err, msgpack.NewEncoder(zipped).SetSortMapKeys(true).Encode(record))
	}
	if err := errors.Join(err, zipped.Close()); err != nil {
		t.Fatal(err)
	}
	return body.Bytes()
}

// .ci/install installs the npm package td, and the program that this test looks for.
func TestTreasureDatasNodeClient(t *testing.T) {
	node := prereq.Program(t, "node-with-td")
	server, folder := webtest.Start(t, web.Config{}), t.TempDir()
	for name, body := range map[string][]byte{
		"stream.msgpack.gz": tdRecords(t, map[string]any{"time": 1790000000, "sku": "0420", "qty": 2}),
		"part.msgpack.gz":   tdRecords(t, map[string]any{"time": 1790000001, "sku": "b", "qty": 3}, map[string]any{"time": 1790000002, "sku": "c"}),
	} {
		if err := os.WriteFile(filepath.Join(folder, name), body, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	script := exec.CommandContext(ctx, node, "testdata/tdclient.js", strings.TrimPrefix(server.URL, "http://"), server.OwnerKey, folder)
	script.Env = append(os.Environ(), "NO_PROXY=127.0.0.1")
	if out, err := script.CombinedOutput(); err != nil || !bytes.HasSuffix(out, []byte("done\n")) {
		t.Errorf("%v\n%s", err, out)
	}
}
