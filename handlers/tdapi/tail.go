package tdapi

import (
	"bytes"
	"net/http"
	"strconv"

	"github.com/labstack/echo/v4"
	"github.com/vmihailenco/msgpack/v5"

	"sluice/db/fault"
	"sluice/db/record"
	"sluice/db/storage/browse"
	"sluice/handlers/httpio"
)

func (h *Handlers) tailTable(c echo.Context, p *httpio.Params) error {
	count := p.IntIn("count", 10, 0, browse.MaxPageRows)
	if err := p.Err(); err != nil {
		return err
	}
	if format := p.String("format"); format != "" && format != "msgpack" {
		return fault.Field("format", "must be msgpack")
	}
	ctx, actor := httpio.Caller(c)
	grid, err := h.Tables.Tail(ctx, actor, c.Param("database"), c.Param("table"), int(count))
	if err != nil {
		return err
	}
	// Writing to a buffer cannot fail.
	var body bytes.Buffer
	encoder := msgpack.NewEncoder(&body)
	encoder.UseCompactInts(true)
	for _, row := range grid.Rows {
		_ = encoder.EncodeMapLen(len(row))
		for i, value := range row {
			_ = encoder.EncodeMulti(shownName(grid.Columns[i].Name, grid.Columns), shownValue(value))
		}
	}
	return c.Blob(http.StatusOK, echo.MIMEOctetStream, body.Bytes())
}

// shownValue returns a value in the type that the schema shows for it.
func shownValue(value record.Value) any {
	// A value's text was written from a number of its kind, and reads back exactly.
	switch value.Kind {
	case record.Null:
		return nil
	case record.Bool:
		return map[string]int{"false": 0, "true": 1}[value.Text]
	case record.Int:
		n, _ := strconv.ParseInt(value.Text, 10, 64)
		return n
	case record.Float:
		f, _ := strconv.ParseFloat(value.Text, 64)
		return f
	default:
		return value.Text
	}
}
