package fault

import (
	"errors"
	"fmt"
	"hash/fnv"
	"io"
)

// Cause tells one way of going wrong from another. It comes from the format
// of a message and never from the counts, times and values that fill it.
type Cause uint32

// Subject is an argument of a message that is part of its cause, such as the name of a table or a check.
type Subject string

// Caused is an error that knows its own cause.
type Caused interface {
	error
	Cause() Cause
}

// NewCause returns the cause that some facts add up to.
func NewCause(facts ...any) Cause {
	hash := fnv.New32a()
	_, _ = io.WriteString(hash, fmt.Sprintln(facts...)) // A hash takes anything.
	return Cause(hash.Sum32())
}

// CauseOf returns the cause of the outermost error in err's chain that knows one.
func CauseOf(err error) Cause {
	if caused, ok := errors.AsType[Caused](err); ok {
		return caused.Cause()
	}
	return NewCause(fmt.Sprintf("%T", err))
}

func causeOfFormat(format string, args []any) Cause {
	facts := []any{format}
	for _, arg := range args {
		switch arg := arg.(type) {
		case Subject:
			facts = append(facts, arg)
		case Note:
			facts = append(facts, arg.Cause)
		case error:
			facts = append(facts, CauseOf(arg))
		}
	}
	return NewCause(facts...)
}

func (e *Error) Cause() Cause { return NewCause(e.cause, e.Field) }

// WithCause gives e the causes of what it retells in its own words.
func (e *Error) WithCause(causes ...Cause) *Error {
	e.cause = NewCause(e.cause, causes)
	return e
}
