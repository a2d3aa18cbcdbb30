package syntax

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"sluice/db/fault"
)

// Span is a stretch of the source text, in bytes. End is left out.
type Span struct{ Start, End int }

// Where makes every node that embeds a Span say where it is.
func (s Span) Where() Span { return s }

// Error is a mistake at one place in SQL. It comes inside a fault.Error, which has its line and column.
type Error struct {
	Span
	Message string
}

func (e *Error) Error() string { return e.Message }

// Errorf reports a mistake in source.
func Errorf(source string, at Span, format string, args ...any) error {
	before := source[:min(at.Start, len(source))]
	line := before[strings.LastIndexByte(before, '\n')+1:]
	position := fault.Position{Line: strings.Count(before, "\n") + 1, Column: utf8.RuneCountInString(line) + 1}
	return fault.New(fault.Invalid, "%w", &Error{Span: at, Message: fmt.Sprintf(format, args...)}).At(position)
}

// abort carries an error up through a recursive walk.
type abort struct{ err error }

// Abort ends a walk over SQL. The function that began the walk defers Catch.
func Abort(err error) { panic(abort{err}) }

// Catch stores the error of Abort.
func Catch(err *error) {
	switch caught := recover().(type) {
	case nil:
	case abort:
		*err = caught.err
	default:
		panic(caught)
	}
}
