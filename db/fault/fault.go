// Package fault holds errors whose message is fit to show to a person, and
// whose kind tells callers what to do about them.
package fault

import (
	"errors"
	"fmt"
)

// Kind says what went wrong. Handlers map it to a status; the queue retries
// only Temporary.
type Kind int

const (
	// Internal is any error that this package did not make.
	Internal Kind = iota
	Invalid
	NotFound
	Conflict
	Unauthenticated
	Forbidden
	TooLarge
	// Temporary may pass by itself, so the same call is worth another try.
	Temporary
	// Unconfirmed marks a risky action that goes ahead once the person confirms it.
	Unconfirmed
)

// Error names a cause. Its message never names a flag, a command or a button:
// the ways out are its Remedies, which each front end words in its own terms.
type Error struct {
	Kind Kind
	// Field is the option or form field at fault, if one is.
	Field    string
	Position Position
	Remedies []Remedy
	err      error
	cause    Cause
}

// Position is a place in a config, a workflow or a SQL statement. Lines and
// columns count from 1, columns in characters, and 0 means unknown.
type Position struct {
	File   string `json:"file,omitempty"`
	Line   int    `json:"line,omitempty"`
	Column int    `json:"column,omitempty"`
}

// String gives "daily.dig, line 3:14", or "line 3:14" without a file.
func (p Position) String() string {
	if p.Line == 0 {
		return p.File
	}
	place := fmt.Sprintf("line %d", p.Line)
	if p.File != "" {
		place = fmt.Sprintf("%s, line %d", p.File, p.Line)
	}
	if p.Column != 0 {
		place += fmt.Sprintf(":%d", p.Column)
	}
	return place
}

// New formats its message as fmt.Errorf does, so %w keeps a cause.
func New(kind Kind, format string, args ...any) *Error {
	return &Error{Kind: kind, err: fmt.Errorf(format, args...), cause: causeOfFormat(format, args)}
}

// Field reports a bad value. The message is shown beside the field, or after
// its name, so it should not repeat the name.
func Field(name, format string, args ...any) *Error {
	return &Error{Kind: Invalid, Field: name, err: fmt.Errorf(format, args...), cause: causeOfFormat(format, args)}
}

// WithKind gives a field's error another kind than Invalid.
func (e *Error) WithKind(kind Kind) *Error {
	e.Kind = kind
	return e
}

// WithRemedy adds ways out to e, the likeliest first.
func (e *Error) WithRemedy(remedies ...Remedy) *Error {
	e.Remedies = append(e.Remedies, remedies...)
	return e
}

// At says where in a text the mistake is.
func (e *Error) At(position Position) *Error {
	e.Position = position
	return e
}

// Message is the error without its position and its field's name.
func (e *Error) Message() string { return e.err.Error() }

func (e *Error) Error() string {
	return Note{Text: e.Message(), Field: e.Field, Position: e.Position}.String()
}

func (e *Error) Unwrap() error { return e.err }

// KindOf returns the kind of the first fault in err's chain.
func KindOf(err error) Kind {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Kind
	}
	return Internal
}

// RemediesOf returns the remedies of every fault in err's tree, the outermost first.
func RemediesOf(err error) []Remedy {
	var remedies []Remedy
	for _, e := range All(err) {
		remedies = append(remedies, e.Remedies...)
		remedies = append(remedies, RemediesOf(e.err)...)
	}
	return remedies
}

// All returns each fault that errors.Join gathered in err.
func All(err error) []*Error {
	switch e := err.(type) { //nolint:errorlint // walks the tree itself
	case *Error:
		return []*Error{e}
	case interface{ Unwrap() error }:
		return All(e.Unwrap())
	case interface{ Unwrap() []error }:
		var all []*Error
		for _, part := range e.Unwrap() {
			all = append(all, All(part)...)
		}
		return all
	}
	return nil
}
