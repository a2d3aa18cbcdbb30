package conformance

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// WriteFile makes a file, and its folders, last changed an hour before Epoch.
func WriteFile(t testing.TB, path, content string) {
	t.Helper()
	changed := Epoch.Add(-time.Hour)
	err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600), os.Chtimes(path, changed, changed))
	if err != nil {
		t.Fatal(err)
	}
}

// WriteRecords fills a folder for Suite.Setup, with up to ten records a file.
func WriteRecords(t testing.TB, folder string, records int) {
	t.Helper()
	for first := 0; first < records; first += 10 {
		var content strings.Builder
		for n := first; n < min(first+10, records); n++ {
			fmt.Fprintf(&content, "{\"n\":%d}\n", n)
		}
		WriteFile(t, filepath.Join(folder, fmt.Sprintf("%03d.jsonl", first)), content.String())
	}
}
