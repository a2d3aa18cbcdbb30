package tdapi_test

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"sluice/web"
	"sluice/web/webtest"
	"sluice/web/webtest/prereq"
)

// .ci/install installs the npm package td, and the program that this test looks for.
func TestTreasureDatasNodeClient(t *testing.T) {
	node := prereq.Program(t, "node-with-td")
	server, folder := webtest.Start(t, web.Config{}), t.TempDir()
	for name, body := range map[string][]byte{
		"stream.msgpack.gz": webtest.Packed(map[string]any{"time": 1790000000, "sku": "0420", "qty": 2}),
		"part.msgpack.gz":   webtest.Packed(map[string]any{"time": 1790000001, "sku": "b", "qty": 3}, map[string]any{"time": 1790000002, "sku": "c"}),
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
