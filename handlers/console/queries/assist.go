package queries

import (
	"errors"
	"net/http"
	"strings"
	"unicode/utf16"

	"github.com/labstack/echo/v4"

	"sluice/db/sql/syntax"
	"sluice/handlers/httpio"
	"sluice/jobs/query"
	view "sluice/views/pages/queries"
)

// mistake is one that the editor marks. Start and End count as a browser does, in UTF-16.
type mistake struct {
	Message string `json:"message,omitempty"`
	Start   int    `json:"start"`
	End     int    `json:"end"`
}

// findMistake answers with an empty mistake if there is none that has a place. Running the query reports any other.
func (h *Handlers) findMistake(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	sql := strings.ReplaceAll(c.FormValue(view.SQLField), "\r\n", "\n")
	order := query.Order{Spec: query.Spec{SQL: sql, Engine: c.FormValue(view.EngineField)}, Database: c.FormValue(view.DatabaseField)}
	err := h.Queries.FindMistake(ctx, actor, order)
	found, placed := errors.AsType[*syntax.Error](err)
	if !placed {
		return c.JSON(http.StatusOK, mistake{})
	}
	length := func(text string) int { return len(utf16.Encode([]rune(text))) }
	return c.JSON(http.StatusOK, mistake{Message: err.Error(), Start: length(sql[:found.Start]), End: length(sql[:found.End])})
}

func (h *Handlers) listFunctions(c echo.Context) error {
	return c.JSON(http.StatusOK, query.Functions())
}
