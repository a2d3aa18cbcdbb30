// Package manual lets tests read the pages under docs, and keep the generated ones current.
package manual

import (
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sluice/web/webtest/prereq"
)

var update = flag.Bool("update", false, "rewrite the generated pages under docs/reference")

func pathOf(page string) string {
	return filepath.Join(prereq.Checkout(), "docs", filepath.FromSlash(page))
}

// Read returns the text of a page, given its path from docs.
func Read(t testing.TB, page string) string {
	t.Helper()
	text, err := os.ReadFile(pathOf(page))
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(text), "\r", "")
}

// ExpectGenerated fails unless the page is the text that the test in this package made. With -update it writes the page.
func ExpectGenerated(t testing.TB, page, pkg, text string) {
	t.Helper()
	command := "go test ./" + pkg + " -run Reference -update"
	text = "<!-- Generated from declarations by: " + command + " -->\n\n" + text
	if *update {
		if err := os.WriteFile(pathOf(page), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if Read(t, page) != text {
		t.Errorf("docs/%s is out of date; run: %s", page, command)
	}
}

// Heading starts a table.
func Heading(titles ...string) string {
	return "\n" + Row(titles...) + strings.Repeat("|---", len(titles)) + "|\n"
}

// Row is one line of a table.
func Row(cells ...string) string {
	line := "|"
	for _, cell := range cells {
		line += " " + strings.ReplaceAll(cell, "|", `\|`) + " |"
	}
	return line + "\n"
}

// Code lists values, each as code. It leaves out the empty ones.
func Code(values ...string) string {
	var quoted []string
	for _, value := range values {
		if value != "" {
			quoted = append(quoted, "`"+value+"`")
		}
	}
	return strings.Join(quoted, ", ")
}

// Pages returns the text of every page, by its path from docs.
func Pages(t testing.TB) map[string]string {
	t.Helper()
	pages := map[string]string{}
	err := fs.WalkDir(os.DirFS(pathOf(".")), ".", func(page string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(page, ".md") {
			pages[page] = Read(t, page)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return pages
}
