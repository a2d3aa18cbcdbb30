// Package note collects what a reader decided about a file.
package note

import "fmt"

// Note is a decision worth telling.
type Note struct {
	// Option is the parser setting that overrides the decision.
	Option string `json:"option"`
	Text   string `json:"text"`
	// Ask is set if a person should settle it.
	Ask bool `json:"ask,omitempty"`
}

// List holds the notes on one file.
type List []Note

// Tell records a decision.
func (l *List) Tell(option, format string, args ...any) {
	*l = append(*l, Note{Option: option, Text: fmt.Sprintf(format, args...)})
}

// Ask records a decision that the file does not settle.
func (l *List) Ask(option, format string, args ...any) {
	*l = append(*l, Note{Option: option, Text: fmt.Sprintf(format, args...), Ask: true})
}
