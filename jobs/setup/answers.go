package setup

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"sluice/db/fault"
	"sluice/jobs/source"
)

// Every stands for all names in a list of Answers.
const Every = "*"

// Answers are those to the questions that the console would ask. Each lists names of sources and
// authentications. An answer has no effect on one that raises no question.
type Answers struct {
	KeepCursor  []string `json:"keep_cursor,omitempty"`
	ResetCursor []string `json:"reset_cursor,omitempty"`
	// Confirm accepts a source whose runs replace or may double rows.
	Confirm []string `json:"confirm,omitempty"`
}

func lists(names []string, name string) bool {
	return slices.ContainsFunc(names, func(listed string) bool { return strings.EqualFold(listed, name) })
}

// cursorOf prefers an answer by name to one for all. It returns "" if there is none, or there are two.
func (a Answers) cursorOf(name string) source.CursorChoice {
	for _, name := range []string{name, Every} {
		switch keep, reset := lists(a.KeepCursor, name), lists(a.ResetCursor, name); {
		case keep && reset:
			return ""
		case keep:
			return source.KeepCursor
		case reset:
			return source.ResetCursor
		}
	}
	return ""
}

// answer is what one call is told.
type answer struct {
	cursor    source.CursorChoice
	confirmed bool
}

// asking repeats a call with answers to the questions that it raises. Where the order has none it notes
// the question and assumes one, so that a rehearsal finds what else there is.
func (a *applier) asking(e *entry, call func(answer) error) error {
	var given answer
	for {
		err, before := call(given), given
		if fault.KindOf(err) != fault.Unconfirmed {
			return err
		}
		for _, question := range fault.All(err) {
			a.answer(e, question, &given)
		}
		if given == before {
			return err
		}
	}
}

func (a *applier) answer(e *entry, question *fault.Error, given *answer) {
	var answered bool
	if question.Field == source.ConfirmCursor {
		choice := a.cursorOf(e.name)
		given.cursor, answered = cmp.Or(choice, source.KeepCursor), choice != ""
	} else {
		given.confirmed, answered = true, lists(a.Confirm, e.name) || lists(a.Confirm, Every)
	}
	if !answered {
		a.questions[e.key()] = append(a.questions[e.key()], fault.Note{Text: question.Message(), Field: question.Field})
	} else if question.Field == source.ConfirmCursor && given.cursor == source.ResetCursor {
		a.notef("The %s reads again from the start.", e.title())
	}
}

// unanswered returns the open questions as an error, or nil.
func (a *applier) unanswered() error {
	var questions []error
	for _, s := range a.steps {
		e := s.about()
		for _, question := range a.questions[e.key()] {
			questions = append(questions, fault.Field(question.Field, "%s: %s", e.file, question.Text).WithKind(fault.Unconfirmed))
		}
	}
	return errors.Join(questions...)
}
