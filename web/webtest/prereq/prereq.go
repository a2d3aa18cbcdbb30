// Package prereq finds what some tests need from outside the repository. When
// it is absent the test is skipped with the reason; in CI it fails instead.
package prereq

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// startDir is the tested package's folder, read before any test can change it.
var startDir, _ = os.Getwd()

// Checkout returns the nearest folder above the tested package that has a go.mod.
func Checkout() string {
	dir := startDir
	for dir != filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
		dir = filepath.Dir(dir)
	}
	return dir
}

// Shared returns a path inside ../shared, the public samples beside the checkout.
func Shared(t testing.TB, path string) string {
	t.Helper()
	full := filepath.Join(Checkout(), "..", "shared", filepath.FromSlash(path))
	if _, err := os.Stat(full); err != nil {
		Missing(t, "../shared/"+path+" is not beside the checkout")
	}
	return full
}

// Program returns the path of the first of these programs that is installed.
func Program(t testing.TB, names ...string) string {
	t.Helper()
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	Missing(t, names[0]+" is not installed")
	return ""
}

// File returns the contents of the file that an environment variable names.
func File(t testing.TB, variable, what string) []byte {
	t.Helper()
	content, err := os.ReadFile(os.Getenv(variable))
	if err != nil {
		Missing(t, variable+" does not name "+what)
	}
	return content
}

// Missing ends a test whose prerequisite is not there.
func Missing(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatal(reason)
	}
	t.Skip(reason)
}
