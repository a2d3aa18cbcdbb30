package fault

import (
	"errors"
	"fmt"
	"slices"
)

// Note is something to tell a person, as data that can be stored and sent: a
// line of a job's log, a remark on a file, or one problem of an error.
type Note struct {
	// Text names no flag, command or button.
	Text string `json:"text"`
	// Field is the setting at fault, whose name or label goes before Text.
	Field    string   `json:"field,omitempty"`
	Position Position `json:"position,omitzero"`
	Remedies []Remedy `json:"remedies,omitempty"`
	Cause    Cause    `json:"-"`
}

// Notef formats a note's text as fmt.Sprintf does.
func Notef(format string, args ...any) Note {
	return Note{Text: fmt.Sprintf(format, args...), Cause: causeOfFormat(format, args)}
}

// WithRemedy returns the note with more remedies.
func (n Note) WithRemedy(remedies ...Remedy) Note {
	n.Remedies = slices.Concat(n.Remedies, remedies)
	return n
}

// String is the text after its position and field, without the remedies.
func (n Note) String() string {
	text := n.Text
	if n.Field != "" {
		text = n.Field + ": " + text
	}
	if n.Position != (Position{}) {
		text = n.Position.String() + ": " + text
	}
	return text
}

// NotesOf turns an error into data, with a note for each error that errors.Join gathered.
func NotesOf(err error) []Note {
	if err == nil {
		return nil
	}
	if e, ok := err.(*Error); ok { //nolint:errorlint // A wrapped fault has more words around it.
		return []Note{{Text: e.Message(), Field: e.Field, Position: e.Position, Remedies: RemediesOf(e), Cause: e.Cause()}}
	}
	// fmt.Errorf with two %w also has parts, but has words of its own too.
	if joined, ok := err.(interface{ Unwrap() []error }); ok && errors.Join(joined.Unwrap()...).Error() == err.Error() {
		var notes []Note
		for _, part := range joined.Unwrap() {
			notes = append(notes, NotesOf(part)...)
		}
		return notes
	}
	note := Note{Text: err.Error(), Remedies: RemediesOf(err), Cause: CauseOf(err)}
	return []Note{note}
}

// ErrorOf undoes NotesOf, for an error that was stored or sent.
func ErrorOf(kind Kind, notes []Note) error {
	faults := make([]error, len(notes))
	for i, note := range notes {
		faults[i] = &Error{Kind: kind, Field: note.Field, Position: note.Position, Remedies: note.Remedies, err: errors.New(note.Text), cause: note.Cause}
	}
	return errors.Join(faults...)
}
