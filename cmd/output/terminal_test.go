package output

import (
	"strings"
	"testing"
)

func TestRowsCannotSteerATerminal(t *testing.T) {
	var shown strings.Builder
	out := ForTerminal(&shown)
	// A character may be split between two writes.
	for _, b := range []byte("é\t\x1b[2J\u009b1m\a\n") {
		if _, err := out.Write([]byte{b}); err != nil {
			t.Fatal(err)
		}
	}
	if want := "é\t?[2J?1m?\n"; shown.String() != want {
		t.Errorf("got %q, want %q", shown.String(), want)
	}
}
