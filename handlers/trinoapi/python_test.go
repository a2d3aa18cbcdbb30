package trinoapi_test

import (
	"bytes"
	"os"
	"os/exec"
	"strings"
	"testing"

	"sluice/web"
	"sluice/web/webtest/prereq"
)

func TestTrinosPythonClientUnderSQLAlchemyAndPandas(t *testing.T) {
	python := prereq.Program(t, "python-with-trino")
	b := start(t, web.Config{})
	b.Member(t, "editor@example.com", "editor")
	key := b.Key(t, "editor@example.com", false)
	script := exec.CommandContext(t.Context(), python, "-I", "testdata/notebook.py", strings.TrimPrefix(b.URL, "http://"), key)
	script.Env = append(os.Environ(), "NO_PROXY=127.0.0.1")
	if out, err := script.CombinedOutput(); err != nil || !bytes.HasSuffix(out, []byte("done\n")) {
		t.Errorf("%v\n%s", err, out)
	}
}
