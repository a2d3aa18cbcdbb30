package web

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// frontEndTerm matches a flag, a command or a key of the out block, after a word of a sentence.
var frontEndTerm = regexp.MustCompile("[a-z]{2},? (\\(?--[a-z]{2,}|`sluice |\\(?(out|in\\.parser)\\.[a-z_]+)")

// declarations are the fields of a connector's Spec, whose text is for the reference page and the forms.
var declarations = []string{"Help", "Setup"}

func TestNoSentenceBelowTheFrontEndsNamesTheirTerms(t *testing.T) {
	if !frontEndTerm.MatchString("to load it anyway, use --force") {
		t.Fatal("the pattern finds nothing")
	}
	positions := token.NewFileSet()
	inspect := func(node ast.Node) bool {
		if member, ok := node.(*ast.KeyValueExpr); ok {
			key, named := member.Key.(*ast.Ident)
			return !named || !slices.Contains(declarations, key.Name)
		}
		if literal, ok := node.(*ast.BasicLit); ok && frontEndTerm.MatchString(literal.Value) {
			t.Errorf("%s: give the fault or note a remedy in place of %s", positions.Position(literal.Pos()), literal.Value)
		}
		return true
	}
	for _, layer := range []string{"db", "connectors", "jobs"} {
		err := fs.WalkDir(os.DirFS(".."), layer, func(name string, _ fs.DirEntry, err error) error {
			if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
				return err
			}
			file, err := parser.ParseFile(positions, "../"+name, nil, parser.SkipObjectResolution)
			if err == nil {
				ast.Inspect(file, inspect)
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
}
