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

// Error names a cause and, where there is one, the way out.
type Error struct {
	Kind Kind
	// Field is the option or form field at fault, if one is.
	Field  string
	Remedy *Remedy
	err    error
}

// Remedy is a change of one setting that gets a failed load going again. The
// job's page offers it as a button.
type Remedy struct {
	Label string `json:"label"`
	// Key is a path in the load config, such as "in.allow_partial_history".
	Key   string `json:"key"`
	Value string `json:"value"`
	// Once applies the change to one run, leaving the saved source as it is.
	Once bool `json:"once,omitempty"`
}

// New formats its message as fmt.Errorf does, so %w keeps a cause.
func New(kind Kind, format string, args ...any) *Error {
	return &Error{Kind: kind, err: fmt.Errorf(format, args...)}
}

// Field reports a bad value. The message is shown beside the field, or after
// its name, so it should not repeat the name.
func Field(name, format string, args ...any) *Error {
	return &Error{Kind: Invalid, Field: name, err: fmt.Errorf(format, args...)}
}

// WithKind gives a field's error another kind than Invalid.
func (e *Error) WithKind(kind Kind) *Error {
	e.Kind = kind
	return e
}

// WithRemedy attaches the way out to e.
func (e *Error) WithRemedy(remedy Remedy) *Error {
	e.Remedy = &remedy
	return e
}

// Message is the error without its field's name.
func (e *Error) Message() string { return e.err.Error() }

func (e *Error) Error() string {
	if e.Field == "" {
		return e.Message()
	}
	return e.Field + ": " + e.Message()
}

func (e *Error) Unwrap() error { return e.err }

// KindOf returns the kind of the first fault in err's chain.
func KindOf(err error) Kind {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Kind
	}
	return Internal
}

// RemedyOf returns the first remedy in err's chain, or nil.
func RemedyOf(err error) *Remedy {
	for _, e := range All(err) {
		if remedy := e.Remedy; remedy != nil {
			return remedy
		}
		if remedy := RemedyOf(e.err); remedy != nil {
			return remedy
		}
	}
	return nil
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
