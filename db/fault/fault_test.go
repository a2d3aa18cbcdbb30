package fault

import (
	"errors"
	"fmt"
	"io"
	"testing"
)

func TestKindAndRemedySurviveWrapping(t *testing.T) {
	inner := New(Temporary, "page 3: %w", io.ErrUnexpectedEOF).WithRemedy(Remedy{Key: "in.x"})
	err := fmt.Errorf("fetch: %w", New(Invalid, "gave up: %w", inner))
	if KindOf(err) != Invalid || KindOf(io.EOF) != Internal {
		t.Errorf("kinds = %v, %v", KindOf(err), KindOf(io.EOF))
	}
	if remedy := RemedyOf(err); remedy == nil || remedy.Key != "in.x" {
		t.Errorf("remedy = %v", remedy)
	}
	if !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Error("the cause was lost")
	}
}

func TestAllFindsEachJoinedField(t *testing.T) {
	all := All(fmt.Errorf("config: %w", errors.Join(Field("a", "is required"), io.EOF, Field("b", "is too long"))))
	if len(all) != 2 || all[0].Error() != "a: is required" || all[1].Message() != "is too long" {
		t.Errorf("All = %v", all)
	}
}

func TestSuggest(t *testing.T) {
	known := []string{"path_prefix", "parser", "type"}
	for typed, want := range map[string]string{
		"path_prefx": ` (did you mean "path_prefix"?)`,
		"TYPE":       ` (did you mean "type"?)`,
		"banana":     "",
	} {
		if got := Suggest(typed, known); got != want {
			t.Errorf("Suggest(%q) = %q, want %q", typed, got, want)
		}
	}
}
