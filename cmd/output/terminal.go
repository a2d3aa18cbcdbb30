package output

import (
	"io"
	"strings"
	"unicode"

	"golang.org/x/text/runes"
	"golang.org/x/text/transform"
)

// Printable keeps text from a file or a service from steering the terminal.
func Printable(text string) string { return strings.Map(printable, text) }

// ForTerminal is Printable for all that is written.
func ForTerminal(out io.Writer) io.Writer { return transform.NewWriter(out, runes.Map(printable)) }

func printable(r rune) rune {
	if unicode.IsControl(r) && r != '\n' && r != '\t' {
		return '?'
	}
	return r
}
