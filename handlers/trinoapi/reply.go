package trinoapi

import (
	"encoding/json"
	"errors"
	"net/http"

	"github.com/labstack/echo/v4"

	"sluice/db/fault"
	"sluice/handlers/httpio"
	"sluice/jobs/query/interactive"
)

// reply is Trino's QueryResults, without its rows.
type reply struct {
	ID      string `json:"id"`
	InfoURI string `json:"infoUri"`
	// NextURI is absent from the last reply.
	NextURI     string    `json:"nextUri,omitempty"`
	Columns     []column  `json:"columns,omitzero"`
	Stats       stats     `json:"stats"`
	Error       *failure  `json:"error,omitempty"`
	Warnings    []warning `json:"warnings"`
	UpdateType  string    `json:"updateType,omitempty"`
	UpdateCount *int64    `json:"updateCount,omitempty"`
}

// stats has the fields that some client cannot do without. A statement counts as one split.
type stats struct {
	State           string `json:"state"`
	Queued          bool   `json:"queued"`
	Scheduled       bool   `json:"scheduled"`
	Nodes           int    `json:"nodes"`
	TotalSplits     int    `json:"totalSplits"`
	CompletedSplits int    `json:"completedSplits"`
}

type warning struct {
	Code struct {
		Code int    `json:"code"`
		Name string `json:"name"`
	} `json:"warningCode"`
	Message string `json:"message"`
}

type failure struct {
	errorCode
	Message  string      `json:"message"`
	Location *location   `json:"errorLocation,omitempty"`
	Info     failureInfo `json:"failureInfo"`
}

type errorCode struct {
	Code int    `json:"errorCode"`
	Name string `json:"errorName"`
	Type string `json:"errorType"`
}

type location struct {
	Line   int `json:"lineNumber"`
	Column int `json:"columnNumber"`
}

// failureInfo stands for a Java exception.
type failureInfo struct {
	Type       string        `json:"type"`
	Message    string        `json:"message"`
	Suppressed []failureInfo `json:"suppressed"`
	Stack      []string      `json:"stack"`
}

// These are among Trino's StandardErrorCode.
var (
	userError     = errorCode{0, "GENERIC_USER_ERROR", "USER_ERROR"}
	cancelled     = errorCode{3, "USER_CANCELED", "USER_ERROR"}
	internalError = errorCode{65536, "GENERIC_INTERNAL_ERROR", "INTERNAL_ERROR"}
	errorCodes    = map[fault.Kind]errorCode{
		fault.Internal:  internalError,
		fault.Temporary: internalError,
		fault.Forbidden: {4, "PERMISSION_DENIED", "USER_ERROR"},
		fault.NotFound:  {5, "NOT_FOUND", "USER_ERROR"},
		fault.TooLarge:  {131072, "GENERIC_INSUFFICIENT_RESOURCES", "INSUFFICIENT_RESOURCES"},
	}
)

func newReply(c echo.Context, id, state string) *reply {
	queued := state == "QUEUED"
	return &reply{
		ID: id, InfoURI: origin(c) + "/queries", Warnings: []warning{},
		Stats: stats{State: state, Queued: queued, Scheduled: !queued, Nodes: 1, TotalSplits: 1},
	}
}

func (r *reply) finish(outcome interactive.Outcome) {
	r.Stats.State, r.Stats.CompletedSplits = "FINISHED", 1
	r.UpdateType, r.UpdateCount = outcome.Action, outcome.Rows
	if outcome.Warning != "" {
		noEffect := warning{Message: outcome.Warning}
		noEffect.Code.Name = "NO_EFFECT"
		r.Warnings = append(r.Warnings, noEffect)
	}
}

func (r *reply) fail(c echo.Context, err error) {
	code, known := errorCodes[fault.KindOf(err)]
	if !known {
		code = userError
	}
	if errors.Is(err, interactive.ErrCancelled) {
		code = cancelled
	}
	_, message := httpio.Explain(c, err)
	r.Stats.State = "FAILED"
	r.Error = &failure{
		errorCode: code, Message: message,
		Info: failureInfo{Type: "io.trino.spi.TrinoException", Message: message, Suppressed: []failureInfo{}, Stack: []string{}},
	}
	if mistake, isFault := errors.AsType[*fault.Error](err); isFault && mistake.Position.Column > 0 {
		r.Error.Location = &location{Line: mistake.Position.Line, Column: mistake.Position.Column}
	}
}

func (r *reply) send(c echo.Context) error { return r.sendWithRows(c, interactive.Page{}) }

// sendWithRows writes the rows itself, since encoding/json would take several times as long.
func (r *reply) sendWithRows(c echo.Context, page interactive.Page) error {
	body, err := json.Marshal(r)
	if err != nil {
		return err
	}
	c.Response().Header().Set(echo.HeaderCacheControl, "no-store")
	if !page.HasRows() {
		return c.JSONBlob(http.StatusOK, body)
	}
	c.Response().Header().Set(echo.HeaderContentType, echo.MIMEApplicationJSON)
	opening := body[:len(body)-1]
	opening = append(opening, `,"data":[`...)
	return writeRows(c.Response(), opening, page, "]}")
}
