package spool

import (
	"io"
	"path/filepath"
	"slices"
	"testing"
)

func TestOnlyCheckpointedPartsSurviveARetry(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	dir := filepath.Join(t.TempDir(), "load")
	s, err := Open(dir)
	must(err)
	write := func(text string, closed bool) {
		part, err := s.Create(text)
		must(err)
		defer part.Discard()
		_, err = io.WriteString(part, text)
		must(err)
		if closed {
			must(part.Close())
		}
	}
	expect := func(want ...string) {
		t.Helper()
		var got []string
		for _, file := range s.Files() {
			content, err := file.Open()
			must(err)
			text, _ := io.ReadAll(content)
			must(content.Close())
			got = append(got, string(text))
		}
		if !slices.Equal(got, want) {
			t.Errorf("parts = %q, want %q", got, want)
		}
	}

	write("first", true)
	write("abandoned", false)
	must(s.Checkpoint(2))
	write("late", true)
	expect("first", "late")

	s, err = Open(dir)
	must(err)
	var page int
	if resumed, err := s.Resume(&page); !resumed || err != nil || page != 2 {
		t.Errorf("Resume = %v, %v, page %d", resumed, err, page)
	}
	write("again", true)
	expect("first", "again")

	must(s.Clear())
	s, err = Open(dir)
	must(err)
	expect()
}
