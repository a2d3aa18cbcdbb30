package web

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
)

// layers are the top-level folders; imports point down this list.
var layers = []string{"cmd", "web", "handlers", "views", "jobs", "connectors", "db"}

var leafTypes = []string{"db/record", "db/fault"}

func layerOf(pkg string) string { return strings.Split(pkg, "/")[0] }

// forbidden says why a package may not import another of this module, or "".
func forbidden(from, to string) string {
	leaf := slices.Contains(leafTypes, to)
	switch {
	case to == "web/webtest/prereq": // for packages that serve tests
	case from == "connectors/sqlitefile" && to == "db/sqlite": // the binding, for other people's files
	case from == "connectors/s3" && to == "db/bucket": // the one client of S3
	case slices.Index(layers, layerOf(to)) < slices.Index(layers, layerOf(from)):
		return "imports must point down the layers"
	case from == "jobs" && layerOf(to) == "jobs":
		return "the queue knows none of its subpackages"
	case layerOf(from) == "views" && layerOf(to) != "views" && !leaf && to != "connectors/option":
		return "views import only leaf types and option declarations"
	case layerOf(from) == "connectors" && layerOf(to) != "connectors" && !leaf:
		return "connectors import only leaf types"
	case slices.Contains(leafTypes, from) && !leaf:
		return "leaf types import only each other"
	case to == "db/sqlite" && layerOf(from) != "db":
		return "all SQL against Sluice's own storage is in db"
	}
	return ""
}

func TestImportsFollowTheLayers(t *testing.T) {
	module, checked := os.DirFS(".."), 0
	err := fs.WalkDir(module, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return err
		}
		from := path.Dir(name)
		if !slices.Contains(layers, layerOf(from)) {
			t.Errorf("%s is in no layer", name)
		}
		file, err := parser.ParseFile(token.NewFileSet(), "../"+name, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, spec := range file.Imports {
			imported := strings.Trim(spec.Path.Value, `"`)
			if strings.HasPrefix(imported, "modernc.org/") {
				imported = "sluice/db/sqlite"
			}
			if to, ours := strings.CutPrefix(imported, "sluice/"); ours {
				checked++
				if reason := forbidden(from, to); reason != "" {
					t.Errorf("%s imports %s: %s", name, spec.Path.Value, reason)
				}
			}
		}
		return nil
	})
	if err != nil || checked == 0 {
		t.Fatalf("checked %d imports: %v", checked, err)
	}
}
