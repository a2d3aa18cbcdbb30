package manual

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"

	"sluice/web/webtest/prereq"
)

var (
	fenced     = regexp.MustCompile("(?s)```.*?```")
	link       = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading    = regexp.MustCompile(`(?m)^#+ (.*?)\r?$`)
	notInSlug  = regexp.MustCompile(`[^\pL\pN _-]`)
	pageInCode = regexp.MustCompile(`docs/[\w/-]+\.md`)
)

// sources returns the text of each file in the checkout that has this ending, by its path.
func sources(t *testing.T, checkout fs.FS, ending string) map[string]string {
	t.Helper()
	texts := map[string]string{}
	err := fs.WalkDir(checkout, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == "testdata" || entry.Name() == "dist" || entry.Name() == ".git" && entry.IsDir():
			return fs.SkipDir
		case path.Ext(name) != ending:
			return nil
		}
		text, err := fs.ReadFile(checkout, name)
		texts[name] = string(text)
		return err
	})
	if err != nil || len(texts) == 0 {
		t.Fatalf("found %d files that end in %s: %v", len(texts), ending, err)
	}
	return texts
}

// hasAnchor spells headings as GitHub does.
func hasAnchor(page, anchor string) bool {
	for _, title := range heading.FindAllStringSubmatch(fenced.ReplaceAllString(page, ""), -1) {
		slug := notInSlug.ReplaceAllString(strings.ToLower(title[1]), "")
		if strings.ReplaceAll(slug, " ", "-") == anchor {
			return true
		}
	}
	return false
}

func TestEveryLinkResolvesAndTheIndexListsEveryPage(t *testing.T) {
	const index = "docs/README.md"
	checkout := os.DirFS(prereq.Checkout())
	pages := sources(t, checkout, ".md")
	for name, page := range pages {
		for _, match := range link.FindAllStringSubmatch(fenced.ReplaceAllString(page, ""), -1) {
			if strings.Contains(match[1], "://") {
				continue
			}
			file, anchor, _ := strings.Cut(match[1], "#")
			target := name
			if file != "" {
				target = path.Join(path.Dir(name), file)
			}
			if _, err := fs.Stat(checkout, target); err != nil || anchor != "" && !hasAnchor(pages[target], anchor) {
				t.Errorf("%s links to %s, which does not exist", name, match[1])
			}
		}
		below, inDocs := strings.CutPrefix(name, "docs/")
		if inDocs && name != index && !strings.Contains(pages[index], "("+below+")") {
			t.Errorf("%s does not list %s", index, below)
		}
	}
	for name, code := range sources(t, checkout, ".go") {
		for _, page := range pageInCode.FindAllString(code, -1) {
			if pages[page] == "" {
				t.Errorf("%s names %s, which does not exist", name, page)
			}
		}
	}
}
