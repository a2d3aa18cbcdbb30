// Package note collects what a reader decided about a file.
package note

import "sluice/db/fault"

// Note is a decision worth telling. Its remedies are the other ways to decide.
type Note struct {
	fault.Note
	// Option is the parser setting that overrides the decision.
	Option string `json:"option"`
	// Ask makes the note a question, and its remedies the answers. A load stops at it.
	Ask bool `json:"ask,omitempty"`
}

// Set is the remedy of giving a parser setting a value. Without a value, the person chooses one.
func Set(label, option, value string) fault.Remedy {
	return fault.Set(label, "in.parser."+option, value)
}

// Or adds another value for the note's option.
func (n *Note) Or(label, value string) *Note {
	n.Remedies = append(n.Remedies, Set(label, n.Option, value))
	return n
}

// List holds the notes on one file.
type List []Note

// Tell records a decision. The result is valid until the next note is added.
func (l *List) Tell(option, format string, args ...any) *Note {
	*l = append(*l, Note{Note: fault.Notef(format, args...), Option: option})
	return &(*l)[len(*l)-1]
}

// Ask records a question that the file does not settle.
func (l *List) Ask(option, format string, args ...any) *Note {
	asked := l.Tell(option, format, args...)
	asked.Ask = true
	return asked
}
