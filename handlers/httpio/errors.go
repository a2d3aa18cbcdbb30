// Package httpio is what the console and the two APIs share on the way in and
// out: who is acting, parameters, and errors as statuses.
package httpio

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"

	"github.com/dustin/go-humanize"
	"github.com/labstack/echo/v4"

	"sluice/db/fault"
)

var statuses = map[fault.Kind]int{
	fault.Invalid:         http.StatusUnprocessableEntity,
	fault.Unconfirmed:     http.StatusUnprocessableEntity,
	fault.NotFound:        http.StatusNotFound,
	fault.Conflict:        http.StatusConflict,
	fault.Unauthenticated: http.StatusUnauthorized,
	fault.Forbidden:       http.StatusForbidden,
	fault.TooLarge:        http.StatusRequestEntityTooLarge,
	fault.Temporary:       http.StatusServiceUnavailable,
}

// Explain returns the status and the sentence for an error. One that Sluice did
// not word for people is logged, and described only in general.
func Explain(c echo.Context, err error) (int, string) {
	if status, known := statuses[fault.KindOf(err)]; known {
		return status, err.Error()
	}
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return http.StatusRequestEntityTooLarge, fmt.Sprintf("the request is larger than %s", humanize.IBytes(uint64(tooLarge.Limit)))
	}
	if refusal, ok := errors.AsType[*echo.HTTPError](err); ok {
		return refusal.Code, fmt.Sprint(refusal.Message)
	}
	if !errors.Is(err, context.Canceled) {
		slog.Error("request failed", "method", c.Request().Method, "route", c.Path(), "error", err)
	}
	return http.StatusInternalServerError, "Sluice could not do that; the server's log says why"
}

// Failure is an API's reply to a request that failed. Each of Treasure Data's
// clients reads the sentence from another key.
type Failure struct {
	Error    string          `json:"error"`
	Message  string          `json:"message"`
	Text     string          `json:"text"`
	Severity string          `json:"severity"`
	Details  *FailureDetails `json:"details,omitempty"`
	// Problems is the message as data, if it has remedies or a position.
	Problems []fault.Note `json:"problems,omitempty"`
}

type FailureDetails struct {
	// ConflictsWith is the job that already has a domain key.
	ConflictsWith string `json:"conflicts_with,omitempty"`
	// Confirm names the questions that the request must answer to go ahead.
	Confirm []string `json:"confirm,omitempty"`
}

// FailureOf returns the status and the body for an error.
func FailureOf(c echo.Context, err error) (int, Failure) {
	status, sentence := Explain(c, err)
	failure := Failure{Severity: "error"}
	var problems []fault.Note
	switch fault.KindOf(err) {
	case fault.Internal:
		problems = []fault.Note{{Text: sentence}}
	case fault.Unconfirmed:
		failure.Details = &FailureDetails{}
		for _, question := range fault.All(err) {
			failure.Details.Confirm = append(failure.Details.Confirm, question.Field)
			problems = append(problems, fault.Note{Text: question.Message(), Remedies: fault.RemediesOf(question)})
		}
	default:
		problems = fault.NotesOf(err)
	}
	sentence = fault.WordAll(problems, fault.ConfigTerms{})
	failure.Error, failure.Message, failure.Text = sentence, sentence, sentence
	if slices.ContainsFunc(problems, func(p fault.Note) bool { return len(p.Remedies) > 0 || p.Position != fault.Position{} }) {
		failure.Problems = problems
	}
	return status, failure
}

// Reply answers with a body unless the call that made it failed. Its status is
// 200, the only success that Treasure Data's clients accept.
func Reply(c echo.Context, body any, err error) error {
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, body)
}
