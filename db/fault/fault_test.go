package fault

import (
	"errors"
	"fmt"
	"io"
	"reflect"
	"testing"
)

func TestKindAndRemedySurviveWrapping(t *testing.T) {
	inner := New(Temporary, "page 3: %w", io.ErrUnexpectedEOF).WithRemedy(Set("Try x", "in.x", "1"))
	err := fmt.Errorf("fetch: %w", New(Invalid, "gave up: %w", inner))
	if KindOf(err) != Invalid || KindOf(io.EOF) != Internal {
		t.Errorf("kinds = %v, %v", KindOf(err), KindOf(io.EOF))
	}
	if remedies := RemediesOf(err); len(remedies) != 1 || remedies[0].Label != "Try x" {
		t.Errorf("remedies = %v", remedies)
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

func TestNotesOfKeepsEachProblemWithItsFields(t *testing.T) {
	skip := Set("Skip them", "out.a", "true").And("out.b", "2")
	position := Position{File: "daily.dig", Line: 3}
	got := NotesOf(errors.Join(
		Field("a", "is required").At(position),
		fmt.Errorf("%w, then %w", io.EOF, New(Invalid, "bad rows").WithRemedy(skip)),
	))
	want := []Note{
		{Text: "is required", Field: "a", Position: position, Cause: CauseOf(Field("a", "is required"))},
		{Text: "EOF, then bad rows", Remedies: []Remedy{skip}, Cause: CauseOf(New(Invalid, "bad rows"))},
	}
	if !reflect.DeepEqual(got, want) || got[0].String() != "daily.dig, line 3: a: is required" {
		t.Errorf("NotesOf = %#v", got)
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

func TestACauseIgnoresValuesButNotSubjects(t *testing.T) {
	failed := func(table Subject, value string, inner error) Cause {
		return CauseOf(fmt.Errorf("job: %w", New(Invalid, "%s has %s: %w", table, value, inner)))
	}
	first := failed("orders", "XL", New(Invalid, "%d rows", 1))
	if again := failed("orders", "small", New(Invalid, "%d rows", 20)); again != first {
		t.Error("other values made another cause")
	}
	if failed("refunds", "XL", New(Invalid, "%d rows", 1)) == first || failed("orders", "XL", New(Invalid, "no key")) == first {
		t.Error("another table, or another inner fault, made the same cause")
	}
}
